// Coin-turning games. Each part is one head, shown after the tails before it, and all the parts share their coins.

import type { Move, Part, State } from "../../engine/protocol";
import { type Change, type Figure, type Placed, spotAt, upTo } from "./figure";
import { box, canvas, disc, perLine, spot, text } from "./shapes";
import { sketch } from "./sketch";

/** The height of a coin with its number. */
const LINE = 1.45;
const MARGIN = 0.5;

type Head = [row: number, column: number];

function headOf(state: State): Head | undefined {
  const drawn = sketch(state);
  const isOneHead = drawn.style === "board" && /^T*H$/.test(drawn.rows.flat().join(""));
  if (!isOneHead || !state.fields?.every(({ type }) => type === "int")) return undefined;
  return [drawn.rows.length - 1, (drawn.rows.at(-1)?.length ?? 1) - 1];
}

class Coins implements Figure<Head> {
  readonly cancelsPairs = true;
  private rows = 1;
  private columns = 1;

  constructor(
    private readonly ruleset: number,
    /** The number by which the rules know the first coin of a single row. */
    private readonly first: number | undefined,
  ) {}

  private get perLine(): number {
    return this.first === undefined ? this.columns : perLine(this.columns);
  }

  get width(): number {
    return this.perLine + (this.first === undefined ? MARGIN : 0);
  }

  get height(): number {
    return this.first === undefined ? this.rows + MARGIN : LINE * Math.ceil(this.columns / this.perLine);
  }

  admit(part: Part): Head | undefined {
    const head = part.ruleset === this.ruleset ? headOf(part) : undefined;
    if (!head) return undefined;
    this.rows = Math.max(this.rows, head[0] + 1);
    this.columns = Math.max(this.columns, head[1] + 1);
    return head;
  }

  change(head: Head, move: Move): Change<Head> | undefined {
    const places = (move.pieces ?? []).map(headOf);
    const fits = (other: Head | undefined): other is Head =>
      other !== undefined && other[0] < this.rows && other[1] < this.columns;
    if (!places.every(fits)) return undefined;
    return { spots: [head, ...places].map((place) => spotAt(...place)), anchor: spotAt(...head), places };
  }

  draw(heads: Head[]): Element {
    const { first, perLine } = this;
    const coin = (row: number, column: number): SVGElement[] => {
      // Heads stack up only where pairs do not cancel, as in misère play.
      const count = heads.filter((head) => head[0] === row && head[1] === column).length;
      const letter = text(0, 0, count === 0 ? "T" : count === 1 ? "H" : `${count}H`, "letter");
      const shapes = [box("target", 1, 1), disc(0.44), letter];
      const drawn = (x: number, y: number): SVGElement =>
        spot(spotAt(row, column), count > 0 ? "head" : "tail", x, y, ...shapes);
      if (first === undefined) return [drawn(MARGIN + column + 0.5, MARGIN + row + 0.5)];
      const [x, y] = [(column % perLine) + 0.5, LINE * Math.floor(column / perLine) + 0.5];
      return [drawn(x, y), text(x, y + 0.7, String(first + column), "number")];
    };
    const numbers = [
      ...upTo(this.rows).map((row) => text(0.2, MARGIN + row + 0.5, String(row), "number")),
      ...upTo(this.columns).map((column) => text(MARGIN + column + 0.5, 0.25, String(column), "number")),
    ];
    const coins = upTo(this.rows).flatMap((row) => upTo(this.columns).flatMap((column) => coin(row, column)));
    return canvas(this, [...(first === undefined ? numbers : []), ...coins]);
  }
}

export function asCoins(part: Part): Placed<Head> | undefined {
  const head = headOf(part);
  if (!head) return undefined;
  const [field, other] = part.fields ?? [];
  const figure = new Coins(part.ruleset, other || head[0] > 0 ? undefined : Number(field?.value) - head[1]);
  figure.admit(part);
  return { figure, place: head };
}
