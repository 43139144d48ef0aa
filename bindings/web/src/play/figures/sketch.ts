// Turns a state into stones or a board, and finds which of them a move touches. It knows no game by name: it reads
// the game's `show` text if there is one, and else the types of the fields.

import type { Field, Move, State } from "../engine/protocol";

/** A larger heap is only hinted at, and a larger board stays text. */
const MOST_STONES = 100;
const MOST_ROWS = 24;
const MOST_COLUMNS = 60;
export const EMPTY = ".";

export interface Heap {
  label: string;
  /** Exact, at any size. */
  size: string;
  mark: string;
  remark: string;
}

export type Sketch =
  { style: "stones"; heaps: Heap[] } | { style: "board"; rows: string[][] } | { style: "text"; text: string };

/** As `row,column`. */
export type Cell = string;

export function cellAt(row: number, column: number): Cell {
  return `${row},${column}`;
}

/** How many stones to draw one by one. */
export function stonesIn(heap: Heap): number | undefined {
  return Number(heap.size) <= MOST_STONES ? Number(heap.size) : undefined;
}

/** A line that holds what `tally` gives: marks in fives, two spaces, and their number. */
function tallied(line: string): Heap | undefined {
  const found = /^(|.*? )(?:-|((\S)\3{0,4}(?: \3{1,5})*)( \.\.\.)?) {2}(\d+)(.*)$/u.exec(line);
  if (!found) return undefined;
  const [, label = "", marks = "", mark = "o", isCut, size = "", remark = ""] = found;
  const agrees = isCut || [...marks.replaceAll(" ", "")].length === Number(size);
  return agrees ? { label: label.trim(), size, mark, remark: remark.trim() } : undefined;
}

function boardOf(rows: string[][]): Sketch | undefined {
  const fits = rows.length <= MOST_ROWS && rows.every((row) => row.length <= MOST_COLUMNS);
  return fits ? { style: "board", rows } : undefined;
}

function fromDrawing(text: string): Sketch {
  const lines = text.split("\n");
  const heaps = lines.flatMap((line) => tallied(line) ?? []);
  if (heaps.length === lines.length && heaps.length <= MOST_ROWS) return { style: "stones", heaps };
  // Marks stand apart, as `board` sets them, or run together with no lower-case word or number among them.
  const isBoard = lines.every((line) => /^(\S( \S)*|[^\s\da-np-wyz]*)$/u.test(line));
  return (isBoard && boardOf(lines.map((line) => [...line.replaceAll(" ", "")]))) || { style: "text", text };
}

function marked(cells: number[][], mark: (column: number) => string): Sketch | undefined {
  const rows: string[][] = [];
  for (const [row = 0, column = 0] of cells) {
    if (row >= MOST_ROWS || column < 0 || column >= MOST_COLUMNS) return undefined;
    (rows[row] ??= [])[column] = mark(column);
  }
  return boardOf(Array.from(rows, (row = []) => Array.from(row, (cell = EMPTY) => cell)));
}

function asBoard({ type, value }: Field): Sketch | undefined {
  if (type === "grid" || type === "{(int, int)}") return marked(value as number[][], () => "#");
  if (type === "{int}")
    return marked(
      (value as number[]).map((item) => [0, item]),
      String,
    );
  if (type === "str") return boardOf([[...(value as string)]]);
  if (type === "[str]") return boardOf((value as string[]).map((row) => [...row]));
  if (type === "[bool]") return boardOf([(value as boolean[]).map((isSet) => (isSet ? "#" : EMPTY))]);
  return undefined;
}

function asStones(fields: Field[]): Sketch | undefined {
  const heaps = fields.flatMap(({ name, type, text }) => {
    const sizes = type === "[int]" ? (text.match(/-?\d+/g) ?? []) : [text];
    const label = (at: number): string => (type === "[int]" ? `${name}[${at}]` : fields.length > 1 ? name : "");
    return sizes.map((size, at) => ({ label: label(at), size, mark: "o", remark: "" }));
  });
  const areHeaps =
    fields.every(({ type }) => /^(int|\[int\])$/.test(type)) && heaps.every(({ size }) => /^\d+$/.test(size));
  return areHeaps && heaps.length <= MOST_ROWS ? { style: "stones", heaps } : undefined;
}

/** Whatever it leaves out is in the part's name, which stands above it. */
export function sketch({ drawing, fields }: State): Sketch {
  if (drawing !== undefined) return fromDrawing(drawing);
  const drawn =
    fields?.map(asBoard).find(Boolean) ?? (fields && asStones(fields.filter(({ type }) => type !== "bool")));
  return drawn ?? { style: "text", text: "" };
}

function stretch(row: number, from: number, to: number): Cell[] {
  return Array.from({ length: Math.max(0, to - from) }, (_, at) => cellAt(row, from + at));
}

/** The stones that go, from the right or from between the two heaps that are left. A bare split takes none. */
function stonesTouched(before: Heap[], pieces: Heap[][]): { cells: Cell[]; isSplit: boolean } {
  const sizes = before.map(stonesIn);
  const left = (piece: number, row: number): number => Number(pieces[piece]?.[row]?.size ?? 0);
  if (pieces.length <= 1) {
    return { cells: sizes.flatMap((size = 0, row) => stretch(row, left(0, row), size)), isSplit: false };
  }
  const size = (pieces.length === 2 && sizes.length === 1 && sizes[0]) || 0;
  const isSplit = left(0, 0) + left(1, 0) === size;
  return { cells: stretch(0, left(0, 0), isSplit ? size : size - left(1, 0)), isSplit };
}

/** The cells that change. Several pieces make a board only if each lies, apart from the others, where it lay. */
function cellsTouched(before: string[][], pieces: string[][][]): Cell[] {
  const marksAt = (row: number, column: number): string[] =>
    pieces.map((piece) => piece[row]?.[column] ?? EMPTY).filter((mark) => mark !== EMPTY);
  const cells = before.flatMap((marks, row) =>
    marks.map((mark, column) => ({ mark, row, column, after: marksAt(row, column) })),
  );
  const liesStill = cells.every(({ mark, after }) => after.length === 0 || (after.length === 1 && after[0] === mark));
  if (pieces.length > 1 && !liesStill) return [];
  return cells.filter(({ mark, after }) => (after[0] ?? EMPTY) !== mark).map(({ row, column }) => cellAt(row, column));
}

/** The cells of each move that has some, in reading order. */
export function footprints(state: State, moves: Move[]): Map<Move, Cell[]> {
  const before = sketch(state);
  const removals = new Map<Move, Cell[]>();
  const splits = new Map<Move, Cell[]>();
  for (const move of moves) {
    if (!move.pieces?.every((piece) => piece.ruleset === state.ruleset)) continue;
    const pieces = move.pieces.map(sketch);
    const heaps = pieces.flatMap((piece) => (piece.style === "stones" ? [piece.heaps] : []));
    const boards = pieces.flatMap((piece) => (piece.style === "board" ? [piece.rows] : []));
    if (before.style === "stones" && heaps.length === pieces.length) {
      const { cells, isSplit } = stonesTouched(before.heaps, heaps);
      if (cells.length > 0) (isSplit ? splits : removals).set(move, cells);
    } else if (before.style === "board" && boards.length === pieces.length) {
      const cells = cellsTouched(before.rows, boards);
      if (cells.length > 0) removals.set(move, cells);
    }
  }
  // A click could not tell a split from a removal, so where there are both, splits are only listed.
  return removals.size > 0 ? removals : splits;
}
