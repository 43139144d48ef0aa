// The bar above the editor, for one message at a time.

import { type Child, button, element } from "./dom";
import { titled } from "./words";

export const notice = element("div", { className: "notice", role: "alert" });

export function tell(...message: Child[]): void {
  const dismiss = button("✕", () => notice.replaceChildren(), "quiet");
  notice.replaceChildren(element("div", {}, ...message), titled(dismiss, "close"));
}
