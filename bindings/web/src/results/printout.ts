// Text that may grow. Past a length, the rest can only be downloaded.

import { button, element } from "../dom";
import { download } from "../files";
import { say } from "../words";
import { note } from "./messages";

/** A browser lays out much more than this slowly. */
const MOST_SHOWN = 20_000;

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
