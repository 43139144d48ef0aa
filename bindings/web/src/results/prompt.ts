// The prompt for questions, with its history.

import { element } from "../dom";
import { recall, remember } from "../storage";
import { hinted, say, titled } from "../words";

const MOST_KEPT = 200;
const INPUT_METHOD_KEY = 229;

function isOpen(text: string): boolean {
  const code = text.replace(/"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])'|#.*/g, "");
  return code.split(/[[({]/).length > code.split(/[\])}]/).length;
}

export function promptView(ask: (question: string) => void): HTMLElement {
  let history = recall("history") ?? [];
  let at = history.length;
  let unsent = "";
  const field = titled(hinted(element("textarea", { rows: 1, enterKeyHint: "send" }), "questionHint"), "question");
  const fit = (): void => void (field.rows = Math.min(8, field.value.split("\n").length));
  const show = (text: string): void => {
    field.value = text;
    fit();
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    const question = field.value.trim();
    if (!question) return;
    history = [...history.filter((earlier) => earlier !== question), question].slice(-MOST_KEPT);
    remember("history", history);
    at = history.length;
    show("");
    ask(question);
  };
  const browse = (event: Event, to: number): void => {
    if (to < 0 || to > history.length) return;
    event.preventDefault();
    if (at === history.length) unsent = field.value;
    at = to;
    show(history[at] ?? unsent);
  };
  field.oninput = fit;
  field.onkeydown = (event) => {
    // While Chinese is being typed, these keys belong to the input method. Safari marks the last only by its code.
    if (event.isComposing || event.keyCode === INPUT_METHOD_KEY) return;
    if (event.ctrlKey || event.metaKey) {
      // With no question, the key runs the program, as it does elsewhere on the page.
      if (event.key !== "Enter" || !field.value.trim()) return;
      event.stopPropagation();
      return submit(event);
    }
    const { value, selectionStart } = field;
    // As in the REPL, an open bracket goes on to the next line, and an empty line gives up on it.
    if (event.key === "Enter" && !event.shiftKey && (!isOpen(value) || value.endsWith("\n"))) submit(event);
    if (event.key === "ArrowUp" && !value.slice(0, selectionStart).includes("\n")) browse(event, at - 1);
    if (event.key === "ArrowDown" && !value.slice(selectionStart).includes("\n")) browse(event, at + 1);
  };
  return element("form", { className: "prompt", onsubmit: submit }, field, element("button", {}, say("ask")));
}
