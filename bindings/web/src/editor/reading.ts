// Reads the files that the user picks, or says why one cannot be read.

import type { NamedFile } from "../engine/protocol";
import { decode } from "../files";
import { tell } from "../notice";
import { say } from "../words";

/** The command's limit on a source. */
const MOST_MIB = 16;

export async function readBytes(file: File): Promise<NamedFile | undefined> {
  if (file.size > MOST_MIB << 20) return void tell(say("tooLarge", file.name, MOST_MIB));
  const content = await file.arrayBuffer().catch(() => tell(say("unreadable", file.name)));
  return content ? { name: file.name, bytes: new Uint8Array(content) } : undefined;
}

export async function readText(file: File, take: (text: string) => unknown): Promise<void> {
  const read = await readBytes(file);
  if (!read) return;
  const text = decode(read.bytes);
  if (text === undefined) return tell(say("notText", file.name));
  await take(text);
  if (text.includes("\ufffd")) tell(say("oddBytes", file.name));
}
