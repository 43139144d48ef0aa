// A figure is a drawing that lasts for a whole match. The parts of a sum lie in figures, and a move changes some spots.

import type { Move, Part } from "../../engine/protocol";

/** The name of a stone, a cell, a vertex or an edge within its figure. */
export type Spot = string;
export type Player = 0 | 1;

/** `Place` says where a part lies in a figure. */
export interface Change<Place> {
  /** Empty if the page cannot tell what the move changes. */
  spots: Spot[];
  /** The spot that stands for the move, such as the first stone that it takes. */
  anchor?: Spot;
  /** Of each piece that the move leaves. */
  places: Place[];
}

/** What a player's move has changed. */
export interface Trace {
  player: Player;
  spots: Spot[];
}

export interface Figure<Place = unknown> {
  /** In units of about one stone. They never change once the figure is drawn. */
  readonly width: number;
  readonly height: number;
  /** Whether two parts in one place are no part at all, as a coin that is turned twice. */
  readonly cancelsPairs?: boolean;
  /** The pieces are of the part's own ruleset. `undefined` if they do not fit this figure, and need new ones. */
  change(place: Place, move: Move, part: Part): Change<Place> | undefined;
  draw(places: Place[], traces: Trace[]): Element;
  /** For a figure that several parts share. */
  admit?(part: Part): Place | undefined;
}

export interface Placed<Place = unknown> {
  figure: Figure<Place>;
  place: Place;
}

export function spotAt(row: number, column: number): Spot {
  return `${row},${column}`;
}

export function upTo(count: number, from = 0): number[] {
  return Array.from({ length: Math.max(0, count - from) }, (_, at) => from + at);
}

export function numbersOf(move: Move): number[] {
  return (move.arguments ?? []).filter(({ type }) => type === "int").map(({ value }) => value as number);
}
