// Plays the gallery's games to their end, for the tests and for the screenshots.

import { type Site, expect } from "./site";

export async function classicalTitles({ page }: Site): Promise<string[]> {
  await page.getByRole("button", { name: "Gallery" }).click();
  const titles = await page
    .locator("dialog section", { hasText: "Classical games" })
    .locator("strong")
    .allTextContents();
  await page.keyboard.press("Escape");
  expect(titles.length).toBeGreaterThan(20);
  return titles;
}

/** Clicks the figures wherever they can be clicked. The callback comes when a move is chosen, and when it is made. */
export async function playToTheEnd(site: Site, look: (turn: number, isMade: boolean) => Promise<void>): Promise<void> {
  const { page } = site;
  for (let turn = 0; !/win/.test(await site.status.locator("strong").innerText()); turn++) {
    const spots = page.locator(".playable:not(.edge), .playable.rooted");
    const count = await spots.count();
    await (count > 0 ? spots.nth(Math.floor(0.7 * count)) : page.locator(".moves button").first()).click();
    await look(turn, false);
    await site.confirm();
    await look(turn, true);
  }
}
