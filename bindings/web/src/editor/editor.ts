// The editor of the program's text.

import {
  acceptCompletion,
  closeBrackets,
  closeBracketsKeymap,
  moveCompletionSelection,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { element } from "../dom";
import type { Label } from "../engine/protocol";
import { titled } from "../words";
import { assistance, offsetOf } from "./assist";
import { syntax } from "./syntax";

export class Editor {
  readonly view = element("div", "editor");
  private readonly editor = new EditorView({ parent: this.view });

  constructor(private readonly onEdit: () => void) {}

  get text(): string {
    return this.editor.state.doc.toString();
  }

  /** Starts a new history of edits. */
  set text(doc: string) {
    const extensions = [
      lineNumbers(),
      highlightSpecialChars(),
      history(),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      EditorView.lineWrapping,
      syntax,
      assistance,
      keymap.of([
        // The page runs the program on this key.
        { key: "Mod-Enter", run: () => true },
        // Otherwise Tab leaves the editor, as one who has no mouse needs it to.
        {
          key: "Tab",
          run: (view) => acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view)),
        },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...searchKeymap,
        ...historyKeymap,
        ...lintKeymap,
      ]),
      EditorView.updateListener.of((update) => update.docChanged && this.onEdit()),
    ];
    this.editor.setState(EditorState.create({ doc, extensions }));
    titled(this.editor.contentDOM, "program");
  }

  select({ start, end }: Label): void {
    const { doc } = this.editor.state;
    this.editor.dispatch({
      selection: { anchor: offsetOf(doc, start), head: offsetOf(doc, end) },
      scrollIntoView: true,
    });
    this.editor.focus();
  }
}
