// Errors, warnings, and calls that gave no answer.

import { element } from "../dom";
import { Failure } from "../engine/client";
import type { Diagnostic } from "../engine/protocol";
import { type Key, say } from "../words";

export function note(key: Key, ...args: string[]): HTMLElement {
  return element("p", "note", say(key, ...args));
}

/** For an answer that could use only some of the program's definitions. */
export function problemView({ message, labels }: Diagnostic): HTMLElement {
  return element("p", "problem", say("problem", labels[0]?.start[0] ?? 1, message));
}

export function diagnosticView({ severity, text }: Diagnostic): HTMLElement {
  if (severity === "interrupted") return note("stopped");
  const [title = "", ...rest] = text.trimEnd().split("\n");
  const details = rest.length > 0 && element("pre", { tabIndex: 0 }, rest.join("\n"));
  return element("div", `message ${severity}`, element("strong", {}, title), details);
}

export function failureView(failure: unknown): HTMLElement {
  if (!(failure instanceof Failure)) throw failure;
  if (failure.diagnostic) return diagnosticView(failure.diagnostic);
  if (failure.kind === "stopped" || failure.kind === "stale") return note(failure.kind);
  // Browsers word an overflow of their stack in these two ways.
  const isTooDeep = /call stack|too much recursion/i.test(failure.message);
  const title = element("strong", {}, say(isTooDeep ? "tooDeep" : "crash"));
  return element("div", "message error", title, !isTooDeep && element("pre", {}, failure.message));
}
