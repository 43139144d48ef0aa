// A game between two people, or between one and `best_move`. Each move is chosen, seen, and then confirmed.

import { type Child, button, element, present } from "../dom";
import type { Explorer } from "../engine/client";
import { outcomeBadge, xorOf } from "../results/badges";
import { failureView } from "../results/messages";
import { type Key, hinted, say, titled } from "../words";
import { Board } from "./board";
import { type Choice, afterClick } from "./choice";
import type { Player } from "./figures/figure";
import type { Option } from "./layout";
import { moveInFull } from "./naming";
import { type Outline, type Scene, afterTurn, describe, hasMove, isOver, optionsFor, outlineOf } from "./scene";

/** For so long, the computer's move is shown before it is made. */
const PAUSE_MS = 900;

/** These outlast a match. */
export interface Switches {
  values: HTMLInputElement;
  twoPeople: HTMLInputElement;
  presentation: HTMLElement;
}

/** Work that the user has overtaken, as by an undo. */
class Overtaken extends Error {}

export class Match {
  private readonly status = element("div", { className: "status", role: "status", tabIndex: -1 });
  private readonly caption = element("div", { className: "caption", role: "status" });
  private readonly trouble = element("div", { className: "trouble", role: "status" });
  private readonly log = element("ol", { className: "log", reversed: true });
  private readonly hintButton = button(say("hint"), () => this.hint());
  private readonly undoButton = button(say("undo"), () => this.undo());
  private readonly passButton = button(say("pass"), () => this.letComputerMove());
  private readonly confirmButton = button(say("confirm"), () => this.confirm(), "primary");
  private readonly cancelButton = button(say("cancel"), () => this.choose(new Map()));
  private readonly board = new Board({
    click: (group, options, spot) => this.chooseIn(group, afterClick(options, this.choices.get(group), spot)),
    choose: (group, option) => this.chooseListed(group, option),
    typing: (group) => this.typing(group),
  });
  readonly view: HTMLElement;

  private scenes: Scene[] = [];
  private computersSide: Player = 1;
  /** By group. */
  private choices = new Map<number, Choice>();
  /** The work that the board waits for. */
  private work: object | undefined;

  constructor(
    private readonly explorer: Explorer,
    start: number,
    private readonly switches: Switches,
  ) {
    const { values, twoPeople, presentation } = switches;
    values.onchange = twoPeople.onchange = () => this.refresh();
    const controls = element("div", "actions", this.hintButton, this.undoButton, this.passButton, presentation);
    controls.append(element("label", {}, values, say("showValues")), element("label", {}, twoPeople, say("twoPeople")));
    const decision = element("div", "decision", this.caption, this.cancelButton, this.confirmButton);
    const below = element("div", "below", element("div", "scroller", this.trouble, this.board.lists), this.log);
    this.view = element("div", "match", controls, this.status, this.board.view, decision, below);
    this.view.onkeydown = (event) => {
      if (event.key !== "Escape" || this.cancelButton.disabled) return;
      event.preventDefault();
      this.choose(new Map());
    };
    void this.attempt((wait) => this.enter({ subject: start, arrangements: [], moves: [] }, 0, wait));
  }

  focus(): void {
    this.status.focus({ preventScroll: true });
  }

  private get scene(): Scene | undefined {
    return this.scenes.at(-1);
  }

  private get mover(): Player {
    return this.scenes.length % 2 === 1 ? 0 : 1;
  }

  private get computer(): Player | undefined {
    return this.switches.twoPeople.checked ? undefined : this.computersSide;
  }

  /** The board is locked meanwhile. However the work ends, the board is left at a whole turn, and open. */
  private async attempt(work: (wait: <T>(answer: Promise<T>) => Promise<T>) => Promise<void>): Promise<void> {
    const ticket = (this.work = {});
    const wait = async <T>(answer: Promise<T>): Promise<T> => {
      const value = await answer;
      if (this.work !== ticket) throw new Overtaken();
      return value;
    };
    this.trouble.replaceChildren();
    this.update();
    try {
      await work(wait);
    } catch (failure) {
      if (this.work === ticket) this.report(failure);
    }
    if (this.work !== ticket) return;
    this.work = undefined;
    this.update();
  }

  private report(failure: unknown): void {
    this.trouble.replaceChildren(failureView(failure));
    this.trouble.parentElement?.scrollTo({ top: 0 });
  }

  /** Makes a scene the one at a place in the history. Then the computer replies, if it is its turn. */
  private async enter(outline: Outline, at: number, wait: <T>(answer: Promise<T>) => Promise<T>): Promise<void> {
    const { values } = this.switches;
    const described = describe(this.explorer, outline, values.checked).catch((failure: unknown) => {
      // Values may be out of reach where the moves are not.
      if (!values.checked || !this.view.isConnected) throw failure;
      values.checked = false;
      this.report(failure);
      return describe(this.explorer, outline, false);
    });
    const scene = await wait(described);
    this.scenes = [...this.scenes.slice(0, at), scene];
    this.board.show(scene.groups.map(({ layout }) => layout));
    this.choose(new Map());
    if (this.mover !== this.computer || isOver(scene)) return;
    const turn = optionsFor(scene, await wait(this.explorer.ask("chooseMove", scene.subject)));
    this.chooseAll(turn);
    await wait(new Promise((resolve) => setTimeout(resolve, PAUSE_MS)));
    await this.enter(await wait(afterTurn(this.explorer, scene, turn, this.mover)), at + 1, wait);
  }

  private refresh(at = this.scenes.length - 1): void {
    const scene = this.scenes[at];
    if (scene) void this.attempt((wait) => this.enter(outlineOf(scene), at, wait));
  }

  private letComputerMove(): void {
    this.computersSide = this.mover;
    this.refresh();
  }

  /** Goes back to before the last move that a person made, or to the start. */
  private undo(): void {
    const byPerson = this.scenes.findLastIndex((_, at) => at < this.scenes.length - 1 && at % 2 !== this.computer);
    if (byPerson < 0) this.computersSide = 1;
    this.refresh(Math.max(0, byPerson));
  }

  private confirm(): void {
    const { scene, mover, scenes } = this;
    const turn = new Map([...this.choices].map(([group, { option }]) => [group, option]));
    if (!scene) return;
    void this.attempt(async (wait) => {
      await this.enter(await wait(afterTurn(this.explorer, scene, turn, mover)), scenes.length, wait);
    });
  }

  private hint(): void {
    const { scene } = this;
    if (!scene) return;
    void this.attempt(async (wait) => {
      const move = await wait(this.explorer.ask("chooseMove", scene.subject));
      this.chooseAll(optionsFor(scene, move), `hint${move.outcome ?? "N"}`);
    }).then(() => this.offerConfirmation());
  }

  private typing(group: number): HTMLElement {
    const { subject, layout } = this.scene?.groups[group] ?? {};
    const { parts = [] } = layout?.position ?? {};
    const [first] = parts[0]?.moves ?? [];
    const example = `${parts.length > 1 ? `${(first?.part ?? 0) + 1}: ` : ""}${first?.label ?? ""}`;
    const field = titled(hinted(element("input"), "typeMove", example), "typeMove", example);
    const onsubmit = (event: Event): void => {
      event.preventDefault();
      if (subject === undefined || !layout || this.work) return;
      void this.attempt(async (wait) => {
        const option = layout.optionFor(await wait(this.explorer.ask("chooseMove", subject, field.value)));
        this.choose(new Map(this.choices).set(group, { option, clicked: [] }));
      }).then(() => this.offerConfirmation());
    };
    return element("form", { className: "line", onsubmit }, field, element("button", {}, say("choose")));
  }

  private chooseListed(group: number, option: Option): void {
    this.chooseIn(group, { option, clicked: [] });
    this.offerConfirmation();
  }

  private offerConfirmation(): void {
    if (!this.confirmButton.disabled) this.confirmButton.focus({ preventScroll: true });
  }

  private chooseIn(group: number, choice: Choice | undefined): void {
    if (this.work) return;
    const choices = new Map(this.choices);
    if (choice) choices.set(group, choice);
    else choices.delete(group);
    this.choose(choices);
    if (choice) this.offerConfirmation();
  }

  private chooseAll(turn: Map<number, Option>, remark?: Key): void {
    this.choose(new Map([...turn].map(([group, option]) => [group, { option, clicked: [] }])), remark);
  }

  private choose(choices: Map<number, Choice>, remark?: Key): void {
    this.choices = choices;
    this.board.light(choices);
    const moves = [...choices.values()].map(({ option }) => moveInFull(option.move)).join("; ");
    const advice = this.scene && !isOver(this.scene) && element("span", "advice", say("chooseMove"));
    const words: Child[] = moves ? [remark && element("b", "hint", say(remark), " "), moves] : [advice];
    this.caption.replaceChildren(element("p", {}, ...words));
    this.update();
  }

  private nameOf(player: Player): HTMLElement {
    const name =
      this.computer === undefined ? (`player${player}` as const) : player === this.computer ? "computer" : "you";
    return element("b", `player${player}`, say(name));
  }

  private headline(scene: Scene): [Key, Player] {
    const { mover, computer } = this;
    if (isOver(scene)) {
      // Having no move loses, except in misère play.
      const winner = (scene.whole.ending === "misere" ? mover : 1 - mover) as Player;
      return [computer === undefined ? `wins${winner}` : winner === computer ? "youLose" : "youWin", winner];
    }
    if (computer === undefined) return [`toMove${mover}`, mover];
    return [mover !== computer ? "yourMove" : this.work ? "myMove" : "computerStopped", mover];
  }

  /** Redraws all but the board. */
  private update(): void {
    const { scene, mover, computer, scenes } = this;
    const hadFocus = this.view.contains(document.activeElement) || document.activeElement === document.body;
    const isOpen = scene !== undefined && !this.work && !isOver(scene);
    const isWhole = scene?.groups.every(({ layout }, group) => this.choices.has(group) || !hasMove(layout));
    this.view.ariaBusy = String(this.work !== undefined);
    this.hintButton.disabled = !isOpen;
    this.undoButton.disabled = scenes.length < 2 && mover !== computer;
    this.passButton.disabled = !isOpen || computer === undefined || (scenes.length > 1 && mover !== computer);
    this.confirmButton.disabled = !isOpen || !isWhole;
    this.cancelButton.disabled = !isOpen || this.choices.size === 0;
    if (!scene) return;
    const [headline, player] = this.headline(scene);
    const { whole } = scene;
    const rule = { normal: undefined, misere: "misere", every: "moveInEach" } as const;
    const ending = rule[whole.ending];
    const facts = [
      ending && element("small", {}, say(ending)),
      ...(isOver(scene) ? [] : [outcomeBadge(whole.outcome), xorOf(whole)]),
    ];
    this.status.replaceChildren(
      element("strong", `player${player}`, say(headline)),
      element("div", "facts", ...present(facts)),
    );
    const entry = ({ moves }: Scene, at: number): HTMLElement =>
      element("li", {}, this.nameOf((at % 2) as Player), " ", moves.map(moveInFull).join("; "));
    this.log.replaceChildren(...scenes.slice(1).map(entry).reverse());
    if (hadFocus && !this.view.querySelector(":focus:not(:disabled)")) this.focus();
  }
}
