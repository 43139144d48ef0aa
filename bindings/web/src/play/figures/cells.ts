// A board of cells. Where the state is the free cells, what a move covers stays as a tile in its player's colour.

import type { Move, Part, State } from "../../engine/protocol";
import { type Change, type Figure, type Placed, type Spot, type Trace, spotAt, upTo } from "./figure";
import { box, canvas, disc, perLine, shape, spot, text } from "./shapes";
import { type Board, EMPTY, sketch } from "./sketch";

/** The room for the numbers of the rows and the columns. */
const MARGIN = 0.5;

type Rows = string[][];

function boardOf(state: State): Board | undefined {
  const drawn = sketch(state);
  return drawn.style === "board" ? drawn : undefined;
}

function markAt(rows: Rows, row: number, column: number): string {
  return rows[row]?.[column] ?? EMPTY;
}

function lengthsOf(rows: Rows): string {
  return rows.map(({ length }) => length).join();
}

/** Whether marks have only been cut from the ends of rows. One row that also ends as it did may have lost its start. */
function isCutBack(before: Rows, after: Rows): boolean {
  const [line = "", rest = ""] = [before, after].map((rows) => rows.flat().join(""));
  const isInPlace = after.every((marks, row) => marks.every((mark, column) => mark === before[row]?.[column]));
  return isInPlace && !(before.length === 1 && rest !== "" && line.endsWith(rest));
}

/** Whether some move of the part takes marks out and closes the gap, so that a cell need not hold the mark that it held. */
function mayShift(part: Part, before: Rows): boolean {
  const boards = part.moves.flatMap(({ pieces = [] }) => pieces.map((piece) => boardOf(piece)?.rows ?? []));
  return boards.some((after) => lengthsOf(after) !== lengthsOf(before) && !isCutBack(before, after));
}

class Cells implements Figure<Rows> {
  readonly width: number;
  readonly height: number;
  private readonly perLine: number;
  private readonly hasTiles: boolean;
  private readonly margin: number;

  constructor(
    private readonly start: Board,
    private readonly rows: number,
    private readonly columns: number,
  ) {
    this.perLine = rows === 1 ? perLine(columns) : columns;
    this.hasTiles = start.isSet && start.rows.flat().includes("#");
    this.margin = rows > 1 || (this.hasTiles && columns === this.perLine) ? MARGIN : 0;
    this.width = this.margin + this.perLine;
    this.height = this.margin + rows * Math.ceil(columns / this.perLine);
  }

  private cells(): [number, number][] {
    return upTo(this.rows).flatMap((row) => upTo(this.columns).map((column): [number, number] => [row, column]));
  }

  change(before: Rows, move: Move, part: Part): Change<Rows> | undefined {
    const places = (move.pieces ?? []).map((piece) => boardOf(piece)?.rows);
    const fits = (rows: Rows | undefined): rows is Rows =>
      rows !== undefined && rows.length <= this.rows && rows.every(({ length }) => length <= this.columns);
    if (!places.every(fits)) return undefined;
    const cells = this.cells().map(([row, column]) => ({
      name: spotAt(row, column),
      mark: markAt(before, row, column),
      after: places.map((rows) => markAt(rows, row, column)).filter((mark) => mark !== EMPTY),
    }));
    // Several pieces make one board only if each lies, apart from the others, where it lay.
    const liesStill = cells.every(({ mark, after }) => after.length === 0 || after.join() === mark);
    if (places.length > 1 && !(this.start.isSet && liesStill)) return undefined;
    const isResized = places.some((rows) => lengthsOf(rows) !== lengthsOf(before));
    if (!this.start.isSet && isResized && mayShift(part, before)) return { spots: [], places };
    const spots = cells.filter(({ mark, after }) => (after[0] ?? EMPTY) !== mark).map(({ name }) => name);
    return { spots, anchor: spots[0], places };
  }

  draw(places: Rows[], traces: Trace[]): Element {
    const marks = new Map<Spot, string>();
    const cells = this.cells().map(([row, column]) => {
      const mark = places.map((rows) => markAt(rows, row, column)).find((mark) => mark !== EMPTY) ?? EMPTY;
      marks.set(spotAt(row, column), mark);
      return this.drawCell(row, column, mark);
    });
    const tiles = (this.hasTiles ? traces : []).map(({ player, spots }) => {
      const covered = spots.filter((name) => marks.get(name) === EMPTY);
      return shape("g", { class: `tile player${player}` }, ...this.drawTile(covered));
    });
    const numbers = [
      ...upTo(this.rows).map((row) => text(0.2, this.centre(row, 0)[1], String(row), "number")),
      ...upTo(this.columns).map((column) => text(this.centre(0, column)[0], 0.25, String(column), "number")),
    ];
    return canvas(this, [...(this.margin > 0 ? numbers : []), ...cells, ...tiles]);
  }

  private centre(row: number, column: number): [number, number] {
    return [this.margin + (column % this.perLine) + 0.5, this.margin + row + Math.floor(column / this.perLine) + 0.5];
  }

  private drawCell(row: number, column: number, mark: string): SVGElement {
    const isCoin = mark === "H" || mark === "T";
    const absent = this.hasTiles && markAt(this.start.rows, row, column) === EMPTY ? "room" : "gone";
    const kinds: Record<string, string> = {
      [EMPTY]: absent,
      "#": this.hasTiles ? "free" : "stone",
      H: "head",
      T: "tail",
    };
    const letter = mark === EMPTY || mark === "#" ? [] : [text(0, 0, mark, "letter")];
    const face = isCoin ? disc(0.44) : box("face", 0.92, 0.92);
    const shapes = [box("target", 1, 1), face, ...letter];
    return spot(spotAt(row, column), kinds[mark] ?? "lettered", ...this.centre(row, column), ...shapes);
  }

  /** A square for each cell, and a bar to each neighbour in the tile. */
  private drawTile(covered: Spot[]): SVGElement[] {
    const has = (row: number, column: number): boolean => covered.includes(spotAt(row, column));
    return this.cells().flatMap(([row, column]) => {
      const [x, y] = this.centre(row, column);
      const bar = (down: number, across: number): SVGElement[] =>
        has(row, column) && has(row + down, column + across)
          ? [shape("rect", { x: x - 0.38, y: y - 0.38, width: 0.76 + across, height: 0.76 + down, rx: 0.16 })]
          : [];
      return [...bar(0, 0), ...bar(0, 1), ...bar(1, 0)];
    });
  }
}

export function asCells(part: Part): Placed<Rows> | undefined {
  const board = boardOf(part);
  if (!board) return undefined;
  const pieces = part.moves.flatMap((move) => move.pieces ?? []).filter(({ ruleset }) => ruleset === part.ruleset);
  let [rows, columns] = [1, 1];
  for (const seen of [board, ...pieces.flatMap((piece) => boardOf(piece) ?? [])]) {
    rows = Math.max(rows, seen.rows.length);
    columns = Math.max(columns, ...seen.rows.map(({ length }) => length));
  }
  return { figure: new Cells(board, rows, columns), place: board.rows };
}
