// The tutorial's prose, above the editor.

import { type Child, button, element, present } from "../dom";
import { recall, remember } from "../storage";
import { inLanguage, live, say, titled, translated } from "../words";
import { withCode } from "./gallery";
import type { Program } from "./program";
import { steps } from "./tutorial";

interface Actions {
  open: (step: number) => void;
  restore: () => void;
  create: () => void;
  gallery: () => void;
  ask: (question: string) => void;
  onLeave: () => void;
}

export class Lesson {
  readonly view = titled(element("section", { className: "lesson", hidden: true }), "tutorial");
  private readonly restoreButton = button(say("restore"), () => this.actions.restore());

  constructor(private readonly actions: Actions) {}

  markIfEdited({ isOurs }: Program): void {
    this.restoreButton.disabled = isOurs === true;
  }

  show(at: number | undefined): void {
    const step = at === undefined || recall("lesson")?.isShown === false ? undefined : steps[at];
    this.view.hidden = !step;
    if (at === undefined || !step) return;
    const hadFocus = this.view.contains(document.activeElement);
    const turn = (word: "previous" | "next", to: number): HTMLButtonElement =>
      Object.assign(
        button(say(word), () => this.actions.open(to)),
        { disabled: !steps[to] },
      );
    // A whole call in the prose can be tried with a click.
    const code = (text: string): Child =>
      /^\w+\(.*\)$/.test(text) ? button(text, () => this.actions.ask(text), "try") : element("code", {}, text);
    const prose = live(element("div", "prose"), (box) => {
      const paragraphs = inLanguage(step.prose).split(/\n\n+/);
      box.replaceChildren(...paragraphs.map((paragraph) => element("p", {}, ...withCode(paragraph, code))));
    });
    const next = turn("next", at + 1);
    const previous = turn("previous", at - 1);
    const heading = element("h2", {}, element("small", {}, `${at + 1}/${steps.length}`), translated(step.title));
    const leave = titled(
      button("✕", () => this.leave(at), "quiet"),
      "leaveTutorial",
    );
    const header = element("header", {}, heading, this.restoreButton, previous, next, leave);
    this.view.replaceChildren(...present([header, prose, next.disabled && this.ending()]));
    if (hadFocus) (next.disabled ? previous : next).focus();
  }

  private ending(): HTMLElement {
    const { gallery, create, ask } = this.actions;
    const ways = [
      button(say("toGallery"), gallery),
      button(say("toOwnGame"), create),
      button(say("toHelp"), () => ask(":help")),
    ];
    return element("p", "actions", element("b", {}, say("whereNext")), ...ways);
  }

  private leave(step: number): void {
    remember("lesson", { step, isShown: false });
    this.view.hidden = true;
    this.actions.onLeave();
  }
}
