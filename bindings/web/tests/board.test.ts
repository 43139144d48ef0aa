// The board holds still, and fits, on each size of screen.

import { classicalTitles, playToTheEnd } from "./gallery";
import { SCREENS, type Site, expect, test } from "./site";

/** Of the board and each figure, from the top of the match, so that scrolling does not count. */
function places({ page }: Site): Promise<number[][]> {
  return page.locator("figure svg, .board").evaluateAll((all) => {
    const origin = document.querySelector(".play")?.firstElementChild?.getBoundingClientRect();
    const boxes = all.map((one) => one.getBoundingClientRect());
    return boxes.map(({ x, y, width, height }) => [x, y - (origin?.y ?? 0), width, height].map(Math.round));
  });
}

for (const viewport of SCREENS) {
  test.describe(`at ${viewport.width} px`, () => {
    test.use({ viewport });

    test("every classical game is played to its end, and its board never moves", async ({ site, page }) => {
      test.setTimeout(900_000);
      for (const title of await classicalTitles(site)) {
        await site.pick(title);
        await page.getByLabel("Two people").check();
        await site.settled();
        // Sprouts is text, which has no fixed size.
        const isDrawn = (await page.locator("figure svg").count()) > 0;
        expect(isDrawn, title).toBe(title !== "Sprouts");
        const start = await places(site);
        await site.button("Hint").click();
        await expect(page.locator(".hint"), title).toContainText("This wins");
        if (isDrawn) expect(await places(site), title).toEqual(start);
        await site.button("Cancel").click();
        await playToTheEnd(site, async () => {
          if (isDrawn) expect(await places(site), title).toEqual(start);
        });
        expect(await page.evaluate(() => document.documentElement.scrollWidth), title).toBe(viewport.width);
      }
    });

    test("two taps on the same screen lay the domino that they mean", async ({ site, page }) => {
      await site.play("play(Cram(grid(4, 5)))");
      await site.spot("1,1").scrollIntoViewIfNeeded();
      const boxes = await Promise.all(["1,1", "2,1"].map((name) => site.spot(name).boundingBox()));
      const board = await page.locator("figure svg").boundingBox();
      for (const box of boxes) await page.mouse.click((box?.x ?? 0) + 5, (box?.y ?? 0) + 5);
      expect(await site.lit()).toEqual(["1,1", "2,1"]);
      expect(await page.locator("figure svg").boundingBox()).toEqual(board);
    });

    test("the presentation gives the board the screen", async ({ site, page }) => {
      await site.play("play(Cram(grid(4, 5)))");
      const usual = await page.locator("figure svg").boundingBox();
      await site.button("Present").click();
      await expect(site.editor).toBeHidden();
      await expect(page.locator("figure svg")).toBeInViewport({ ratio: 0.99 });
      await expect(site.button("Confirm")).toBeInViewport({ ratio: 0.99 });
      expect((await page.locator("figure svg").boundingBox())?.width).toBeGreaterThan(1.2 * (usual?.width ?? 0));
      await page.keyboard.press("Escape");
      await expect(site.editor).toBeVisible();
    });
  });
}
