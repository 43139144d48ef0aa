// Text, tables and pictures, each with its downloads.

import { type Child, button, element } from "../dom";
import type { Explorer } from "../engine/client";
import type { NamedFile } from "../engine/protocol";
import { download } from "../files";
import { live, say, titled, word } from "../words";
import { failureView, note } from "./messages";

/** A browser lays out much more than this slowly. */
const MOST_SHOWN = 20_000;
const PNG_SCALE = 2;

const FORMATS = {
  table: ["csv", "json", "txt"],
  plot: ["svg", "png"],
  dag: ["svg", "png", "dot", "json"],
  prove: ["svg", "png", "dot", "txt"],
};

/** Text that may grow. Past a length, the rest can only be downloaded. */
export class Printout {
  private readonly shown = element("pre", "text");
  readonly view = element("div", {}, this.shown);
  private text = "";

  add(more: string): this {
    const room = MOST_SHOWN - this.text.length;
    this.text += more;
    if (room > 0) this.shown.append(more.slice(0, room));
    if (room >= 0 && more.length > room) {
      const all = button(say("downloadAll"), () => download("output.txt", this.text));
      this.view.append(element("div", "actions", note("cutShort"), all));
    }
    return this;
  }
}

/** From the text of a `table`, which has folded the values by their period, and marked exceptions with `*`. */
export function tableView(text: string): HTMLElement {
  if (text.length > MOST_SHOWN) return new Printout().add(text).view;
  const [heading = "", , ...lines] = text.split("\n");
  const cell = (value: string): HTMLElement => {
    const classes = [/^0\*?$/.test(value) && "zero", value.endsWith("*") && "exception"];
    return element("td", classes.filter(Boolean).join(" "), value);
  };
  const row = (line: string, cell: (value: string) => HTMLElement): HTMLElement => {
    const [label = "", values = ""] = line.split(" |");
    return element("tr", {}, element("th", { scope: "row" }, label.trim()), ...values.trim().split(/ +/).map(cell));
  };
  const head = row(heading, (name) => element("th", { scope: "col" }, name));
  const rows = lines.filter((line) => line.includes(" |")).map((line) => row(line, cell));
  const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
  const remarks = lines.filter((line) => !line.includes(" |")).map((line) => element("p", "remark", line));
  return element("div", {}, element("div", { className: "scroller", tabIndex: 0 }, table), ...remarks);
}

/** An image can run no script, whatever the file holds. */
function imageOf(svg: NamedFile): HTMLImageElement {
  const src = URL.createObjectURL(new Blob([svg.bytes], { type: "image/svg+xml" }));
  const image = element("img", { src });
  image.onload = () => URL.revokeObjectURL(src);
  return image;
}

export function pictureView(svg: NamedFile, subject: string): HTMLElement {
  const image = (): HTMLElement => live(imageOf(svg), (made) => (made.alt = word("pictureOf", subject)));
  const enlarge = (): void => {
    const close = button(say("close"), () => dialog.close());
    const dialog = element(
      "dialog",
      { className: "enlarged", onclose: () => dialog.remove() },
      element("header", {}, element("code", {}, subject), close),
      element("div", { className: "scroller", tabIndex: 0 }, image()),
    );
    document.body.append(dialog);
    dialog.showModal();
  };
  return titled(button(image(), enlarge, "picture"), "enlarge");
}

async function pngOf(svg: NamedFile): Promise<Blob> {
  const image = imageOf(svg);
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * image.naturalWidth, PNG_SCALE * image.naturalHeight);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export function downloads(kind: keyof typeof FORMATS, subject: number, explorer: Explorer): HTMLElement {
  const trouble = element("div");
  const name = kind === "prove" ? "automaton" : kind;
  const save = async (format: string): Promise<void> => {
    trouble.replaceChildren();
    try {
      const file = await explorer.ask("draw", subject, `${name}.${format === "png" ? "svg" : format}`);
      download(`${name}.${format}`, format === "png" ? await pngOf(file) : file.bytes);
    } catch (failure) {
      trouble.append(failureView(failure));
    }
  };
  const label = (format: string): string =>
    format === "txt" ? (kind === "table" ? "b-file" : "Walnut") : format.toUpperCase();
  const buttons = FORMATS[kind].map((format) => button(label(format), () => save(format)));
  return element(
    "div",
    {},
    element("div", "actions downloads", element("small", {}, say("download")), ...buttons),
    trouble,
  );
}

/** A file that the program wrote. */
export function fileView(file: NamedFile): Child[] {
  const save = button(file.name, () => download(file.name, file.bytes));
  const actions = element("div", "actions downloads", element("small", {}, say("download")), save);
  return [file.name.toLowerCase().endsWith(".svg") && pictureView(file, file.name), actions];
}
