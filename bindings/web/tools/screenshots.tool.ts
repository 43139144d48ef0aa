// Writes each screen to screenshots/, to be looked at, and the README's picture to docs/pictures/.

import { join } from "node:path";
import { classicalTitles, playToTheEnd } from "../tests/gallery";
import { ROOT, expect, test } from "../tests/site";

const SIZES = { wide: { width: 1366, height: 768 }, narrow: { width: 390, height: 800 } };
const LOOKS = [
  ["light", "en"],
  ["dark", "zh-CN"],
] as const;

for (const [size, viewport] of Object.entries(SIZES)) {
  for (const [colorScheme, locale] of LOOKS) {
    test.describe(() => {
      test.use({ viewport, colorScheme, locale });
      test(`${size}, ${colorScheme}, ${locale}`, async ({ site, page }) => {
        const shoot = async (name: string, fullPage = true) => {
          await page.screenshot({
            path: `screenshots/${size}-${colorScheme}-${name}.png`,
            fullPage,
            animations: "disabled",
          });
        };
        const either = (en: string, zh: string) => (locale === "en" ? en : zh);
        await shoot("welcome");
        await site.button(either("Gallery", "示例库")).click();
        await shoot("gallery", false);
        await page.keyboard.press("Escape");

        await site.pick(either("4. Find the pattern", "4. 找规律"));
        await shoot("tutorial");
        await site.pick("take.game");
        const why = await site.ask("why(Kayles(3) + Nim(2))");
        await why.locator("summary").click();
        await why.locator("summary").nth(1).click();
        await site.idle();
        await why.locator(".working").last().scrollIntoViewIfNeeded();
        await shoot("why");
        await site.run("plot(Wythoff, 0..60, 0..60)\ndag(Kayles(4))\nprove(Bash(2))");
        await shoot("pictures");

        await site.pick(either("Nim", "尼姆博弈"));
        await page.getByRole("checkbox").first().check();
        await site.button(either("Hint", "提示")).click();
        await site.idle();
        await shoot("nim");
        await page.getByRole("checkbox").first().uncheck();
        await site.pick(either("Cram", "骨牌覆盖"));
        await site.spot("1,1").click();
        await site.confirm();
        await site.button(either("Present", "演示")).click();
        await site.spot("3,4").click();
        await shoot("presentation", false);
        await site.button(either("Present", "演示")).click();
        await site.button(either("My programs", "我的程序")).click();
        await shoot("programs", false);
        await page.keyboard.press("Escape");

        await site.pick(either("Luogu P2197", "洛谷 P2197"));
        await site.run("let heaps = [3, 4]\nsg(Nmi(3))");
        await page.locator(".cm-lintRange-error").hover();
        await expect(page.locator(".cm-tooltip-lint")).toBeVisible();
        await shoot("mistake");
        await site.start("sg(Grundy(1e7))");
        await expect(page.locator(".progress")).toContainText("·");
        await expect(page.locator(".progress")).toBeVisible();
        await shoot("progress", false);
        await page.keyboard.press("Escape");
      });
    });
  }
}

test("each classical game, at its second turn and at its end", async ({ site, page }) => {
  test.setTimeout(900_000);
  for (const title of await classicalTitles(site)) {
    const shoot = (moment: string) =>
      page.locator(".output").screenshot({ path: `screenshots/games/${title}-${moment}.png` });
    await site.pick(title);
    await site.settled();
    await playToTheEnd(site, async (turn, isMade) => {
      if (turn <= 1 && !isMade) await shoot("chosen");
    });
    await shoot("end");
  }
});

test("the README's picture", async ({ site, page }) => {
  await page.setViewportSize({ width: 1280, height: 660 });
  await page.getByRole("tab", { name: "Play" }).click();
  await page.getByRole("checkbox").first().check();
  await site.button("Hint").click();
  await expect(page.locator(".hint")).toBeVisible();
  await page.screenshot({ path: join(ROOT, "docs/pictures/playground.png"), animations: "disabled" });
});
