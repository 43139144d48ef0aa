// The tutorial's steps: the sections of docs/tutorial.md that have code, and the same in Chinese.

import english from "../../../../docs/tutorial.md?raw";
import type { Bilingual } from "../words";
import { type Program, withoutAnswers } from "./program";
import chinese from "./tutorial.zh.md?raw";

export interface Step {
  title: Bilingual;
  /** Paragraphs, with code between backticks. */
  prose: Bilingual;
  program: Program;
}

const CODE = /```game\n([^]*?)```/g;
/** A game, or a one-line definition. The name is the first group or the second. */
const DEFINITION = /^game (\w+)[^]*?^\}|^(?:sum|let) (\w+).*/gm;

function sections(page: string): { title: string; prose: string; code: string }[] {
  const [, ...rest] = page.replaceAll("\r\n", "\n").split(/^## /m);
  return rest.map((section) => {
    const [title = "", ...lines] = section.split("\n");
    const body = lines.join("\n");
    const code = Array.from(body.matchAll(CODE), (block) => withoutAnswers(block[1] ?? "")).join("");
    return { title, prose: body.replace(CODE, "").trim(), code };
  });
}

/** Each step runs alone, so it starts with the earlier definitions that it names. */
function standingAlone(code: string, earlier: string): string {
  let text = code;
  for (const [definition, game, value] of [...earlier.matchAll(DEFINITION)].reverse()) {
    if (new RegExp(`\\b${game ?? value}\\b`).test(text)) text = `${definition}\n\n${text}`;
  }
  return text;
}

const originals = sections(english).filter((section) => section.code);
const translations = sections(chinese);

export const steps: Step[] = originals.map((section, step) => {
  const translation = translations[step] ?? section;
  const earlier = originals.slice(0, step).map(({ code }) => code);
  const text = standingAlone(section.code, earlier.join(""));
  return {
    title: { en: section.title, zh: translation.title },
    prose: { en: section.prose, zh: translation.prose },
    program: { name: `tutorial-${step + 1}.game`, text, input: "", files: [], isOurs: true, step },
  };
});
