// The small things that outlive a reload; `library/store.ts` has the programs. A browser may refuse storage, or run out of it.

import type { Program } from "./library/program";

interface Stored {
  /** The id of the program that is open, if it is in the store. */
  open: number | null;
  /** The program that is open, if the store lacks it or its last change. */
  draft: Omit<Program, "files"> & { files?: undefined };
  /** The first release kept programs here. */
  recent: Omit<Program, "files">[];
  lesson: { step: number; isShown: boolean };
  history: string[];
  language: string;
  theme: string;
}

type Place = "sessionStorage" | "localStorage";

/** A tab also keeps its own copy of what it has open, so that two tabs keep two programs. */
function placesOf(key: keyof Stored): Place[] {
  return key === "draft" || key === "open" ? ["sessionStorage", "localStorage"] : ["localStorage"];
}

export function recall<K extends keyof Stored>(key: K, place: Place = "localStorage"): Stored[K] | undefined {
  try {
    const json = window[place].getItem(`sprague.${key}`);
    return json === null ? undefined : (JSON.parse(json) as Stored[K]);
  } catch {
    return undefined;
  }
}

/** `undefined` removes it. */
export function remember<K extends keyof Stored>(key: K, value: Stored[K] | undefined): void {
  try {
    for (const place of placesOf(key)) {
      if (value === undefined) window[place].removeItem(`sprague.${key}`);
      else window[place].setItem(`sprague.${key}`, JSON.stringify(value));
    }
  } catch {
    // The user is told if a program cannot be stored, and the rest can be done without.
  }
}
