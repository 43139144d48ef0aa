// Lays a graph out, and draws what is left of it.

import { forceCollide, forceLink, forceSimulation } from "d3-force";
import { type Spot, upTo } from "./figure";
import { canvas, disc, shape, spot, text } from "./shapes";

const EDGE_LENGTH = 1.7;
const RADIUS = 0.34;
const MARGIN = 0.7;
/** The simulation is tuned for lengths of about this many units. */
const SCALE = 30;

export type Edge = [number, number];
type Point = [number, number];

/** A `directed` graph runs from left to right as far as it can, and a `rooted` one grows up from vertex 0. */
export type Style = "plain" | "directed" | "rooted";

/** What is left of the graph in one part. */
export interface Remains {
  /** With the number that the rules now give each. */
  vertices: Map<number, number>;
  edges: number[];
  used?: number[];
  token?: number;
}

export function vertexSpot(vertex: number): Spot {
  return `vertex ${vertex}`;
}

export function edgeSpot(edge: number): Spot {
  return `edge ${edge}`;
}

/** In edges, whichever way they point. A vertex that cannot be reached has none. */
export function distancesFrom(start: number, edges: Edge[]): Map<number, number> {
  const distances = new Map([[start, 0]]);
  for (const [vertex, distance] of distances) {
    const neighbours = edges.filter((ends) => ends.includes(vertex)).flat();
    for (const next of neighbours) if (!distances.has(next)) distances.set(next, distance + 1);
  }
  return distances;
}

/** The longest path to each vertex. `undefined` if there is a cycle. */
function ranks(count: number, arcs: Edge[]): number[] | undefined {
  let lengths = upTo(count).map(() => 0);
  for (let round = 0; round < count; round++) {
    const known = lengths;
    lengths = known.map((_, vertex) => Math.max(0, ...arcs.map(([a, b]) => (b === vertex ? (known[a] ?? 0) + 1 : 0))));
  }
  return lengths.includes(count) ? undefined : lengths;
}

/** A spring joins each pair of vertices, as long as the path between them. */
function arrange(count: number, edges: Edge[], style: Style): Point[] {
  const distances = upTo(count).map((vertex) => distancesFrom(vertex, edges));
  const columns = style === "directed" ? ranks(count, edges) : undefined;
  const nodes = upTo(count).map((vertex) => ({
    x: NaN,
    y: NaN,
    fx: columns && SCALE * (columns[vertex] ?? 0),
    fy: style === "rooted" ? -0.8 * SCALE * (distances[0]?.get(vertex) ?? 0) : undefined,
  }));
  const springs = distances.flatMap((from, source) =>
    upTo(source).map((target) => ({ source, target, length: from.get(target) ?? Math.sqrt(count) })),
  );
  const links = forceLink<(typeof nodes)[0], (typeof springs)[0]>(springs)
    .distance(({ length }) => SCALE * length)
    .strength(({ length }) => 0.7 / Math.sqrt(length));
  forceSimulation(nodes)
    .force("links", links)
    .force("room", forceCollide(0.35 * SCALE))
    .stop()
    .tick(300);
  // A free layout is turned to lie flat.
  const mean = (of: (node: (typeof nodes)[0]) => number): number =>
    nodes.reduce((sum, node) => sum + of(node), 0) / count;
  const [midX, midY] = [mean(({ x }) => x), mean(({ y }) => y)];
  const spread = mean(({ x, y }) => (x - midX) ** 2 - (y - midY) ** 2);
  const angle =
    columns || style === "rooted" ? 0 : Math.atan2(2 * mean(({ x, y }) => (x - midX) * (y - midY)), spread) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return nodes.map(({ x, y }) => [
    ((x * cos + y * sin) * EDGE_LENGTH) / SCALE,
    ((y * cos - x * sin) * EDGE_LENGTH) / SCALE,
  ]);
}

export class Network {
  readonly width: number;
  readonly height: number;
  private readonly points: Point[];

  constructor(
    count: number,
    readonly edges: Edge[],
    private readonly style: Style,
  ) {
    const points = arrange(count, edges, style);
    const margin = MARGIN + (edges.some(([a, b]) => a === b) ? 0.5 : 0);
    const [left, top] = [Math.min(...points.map(([x]) => x)), Math.min(...points.map(([, y]) => y))];
    this.points = points.map(([x, y]) => [x - left + margin, y - top + margin]);
    this.width = Math.max(...this.points.map(([x]) => x)) + margin;
    this.height = Math.max(...this.points.map(([, y]) => y)) + margin;
  }

  draw(parts: Remains[]): Element {
    const [, ground = 0] = this.points[0] ?? [];
    const edges = this.edges.map((_, edge) => this.drawEdge(edge, parts));
    return canvas(this, [
      ...(this.style === "rooted" ? [shape("path", { class: "ground", d: `M0 ${ground}H${this.width}` })] : []),
      ...edges,
      ...this.points.map((point, vertex) => this.drawVertex(vertex, point, parts)),
    ]);
  }

  private drawVertex(vertex: number, [x, y]: Point, parts: Remains[]): SVGElement {
    const part = parts.find(({ vertices }) => vertices.has(vertex));
    const kind = !part ? "gone" : part.token === vertex ? "token" : part.used?.includes(vertex) ? "used" : "open";
    if (this.style === "rooted") return spot(vertexSpot(vertex), part ? "joint" : "room", x, y, disc(0.13));
    const letter = text(0, 0, String(part?.vertices.get(vertex) ?? ""), "letter");
    return spot(vertexSpot(vertex), `vertex ${kind}`, x, y, disc(RADIUS), letter);
  }

  /** An edge bends to keep clear of its twins, and of a vertex that lies in its way. */
  private bendOf(edge: number, [ax, ay]: Point, [bx, by]: Point): number {
    const [a, b] = this.edges[edge] ?? [0, 0];
    const twins = upTo(this.edges.length).filter((other) =>
      [`${a},${b}`, `${b},${a}`].includes(String(this.edges[other])),
    );
    const length = Math.hypot(bx - ax, by - ay);
    const isInTheWay = ([x, y]: Point, vertex: number): boolean =>
      vertex !== a && vertex !== b && Math.hypot(x - ax, y - ay) + Math.hypot(x - bx, y - by) < length + 0.2;
    const bend = 0.9 * (twins.indexOf(edge) - (twins.length - 1) / 2) + (this.points.some(isInTheWay) ? 1.2 : 0);
    return a < b ? bend : -bend;
  }

  /** Gives the path, its middle, and the direction there in degrees. */
  private curve(edge: number): [string, Point, number] {
    const [from = [0, 0], to = [0, 0]] = (this.edges[edge] ?? []).map((vertex) => this.points[vertex]);
    const [[ax, ay], [bx, by]] = [from, to];
    if (from === to) {
      const turn = this.edges.slice(0, edge).filter((other) => String(other) === String(this.edges[edge])).length;
      const toward = (angle: number, reach: number): Point => [
        ax + reach * Math.sin(angle),
        ay - reach * Math.cos(angle),
      ];
      const [one, other] = [-0.6, 0.6].map((side) => toward(1.3 * turn + side, 1.4).join(" "));
      return [`M${ax} ${ay}C${one} ${other} ${ax} ${ay}`, toward(1.3 * turn, 0.87), 0];
    }
    const angle = Math.atan2(by - ay, bx - ax);
    const bend = this.bendOf(edge, from, to);
    const aside = (reach: number): Point => [
      (ax + bx) / 2 + reach * Math.sin(angle),
      (ay + by) / 2 - reach * Math.cos(angle),
    ];
    return [`M${ax} ${ay}Q${aside(bend).join(" ")} ${bx} ${by}`, aside(bend / 2), (angle * 180) / Math.PI];
  }

  private drawEdge(edge: number, parts: Remains[]): SVGElement {
    const [d, [x, y], angle] = this.curve(edge);
    const number = parts.map(({ edges }) => edges.indexOf(edge)).find((at) => at >= 0);
    const shapes = [shape("path", { class: "target", d }), shape("path", { class: "line", d })];
    if (this.style === "directed") {
      const transform = `translate(${x} ${y}) rotate(${angle})`;
      shapes.push(shape("path", { class: "arrow", d: "M.18 0-.14.15v-.3Z", transform }));
    }
    // The rules know the edges of a rooted graph by their place in its list.
    if (this.style === "rooted" && number !== undefined) {
      shapes.push(shape("circle", { class: "tag", cx: x, cy: y, r: 0.2 }), text(x, y, String(number), "number"));
    }
    return spot(edgeSpot(edge), `edge ${this.style}${number === undefined ? " gone" : ""}`, 0, 0, ...shapes);
  }
}
