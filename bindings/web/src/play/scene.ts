// One moment of a match, and how the engine gives the next.

import type { Explorer } from "../engine/client";
import type { Move, Position } from "../engine/protocol";
import type { Player } from "./figures/figure";
import { type Arrangement, Layout, type Option, cancelPairs } from "./layout";

export interface Scene {
  subject: number;
  whole: Position;
  /** An `every` has a group for each element, and anything else has one. */
  groups: { subject: number; layout: Layout }[];
  /** The turn that led here. */
  moves: Move[];
}

/** The next scene before the engine has described it. */
export interface Outline {
  subject: number;
  arrangements: Arrangement[];
  moves: Move[];
}

export function hasMove({ position }: Layout): boolean {
  return position.parts.some((part) => part.moves.length > 0);
}

export function isOver({ groups }: Scene): boolean {
  return !groups.some(({ layout }) => hasMove(layout));
}

export function outlineOf({ subject, groups, moves }: Scene): Outline {
  return { subject, arrangements: groups.map(({ layout }) => layout.arrangement), moves };
}

export async function describe(explorer: Explorer, outline: Outline, solves: boolean): Promise<Scene> {
  const { subject, arrangements, moves } = outline;
  const whole = await explorer.ask("describe", subject, solves);
  const group = async (inner: number, at: number): Promise<Scene["groups"][0]> => {
    const position = inner === subject ? whole : await explorer.ask("describe", inner, false);
    return { subject: inner, layout: new Layout(position, arrangements[at]) };
  };
  const groups = await Promise.all((whole.ending === "every" ? whole.elements : [subject]).map(group));
  return { subject, whole, groups, moves };
}

/** A turn has one option for each group that has a move. */
export async function afterTurn(
  explorer: Explorer,
  scene: Scene,
  turn: Map<number, Option>,
  player: Player,
): Promise<Outline> {
  const moves = [...turn].sort(([a], [b]) => a - b).map(([, { move }]) => move);
  const results = scene.groups.map(({ subject }, at) => turn.get(at)?.move.result ?? subject);
  const arrangements = scene.groups.map(({ layout }, at) => {
    const option = turn.get(at);
    return option ? layout.after(option, player) : layout.arrangement;
  });
  if (scene.whole.ending === "every") return { subject: await explorer.ask("every", results), arrangements, moves };
  const [[result = scene.subject], [whole]] = [results, arrangements];
  if (scene.whole.ending === "misere" || !whole) return { subject: result, arrangements, moves };
  const [rest, pairs] = cancelPairs(whole);
  const subject = pairs.length > 0 ? await explorer.ask("without", result, pairs) : result;
  return { subject, arrangements: [rest], moves };
}

/** The options of a move that the engine chose, by group. */
export function optionsFor({ groups }: Scene, move: Move): Map<number, Option> {
  const steps = move.turn?.length ? move.turn : [{ ...move, element: 0 }];
  const options = new Map<number, Option>();
  for (const step of steps) {
    const option = groups[step.element]?.layout.optionFor(step);
    if (option) options.set(step.element, option);
  }
  return options;
}
