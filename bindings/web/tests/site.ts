// What the tests share: the page as a user meets it, and the engine's worker alone.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Locator, type Page, test as base, expect } from "@playwright/test";
import type { Reply, Report, Request } from "../src/engine/protocol";

export { expect };
export const DIST = join(import.meta.dirname, "../dist");
export const ROOT = join(import.meta.dirname, "../../..");

export const SCREENS = [
  { width: 390, height: 800 },
  { width: 1024, height: 768 },
  { width: 1280, height: 720 },
];

export class Site {
  readonly editor: Locator;
  readonly results: Locator;
  readonly prompt: Locator;
  readonly status: Locator;

  constructor(readonly page: Page) {
    this.editor = page.locator(".cm-content");
    this.results = page.getByRole("log");
    this.prompt = page.locator(".prompt textarea");
    this.status = page.locator(".status");
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  async idle() {
    await expect(this.page.locator("body")).toHaveAttribute("data-busy", "false");
  }

  async visit(path = "/") {
    await this.page.goto(path);
    await expect(this.editor).toBeVisible();
    await expect(this.page.locator("body")).not.toHaveAttribute("data-busy", "true");
  }

  async type(text: string) {
    await this.editor.click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async start(text: string) {
    await this.type(text);
    await this.page.locator(".run").click();
  }

  async run(text: string) {
    await this.start(text);
    await this.idle();
  }

  /** Gives the answer's element. */
  async ask(question: string): Promise<Locator> {
    await this.prompt.fill(question);
    await this.prompt.press("Enter");
    await this.idle();
    return this.results.locator(".asked").last();
  }

  async pick(title: string) {
    await this.page.locator(".batch").evaluateAll((batches) => batches.forEach((batch) => (batch.dataset.old = "")));
    await this.button(/^(Gallery|示例库)$/).click();
    await this.page
      .locator(".card", { has: this.page.getByText(title, { exact: true }) })
      .first()
      .click();
    await expect(this.page.locator("[data-old]")).toHaveCount(0);
    await this.idle();
  }

  /** Opens one of the user's programs by some of its text. */
  async reopen(text: string) {
    await this.button("My programs").click();
    await this.page.locator(".programs .card", { hasText: text }).click();
    await expect(this.editor).toContainText(text);
  }

  /** Gives the stones, cells or vertices, and the log. */
  async play(program: string) {
    await this.run(program);
    await this.settled();
    return { spots: this.page.locator(".spot:not(.cut)"), log: this.page.locator(".log li") };
  }

  async settled() {
    await expect(this.page.locator(".match")).toHaveAttribute("aria-busy", "false");
  }

  async confirm() {
    await this.button(/^(Confirm|确定)$/).click();
    await this.settled();
  }

  spot(name: string): Locator {
    return this.page.locator(`[data-spot="${name}"]`);
  }

  lit(): Promise<unknown[]> {
    return this.page.locator(".lit").evaluateAll((spots) => spots.map((spot) => spot.dataset.spot));
  }

  async download(control: Locator): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), control.click()]);
    return readFileSync(await download.path());
  }

  async upload(control: Locator, name: string, buffer: Buffer) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), control.click()]);
    await chooser.setFiles({ name, mimeType: "text/plain", buffer });
  }
}

/** Any test fails if the page throws, or asks another host for anything. */
export const test = base.extend<{ site: Site }>({
  site: async ({ page, context, baseURL }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    context.on("request", (request) => {
      if (![String(baseURL), "blob:", "data:"].some((start) => request.url().startsWith(start)))
        faults.push(request.url());
    });
    const site = new Site(page);
    await site.visit();
    await use(site);
    expect(faults).toEqual([]);
  },
});

export interface Job {
  name: string;
  text: string;
  input?: string;
  args?: string[];
  /** By path, with their bytes in Base64. */
  files?: [string, string][];
}

/** Runs a program in the site's own worker, and gives what the command would print. */
export function runInWorker(page: Page, job: Job): Promise<{ output: string; error: string; seconds: number }> {
  const script = readdirSync(join(DIST, "assets")).find((name) => name.startsWith("worker"));
  return page.evaluate(
    async ({ name, text, input = "", args = [], files = [], script }) => {
      const kept = globalThis as { worker?: Worker };
      const worker = (kept.worker ??= new Worker(`/assets/${script}`, { type: "module" }));
      const signal = URL.createObjectURL(new Blob());
      let output = "";
      const call = (method: Request["method"], ...args: unknown[]) =>
        new Promise((resolve, reject) => {
          worker.onmessage = ({ data }: MessageEvent<Reply>) => {
            if (data.type === "text") output += data.text;
            if (data.type === "exhibit") output += `${data.exhibit.text}\n`;
            if (data.type === "done") resolve(data.value);
            if (data.type === "crash") reject(new Error(data.cause));
          };
          worker.postMessage({ method, args, signal: [signal, signal] });
        });
      const bytes = (base64: string) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
      try {
        await call("start", { input, args, files: files.map(([name, base64]) => ({ name, bytes: bytes(base64) })) });
        const start = performance.now();
        const { error } = (await call("run", name, text)) as Report;
        return { output, error: error?.text ?? "", seconds: (performance.now() - start) / 1000 };
      } catch (crash) {
        worker.terminate();
        delete kept.worker;
        return { output, error: String(crash), seconds: 0 };
      }
    },
    { ...job, script },
  );
}
