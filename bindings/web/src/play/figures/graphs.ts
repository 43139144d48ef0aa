// Games on graphs: a token or a set of vertices on the graph that the ruleset is given, or a graph that is the state.

import type { Field, Move, Part, State } from "../../engine/protocol";
import { type Change, type Placed, numbersOf, upTo } from "./figure";
import { type Edge, Network, type Remains, distancesFrom, edgeSpot, vertexSpot } from "./network";

const MOST_VERTICES = 40;
const MOST_EDGES = 120;

type Follow = (before: Remains, move: Move) => Change<Remains> | undefined;

/** `undefined` unless the part's own moves can be followed on the graph, which shows that it is one. */
function placed(part: Part, network: Network, place: Remains, change: Follow): Placed<Remains> | undefined {
  const isOwn = ({ pieces }: Move): boolean => pieces?.every(({ ruleset }) => ruleset === part.ruleset) ?? false;
  const own = part.moves.filter(isOwn);
  if (own.length > 0 && !own.every((move) => change(place, move))) return undefined;
  const { width, height } = network;
  return { figure: { width, height, change, draw: (places) => network.draw(places) }, place };
}

function adjacencyIn(fields: Field[] = []): number[][] | undefined {
  const lists = fields.find(({ type }) => type === "[[int]]")?.value as number[][] | undefined;
  const isGraph = lists?.every((list) => list.every((vertex) => vertex >= 0 && vertex < lists.length));
  return isGraph && lists && lists.length <= MOST_VERTICES && lists.flat().length <= 2 * MOST_EDGES ? lists : undefined;
}

function arcsOf(lists: number[][]): Edge[] {
  return lists.flatMap((list, from) => [...new Set(list)].map((to): Edge => [from, to]));
}

function networkOf(lists: number[][]): Network {
  const arcs = arcsOf(lists);
  const isDirected = arcs.some(([from, to]) => !lists[to]?.includes(from));
  const edges = isDirected ? arcs : arcs.filter(([from, to]) => from <= to);
  return new Network(lists.length, edges, isDirected ? "directed" : "plain");
}

function edgeFrom({ edges }: Network, from: number | undefined, to: number | undefined): number {
  const forward = edges.findIndex(([a, b]) => a === from && b === to);
  return forward >= 0 ? forward : edges.findIndex(([a, b]) => a === to && b === from);
}

/** The state is a token, a set of vertices, or both. */
export function onGivenGraph(part: Part): Placed<Remains> | undefined {
  const lists = adjacencyIn(part.parameters);
  const types = (part.fields ?? []).map(({ type }) => type).toSorted();
  if (!lists?.length || !["int", "{int}", "int {int}"].includes(types.join(" "))) return undefined;
  const valueOf = (state: State, type: string): unknown => state.fields?.find((field) => field.type === type)?.value;
  const setOf = (state: State): number[] => (valueOf(state, "{int}") as number[] | undefined) ?? [];
  const grows = part.moves.some(({ pieces = [] }) => pieces.some((piece) => setOf(piece).length > setOf(part).length));
  const holdsWhatIsLeft = !types.includes("int") && !grows;
  const network = networkOf(lists);
  const remainsOf = (state: State): Remains => {
    const left = holdsWhatIsLeft ? setOf(state) : upTo(lists.length);
    const edges = upTo(network.edges.length).filter((edge) => network.edges[edge]?.every((end) => left.includes(end)));
    const token = valueOf(state, "int") as number | undefined;
    return { vertices: new Map(left.map((v) => [v, v])), edges, used: holdsWhatIsLeft ? [] : setOf(state), token };
  };
  const change: Follow = (before, move) => {
    const places = (move.pieces ?? []).map(remainsOf);
    const [{ token } = before] = places;
    if (places.length > 1 && !holdsWhatIsLeft) return undefined;
    const stateOf = (parts: Remains[], vertex: number): string =>
      String([parts.some(({ vertices }) => vertices.has(vertex)), parts.some(({ used }) => used?.includes(vertex))]);
    const changed = upTo(lists.length).filter((vertex) => stateOf([before], vertex) !== stateOf(places, vertex));
    if (token === undefined || token === before.token) {
      const named = numbersOf(move).find((vertex) => changed.includes(vertex));
      return { spots: changed.map(vertexSpot), anchor: named === undefined ? undefined : vertexSpot(named), places };
    }
    if (!lists[before.token ?? -1]?.includes(token)) return undefined;
    const others = changed.filter((vertex) => vertex !== before.token && vertex !== token).map(vertexSpot);
    const spots = [vertexSpot(token), edgeSpot(edgeFrom(network, before.token, token)), ...others];
    return { spots, anchor: vertexSpot(token), places };
  };
  return placed(part, network, remainsOf(part), change);
}

/** The state lists each vertex's neighbours. A move removes edges, or the vertices that it names; the rest close ranks. */
export function asAdjacency(part: Part): Placed<Remains> | undefined {
  const lists = part.fields?.length === 1 ? adjacencyIn(part.fields) : undefined;
  if (!lists?.length) return undefined;
  const network = networkOf(lists);
  const remainsOf = (now: number[][], originals: number[]): Remains => ({
    vertices: new Map(originals.map((original, number) => [original, number])),
    edges: [...new Set(arcsOf(now).map(([from, to]) => edgeFrom(network, originals[from], originals[to])))],
  });
  const change: Follow = (before, move) => {
    const [piece, other] = move.pieces ?? [];
    const now = piece && !other ? adjacencyIn(piece.fields) : undefined;
    const originals = [...before.vertices.keys()];
    const named = now?.length === originals.length ? [] : numbersOf(move);
    const removed = originals.filter((_, number) => named.includes(number));
    if (now?.length !== originals.length - removed.length) return undefined;
    const after = remainsOf(
      now,
      originals.filter((vertex) => !removed.includes(vertex)),
    );
    if (!after.edges.every((edge) => before.edges.includes(edge))) return undefined;
    const endsGone = (edge: number): number => network.edges[edge]?.filter((end) => removed.includes(end)).length ?? 0;
    // An edge that loses one end goes with it, and would only blur which edge is chosen.
    const edges = before.edges.filter((edge) => !after.edges.includes(edge) && endsGone(edge) !== 1).map(edgeSpot);
    const spots = [...edges, ...removed.map(vertexSpot)];
    return { spots, anchor: spots[0], places: [after] };
  };
  return placed(part, network, remainsOf(lists, upTo(lists.length)), change);
}

/** The state lists the edges, and a move removes some. */
export function asEdgeList(part: Part): Placed<Remains> | undefined {
  const listIn = ({ fields }: State): Edge[] | undefined =>
    fields?.length === 1 && fields[0]?.type === "[(int, int)]" ? (fields[0].value as Edge[]) : undefined;
  const start = listIn(part);
  const names = [...new Set(start?.flat())].sort((a, b) => a - b);
  if (!start?.length || start.length > MOST_EDGES || names.length > MOST_VERTICES) return undefined;
  const isGrounded = (edges: Edge[] = []): boolean => {
    const reached = distancesFrom(0, edges);
    return edges.every(([end]) => reached.has(end));
  };
  const isRooted = [part, ...part.moves.flatMap(({ pieces = [] }) => pieces)].map(listIn).every(isGrounded);
  const numbered = start.map(([a, b]): Edge => [names.indexOf(a), names.indexOf(b)]);
  const network = new Network(names.length, numbered, isRooted ? "rooted" : "plain");
  const remainsOf = (edges: number[]): Remains => {
    const ends = edges.flatMap((edge) => numbered[edge] ?? []);
    return { vertices: new Map(ends.map((vertex) => [vertex, names[vertex] ?? 0])), edges };
  };
  /** The edges that the piece lists, if they are among those offered and in their order. */
  const matched = (offered: number[], listed: Edge[]): number[] | undefined => {
    const kept: number[] = [];
    for (const edge of offered) if (String(start[edge]) === String(listed[kept.length])) kept.push(edge);
    return kept.length === listed.length ? kept : undefined;
  };
  const change: Follow = (before, move) => {
    const [piece, other] = move.pieces ?? [];
    const listed = piece && !other ? listIn(piece) : undefined;
    // Of two equal edges, the one that goes is the one that the move names.
    const named = before.edges[numbersOf(move)[0] ?? -1];
    const others = before.edges.filter((edge) => edge !== named);
    const kept = listed && (matched(others, listed) ?? matched(before.edges, listed));
    if (!kept) return undefined;
    const spots = before.edges.filter((edge) => !kept.includes(edge)).map(edgeSpot);
    return { spots, anchor: spots.find((name) => name === edgeSpot(named ?? -1)), places: [remainsOf(kept)] };
  };
  return placed(part, network, remainsOf(upTo(start.length)), change);
}
