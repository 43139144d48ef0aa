// The gallery, the tutorial, the two languages, and the page's shapes.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, expect, test } from "./site";

test("every example of the gallery runs", async ({ site, page }) => {
  test.setTimeout(600_000);
  await site.button("Gallery").click();
  const titles = (heading: string) =>
    page.locator("dialog section", { hasText: heading }).locator("strong").allTextContents();
  const others = [...(await titles("Worked examples")), ...(await titles("Contest problems"))];
  expect(others.length).toBeGreaterThan(20);
  await page.keyboard.press("Escape");
  for (const title of others) {
    await site.pick(title);
    await expect(site.results.locator(".entry").first(), title).toBeAttached();
    await expect(site.results.locator(".message"), title).toHaveCount(0);
  }
  await site.pick("Luogu P2197");
  await expect(site.results).toHaveText(readFileSync(join(ROOT, "tests/contests/p2197.out"), "utf8"));
});

test("each step of the tutorial runs, and has Chinese prose", async ({ site, page }) => {
  const lesson = page.locator(".lesson");
  await site.button("Tutorial").click();
  await expect(lesson).toContainText("Two players share a heap");
  await site.button("中文").click();
  const count =
    readFileSync(join(import.meta.dirname, "../src/library/tutorial.zh.md"), "utf8").split("\n## ").length - 1;
  for (let step = 1; step <= count; step++) {
    if (step > 1) await site.button("下一步").click();
    await expect(lesson.getByRole("heading")).toHaveText(new RegExp(`^${step}/${count}\\p{Script=Han}`, "u"));
    await site.idle();
    for (const suggestion of await lesson.locator(".try").all()) {
      await page.getByRole("tab").first().click();
      await suggestion.click();
      await site.idle();
    }
    await expect(page.locator(".message")).toHaveCount(0);
  }
  await expect(site.results).toContainText("Half(576460752303423487)");
  await site.button("玩一玩经典游戏").click();
  await expect(page.getByRole("dialog")).toContainText("经典游戏");
});

test.describe("on a phone, in Chinese and in the dark", () => {
  test.use({ viewport: { width: 360, height: 740 }, locale: "zh-CN", colorScheme: "dark", hasTouch: true });

  test("nothing is wider than the screen, and a tap moves", async ({ site, page }) => {
    const expectToFit = async () => expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");
    await site.ask("plot(Wythoff, 0..20, 0..20)");
    await site.ask("why(start)");
    await expectToFit();
    await site.pick("咬巧克力");
    await site.spot("1,2").tap();
    await site.button("确定").tap();
    await expect(page.locator(".log li").last()).toContainText("你 Chomp([6, 6, 6, 6]): bite row 1, column 2");
    await expectToFit();
  });

  test("the choices of language and theme are kept", async ({ site, page }) => {
    await expect(page.locator("body")).toHaveCSS("background-color", "rgb(20, 23, 28)");
    await site.button("English").click();
    await site.button("Switch between light and dark").click();
    await page.reload();
    await expect(site.button("Run")).toBeVisible();
    await expect(page.locator("body")).toHaveCSS("background-color", "rgb(244, 242, 236)");
  });
});
