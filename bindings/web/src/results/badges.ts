// Outcomes and values, as they stand beside a position.

import { type Child, element } from "../dom";
import type { Outcome, Part, Position } from "../engine/protocol";
import { say } from "../words";

export function outcomeBadge(outcome: Outcome | undefined): Child {
  return outcome && element("span", `badge ${outcome}`, say(outcome));
}

export function valueBadge(value: string | undefined): Child {
  return value !== undefined && element("span", `badge ${value === "0" ? "P" : "N"}`, say("value", value));
}

/** Of all a part's copies together, which cancel in pairs. */
export function valueOfCopies({ copies, value }: Part): string | undefined {
  return value === undefined || BigInt(copies) % 2n ? value : "0";
}

/** As `3 xor 2 = 1`. */
export function xorOf({ parts, value, more }: Position): Child {
  const terms = parts.map(valueOfCopies);
  return (
    value !== undefined && parts.length > 1 && !more && element("code", "working", `${terms.join(" xor ")} = ${value}`)
  );
}
