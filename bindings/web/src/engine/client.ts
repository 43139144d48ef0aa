// The page's side of a worker: queues calls, stops them, and replaces a worker that is stuck, broken or full.

import type { Answer, Diagnostic, Methods, Output, Progress, Reply, Report, Request, Surroundings } from "./protocol";

/** A worker that has not heeded Stop by then is ended. */
const PATIENCE_MS = 2000;
/** A worker never gives memory back, so one that holds more is replaced when its work is of no further use. */
const BLOATED_BYTES = 256 << 20;
const STEADY_SIGNAL = URL.createObjectURL(new Blob());

export type Listener = (output: Output) => void;
type Running = "run" | "converse" | "define";

/** A call that gave no answer. `stale` is about a position or a picture of a session that has gone. */
export class Failure extends Error {
  constructor(
    readonly kind: "stopped" | "crash" | "stale" | "refused",
    cause = "",
    readonly diagnostic?: Diagnostic,
  ) {
    super(cause);
  }
}

/** Asks about the subjects of one session. */
export interface Explorer {
  isCurrent(): boolean;
  ask<M extends "draw" | "describe" | "chooseMove" | "why" | "without" | "every">(
    method: M,
    ...args: Parameters<Methods[M]>
  ): Promise<Extract<ReturnType<Methods[M]>, { value: unknown }>["value"]>;
}

export class Client {
  onBusy: (isBusy: boolean) => void = () => {};
  onProgress: (progress: Progress) => void = () => {};
  /** Each is told when the subjects given so far have gone. */
  readonly onSessionEnd: (() => void)[] = [];

  private worker: Worker | undefined;
  private surroundings: Surroundings = { input: "", files: [], args: [] };
  /** The sources that ran to their end. A new worker runs them again, in silence, to get their definitions back. */
  private sources: [Running, string, string][] = [];
  private isStarted = false;
  private session = 0;
  private stops = 0;
  private memory = 0;
  private waiting = 0;
  private queue: Promise<unknown> = Promise.resolve();
  private interrupt: (() => void) | undefined;

  /** Stops all work, and forgets all definitions. */
  reset(surroundings: Surroundings): void {
    this.stop();
    this.queue = this.queue.then(() => {
      if (this.memory > BLOATED_BYTES) this.discard();
      this.surroundings = surroundings;
      this.sources = [];
      this.endSession();
    });
  }

  /** Stops the call in progress, and those that wait. */
  stop(): void {
    this.stops += 1;
    this.interrupt?.();
  }

  run(method: Running, name: string, text: string, listener: Listener): Promise<Report> {
    return this.inTurn(async () => {
      const report = await this.post(method, [name, text], listener);
      if (report.error) this.recoverFrom(report.error);
      else this.sources.push([method, name, text]);
      return report;
    });
  }

  call<M extends "check" | "completions" | "help">(
    method: M,
    ...args: Parameters<Methods[M]>
  ): Promise<ReturnType<Methods[M]>> {
    return this.inTurn(() => this.post(method, args));
  }

  explorer(): Explorer {
    const session = this.session;
    return {
      isCurrent: () => session === this.session,
      ask: (method, ...args) =>
        this.inTurn(async () => {
          if (session !== this.session) throw new Failure("stale");
          const answer = (await this.post(method, args)) as Answer<never>;
          if ("value" in answer) return answer.value;
          this.recoverFrom(answer.error);
          const kind = answer.error.severity === "interrupted" ? "stopped" : "refused";
          throw new Failure(kind, answer.error.message, answer.error);
        }),
    };
  }

  private recoverFrom(error: Diagnostic): void {
    const isFull = error.severity === "limit" && error.message.includes("memory limit");
    if (isFull && this.memory > BLOATED_BYTES) this.discard();
  }

  private discard(): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.memory = 0;
    this.endSession();
  }

  private endSession(): void {
    this.isStarted = false;
    this.session += 1;
    this.onSessionEnd.forEach((listener) => listener());
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const stops = this.stops;
    const requireWanted = (): void => {
      if (stops !== this.stops) throw new Failure("stopped");
    };
    if (this.waiting++ === 0) this.onBusy(true);
    const result = this.queue
      .then(async () => {
        requireWanted();
        if (!this.isStarted) {
          await this.post("start", [this.surroundings]);
          for (const [method, name, text] of this.sources) {
            requireWanted();
            await this.post(method, [name, text]);
          }
          requireWanted();
          this.isStarted = true;
        }
        return work();
      })
      .finally(() => {
        if (--this.waiting === 0) this.onBusy(false);
      });
    this.queue = result.catch(() => {});
    return result;
  }

  private post<M extends keyof Methods>(
    method: M,
    args: Parameters<Methods[M]>,
    listener?: Listener,
  ): Promise<ReturnType<Methods[M]>> {
    const worker = (this.worker ??= new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));
    const signal = URL.createObjectURL(new Blob());
    let deadline: number | undefined;
    return new Promise<ReturnType<Methods[M]>>((resolve, reject) => {
      const abandon = (failure: Failure): void => {
        this.discard();
        reject(failure);
      };
      this.interrupt = () => {
        URL.revokeObjectURL(signal);
        deadline ??= window.setTimeout(() => abandon(new Failure("stopped")), PATIENCE_MS);
      };
      worker.onerror = (event) => abandon(new Failure("crash", event.message || "the engine did not load"));
      worker.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
        if (reply.type === "done") {
          this.memory = reply.memory;
          resolve(reply.value as ReturnType<Methods[M]>);
        } else if (reply.type === "crash") abandon(new Failure("crash", reply.cause));
        else if (reply.type === "progress") this.onProgress(reply.progress);
        else listener?.(reply);
      };
      worker.postMessage({ method, args, signal: [signal, STEADY_SIGNAL] } satisfies Request);
    }).finally(() => {
      clearTimeout(deadline);
      URL.revokeObjectURL(signal);
      this.interrupt = undefined;
    });
  }
}
