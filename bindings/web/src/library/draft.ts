// The program that a tab has open, which is written to the store as it changes.

import { recall, remember } from "../storage";
import { type Program, isSameRun } from "./program";
import { type Kept, allKept, filesOf, keep } from "./store";

export class Draft {
  /** Another tab had changed the program, so this tab's text has become a second one. */
  onSplit: () => void = () => {};
  private written: Program | undefined;
  private writing = Promise.resolve(true);

  constructor(
    public program: Program,
    public kept?: Kept,
  ) {
    if (kept) this.written = program;
  }

  static async of(kept: Kept): Promise<Draft> {
    const { name, text, input, step } = kept;
    return new Draft({ name, text, input, step, files: await filesOf(kept) }, kept);
  }

  /** For a program from outside. It is the one in the store, if that has the same already. */
  static async adopt(program: Program): Promise<Draft> {
    const namesakes = (await allKept().catch(() => [])).filter(({ name }) => name === program.name);
    for (const kept of namesakes.filter(({ text }) => text === program.text)) {
      const draft = await Draft.of(kept);
      const brought = program.files.length > 0 ? program : { ...program, files: draft.program.files };
      if (isSameRun(draft.program, brought)) return draft;
    }
    return new Draft(program);
  }

  /** Our examples are not stored until they are changed. */
  get isSafe(): boolean {
    return this.program.isOurs === true || this.program === this.written;
  }

  /** Says whether it is safe. */
  save(changes?: Partial<Program>): Promise<boolean> {
    if (changes) this.program = { ...this.program, ...changes, isOurs: false };
    return (this.writing = this.writing.then(() => this.write().catch(() => false)));
  }

  private async write(): Promise<boolean> {
    const { program, kept, written } = this;
    if (this.isSafe) return true;
    this.kept = await keep(program, kept, program.files !== written?.files);
    this.written = program;
    if (kept && this.kept.id !== kept.id) this.onSplit();
    return true;
  }

  /** Notes it as the one to open next time. A closing page cannot wait for the store, so any unwritten text goes too. */
  bookmark(): void {
    remember("open", this.kept?.id ?? null);
    remember("draft", this.kept && this.isSafe ? undefined : { ...this.program, files: undefined });
  }
}

/** Moves any program that `localStorage` holds into the store, and gives the one that this tab last had open. */
export async function lastDraft(): Promise<Draft | undefined> {
  const [own, shared] = [recall("draft", "sessionStorage"), recall("draft")];
  const ownId = recall("open", "sessionStorage");
  const id = ownId ?? recall("open");
  const kept = (await allKept().catch(() => [])).find((kept) => kept.id === id);
  let areAllSafe = true;
  const rescue = async (found: Omit<Program, "files">): Promise<Draft> => {
    const draft = found.isOurs ? new Draft({ ...found, files: [] }) : await Draft.adopt({ ...found, files: [] });
    areAllSafe = (await draft.save()) && areAllSafe;
    return draft;
  };
  for (const shelved of (recall("recent") ?? []).toReversed()) await rescue(shelved);
  const [sharedDraft, ownDraft] = [shared && (await rescue(shared)), own && (await rescue(own))];
  if (areAllSafe) remember("recent", undefined);
  const keptDraft = kept && (await Draft.of(kept));
  return ownDraft ?? (ownId === undefined ? (sharedDraft ?? keptDraft) : keptDraft);
}
