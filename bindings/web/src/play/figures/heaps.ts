// Rows of stones or pins. A stone stays where it lay, so a row that is split shows its gaps.

import type { Move, Part, State } from "../../engine/protocol";
import { type Change, type Figure, type Placed, type Spot, numbersOf, spotAt, upTo } from "./figure";
import { box, canvas, disc, perLine, shape, spot, text } from "./shapes";
import { type Heap, sketch, stonesIn } from "./sketch";

const STONES_OF_A_HUGE_HEAP = 8;
/** A row that moves can add to keeps room for all the stones, up to this many. */
const MOST_ROOM = 30;
const LETTER_WIDTH = 0.25;
const PIN =
  "M0-.62c.24 0 .2.3.1.44C.1-.05.3.05.3.28c0 .16-.08.26-.12.34h-.36c-.04-.08-.12-.18-.12-.34 0-.23.2-.33.2-.46C-.2-.32-.24-.62 0-.62Z";

interface Place {
  heaps: Heap[];
  /** The column of its first stone. */
  from: number;
  /** Whether it has the figure to itself. */
  isAlone: boolean;
}

function heapsOf(state: State): Heap[] | undefined {
  const drawn = sketch(state);
  return drawn.style === "stones" ? drawn.heaps : undefined;
}

function sizesOf(heaps: Heap[] | undefined): number[] {
  return heaps?.map(({ size }) => Number(size)) ?? [];
}

function stones(row: number, from: number, to: number): Spot[] {
  return upTo(to, from).map((column) => spotAt(row, column));
}

function cutAt(column: number): Spot {
  return `cut ${column}`;
}

/** Whether every move sorts the heaps again, so that a row need not hold the heap that it held. */
function isKeptSorted(part: Part): boolean {
  const lists = [part, ...part.moves.flatMap((move) => move.pieces ?? [])].map((state) => sizesOf(heapsOf(state)));
  const isSorted = (sign: number): boolean =>
    lists.every((sizes) => sizes.every((size, at) => sign * (size - (sizes[at - 1] ?? size)) >= 0));
  return isSorted(1) || isSorted(-1);
}

/** Whether more rows differ than heaps do. */
function hasShifted(before: number[], after: number[]): boolean {
  const unmatched = [...after];
  for (const size of before) if (unmatched.includes(size)) unmatched.splice(unmatched.indexOf(size), 1);
  return unmatched.length < before.filter((size, row) => size !== after[row]).length;
}

class Heaps implements Figure<Place> {
  readonly width: number;
  readonly height: number;
  private readonly perLine: number;
  private readonly margin: number;
  private readonly lineHeight: number;
  /** Of each row, and then of the end. */
  private readonly tops = [0];

  constructor(
    private readonly start: Heap[],
    /** How many stones each row can hold. */
    private readonly room: number[],
  ) {
    const longest = (texts: string[]): number => LETTER_WIDTH * Math.max(0, ...texts.map(({ length }) => length));
    this.perLine = perLine(Math.max(...room));
    this.margin = longest(start.map(({ label }) => label && `${label} `));
    this.lineHeight = start.some(({ mark }) => mark === "|") ? 1.45 : 1.05;
    for (const [row, { remark }] of start.entries()) {
      const lines = Math.max(1, Math.ceil((room[row] ?? 0) / this.perLine));
      // The gap tells the next row from a further line of this one.
      const gap = remark || (lines > 1 && row + 1 < start.length) ? 0.5 : 0;
      this.tops.push((this.tops[row] ?? 0) + lines * this.lineHeight + gap);
    }
    this.width = this.margin + this.perLine + 0.9 + longest(start.map(({ size }) => size));
    this.height = this.tops.at(-1) ?? 0;
  }

  change(place: Place, move: Move, part: Part): Change<Place> | undefined {
    const pieces = (move.pieces ?? []).map(heapsOf);
    const isDrawn = (heaps: Heap[] | undefined): heaps is Heap[] =>
      heaps?.length === this.start.length && heaps.every((heap) => stonesIn(heap) !== undefined);
    if (!isDrawn(place.heaps) || !pieces.every(isDrawn)) return undefined;
    return pieces.length <= 1 ? this.taking(place, pieces[0], part) : this.splitting(place, pieces, move);
  }

  /** Stones go from the right end of each row, and arrive there. */
  private taking(place: Place, heaps: Heap[] | undefined, part: Part): Change<Place> | undefined {
    const { from } = place;
    const [before, after] = [sizesOf(place.heaps), sizesOf(heaps)];
    const fits = (size: number, row: number): boolean => size <= ((place.isAlone ? this.room : before)[row] ?? 0);
    if (!after.every(fits)) return undefined;
    const places = heaps ? [{ ...place, heaps }] : [];
    if (heaps && hasShifted(before, after) && isKeptSorted(part)) return { spots: [], places };
    const taken = before.flatMap((size, row) => stones(row, from + (after[row] ?? 0), from + size));
    const added = before.flatMap((size, row) => stones(row, from + size, from + (after[row] ?? 0)));
    return { spots: [...taken, ...added], anchor: taken[0] ?? added.at(-1), places };
  }

  /** Stones go from between two pieces; or none goes, and the row is cut. */
  private splitting({ heaps, from }: Place, pieces: Heap[][], move: Move): Change<Place> | undefined {
    const [size = 0] = sizesOf(heaps);
    const sizes = pieces.flatMap(sizesOf);
    const taken = sizes.reduce((rest, piece) => rest - piece, size);
    if (heaps.length > 1 || taken < 0 || (taken > 0 && pieces.length > 2)) return undefined;
    const startOf = (piece: number): number => sizes.slice(0, piece).reduce((at, size) => at + size + taken, from);
    const places = pieces.map((heaps, piece) => ({ heaps, from: startOf(piece), isAlone: false }));
    if (taken === 0) {
      const cuts = places.map((place) => place.from).filter((column) => from < column && column < from + size);
      return { spots: cuts.map(cutAt), anchor: cuts.map(cutAt)[0], places };
    }
    const spots = stones(0, startOf(1) - taken, startOf(1));
    const [number, other] = numbersOf(move);
    const named = spots.find((name) => other === undefined && name === spotAt(0, from + (number ?? NaN)));
    return { spots, anchor: named ?? spots[0], places };
  }

  draw(places: Place[]): Element {
    const rows = this.start.flatMap((_, row) => this.drawRow(places, row));
    return canvas(this, [...rows, ...(this.start.length === 1 ? this.drawCuts(places) : [])]);
  }

  private centre(row: number, column: number): [number, number] {
    const line = Math.floor(column / this.perLine);
    return [this.margin + (column % this.perLine) + 0.5, (this.tops[row] ?? 0) + (line + 0.5) * this.lineHeight];
  }

  private drawRow(places: Place[], row: number): SVGElement[] {
    const { label = "", mark = "", size: first = "" } = this.start[row] ?? {};
    const face = (): SVGElement =>
      mark === "|" ? shape("path", { class: "face", d: PIN }) : mark === "#" ? box("face", 0.88, 0.88) : disc(0.42);
    const stone = (column: number): SVGElement => {
      const isHere = places.some(({ from, heaps }) => from <= column && column < from + Number(heaps[row]?.size));
      const kind = isHere ? "stone" : column < Number(first) ? "gone" : "room";
      return spot(spotAt(row, column), kind, ...this.centre(row, column), box("target", 1, this.lineHeight), face());
    };
    const heap = places.find(({ isAlone }) => isAlone)?.heaps[row];
    const size = heap ? `${stonesIn(heap) === undefined ? "… " : ""}${heap.size}` : "";
    const [, middle] = this.centre(row, 0);
    return [
      text(0, middle, label, "label"),
      ...upTo(this.room[row] ?? 0).map(stone),
      text(this.margin + this.perLine + 0.2, middle, size, "label"),
      text(this.margin + 0.1, (this.tops[row + 1] ?? 0) - 0.25, heap?.remark ?? "", "label"),
    ];
  }

  private drawCuts(places: Place[]): SVGElement[] {
    const filled = places.filter(({ heaps }) => heaps[0]?.size !== "0");
    return upTo(this.room[0] ?? 0, 1).map((column) => {
      const ends = filled.some(({ from, heaps }) => from + Number(heaps[0]?.size) === column);
      const kind = ends && filled.some(({ from }) => from === column) ? "cut made" : "cut";
      const [x, y] = this.centre(0, column);
      return spot(cutAt(column), kind, x - 0.5, y, box("target", 0.5, 1.05), box("face", 0.11, 1, 0.05));
    });
  }
}

export function asHeaps(part: Part): Placed<Place> | undefined {
  const heaps = heapsOf(part);
  if (!heaps?.length) return undefined;
  const sizes = sizesOf(heaps);
  const grows = part.moves.some(({ pieces = [] }) =>
    pieces.some((piece) => sizesOf(heapsOf(piece)).some((size, row) => size > (sizes[row] ?? size))),
  );
  const total = sizes.reduce((sum, size) => sum + size);
  const spare = grows ? Math.min(total, MOST_ROOM) : 0;
  const room = heaps.map((heap) => Math.max(stonesIn(heap) ?? STONES_OF_A_HUGE_HEAP, spare));
  return { figure: new Heaps(heaps, room), place: { heaps, from: 0, isAlone: true } };
}
