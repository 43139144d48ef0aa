// Picks the figure for a part.

import { element } from "../../dom";
import type { Part } from "../../engine/protocol";
import { asCells } from "./cells";
import { asCoins } from "./coins";
import type { Placed } from "./figure";
import { asAdjacency, asEdgeList, onGivenGraph } from "./graphs";
import { asHeaps } from "./heaps";
import { sketch } from "./sketch";

/** The size of a letter, in a figure's units. */
const LETTER = { width: 0.25, height: 0.55 };

/** Text has no spots, and each move gives it a new figure. */
function asText(part: Part): Placed {
  const drawn = sketch(part);
  const text = (drawn.style === "text" && drawn.text) || part.text;
  const lines = text.split("\n");
  const figure = {
    width: LETTER.width * Math.min(60, Math.max(...lines.map(({ length }) => length))),
    height: LETTER.height * lines.length,
    change: () => undefined,
    draw: () => element("pre", "drawing", text),
  };
  return { figure, place: null };
}

export function newFigure(part: Part): Placed {
  const graph = onGivenGraph(part) ?? asAdjacency(part) ?? asEdgeList(part);
  return graph ?? asCoins(part) ?? asHeaps(part) ?? asCells(part) ?? asText(part);
}
