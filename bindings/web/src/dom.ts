// Builds elements. Strings become text nodes, so nothing that a program prints is ever read as markup.

export type Child = Node | string | false | null | undefined;

export function present(children: Child[]): (Node | string)[] {
  return children.filter((child) => typeof child === "string" || child instanceof Node);
}

/** The second argument is a list of classes, or else properties. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: string | Partial<HTMLElementTagNameMap[K]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  made.append(...present(children));
  return made;
}

export function button(label: Child, onclick: () => unknown, className = ""): HTMLButtonElement {
  return element("button", { type: "button", className, onclick }, label);
}

/** Makes a row of controls one stop for Tab, with the arrow keys moving inside it. */
export function rove(group: HTMLElement): void {
  const controls = (): HTMLElement[] => [...group.querySelectorAll<HTMLElement>("button:not([hidden])")];
  const settleOn = (chosen: unknown): void =>
    controls().forEach((control) => (control.tabIndex = control === chosen ? 0 : -1));
  settleOn(controls()[0]);
  group.addEventListener("focusin", (event) => settleOn(event.target));
  group.addEventListener("keydown", (event) => {
    const all = controls();
    const at = all.indexOf(event.target as HTMLElement);
    const places = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: -1 };
    if (!(event.key in places)) return;
    event.preventDefault();
    all.at(places[event.key as keyof typeof places] % all.length)?.focus();
  });
}

/** It leaves the page when it closes. */
export function showDialog(className: string, ...children: Child[]): HTMLDialogElement {
  const dialog = element("dialog", { className, onclose: () => dialog.remove() }, ...children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
