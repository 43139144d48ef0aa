// The view for a projector, in which the match has the whole screen.

import { button } from "../dom";
import { say } from "../words";

export class Presentation {
  readonly button = button(say("present"), () => this.set(!this.isOn));

  constructor() {
    this.button.ariaPressed = "false";
    document.addEventListener("fullscreenchange", () => document.fullscreenElement ?? this.set(false));
    addEventListener("keydown", (event) => event.key === "Escape" && !event.defaultPrevented && this.set(false));
  }

  private get isOn(): boolean {
    return this.button.ariaPressed === "true";
  }

  /** Where the browser refuses its full screen, the match still fills the window. */
  set(isOn: boolean): void {
    this.button.ariaPressed = String(isOn);
    document.body.classList.toggle("presenting", isOn);
    if (isOn && document.fullscreenEnabled) document.documentElement.requestFullscreen().catch(() => {});
    if (!isOn && document.fullscreenElement) void document.exitFullscreen();
  }
}
