// Moves and parts in words, as `bite row 1, column 2`.

import type { Field, Move } from "../engine/protocol";

const MOST_ITEMS = 8;
const LONGEST_NAME = 28;

function valueInWords({ type, value, text }: Field): string {
  const isList = /^(grid|\{\(int, int\)\}|\[int\]|\{int\})$/.test(type);
  if (!isList || !Array.isArray(value)) return text === "[]" ? "" : text;
  // The text has every digit of a large number, which the value may lack.
  const items =
    type.includes("(") || type === "grid"
      ? (value as number[][]).map((cell) => `(${cell.join(", ")})`)
      : (text.match(/-?\d+/g) ?? []);
  return items.length > MOST_ITEMS ? `${items.slice(0, MOST_ITEMS).join(" ")} …` : items.join(" & ");
}

/** A name of one letter says nothing to a player, and nor does that of a move's only argument. */
export function moveInWords(move: Move): string {
  const all = move.arguments;
  if (!all) return move.label;
  const isNamed = ({ name }: Field): boolean => all.length > 1 && /^\p{L}[\p{L}\p{N}_]+$/u.test(name);
  const given = all.filter((field) => valueInWords(field) !== "");
  const bare = given.filter((field) => !isNamed(field)).map(valueInWords);
  const named = given.filter(isNamed).map((field) => `${field.name} ${valueInWords(field)}`);
  return `${move.name.replaceAll("_", " ")} ${[...bare, ...named].join(", ")}`.trim();
}

/** A name that holds a board or a graph is code, and the figure shows it better. */
function isPlain(name: string, longest: number): boolean {
  return name.length <= longest && !/\[[[(\]]|grid\(|\{/.test(name);
}

export function shortName(text: string): string {
  return isPlain(text, LONGEST_NAME) ? text : text.replace(/\(.*/s, "");
}

/** With what it leaves, if that is plain. */
export function moveInFull(move: Move): string {
  const isTold = isPlain(move.before, LONGEST_NAME) && isPlain(move.after, 2 * LONGEST_NAME);
  return isTold ? `${move.before}: ${moveInWords(move)} → ${move.after}` : moveInWords(move);
}
