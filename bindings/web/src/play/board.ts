// The figures of a position and the list of its moves, and which of them are lit.

import { type Child, button, element, present, rove } from "../dom";
import type { Part } from "../engine/protocol";
import { valueBadge, valueOfCopies } from "../results/badges";
import { note } from "../results/messages";
import { titled } from "../words";
import type { Choice } from "./choice";
import type { Figure, Spot } from "./figures/figure";
import type { Layout, Option } from "./layout";
import { moveInWords, shortName } from "./naming";

/** A group is one element of an `every`, or else the whole position. */
interface Actions {
  click: (group: number, options: Option[], spot: Spot) => void;
  choose: (group: number, option: Option) => void;
  /** The field for a move that is not listed. */
  typing: (group: number) => HTMLElement;
}

function titleOf(parts: Part[]): string {
  const names = parts.map(({ text, copies }) => (copies === "1" ? "" : `${copies} * `) + shortName(text));
  return names.join(" + ");
}

function valueOf(parts: Part[]): string | undefined {
  const values = parts.map(valueOfCopies);
  if (parts.length === 0 || values.includes(undefined)) return undefined;
  return String(values.reduce((total, value) => total ^ BigInt(value ?? 0), 0n));
}

export class Board {
  private readonly figures = element("div", "figures");
  readonly view = element("div", "board", this.figures);
  readonly lists = element("div", "lists");
  private drawings: Map<Figure, Element>[] = [];
  private buttons: [group: number, Option, HTMLElement][] = [];
  /** The most room that the figures have taken. The board keeps it, so that nothing moves under the pointer. */
  private readonly room = { columns: 0, rows: 0, figures: 0 };

  constructor(private readonly actions: Actions) {}

  show(layouts: Layout[]): void {
    const all = layouts.flatMap(({ arrangement }) => arrangement.figures);
    const { room } = this;
    room.columns = Math.max(room.columns, ...all.map(({ width }) => width));
    room.rows = Math.max(
      room.rows,
      all.reduce((sum, { height }) => sum + height, 0),
    );
    room.figures = Math.max(room.figures, all.length);
    for (const [name, size] of Object.entries(room)) this.view.style.setProperty(`--${name}`, String(size));
    this.drawings = layouts.map(() => new Map<Figure, Element>());
    this.buttons = [];
    const groups = layouts.map((layout, group) =>
      element("div", "group", ...layout.arrangement.figures.map((figure) => this.figureView(layout, group, figure))),
    );
    this.figures.replaceChildren(...groups);
    this.lists.replaceChildren(...present(layouts.flatMap((layout, group) => this.listViews(layout, group))));
  }

  light(choices: Map<number, Choice>): void {
    this.drawings.forEach((drawings, group) => {
      const { option, clicked = [] } = choices.get(group) ?? {};
      for (const [figure, drawing] of drawings) {
        const isChosen = option?.placed?.figure === figure;
        drawing.parentElement?.classList.toggle("chosen", isChosen);
        for (const view of drawing.querySelectorAll<SVGElement>(".spot")) {
          const spot = view.dataset.spot ?? "";
          view.classList.toggle("lit", isChosen && (option.change?.spots.includes(spot) ?? false));
          view.classList.toggle("clicked", isChosen && clicked.includes(spot));
        }
      }
    });
    for (const [group, { move }, control] of this.buttons) {
      const chosen = choices.get(group)?.option.move;
      control.ariaPressed = String(chosen?.part === move.part && chosen.label === move.label);
    }
  }

  private figureView(layout: Layout, group: number, figure: Figure): HTMLElement {
    const drawing = layout.draw(figure);
    this.drawings[group]?.set(figure, drawing);
    const options = layout.options.filter(({ placed }) => placed?.figure === figure);
    const playable = new Set(options.flatMap(({ change }) => change?.spots ?? []));
    for (const view of drawing.querySelectorAll<SVGElement>(".spot")) {
      const spot = view.dataset.spot ?? "";
      if (!playable.has(spot)) continue;
      view.classList.add("playable");
      view.onclick = () => this.actions.click(group, options, spot);
    }
    const parts = layout.partsIn(figure);
    const value = layout.position.more ? undefined : valueOf(parts);
    const heading = element("figcaption", {}, element("code", {}, titleOf(parts)), valueBadge(value));
    return element("figure", {}, heading, drawing);
  }

  private listViews(layout: Layout, group: number): Child[] {
    const { parts, more } = layout.position;
    const lists = parts
      .filter(({ moves }) => moves.length > 0)
      .map((part) => {
        const controls = part.moves.flatMap((move) => layout.options.find((option) => option.move === move) ?? []);
        const list = element("div", { className: "moves", role: "toolbar" }, element("code", {}, shortName(part.text)));
        list.append(...controls.map((option) => this.listed(group, option)));
        rove(titled(list, "movesOf", part.text));
        return list;
      });
    const isCutShort = more || parts.some((part) => part.more);
    return [isCutShort && this.actions.typing(group), ...lists, more && note("moreParts")];
  }

  private listed(group: number, option: Option): HTMLElement {
    const { move } = option;
    const control = button(moveInWords(move), () => this.actions.choose(group, option));
    control.classList.toggle("winning", move.outcome === "P");
    if (move.value !== undefined) control.append(element("b", {}, move.value));
    control.title = `${move.label} → ${move.after}`;
    this.buttons.push([group, option, control]);
    return control;
  }
}
