// A picture among the results, and the view in which it zooms and pans.

import Panzoom from "@panzoom/panzoom";
import { button, element, showDialog } from "../dom";
import type { NamedFile } from "../engine/protocol";
import { live, say, titled, word } from "../words";

const PNG_SCALE = 2;
const MOST_ZOOM = 64;
const KEY_STEP_PX = 60;

/** An image can run no script, whatever the file holds. */
function imageOf(svg: NamedFile): HTMLImageElement {
  const src = URL.createObjectURL(new Blob([svg.bytes], { type: "image/svg+xml" }));
  const image = element("img", { src });
  image.onload = () => URL.revokeObjectURL(src);
  return image;
}

function enlarge(image: HTMLElement, subject: string): void {
  const viewport = element("div", { className: "viewport", tabIndex: 0, autofocus: true }, image);
  const controls = element(
    "div",
    "actions",
    titled(
      button("−", () => zoom.zoomOut()),
      "zoomOut",
    ),
    titled(
      button("+", () => zoom.zoomIn()),
      "zoomIn",
    ),
    button(say("fit"), () => zoom.reset()),
    button(say("close"), () => dialog.close()),
  );
  const dialog = showDialog("enlarged", element("header", {}, element("code", {}, subject), controls), viewport);
  const zoom = Panzoom(image, { canvas: true, minScale: 1, maxScale: MOST_ZOOM, step: 0.4 });
  dialog.addEventListener("close", () => zoom.destroy());
  viewport.onwheel = zoom.zoomWithWheel;
  viewport.onkeydown = ({ key }) => {
    const step = KEY_STEP_PX / zoom.getScale();
    const steps: Record<string, [number, number]> = {
      ArrowLeft: [step, 0],
      ArrowRight: [-step, 0],
      ArrowUp: [0, step],
      ArrowDown: [0, -step],
    };
    if (steps[key]) zoom.pan(...steps[key], { relative: true });
    if (key === "+" || key === "=") zoom.zoomIn();
    if (key === "-") zoom.zoomOut();
  };
}

export function pictureView(svg: NamedFile, subject: string): HTMLElement {
  const image = (): HTMLElement => live(imageOf(svg), (made) => (made.alt = word("pictureOf", subject)));
  return titled(
    button(image(), () => enlarge(image(), subject), "picture"),
    "enlarge",
  );
}

export async function pngOf(svg: NamedFile): Promise<Blob> {
  const image = imageOf(svg);
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * image.naturalWidth, PNG_SCALE * image.naturalHeight);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
