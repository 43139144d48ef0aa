// The dialog that lists the user's programs.

import { button, element, present, showDialog } from "../dom";
import { note } from "../results/messages";
import { inLanguage, say, titled, word } from "../words";
import { type Kept, allKept } from "./store";

const LONGEST_PREVIEW = 120;

interface Actions {
  open: (kept: Kept) => unknown;
  create: () => unknown;
  rename: (kept: Kept, name: string) => Promise<unknown>;
  discard: (kept: Kept) => Promise<unknown>;
}

function dateOf(time: number): string {
  return new Date(time).toLocaleString(inLanguage({ en: "en-GB", zh: "zh-CN" }), {
    dateStyle: "medium",
    timeStyle: "short",
  });
}

export async function showPrograms(actions: Actions): Promise<void> {
  const list = element("ul", "programs");
  const closing = (action: () => unknown) => (): void => {
    dialog.close();
    action();
  };
  const row = (kept: Kept): HTMLElement => {
    const rename = async (): Promise<void> => {
      const name = prompt(word("newName"), kept.name)?.trim();
      if (name) await actions.rename(kept, name).then(fill);
    };
    const discard = async (): Promise<void> => {
      if (confirm(word("deleteForGood", kept.name))) await actions.discard(kept).then(fill);
    };
    const card = button(
      element("strong", {}, kept.name),
      closing(() => actions.open(kept)),
      "card",
    );
    card.append(
      element("code", {}, kept.text.trim().slice(0, LONGEST_PREVIEW)),
      element("small", {}, say("dates", dateOf(kept.changed), dateOf(kept.created))),
    );
    return element("li", {}, card, button(say("rename"), rename), button(say("delete"), discard));
  };
  const fill = async (): Promise<void> => {
    const all = await allKept().catch(() => undefined);
    const remark = note(!all ? "notKept" : all.length === 0 ? "noPrograms" : "keptHere");
    list.replaceChildren(...present([...(all ?? []).map(row), element("li", {}, remark)]));
  };
  await fill();
  const controls = element(
    "div",
    "actions",
    button(say("new"), closing(actions.create), "primary"),
    button(say("close"), () => dialog.close()),
  );
  const dialog = showDialog("own", element("header", {}, element("h2", {}, say("programs")), controls), list);
  titled(dialog, "programs");
}
