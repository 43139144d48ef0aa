// The SVG that figures are made of.

import type { Spot } from "./figure";

type Attributes = Record<string, string | number>;

export function shape(tag: string, attributes: Attributes, ...children: (Node | string)[]): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** The list of moves offers the same to the keyboard and to screen readers. */
export function canvas({ width, height }: { width: number; height: number }, shapes: SVGElement[]): SVGElement {
  const made = shape("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, ...shapes);
  made.style.setProperty("--width", String(width));
  return made;
}

/** Browsers round tiny fonts, so it is set large and then scaled. */
export function text(x: number, y: number, content: string, className: string): SVGElement {
  return shape("text", { class: className, transform: `translate(${x} ${y}) scale(0.02)` }, content);
}

/** The shapes are drawn around the origin, and moved to the spot's centre. */
export function spot(name: Spot, className: string, x: number, y: number, ...shapes: SVGElement[]): SVGElement {
  const attributes = { class: `spot ${className}`, "data-spot": name, transform: `translate(${x} ${y})` };
  return shape("g", attributes, ...shapes);
}

export function box(className: string, width: number, height: number, rx = 0.12): SVGElement {
  return shape("rect", { class: className, x: -width / 2, y: -height / 2, width, height, rx });
}

export function disc(radius: number): SVGElement {
  return shape("circle", { class: "face", r: radius });
}

/** A long row goes on in further lines. */
export function perLine(count: number): number {
  return count <= 16 ? Math.max(1, count) : count <= 50 ? 10 : 20;
}
