// Holds the WebAssembly engine, and serves one request at a time.

import load, { Engine } from "../../generated/engine";
import moduleUrl from "../../generated/engine_bg.wasm?url";
import type { Answer, Exhibit, Methods, NamedFile, Reply, Request } from "./protocol";

/** Of one call. Past these, output is dropped, so that an endless loop cannot swamp the page. */
const MOST_CHARACTERS = 8_000_000;
const MOST_FILES = 50;
const BETWEEN_FLUSHES_MS = 100;

let engine: Engine;
let signal: Request["signal"];
let panic = "";
let files = new Map<string, NamedFile["bytes"]>();
const unsent = { text: "", files: new Map<string, NamedFile>() };
let written = 0;
let lastFlush = 0;

function send(reply: Reply): void {
  postMessage(reply);
}

function flushText(): void {
  if (unsent.text) send({ type: "text", text: unsent.text });
  unsent.text = "";
  lastFlush = performance.now();
}

function flush(): void {
  flushText();
  for (const file of unsent.files.values()) send({ type: "file", file });
  unsent.files.clear();
}

/** A busy worker gets no messages, and shared memory needs headers that static hosts lack. But it can read a blob. */
function isReadable(url: string): boolean {
  try {
    const request = new XMLHttpRequest();
    request.open("GET", url, false);
    request.send();
    return request.status === 200;
  } catch {
    return false;
  }
}

/** What `engine/src/lib.rs` imports. */
const host = {
  write(text: string): void {
    if (written > MOST_CHARACTERS) return;
    unsent.text += text.slice(0, MOST_CHARACTERS - written);
    written += text.length;
    if (written > MOST_CHARACTERS || performance.now() - lastFlush > BETWEEN_FLUSHES_MS) flushText();
    if (written > MOST_CHARACTERS) send({ type: "flood" });
  },
  exhibit(json: string): void {
    flush();
    const exhibit = JSON.parse(json) as Exhibit;
    send({ type: "exhibit", exhibit: { ...exhibit, text: exhibit.text.slice(0, MOST_CHARACTERS) } });
    if (exhibit.text.length > MOST_CHARACTERS) send({ type: "flood" });
  },
  save(name: string, view: Uint8Array): boolean {
    if (unsent.files.size >= MOST_FILES && !unsent.files.has(name)) return false;
    // The view looks into the engine's memory.
    const bytes = view.slice();
    files.set(name, bytes);
    unsent.files.set(name, { name, bytes });
    return true;
  },
  load: (name: string): Uint8Array | undefined => files.get(name),
  progress(seconds: number, positions: number, remaining: number | undefined): boolean {
    flushText();
    send({ type: "progress", progress: { seconds, positions, remaining } });
    return !isReadable(signal[0]) && isReadable(signal[1]);
  },
  panicked(message: string): void {
    panic = message;
  },
};
Object.assign(globalThis, { host });

function parsed<T>(json: string): T {
  return JSON.parse(json) as T;
}

const methods: Methods = {
  start(surroundings) {
    (engine as Engine | undefined)?.free();
    files = new Map(surroundings.files.map((file) => [file.name, file.bytes]));
    engine = new Engine(surroundings.input, surroundings.args);
    return null;
  },
  run: (name, text) => parsed(engine.run(name, text)),
  converse: (name, text) => parsed(engine.converse(name, text)),
  define: (name, text) => parsed(engine.define(name, text)),
  check: (name, text) => parsed(engine.check(name, text)),
  completions: (prefix) => engine.completions(prefix),
  help: (word) => engine.help(word),
  draw(subject, name) {
    const programsFiles = new Map(files);
    const answer = parsed<Answer<null>>(engine.save(subject, name));
    const file = unsent.files.get(name);
    unsent.files.clear();
    files = programsFiles;
    return "error" in answer ? answer : { value: file ?? { name, bytes: new Uint8Array() } };
  },
  describe: (position, solves) => parsed(engine.describe(position, solves)),
  chooseMove: (position, words) => parsed(engine.choose_move(position, words)),
  why: (position) => parsed(engine.why(position)),
  without: (position, parts) => parsed(engine.without(position, Uint32Array.from(parts))),
  every: (elements) => parsed(engine.every(Uint32Array.from(elements))),
};

const loading = load({ module_or_path: moduleUrl });

onmessage = async ({ data: request }: MessageEvent<Request>): Promise<void> => {
  try {
    const { memory } = await loading;
    signal = request.signal;
    written = 0;
    const value = (methods[request.method] as (...args: unknown[]) => unknown)(...request.args);
    flush();
    send({ type: "done", value, memory: memory.buffer.byteLength });
  } catch (error) {
    flush();
    send({ type: "crash", cause: panic || String(error) });
  }
};
