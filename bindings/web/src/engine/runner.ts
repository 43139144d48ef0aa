// Keeps the engine's definitions those of the program on the screen.

import { type Program, isSameRun } from "../library/program";
import { type Client, type Explorer, Failure, type Listener } from "./client";
import type { Diagnostic, Report } from "./protocol";

/** A program whose definitions the engine has, as far as its `problem` allows. */
interface Loaded {
  program: Program;
  problem?: Diagnostic;
  /** Definitions with a problem are not brought back to a new worker, so they last only as long as this. */
  session?: Explorer;
}

export class Runner {
  private loaded: Loaded | undefined;
  /** The program whose input and files the session was given. */
  private started: Program | undefined;
  private pending: Promise<unknown> = Promise.resolve();

  constructor(
    readonly client: Client,
    private readonly onScreen: () => Program,
  ) {}

  get program(): Program {
    return this.onScreen();
  }

  /** Stops all work, and forgets all definitions. */
  restart(): void {
    const { input, files } = (this.started = this.program);
    this.loaded = undefined;
    this.client.reset({ input, files, args: [] });
  }

  run(listener: Listener): Promise<Report> {
    const { program } = this;
    this.restart();
    const report = this.client.run("run", program.name, program.text, listener).then((report) => {
      if (!report.error && this.started === program) this.loaded = { program };
      return report;
    });
    this.pending = report.catch(() => {});
    return report;
  }

  /** Comes before a question. The program may have been edited, or its run stopped, or never begun. */
  catchUp(): Promise<Loaded> {
    const loaded = this.pending.then(() => this.load());
    this.pending = loaded.catch(() => {});
    return loaded;
  }

  private async load(): Promise<Loaded> {
    const { program, loaded, started } = this;
    if (loaded && isSameRun(loaded.program, program) && loaded.session?.isCurrent() !== false) return loaded;
    // A run that failed has defined nothing, so its session serves on unless it may have read some input.
    if (loaded || !started || !isSameRun(started, program) || program.input !== "") this.restart();
    const ticket = this.started;
    const { error } = await this.client.run("define", program.name, program.text, () => {});
    const now = error ? { program, problem: error, session: this.client.explorer() } : { program };
    if (this.started === ticket) this.loaded = now;
    if (error?.severity === "interrupted") throw new Failure("stopped");
    return now;
  }
}
