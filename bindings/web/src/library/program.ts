// A program with its input, and the link that carries it.

import type { NamedFile } from "../engine/protocol";

export interface Program {
  name: string;
  text: string;
  input: string;
  /** For `import` and `read_file`. A link does not carry them. */
  files: NamedFile[];
  /** Set while it is one of our examples, unchanged. Only those run unasked. */
  isOurs?: boolean;
  /** The step of the tutorial that it belongs to. */
  step?: number;
}

const PREFIX = "#program=";
/** A short link may unpack to any size. */
const MOST_BYTES = 4 << 20;
/** Firefox opens no longer address. */
const LONGEST_LINK = 1 << 20;

/** Whether two programs would give the same results. */
export function isSameRun(a: Program, b: Program): boolean {
  const haveSameFiles = a.files.length === b.files.length && a.files.every((file, at) => file === b.files[at]);
  return a.text === b.text && a.input === b.input && haveSameFiles;
}

/** `undefined` if the link could not be opened. */
export async function linkTo({ name, text, input }: Program): Promise<string | undefined> {
  const json = new Blob([JSON.stringify({ name, text, input })]);
  if (json.size > MOST_BYTES) return undefined;
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  const code = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const link = new URL(PREFIX, location.href).href + code;
  return link.length <= LONGEST_LINK ? link : undefined;
}

export function isLink(hash: string): boolean {
  return hash.startsWith(PREFIX);
}

/** Throws if the link is damaged. */
export async function programIn(hash: string): Promise<Program> {
  const base64 = hash.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
  const packed = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      size += chunk.length;
      if (size > MOST_BYTES) throw new RangeError("the program is too long");
      next.enqueue(chunk);
    },
  });
  const unpacked = packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
  const { name, text, input } = (await new Response(unpacked).json()) as Record<string, unknown>;
  if (typeof name !== "string" || typeof text !== "string" || typeof input !== "string") {
    throw new TypeError("the link holds no program");
  }
  return { name: name.slice(0, 100), text, input, files: [] };
}

/** The page shows the answers, so the comments that promise them would say each twice. */
export function withoutAnswers(source: string): string {
  return source.replace(/^#>.*\n?/gm, "").replace(/ +#>.*/g, "");
}
