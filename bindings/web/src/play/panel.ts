// The Play tab: a field for a position, and the match that starts from it.

import { type Child, element, present } from "../dom";
import type { Explorer } from "../engine/client";
import type { Diagnostic, Exhibit, Output } from "../engine/protocol";
import type { Runner } from "../engine/runner";
import { type Program, isSameRun } from "../library/program";
import { diagnosticView, failureView, note, problemView } from "../results/messages";
import { say, titled } from "../words";
import { Match } from "./match";
import { openings } from "./opening";
import { Presentation } from "./presentation";

/** A position, which need not be one that can be typed, and the program whose rules it follows. */
export interface Start {
  exhibit: Exhibit;
  explorer: Explorer;
  program: Program;
}

export class PlayPanel {
  private readonly field = titled(element("input", { spellcheck: false, autocapitalize: "off" }), "position");
  private readonly presentation = new Presentation();
  private readonly switches = {
    values: element("input", { type: "checkbox" }),
    twoPeople: element("input", { type: "checkbox" }),
    presentation: this.presentation.button,
  };
  private readonly outdated = element("p", { className: "outdated", hidden: true }, say("matchOutdated"));
  private readonly stage = element("div", "stage");
  readonly view: HTMLElement;
  private last: Start | undefined;
  private match: Match | undefined;
  /** Whether the field holds the user's own position, which outlasts a run. */
  private isTyped = false;
  /** What the program last called `play` on. */
  private played: string | undefined;

  constructor(private readonly runner: Runner) {
    const onsubmit = (event: Event): void => {
      event.preventDefault();
      void this.startFromField();
    };
    this.field.oninput = () => (this.isTyped = this.field.value.trim() !== "");
    const form = element("form", { className: "line", onsubmit }, this.field, element("button", {}, say("start")));
    this.view = element("div", "play", form, this.outdated, this.stage);
    runner.client.onSessionEnd.push(() => this.last?.explorer.isCurrent() === false && this.show(note("playAgain")));
  }

  /** For when the engine starts afresh. */
  clear(isOtherProgram: boolean): void {
    if (isOtherProgram) [this.isTyped, this.played] = [false, undefined];
    if (!this.isTyped) this.field.value = "";
    this.last = undefined;
    this.show(note("playHint"));
  }

  markIfOutdated(program: Program): void {
    this.outdated.hidden = !this.match || !this.last || isSameRun(this.last.program, program);
  }

  /** Offers a position, unless the user has one. */
  suggest(start: Start): void {
    if (this.match || this.isTyped) return;
    this.last = start;
    this.field.value = start.exhibit.text;
  }

  /** For when the tab is opened. */
  wake(): void {
    if (!this.match) void this.startFromField();
  }

  /** For the program's own `play`, which gives way to a typed position until it names another. */
  startFromProgram(start: Start): void {
    const isKept = this.isTyped && this.played === start.exhibit.text;
    this.played = start.exhibit.text;
    if (isKept) void this.startFromField();
    else this.start(start);
  }

  start(start: Start): Match | undefined {
    this.isTyped = false;
    this.field.value = start.exhibit.text;
    return this.begin(start);
  }

  private begin(start: Start, problem?: Diagnostic): Match | undefined {
    if (start.exhibit.subject === null) return undefined;
    this.last = start;
    const match = new Match(start.explorer, start.exhibit.subject, this.switches);
    this.show(problem && problemView(problem), match.view);
    this.match = match;
    this.markIfOutdated(this.runner.program);
    return match;
  }

  private show(...content: Child[]): void {
    this.match = undefined;
    this.outdated.hidden = true;
    this.presentation.set(false);
    this.stage.replaceChildren(...present(content));
  }

  private async startFromField(): Promise<void> {
    const { last, runner, field } = this;
    const isUsable = last?.explorer.isCurrent() && isSameRun(last.program, runner.program);
    if (last && isUsable && last.exhibit.text === field.value) return void this.begin(last);
    try {
      const { program, problem } = await runner.catchUp();
      const typed = field.value.trim() ? [field.value] : [];
      let refusal: Child;
      for (const text of this.isTyped ? typed : [...typed, ...openings(program.text)]) {
        const { exhibit, error } = await this.evaluate(text);
        refusal = error ? diagnosticView(error) : note("notPosition");
        if (!exhibit || error) continue;
        field.value = text;
        return void this.begin({ exhibit, explorer: runner.client.explorer(), program }, problem);
      }
      this.show(problem && problemView(problem), refusal);
    } catch (failure) {
      this.show(failureView(failure));
    }
  }

  private async evaluate(text: string): Promise<{ exhibit: Exhibit | undefined; error: Diagnostic | null }> {
    let exhibit: Exhibit | undefined;
    const listener = (output: Output): void => {
      if (output.type === "exhibit" && ["position", "play"].includes(output.exhibit.kind)) exhibit = output.exhibit;
    };
    const { error } = await this.runner.client.run("run", "<position>", text, listener);
    return { exhibit, error };
  }
}
