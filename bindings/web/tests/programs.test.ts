// Nothing that the user has typed is lost.

import { Site, expect, test } from "./site";

test("a program outlives its tab, whatever another tab opens", async ({ site, page, context }) => {
  const other = new Site(await context.newPage());
  await other.visit();
  await site.type("# typed in A");
  await other.pick("Kayles");
  await page.close();
  await other.page.close();
  const later = new Site(await context.newPage());
  await later.visit();
  await later.reopen("# typed in A");
});

test("two tabs that change one program keep both texts", async ({ site, page, context }) => {
  await site.type("# first");
  await site.reopen("# first");
  const other = new Site(await context.newPage());
  await other.visit();
  await expect(other.editor).toHaveText("# first");
  await other.type("# by B");
  await other.reopen("# by B");
  await site.type("# by A");
  await expect(page.getByRole("alert")).toContainText("Both texts");
  await site.reopen("# by B");
  await site.reopen("# by A");
});

test("each program keeps its input and its files, however many are opened", async ({ site, page }) => {
  await site.type('read_int() + len(read_file("data.txt"))');
  await page.getByText("Input", { exact: true }).click();
  await page.getByLabel("Standard input").fill("40");
  await site.upload(site.button("Add files…"), "data.txt", Buffer.from("ab"));
  await expect(site.button("Remove data.txt")).toBeVisible();
  for (let count = 0; count < 14; count++) {
    await site.upload(site.button("Open"), `${count}.game`, Buffer.from(`# file ${count}`));
    await expect(page.locator(".name")).toHaveText(`${count}.game`);
  }
  await expect(page.getByLabel("Standard input")).toHaveValue("40");
  await page.reload();
  await site.reopen("read_int()");
  await site.button("Run").click();
  await expect(site.results.locator(".text")).toHaveText("42");
  await site.button("My programs").click();
  await expect(page.locator(".programs .card")).toHaveCount(15);
});

test("programs are made, renamed and deleted", async ({ site, page }) => {
  await site.button("New").click();
  await expect(site.editor).toHaveText("");
  await site.type("# mine");
  await site.button("My programs").click();
  await expect(page.locator(".programs .card")).toContainText(String(new Date().getFullYear()));
  page.once("dialog", (dialog) => void dialog.accept("homework.game"));
  await site.button("Rename").click();
  await expect(page.locator(".programs strong")).toHaveText("homework.game");
  await expect(page.locator(".name")).toHaveText("homework.game");
  page.once("dialog", (dialog) => void dialog.dismiss());
  await site.button("Delete").click();
  await expect(page.locator(".programs .card")).toHaveCount(1);
  page.once("dialog", (dialog) => void dialog.accept());
  await site.button("Delete").click();
  await expect(page.locator(".programs .card")).toHaveCount(0);
  await page.reload();
  await expect(site.editor).toHaveText("");
});

test("the tutorial keeps its edits and its place", async ({ site, page }) => {
  const heading = page.locator(".lesson h2");
  await site.button("Tutorial").click();
  await expect(heading).toContainText("1/");
  await site.type("# my step");
  await site.button("Next").click();
  await expect(heading).toContainText("2/");
  await site.pick("Nim");
  await page.reload();
  await site.button("Tutorial").click();
  await expect(heading).toContainText("2/");
  await site.button("Back").click();
  await expect(site.editor).toHaveText("# my step");
  await site.button("Restore").click();
  await expect(site.editor).toContainText("game Half");
  await site.reopen("# my step");
});

test("the first release's draft, shelf and links still open", async ({ site, page }) => {
  await page.evaluate(() => {
    const program = (text: string, input = "") => ({ name: "old.game", text, input, isOurs: false });
    for (const storage of [localStorage, sessionStorage]) storage.clear();
    localStorage.setItem(
      "sprague.recent",
      JSON.stringify([program("# newer", "7"), { ...program("# older"), step: 1 }]),
    );
    localStorage.setItem("sprague.draft", JSON.stringify(program("# another tab's")));
    sessionStorage.setItem("sprague.draft", JSON.stringify(program("# this tab's")));
  });
  for (let visit = 0; visit < 2; visit++) {
    await page.reload();
    await expect(site.editor).toHaveText("# this tab's");
    await site.button("My programs").click();
    await expect(page.locator(".programs code")).toHaveText(["# this tab's", "# another tab's", "# newer", "# older"]);
  }
  await page.keyboard.press("Escape");
  await site.reopen("# newer");
  await expect(page.getByLabel("Standard input")).toHaveValue("7");
  await page.goto("/#program=eJyrVspLzE1VslJK1EsHMXSUSlIrSpSslIrTNfwyczWMNTWVdJQy8wpKQYJKtQBlQg4p");
  await expect(site.editor).toHaveText("sg(Nim(3))");
});

test("a browser with no database says so, and still keeps the text", async ({ site, page }) => {
  await page.addInitScript(() => Object.defineProperty(window, "indexedDB", { value: undefined }));
  await site.visit();
  await site.type("# precious");
  await expect(page.getByRole("alert")).toContainText("cannot keep");
  page.on("dialog", (dialog) => void dialog.accept());
  await page.reload();
  await expect(site.editor).toHaveText("# precious");
});
