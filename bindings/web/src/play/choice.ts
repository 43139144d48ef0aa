// Which move some clicks stand for. A click only chooses; the move is made when it is confirmed.

import type { Spot } from "./figures/figure";
import type { Option } from "./layout";

export interface Choice {
  option: Option;
  clicked: Spot[];
}

function sizeOf({ change }: Option): number {
  return change?.spots.length ?? 0;
}

/** The smallest move that changes all the spots; of those, one that the first spot stands for. */
function smallest(options: Option[], clicked: Spot[]): Choice | undefined {
  const isAnchored = ({ change }: Option): number => Number(change?.anchor === clicked[0]);
  const through = options.filter(({ change }) => clicked.every((spot) => change?.spots.includes(spot)));
  const [option] = through.sort((a, b) => sizeOf(a) - sizeOf(b) || isAnchored(b) - isAnchored(a));
  return option && clicked.length > 0 ? { option, clicked } : undefined;
}

/** The options are those of the figure that was clicked. A second click on a spot takes the first back. */
export function afterClick(options: Option[], earlier: Choice | undefined, spot: Spot): Choice | undefined {
  const clicked = earlier && options.includes(earlier.option) ? earlier.clicked : [];
  if (clicked.includes(spot)) {
    return smallest(
      options,
      clicked.filter((other) => other !== spot),
    );
  }
  // Where each move has a spot of its own, one click tells it.
  const drawn = options.filter((option) => sizeOf(option) > 0);
  const areAnchorsDistinct = new Set(drawn.map(({ change }) => change?.anchor)).size === drawn.length;
  const anchored = areAnchorsDistinct && drawn.find(({ change }) => change?.anchor === spot);
  if (anchored) return { option: anchored, clicked: [spot] };
  const [alone, together] = [smallest(options, [spot]), smallest(options, [...clicked, spot])];
  if (!alone || !together) return alone;
  // A click inside what is lit asks for less.
  const asksForLess = together.option === earlier?.option && sizeOf(alone.option) < sizeOf(together.option);
  return asksForLess ? alone : together;
}
