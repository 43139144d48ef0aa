// The Link button's message, which says what the link holds for as long as that is true.

import { element } from "../dom";
import { notice, tell } from "../notice";
import { say, titled } from "../words";
import { type Program, linkTo } from "./program";

export async function share(program: Program): Promise<void> {
  const value = await linkTo(program);
  if (value === undefined) return tell(say("tooLongForLink"));
  const field = titled(
    element("input", { value, readOnly: true, className: "link", onfocus: () => field.select() }),
    "share",
  );
  const names = program.files.map(({ name }) => name).join(", ");
  const lack = names !== "" && element("b", {}, say("linkLacks", names));
  try {
    await navigator.clipboard.writeText(value);
    tell(say("linkCopied"), lack, field);
  } catch {
    tell(say("copyLink"), lack, field);
    field.focus();
  }
}

export function markLinkOutdated(): void {
  if (notice.querySelector(".link")) tell(say("linkOutdated"));
}
