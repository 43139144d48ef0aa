// What a program can read: standard input, and files.

import { button, element } from "../dom";
import type { NamedFile } from "../engine/protocol";
import { pickFiles } from "../files";
import type { Program } from "../library/program";
import { hinted, say, titled } from "../words";
import { readBytes, readText } from "./reading";

export class Input {
  private files: NamedFile[] = [];
  private readonly box = titled(hinted(element("textarea", { rows: 4 }), "inputHint"), "standardInput");
  private readonly list = element("span", "actions");
  private readonly adder = button(say("addFiles"), () => pickFiles(true, (files) => this.add(files)));
  readonly view = element(
    "details",
    "input",
    element("summary", {}, say("input")),
    this.box,
    element(
      "div",
      "actions",
      button(say("inputFromFile"), () => pickFiles(false, (files) => this.fillFrom(files))),
      this.adder,
      element("small", {}, say("filesHint")),
      this.list,
    ),
  );

  constructor(private readonly onEdit: (changes: Partial<Program>) => void) {
    this.box.oninput = () => onEdit({ input: this.box.value });
  }

  show({ input, files }: Program): void {
    this.box.value = input;
    this.list.replaceChildren(...files.map((file) => this.chip(file)));
    this.files = files;
    this.view.open = input !== "" || files.length > 0;
  }

  /** A file that is dropped on the box is the standard input. Those dropped around it are added. */
  drop(files: File[], target: Node): Promise<void> {
    return target === this.box ? this.fillFrom(files) : this.add(files);
  }

  private async fillFrom([file]: File[]): Promise<void> {
    if (!file) return;
    await readText(file, (input) => this.onEdit({ input: (this.box.value = input) }));
  }

  private async add(picked: File[]): Promise<void> {
    for (const file of await Promise.all(picked.map(readBytes))) {
      if (file) this.keep([...this.files.filter(({ name }) => name !== file.name), file]);
    }
    this.view.open = true;
  }

  private chip(file: NamedFile): HTMLElement {
    const remove = (): void => {
      this.keep(this.files.filter((other) => other !== file));
      this.adder.focus();
    };
    return titled(button(`${file.name} ✕`, remove), "removeFile", file.name);
  }

  private keep(files: NamedFile[]): void {
    this.files = files;
    this.list.replaceChildren(...files.map((file) => this.chip(file)));
    this.onEdit({ files });
  }
}
