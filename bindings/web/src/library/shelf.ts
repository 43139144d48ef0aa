// Which program is open, and the ways in which another takes its place.

import { tell } from "../notice";
import { recall, remember } from "../storage";
import { say, word } from "../words";
import { welcome } from "./catalogue";
import { Draft, lastDraft } from "./draft";
import { type Program, isLink, programIn } from "./program";
import { showPrograms } from "./programs";
import { type Kept, allKept, discard } from "./store";
import { steps } from "./tutorial";

const BLANK: Program = { name: "untitled.game", text: "", input: "", files: [], isOurs: true };

interface Listeners {
  /** Another program is open. */
  onOpen: (isLinked: boolean) => void;
  onChange: () => void;
}

export class Shelf {
  private draft = new Draft(welcome);
  /** Whether the last write failed. */
  private hasFailed = false;

  constructor(private readonly listeners: Listeners) {
    addEventListener("pagehide", () => this.draft.isSafe || this.draft.bookmark());
    addEventListener("beforeunload", (event) => this.hasFailed && event.preventDefault());
    addEventListener("hashchange", () => void this.followLink());
  }

  get program(): Program {
    return this.draft.program;
  }

  async start(): Promise<void> {
    this.show((await lastDraft().catch(() => undefined)) ?? this.draft);
    await this.followLink();
  }

  change(changes: Partial<Program>): void {
    // Otherwise a browser that is short of space may clear the store unasked. Only secure pages can ask.
    if (!this.draft.kept && this.program.isOurs && isSecureContext) void navigator.storage.persist();
    void this.save(changes);
    this.listeners.onChange();
  }

  private async save(changes?: Partial<Program>): Promise<void> {
    const { draft } = this;
    const isSafe = await draft.save(changes);
    if (draft !== this.draft) return;
    draft.bookmark();
    if (!isSafe && !this.hasFailed) tell(say("notKept"));
    this.hasFailed = !isSafe;
  }

  private show(draft: Draft, isLinked = false): void {
    this.draft = draft;
    this.hasFailed = false;
    draft.onSplit = () => tell(say("split"));
    this.listeners.onOpen(isLinked);
    void this.save();
  }

  /** The next is looked for once the last change to this one is in the store. */
  private async open(next: () => Draft | Promise<Draft>, isLinked = false): Promise<void> {
    if (!(await this.draft.save()) && !confirm(word("replaceAnyway"))) return;
    const draft = await next();
    const { step } = draft.program;
    if (step !== undefined) remember("lesson", { step, isShown: true });
    this.show(draft, isLinked);
  }

  /** A step of the tutorial comes back as the user left it. */
  openExample(program: Program): Promise<void> {
    return this.open(async () => {
      const all = program.step === undefined ? [] : await allKept().catch(() => []);
      const edited = all.find(({ step }) => step === program.step);
      return edited ? Draft.of(edited) : new Draft(program);
    });
  }

  openTutorial(step = recall("lesson")?.step ?? 0): Promise<void> {
    return this.openExample((steps[step] ?? steps[0])?.program ?? welcome);
  }

  /** The edited text stays, as a program of its own. */
  async restoreStep(): Promise<void> {
    const original = steps[this.program.step ?? -1]?.program;
    await this.save({ step: undefined });
    if (original) await this.open(() => new Draft(original));
  }

  create(): Promise<void> {
    return this.open(() => new Draft(BLANK));
  }

  /** It is given the input that the user has set up. */
  openFile(name: string, text: string): Promise<void> {
    const { input, files } = this.program.isOurs ? BLANK : this.program;
    return this.open(() => Draft.adopt({ name, text, input, files }));
  }

  /** The link then leaves the address bar, or a reload would undo later edits. */
  private async followLink(): Promise<void> {
    const { hash } = location;
    if (!isLink(hash)) return;
    history.replaceState(null, "", location.pathname + location.search);
    await programIn(hash).then(
      (linked) => this.open(() => Draft.adopt(linked), true),
      () => tell(say("badLink")),
    );
  }

  async list(): Promise<void> {
    await this.draft.save();
    const isOpen = ({ id }: Kept): boolean => id === this.draft.kept?.id;
    await showPrograms({
      open: (kept) => this.open(() => Draft.of(kept)),
      create: () => this.create(),
      rename: async (kept, name) => {
        if (!isOpen(kept)) return (await Draft.of(kept)).save({ name });
        this.change({ name });
        return this.draft.save();
      },
      discard: async (kept) => {
        if (isOpen(kept)) await this.create();
        await discard(kept);
      },
    });
  }
}
