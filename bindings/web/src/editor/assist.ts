// Mistakes, completion and help. They come from a worker of their own, which never runs the program.

import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  autocompletion,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { type Diagnostic as Mark, linter } from "@codemirror/lint";
import type { EditorState, Extension, Text } from "@codemirror/state";
import { type EditorView, type Tooltip, activateHover, hoverTooltip, keymap } from "@codemirror/view";
import { element } from "../dom";
import { Client } from "../engine/client";
import type { Diagnostic, Label } from "../engine/protocol";
import { type Key, word } from "../words";
import { NAME } from "./syntax";

const SOURCE = "program";
const CLAUSES = new Map<string, Key>([
  ["game", "helpGame"],
  ["state", "helpState"],
  ["move", "helpMove"],
  ["Self", "helpSelf"],
  ["require", "helpRequire"],
  ["formula", "helpFormula"],
  ["reduce", "helpReduce"],
  ["strategy", "helpStrategy"],
]);

export const analyser = new Client();

/** The engine counts code points, and the editor UTF-16 units. */
export function offsetOf(text: Text, [lineNumber, column]: Label["start"]): number {
  if (lineNumber > text.lines) return text.length;
  const line = text.line(lineNumber);
  return line.from + [...line.text].slice(0, column - 1).join("").length;
}

function markOf(text: Text, mistake: Diagnostic): Mark {
  const label = mistake.labels.find(({ file }) => file === SOURCE);
  return {
    from: label ? offsetOf(text, label.start) : 0,
    to: label ? offsetOf(text, label.end) : 0,
    severity: mistake.severity === "warning" ? "warning" : "error",
    message: [mistake.message, ...mistake.notes, mistake.help].filter(Boolean).join("\n"),
  };
}

async function mistakes({ state: { doc } }: EditorView): Promise<Mark[]> {
  // The check of an earlier draft is of no use now.
  analyser.stop();
  const found = await analyser.call("check", SOURCE, doc.toString()).catch(() => []);
  return found.filter(({ severity }) => severity !== "interrupted").map((mistake) => markOf(doc, mistake));
}

function kindAt(state: EditorState, at: number, side: -1 | 1): string {
  return syntaxTree(state).resolveInner(at, side).name;
}

/** The line that defines a name in the program, under its comment; or else the engine's help on a built-in or a game. */
async function helpOn(name: string, program: string): Promise<string | undefined> {
  const definition = new RegExp(`(^#.*\\n)*^ *(loopy |memo )?(game|fn|let|var|sum) ${name}(?![\\p{L}\\p{N}_]).*`, "mu");
  const own = definition.exec(program)?.[0].replace(/ *\{$/, "");
  if (own) return own;
  const help = await analyser.call("help", name).catch(() => "");
  // Of any other word, the engine lists the mentions.
  const isExact = help.startsWith("# ") || new RegExp(`^${name}[(:].*\\n.*\\n {4}> `).test(help);
  return isExact ? help.trimEnd() : undefined;
}

function helpBox(text: string): HTMLElement {
  return element("pre", "help", text);
}

async function hover({ state }: EditorView, at: number, side: -1 | 1): Promise<Tooltip | null> {
  const range = state.wordAt(at);
  const kind = kindAt(state, at, side);
  const name = range && state.sliceDoc(range.from, range.to);
  if (!range || !name || NAME.exec(name)?.[0] !== name || kind === "comment" || kind === "string") return null;
  const clause = kind === "keyword" || name === "Self" ? CLAUSES.get(name) : undefined;
  const help = clause ? word(clause) : kind !== "keyword" && (await helpOn(name, state.doc.toString()));
  return help ? { pos: range.from, end: range.to, create: () => ({ dom: helpBox(help) }) } : null;
}

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const typed = context.matchBefore(/[\w\u00c0-\uffff]+/);
  const kind = kindAt(context.state, context.pos, -1);
  if (["comment", "string", "number"].includes(kind) || (!context.explicit && (typed?.text.length ?? 0) < 2))
    return null;
  const from = typed?.from ?? context.pos;
  const program = context.state.doc.toString();
  const code = `${program.slice(0, from)} ${program.slice(context.pos)}`.replace(/"(\\.|[^"\\\n])*"|#.*/g, "");
  const own = code.match(new RegExp(`(?<![\\p{L}\\p{N}_])${NAME.source}`, "gu")) ?? [];
  const known = await analyser.call("completions", "").catch(() => []);
  const option = (label: string): Completion => ({
    label,
    info: () => helpOn(label, program).then((help) => (help ? helpBox(help) : null)),
  });
  const names = [...new Set([...known, ...own])].filter((name) => name.startsWith(typed?.text ?? ""));
  // A name that is whole needs no list.
  return !context.explicit && names.includes(typed?.text ?? "") ? null : { from, options: names.map(option) };
}

function helpAtCursor(view: EditorView): boolean {
  activateHover(view, view.state.selection.main.head, 1);
  return true;
}

export const assistance: Extension = [
  linter(mistakes, { delay: 400 }),
  hoverTooltip(hover),
  // Nothing is selected at first, so Enter ends the line and leaves a new name as it was typed.
  autocompletion({ override: [complete], icons: false, selectOnOpen: false }),
  keymap.of([{ key: "F1", run: helpAtCursor }]),
];
