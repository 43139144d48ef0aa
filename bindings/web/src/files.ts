// Files in and out of the page.

import { element } from "./dom";

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function pickFiles(multiple: boolean, take: (files: File[]) => unknown): void {
  const picker = element("input", { type: "file", multiple, onchange: () => take([...(picker.files ?? [])]) });
  picker.click();
}

/** It comes before the editor, which would paste the file's text into the program. */
export function onDroppedFiles(take: (files: File[], target: Node) => unknown): void {
  const claim = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") take([...event.dataTransfer.files], event.target as Node);
  };
  addEventListener("dragover", claim, true);
  addEventListener("drop", claim, true);
}

/** As the command reads it: UTF-8, or UTF-16 after a byte-order mark. `undefined` if it is not text. */
export function decode(bytes: Uint8Array): string | undefined {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  return text.includes("\0") ? undefined : text.replace(/\r\n?/g, "\n");
}
