// A short run in Firefox, whose stack and workers differ from Chromium's. Playwright drives only its own build of it.

import { expect, test } from "@playwright/test";
import { launch } from "puppeteer-core";
import { onPath } from "../playwright.config";

test("editing, Stop, a deep position and play, in Firefox", async ({ baseURL }) => {
  const executablePath = process.env.FIREFOX ?? onPath("firefox-esr", "firefox");
  const browser = await launch({
    browser: "firefox",
    executablePath,
    defaultViewport: { width: 1280, height: 720 },
    timeout: 0,
  });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const textOf = (selector: string) => page.$$eval(selector, (all) => all.at(-1)?.textContent ?? "");
    const expectText = (selector: string, text: string) => expect.poll(() => textOf(selector)).toContain(text);
    const withControl = async (key: "a" | "Enter") => {
      await page.keyboard.down("Control");
      await page.keyboard.press(key);
      await page.keyboard.up("Control");
    };
    const ask = async (question: string) => {
      await page.type(".prompt textarea", question);
      await page.keyboard.press("Enter");
    };
    const move = async (spot: string) => {
      await page.locator(`.match[aria-busy="false"] ${spot}`).click();
      await page.locator(".decision .primary").click();
    };

    await page.goto(String(baseURL));
    await expectText(".results", "first player wins (N)");
    await page.click(".cm-content");
    await withControl("a");
    await page.keyboard.type("sum start = Nim(2) + Nim(1); while true {}");
    await withControl("Enter");
    await expectText(".progress", " s");
    await page.locator(".stop").click();
    await expectText(".results", "Stopped.");

    await ask("var p = Nim(1); for _ in 0..2000 { p = ordinal(p, empty) }; p");
    await expectText(".asked .text", "ordinal(ordinal(");
    await ask("len(str(p))");
    await expectText(".asked .text", "32006");

    await ask("play(start)");
    await move('[data-spot="0,1"]');
    await expectText(".log", "Computer");
    await move(".playable");
    await expectText(".status", "You win!");
    await page.reload();
    await expectText(".cm-content", "sum start");
  } finally {
    await browser.close();
  }
});
