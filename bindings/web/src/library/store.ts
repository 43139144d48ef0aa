// The user's programs, in IndexedDB. None is removed unless the user deletes it.

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { NamedFile } from "../engine/protocol";
import type { Program } from "./program";

export interface Kept extends Pick<Program, "name" | "text" | "input" | "step"> {
  id: number;
  /** In milliseconds since 1970. */
  created: number;
  changed: number;
  /** Counts the writes, so that a tab can tell that another has written. */
  revision: number;
}

interface Schema extends DBSchema {
  programs: { key: number; value: Kept };
  /** By program. They lie apart, since they are large and seldom change. */
  files: { key: number; value: NamedFile[] };
}

let opened: Promise<IDBPDatabase<Schema>> | undefined;

function database(): Promise<IDBPDatabase<Schema>> {
  return (opened ??= openDB<Schema>("sprague", 1, {
    upgrade(made) {
      made.createObjectStore("programs", { keyPath: "id", autoIncrement: true });
      made.createObjectStore("files");
    },
  }));
}

/** The latest first. */
export async function allKept(): Promise<Kept[]> {
  const all = await (await database()).getAll("programs");
  return all.sort((a, b) => b.changed - a.changed || b.id - a.id);
}

export async function filesOf({ id }: Kept): Promise<NamedFile[]> {
  return (await (await database()).get("files", id)) ?? [];
}

/** Writes over the earlier record, unless another tab has changed that: then each keeps a program of its own. */
export async function keep(program: Program, earlier: Kept | undefined, hasNewFiles: boolean): Promise<Kept> {
  const { name, text, input, step, files } = program;
  const transaction = (await database()).transaction(["programs", "files"], "readwrite");
  const write = async (): Promise<Kept> => {
    const programs = transaction.objectStore("programs");
    const stored = earlier && (await programs.get(earlier.id));
    const now = Date.now();
    const own = stored?.revision === earlier?.revision ? stored : undefined;
    const record = { created: now, ...own, name, text, input, step, changed: now, revision: (own?.revision ?? 0) + 1 };
    // A record with no id is given one.
    const id = await programs.put(record as Kept);
    if (hasNewFiles || !own) await transaction.objectStore("files").put(files, id);
    return { ...record, id };
  };
  const [kept] = await Promise.all([write(), transaction.done]);
  return kept;
}

export async function discard({ id }: Kept): Promise<void> {
  const transaction = (await database()).transaction(["programs", "files"], "readwrite");
  const deletions = [transaction.objectStore("programs").delete(id), transaction.objectStore("files").delete(id)];
  await Promise.all([...deletions, transaction.done]);
}
