// Reads a state as stones or a board. It knows no game by name: it goes by the game's `show` text if there is one, and
// else by the types of the fields.

import type { Field, State } from "../../engine/protocol";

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

export interface Board {
  style: "board";
  rows: string[][];
  /** Whether it shows a set. The marks of a text or a list may shift, but a set's members stay where they are. */
  isSet: boolean;
}

export type Sketch = { style: "stones"; heaps: Heap[] } | Board | { style: "text"; text: string };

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

function boardOf(rows: string[][], isSet = false): Sketch | undefined {
  const fits = rows.length <= MOST_ROWS && rows.every((row) => row.length <= MOST_COLUMNS);
  return fits ? { style: "board", rows, isSet } : undefined;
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
    if (row < 0 || row >= MOST_ROWS || column < 0 || column >= MOST_COLUMNS) return undefined;
    (rows[row] ??= [])[column] = mark(column);
  }
  return boardOf(
    Array.from(rows, (row = []) => Array.from(row, (cell = EMPTY) => cell)),
    true,
  );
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

function read({ drawing, fields = [] }: State): Sketch {
  const board = fields.map(asBoard).find(Boolean);
  // A drawing of the free cells alone says no more than their set.
  const isBare = board?.style === "board" && board.isSet && /^[#.\s]*$/.test(drawing ?? "");
  if (drawing !== undefined && !isBare) return fromDrawing(drawing);
  const numbers = fields.filter(({ type }) => type !== "bool");
  return board ?? (numbers.length > 0 ? asStones(numbers) : undefined) ?? { style: "text", text: "" };
}

const sketches = new WeakMap<State, Sketch>();

/** Whatever it leaves out is in the part's name, which stands above it. */
export function sketch(state: State): Sketch {
  const known = sketches.get(state) ?? read(state);
  sketches.set(state, known);
  return known;
}
