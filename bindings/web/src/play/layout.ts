// Follows each part of a sum from move to move, so that it stays in its figure and in its place.

import type { Move, Part, Position } from "../engine/protocol";
import { newFigure } from "./figures";
import { type Change, type Figure, type Placed, type Player, type Trace, upTo } from "./figures/figure";

/** Of `k * p`. With more, one figure stands for all the copies. */
const MOST_COPIES_DRAWN = 6;

interface Term {
  text: string;
  copies: string;
  /** One for each copy. Empty while it waits for a figure. */
  drawn: Placed[];
  /** Its new figure will follow this one. */
  follows?: Figure;
}

/** What a layout hands on to the next. */
export interface Arrangement {
  /** By their index in the sum. Those that have never been drawn are missing. */
  terms: (Term | undefined)[];
  figures: Figure[];
  /** The figure whose last part has moved to a new one. */
  abandoned?: Figure;
  traces: (Trace & { figure: Figure })[];
}

/** A move, as it is made in one figure. */
export interface Option {
  move: Move;
  placed: Placed | undefined;
  change: Change<unknown> | undefined;
}

const BLANK: Arrangement = { terms: [], figures: [], traces: [] };

function optionOf(part: Part | undefined, move: Move, placed: Placed | undefined): Option {
  const staysInRuleset = move.pieces?.every(({ ruleset, copies }) => ruleset === part?.ruleset && copies === "1");
  const isOneCopy = Number(part?.copies) <= MOST_COPIES_DRAWN;
  const change = part && staysInRuleset && isOneCopy ? placed?.figure.change(placed.place, move, part) : undefined;
  return { move, placed, change };
}

/** Gives each listed part a figure, if it has none. */
function completed({ parts }: Position, earlier: Arrangement): Arrangement {
  const isKnown = (part: Part): boolean => (earlier.terms[part.index]?.text ?? part.text) === part.text;
  const { abandoned, traces, ...rest } = parts.every(isKnown) ? earlier : BLANK;
  const [terms, figures] = [[...rest.terms], [...rest.figures]];
  const added: Figure[] = [];
  const place = (part: Part, follows: Figure | undefined): Placed => {
    for (const figure of added) {
      const place = figure.admit?.(part);
      if (place !== undefined) return { figure, place };
    }
    const placed = newFigure(part);
    figures.splice(follows ? figures.indexOf(added.at(-1) ?? follows) + 1 : figures.length, 0, placed.figure);
    added.push(placed.figure);
    return placed;
  };
  for (const part of parts.filter(({ index }) => !terms[index]?.drawn.length)) {
    const { text, copies, index } = part;
    const count = Number(copies) <= MOST_COPIES_DRAWN ? Number(copies) : 1;
    terms[index] = { text, copies, drawn: upTo(count).map(() => place(part, terms[index]?.follows)) };
  }
  return { terms, figures: figures.filter((figure) => figure !== abandoned), traces };
}

export class Layout {
  readonly arrangement: Arrangement;
  readonly options: Option[];

  constructor(
    readonly position: Position,
    earlier = BLANK,
  ) {
    this.arrangement = completed(position, earlier);
    this.options = position.parts.flatMap((part) =>
      this.drawnOf(part.index).flatMap((placed) => part.moves.map((move) => optionOf(part, move, placed))),
    );
  }

  private drawnOf(index: number): Placed[] {
    return this.arrangement.terms[index]?.drawn ?? [];
  }

  /** The listed parts in a figure, each with the number of copies that the figure stands for. */
  partsIn(figure: Figure): Part[] {
    return this.position.parts.flatMap((part) => {
      const drawn = this.drawnOf(part.index);
      const here = drawn.filter((placed) => placed.figure === figure);
      return here.map(() => (drawn.length > 1 ? { ...part, copies: "1" } : part));
    });
  }

  draw(figure: Figure): Element {
    const { terms, traces } = this.arrangement;
    const here = terms.flatMap((term) => term?.drawn ?? []).filter((placed) => placed.figure === figure);
    return figure.draw(
      here.map(({ place }) => place),
      traces.filter((trace) => trace.figure === figure),
    );
  }

  /** For a move that the engine chose, or that was typed. It need not be listed. */
  optionFor(move: Move): Option {
    const isSame = (listed: Move): boolean =>
      listed.part === move.part && listed.label === move.label && listed.after === move.after;
    const part = this.position.parts.find(({ index }) => index === move.part);
    const listed = this.options.find((option) => isSame(option.move));
    return { ...(listed ?? optionOf(part, move, this.drawnOf(move.part)[0])), move };
  }

  /** In the sum, a move's pieces take the place of one copy of its part, and the other copies follow them. */
  after({ move, placed, change }: Option, player: Player): Arrangement {
    const { terms, figures, traces } = this.arrangement;
    const term = terms[move.part];
    if (!term || !placed || !move.pieces) return BLANK;
    const { figure } = placed;
    const pieces = move.pieces.map(({ text, copies }, at): Term => {
      return { text, copies, drawn: change ? [{ figure, place: change.places[at] }] : [], follows: figure };
    });
    const copies = String(BigInt(term.copies) - 1n);
    const rest = { text: term.text, copies, drawn: term.drawn.filter((other) => other !== placed), follows: figure };
    const next = terms.toSpliced(move.part, 1, ...pieces, ...(copies === "0" ? [] : [rest]));
    const isInUse = change || next.some((other) => other?.drawn.some((placed) => placed.figure === figure));
    return {
      terms: next,
      figures,
      abandoned: isInUse ? undefined : figure,
      traces: [...traces, { figure, player, spots: change?.spots ?? [] }],
    };
  }
}

/** Takes out the pairs of equal parts that their figure cancels, and gives their indices in the sum. */
export function cancelPairs(arrangement: Arrangement): [Arrangement, number[]] {
  const single = new Map<string, number>();
  const cancelled: number[] = [];
  arrangement.terms.forEach((term, index) => {
    if (term?.copies !== "1" || !term.drawn[0]?.figure.cancelsPairs) return;
    const twin = single.get(term.text);
    if (twin === undefined) return void single.set(term.text, index);
    single.delete(term.text);
    cancelled.push(twin, index);
  });
  return [{ ...arrangement, terms: arrangement.terms.filter((_, index) => !cancelled.includes(index)) }, cancelled];
}
