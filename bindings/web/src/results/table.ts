// A table of values as a grid that scrolls. Only the cells in view exist, so it may have any size.

import { element } from "../dom";

/** In the font's own size. */
const ROW_HEIGHT = 1.7;
const LETTER_WIDTH = 0.62;
const PADDING = 0.9;
const NARROWEST = 2;

function cellsOf(line: string): string[] {
  const [label = "", values = ""] = line.split(" |");
  return [label.trim(), ...values.trim().split(/ +/)];
}

function valueCell(value: string): HTMLElement {
  const classes = [/^0\*?$/.test(value) && "zero", value.endsWith("*") && "exception"];
  return element("td", classes.filter(Boolean).join(" "), value);
}

/** A b-file lists one sequence, with no gap where `require` forbids a position. */
export function isSequence(text: string): boolean {
  const [heading = "", , ...lines] = text.split("\n");
  const values = lines.flatMap((line) => line.split(" |")[1] ?? []).join(" ");
  return !heading.includes(" \\ ") && !/\d\*? +\.[. ]*-?\d/.test(values);
}

/** From the text of a `table`, which has folded the values by their period, and marked exceptions with `*`. */
export function tableView(text: string): HTMLElement {
  const [heading = "", rule = "", ...lines] = text.split("\n");
  const [corner = "", ...names] = cellsOf(heading);
  const rows = lines.filter((line) => line.includes(" |"));
  // The rule under the heading is as long as the labels and all the cells.
  const [left = "", right = ""] = rule.split("+");
  const widthOf = (letters: number): number => Math.max(NARROWEST, LETTER_WIDTH * (letters - 1) + PADDING);
  const [labelWidth, cellWidth] = [widthOf(left.length), widthOf(right.length / names.length)];

  const table = element("table");
  const sheet = element("div", "sheet", table);
  sheet.style.width = `${labelWidth + cellWidth * names.length}em`;
  sheet.style.height = `${ROW_HEIGHT * (rows.length + 1)}em`;
  const scroller = element("div", { className: "scroller grid", tabIndex: 0 }, sheet);
  for (const [name, size] of Object.entries({ label: labelWidth, cell: cellWidth, row: ROW_HEIGHT }))
    scroller.style.setProperty(`--${name}`, `${size}em`);
  const draw = (): void => {
    const em = parseFloat(getComputedStyle(scroller).fontSize);
    const inView = <T>(items: T[], offset: number, length: number, size: number): T[] => {
      // Rounding up brings the last cell into view; a pixel of slack keeps the first.
      const first = Math.max(0, Math.ceil((offset - 1) / (size * em)));
      return items.slice(first, first + Math.ceil(length / (size * em)));
    };
    const across = (cells: string[]): string[] => inView(cells, scroller.scrollLeft, scroller.clientWidth, cellWidth);
    const row = (line: string): HTMLElement => {
      const [label = "", ...values] = cellsOf(line);
      return element("tr", {}, element("th", { scope: "row" }, label), ...across(values).map(valueCell));
    };
    const headings = [corner, ...across(names)].map((name) => element("th", { scope: "col" }, name));
    const body = inView(rows, scroller.scrollTop, scroller.clientHeight, ROW_HEIGHT).map(row);
    table.replaceChildren(element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...body));
  };
  scroller.onscroll = draw;
  new ResizeObserver(draw).observe(scroller);
  const remarks = lines.filter((line) => !line.includes(" |")).map((line) => element("p", "remark", line));
  return element("div", {}, scroller, ...remarks);
}
