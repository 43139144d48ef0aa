// `why`, option by option: each option opens to show its own options, down to the end of the game.

import { type Child, button, element, present } from "../dom";
import type { Explorer } from "../engine/client";
import type { Move, Part, Position } from "../engine/protocol";
import { say } from "../words";
import { outcomeBadge, valueBadge, valueOfCopies, xorOf } from "./badges";
import { failureView, note } from "./messages";

const AT_ONCE = 16;
/** Deeper levels are numbered and not indented, or they would leave no room for their text. */
const LEVELS_INDENTED = 3;

function mexOf({ moves, value, more, copies }: Part): Child {
  if (value === undefined || more) return null;
  const values = [...new Set(moves.map((move) => BigInt(move.value ?? 0)))].sort((a, b) => (a < b ? -1 : 1));
  let mex = 0n;
  while (values.includes(mex)) mex += 1n;
  return element("code", "working", copies !== "1" && say("eachCopy"), `mex {${values.join(", ")}} = ${mex}`);
}

export class Unfolding {
  constructor(
    private readonly explorer: Explorer,
    private readonly level = 0,
  ) {}

  /** Its content is asked for when it is first opened, and again if that failed. */
  view(summary: Child[], subject: number): HTMLDetailsElement {
    const { explorer, level } = this;
    const body = element("div", level < LEVELS_INDENTED ? "options" : "options flat");
    const number = level > LEVELS_INDENTED && element("span", "level", String(level));
    const heading = element("summary", "needs-engine", number, ...summary);
    const details = element("details", "unfolding", heading, body);
    details.ontoggle = async () => {
      if (!details.open || !heading.classList.replace("needs-engine", "asked-for")) return;
      try {
        const position = await explorer.ask("describe", subject, true);
        body.replaceChildren(...present(await new Unfolding(explorer, level + 1).contentOf(position)));
      } catch (failure) {
        body.replaceChildren(failureView(failure));
        heading.className = "needs-engine";
      }
    };
    return details;
  }

  private async contentOf(position: Position): Promise<Child[]> {
    const elements = position.elements.map(async (subject) => {
      const { text, outcome } = await this.explorer.ask("describe", subject, true);
      return this.view([element("code", {}, text), outcomeBadge(outcome)], subject);
    });
    const parts = position.parts.filter((part) => part.moves.length > 0);
    return [
      ...(await Promise.all(elements)),
      ...parts.map((part) => this.partView(part)),
      parts.length + elements.length === 0 && note("noMove"),
      position.more && note("moreParts"),
      xorOf(position),
    ];
  }

  /** Where there are values, a part stands alone. Where there are none, only the whole position has an outcome. */
  private optionView(move: Move): HTMLElement {
    const step = (after: string): HTMLElement => element("code", {}, `${move.label} → ${after}`);
    return move.value === undefined
      ? this.view([step(move.leaves ?? move.after), outcomeBadge(move.outcome)], move.result)
      : this.view([step(move.after), valueBadge(move.value)], move.remains);
  }

  private partView(part: Part): HTMLElement {
    const list = element("div");
    const rest = [...part.moves];
    const extend = (): void => {
      const added = rest.splice(0, AT_ONCE).map((move) => this.optionView(move));
      list.append(...added);
      if (document.activeElement === more) added[0]?.querySelector("summary")?.focus();
      more.replaceChildren(say("showMore", Math.min(rest.length, AT_ONCE)));
      more.hidden = rest.length === 0;
    };
    const more = button(null, extend, "needs-engine");
    extend();
    const name = element("code", {}, part.copies === "1" ? part.text : `${part.copies} * ${part.text}`);
    const heading = element("div", "heading", name, valueBadge(valueOfCopies(part)), mexOf(part));
    return element("div", "branch", heading, list, more, part.more && note("moreMoves"));
  }
}
