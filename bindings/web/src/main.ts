// Puts the page together.

import { button, element } from "./dom";
import { analyser } from "./editor/assist";
import { Editor } from "./editor/editor";
import { Input } from "./editor/input";
import { readText } from "./editor/reading";
import { Client } from "./engine/client";
import type { NamedFile } from "./engine/protocol";
import { Runner } from "./engine/runner";
import { download, onDroppedFiles, pickFiles } from "./files";
import icon from "./icon.svg";
import { showGallery } from "./library/gallery";
import { Lesson } from "./library/lesson";
import { markLinkOutdated, share } from "./library/sharing";
import { Shelf } from "./library/shelf";
import { notice } from "./notice";
import { PlayPanel } from "./play/panel";
import { progressView } from "./results/progress";
import { promptView } from "./results/prompt";
import { Results } from "./results/results";
import { recall, remember } from "./storage";
import "./styles/page.css";
import "./styles/editor.css";
import "./styles/results.css";
import "./styles/play.css";
import "./styles/figures.css";
import { Tabs } from "./tabs";
import { say, switchLanguage, titled } from "./words";

const shelf = new Shelf({ onOpen: opened, onChange: changed });
const client = new Client();
const runner = new Runner(client, () => shelf.program);
const editor = new Editor(() => shelf.change({ text: editor.text }));
const input = new Input((changes) => shelf.change(changes));
const lesson = new Lesson({
  open: (step) => void shelf.openTutorial(step),
  restore: () => void shelf.restoreStep(),
  create: () => void shelf.create(),
  gallery,
  ask,
  onLeave: () => runButton.focus(),
});
const play = new PlayPanel(runner);
const results = new Results(runner, {
  goTo: (label) => editor.select(label),
  offer: (start) => play.suggest(start),
  play(start) {
    const hadFocus = resultsPanel.contains(document.activeElement);
    tabs.show("play");
    const match = play.start(start);
    if (hadFocus) match?.focus();
  },
  playFromProgram(start) {
    tabs.show("play");
    play.startFromProgram(start);
  },
});
const resultsPanel = element("div", "conversation", results.view, promptView(ask));
const panels: ["results" | "play", HTMLElement][] = [
  ["results", resultsPanel],
  ["play", play.view],
];
const tabs = new Tabs(panels, (key) => key === "play" && play.wake());
const output = element("section", "output", tabs.bar, resultsPanel, play.view, progressView(client));
const fileName = element("code", "name");
let analysedFiles: NamedFile[] | undefined;

function changed(): void {
  const { program } = shelf;
  fileName.textContent = program.name;
  if (analysedFiles !== program.files) analyser.reset({ input: "", files: (analysedFiles = program.files), args: [] });
  results.markOutdated();
  play.markIfOutdated(program);
  lesson.markIfEdited(program);
  markLinkOutdated();
}

/** Only our own examples run unasked. */
function opened(isLinked: boolean): void {
  const { program } = shelf;
  notice.replaceChildren();
  editor.text = program.text;
  input.show(program);
  lesson.show(program.step);
  play.clear(true);
  changed();
  if (program.isOurs && program.text) return run();
  runner.restart();
  tabs.show("results");
  results.clear(isLinked ? "linked" : "pressRun");
}

function run(): void {
  play.clear(false);
  tabs.show("results");
  void results.runProgram();
}

/** On a narrow screen, the results lie below the editor. */
function runAndReveal(): void {
  run();
  output.scrollIntoView({ block: "nearest" });
}

function ask(question: string): void {
  tabs.show("results");
  void results.answer(question);
}

function gallery(): void {
  showGallery((program) => void shelf.openExample(program));
}

async function openFiles(files: File[]): Promise<void> {
  for (const file of files) await readText(file, (text) => shelf.openFile(file.name, text));
}

function save(): void {
  const { name, text } = shelf.program;
  download(name.endsWith(".game") ? name : `${name}.game`, text);
}

function switchTheme(): void {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  remember("theme", root.dataset.theme);
}

const runButton = button(say("run"), runAndReveal, "primary run");
runButton.append(element("kbd", { ariaHidden: "true" }, /Mac|iP/.test(navigator.platform) ? "⌘ ↵" : "Ctrl ↵"));
const masthead = element(
  "header",
  "masthead",
  element("h1", {}, element("img", { src: icon, alt: "" }), "sprague"),
  element("p", "tagline", say("tagline")),
  element(
    "nav",
    {},
    button(say("tutorial"), () => shelf.openTutorial(), "quiet"),
    button(say("gallery"), gallery, "quiet"),
    button(say("programs"), () => shelf.list(), "quiet"),
    button(say("otherLanguage"), switchLanguage, "quiet"),
    titled(button(element("span", "contrast"), switchTheme, "quiet"), "theme"),
  ),
);
const toolbar = element(
  "div",
  "toolbar",
  fileName,
  button(say("new"), () => shelf.create(), "quiet"),
  button(say("open"), () => pickFiles(false, openFiles), "quiet"),
  button(say("save"), save, "quiet"),
  button(say("share"), () => share(shelf.program), "quiet"),
  runButton,
);
const source = element("section", "workbench", lesson.view, toolbar, notice, editor.view, input.view);
document.documentElement.dataset.theme = recall("theme") ?? "";

addEventListener("keydown", (event) => {
  const action = (event.ctrlKey || event.metaKey) && { Enter: runAndReveal, s: save }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
onDroppedFiles((files, target) => (input.view.contains(target) ? input.drop(files, target) : openFiles(files)));

// The editor appears with its program, so nothing can be typed and then replaced.
await shelf.start();
document.body.append(masthead, element("main", {}, source, output));
