// The editor, and the ways in which a program comes and goes.

import { deflateSync } from "node:zlib";
import { expect, test } from "./site";

const linkTo = (program: object) => `/#program=${deflateSync(JSON.stringify(program)).toString("base64url")}`;

test("it opens on an example that has run", async ({ site }) => {
  await expect(site.editor.locator(".keyword").first()).toHaveText("game");
  await expect(site.results).toContainText("first player wins (N)");
  await expect(site.results.getByRole("table")).toBeVisible();
});

test("every mistake is underlined as it is typed, in its place after emoji", async ({ site, page }) => {
  await site.type('print("😀中", Nmi(3))\nsg(missing)');
  await expect(page.locator(".cm-lintRange-error")).toHaveText(["Nmi", "missing"]);
  await page.locator(".cm-lintRange-error").first().hover();
  await expect(page.locator(".cm-tooltip-lint")).toContainText("did you mean `Nim`?");
  await site.button("Run").click();
  await site.button("Go to line 1").click();
  expect(await page.evaluate(() => String(getSelection()))).toBe("Nmi");
});

test("names are completed, and have help", async ({ site, page }) => {
  await site.type("let winnings = 1\n");
  await page.keyboard.type("winn");
  await expect(page.getByRole("option")).toHaveText(["winning_move", "winning_moves", "winnings"]);
  await expect(async () => {
    await page.keyboard.press("ArrowDown");
    await expect(page.locator(".help")).toContainText("winning_move(position) -> move", { timeout: 3000 });
  }).toPass();
  await page.getByRole("option").nth(1).click();
  await expect(site.editor).toContainText("winning_moves");

  await site.type("sg(Kayles(3))");
  await site.editor.getByText("Kayles").hover();
  await expect(page.locator(".help")).toContainText("is a row of pins");
  await page.mouse.move(0, 0);
  await page.keyboard.press("Home");
  await page.keyboard.press("F1");
  await expect(page.locator(".help", { hasText: "Sprague-Grundy value" })).toBeVisible();
});

test("the text and the input survive a reload, and wait for Run", async ({ site, page }) => {
  await page.getByText("Input", { exact: true }).click();
  await page.getByLabel("Standard input").fill("20 22");
  await site.type("read_int() + read_int()");
  await page.reload();
  await expect(site.results).toHaveText("Press Run to see the results.");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(site.results.locator(".text")).toHaveText("42");
});

test("a link carries the program, which waits for Run, and the earlier one is kept", async ({ site, page }) => {
  await site.type('print("你好")');
  await site.button("Link").click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  await site.type("# my own work");
  await page.goto("about:blank");
  await page.goto(link);
  await expect(site.editor).toHaveText('print("你好")');
  await expect(site.results).toContainText("came from a link");
  await page.reload();
  await expect(site.results).toContainText("Press Run");
  await site.button("Run").click();
  await expect(site.results).toHaveText("你好");
  await site.reopen("# my own work");
});

test("a link cannot claim to be ours, and a damaged one changes nothing", async ({ site, page }) => {
  const link = linkTo({ name: "a.game", text: "6 * 7", input: "", isOurs: true });
  await page.goto(link);
  await expect(site.results).toContainText("came from a link");
  for (const bad of [link.slice(0, -9), linkTo({ text: 1 }), linkTo({ name: "", input: "", text: " ".repeat(5e6) })]) {
    await page.goto(bad);
    await expect(page.getByRole("alert")).toContainText("damaged");
    await expect(site.editor).toHaveText("6 * 7");
    await site.button("Close").click();
  }
});

test("text is never markup", async ({ site, page }) => {
  const markup = "<em id=x>a</em>&amp;";
  const text = `game G { state s: str; move cut if len(s) > 19 -> Self(s[1..]); show -> s }
    print("${markup}"); let p = G("${markup}"); p; why(p); dag(p); play(p); check "${markup}" == ""`;
  await page.goto(linkTo({ name: markup, text, input: markup }));
  await expect(page.locator(".name")).toHaveText(markup);
  await site.button("Run").click();
  await expect(site.results.locator(".text").first()).toHaveText(markup);
  await expect(site.results.locator(".message")).toContainText(markup);
  await expect(site.results.getByRole("img")).not.toHaveJSProperty("naturalWidth", 0);
  await site.button("Play").last().click();
  await expect(page.locator(".drawing")).toHaveText(markup);
  await site.pick("Nim");
  await site.button("My programs").click();
  await expect(page.locator(".card").first()).toContainText(markup);
  await expect(page.locator("em")).toHaveCount(0);
});

test("files open as people save them, and save as they stand", async ({ site, page }) => {
  const text = "# 石子\nsg(Nim(3))\n";
  const marked = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const forms = [Buffer.from(marked), Buffer.from(marked, "utf16le"), Buffer.from(marked, "utf16le").swap16()];
  for (const [at, bytes] of forms.entries()) {
    await site.upload(site.button("Open"), `${at}.game`, bytes);
    await expect(page.locator(".name")).toHaveText(`${at}.game`);
    expect(String(await site.download(site.button("Save")))).toBe(text);
  }
  await site.upload(site.button("Open"), "photo.png", Buffer.from([137, 0, 0, 1]));
  await expect(page.getByRole("alert")).toContainText("photo.png is not text");
  await expect(site.editor).toContainText("石子");
});

test("a program imports and reads the files that were added", async ({ site, page }) => {
  await page.getByText("Input", { exact: true }).click();
  await site.upload(site.button("Add files…"), "rules.game", Buffer.from("fn twice(n) = 2 * n"));
  await expect(site.button("Remove rules.game")).toBeVisible();
  await site.run('import "rules.game"\ntwice(len(read_file("rules.game")))\nread_file("other.txt")');
  await expect(site.results.locator(".text")).toHaveText("38");
  await expect(site.results.locator(".message")).toContainText("no such file has been added");
});

test("Enter ends the line while completions show, and Tab takes the first", async ({ site, page }) => {
  await site.type("");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("state num");
  await expect(page.getByRole("option")).toHaveText(["number_rows"]);
  // The list ignores keys for its first moments.
  await page.waitForTimeout(300);
  await page.keyboard.press("Enter");
  await page.keyboard.type("numb");
  await expect(page.getByRole("option")).toHaveText(["number_rows"]);
  await page.waitForTimeout(300);
  await page.keyboard.press("Tab");
  await expect(page.locator(".cm-line")).toHaveText(["state num", "number_rows"]);
});

test("a file can be the input, and a dropped file opens", async ({ site, page }) => {
  const drop = async (selector: string, name: string, text: string) => {
    const dataTransfer = await page.evaluateHandle(
      ([name = "", text = ""]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      [name, text],
    );
    await page.dispatchEvent(selector, "drop", { dataTransfer });
  };
  await drop(".cm-content", "sum.game", "read_int() + read_int()");
  await expect(site.editor).toHaveText("read_int() + read_int()");
  await expect(page.locator(".name")).toHaveText("sum.game");
  await page.getByText("Input", { exact: true }).click();
  await site.upload(site.button("Input from a file…"), "1.in", Buffer.from("\ufeff1 2\r\n"));
  await expect(page.getByLabel("Standard input")).toHaveValue("1 2\n");
  await drop(".input textarea", "2.in", "20 22");
  await expect(page.getByLabel("Standard input")).toHaveValue("20 22");
  await site.button("Run").click();
  await expect(site.results.locator(".text")).toHaveText("42");
});

test("the opening example survives natural edits", async ({ site }) => {
  const original = String(await site.download(site.button("Save")));
  for (const amounts of ["1..=6", "1..=2", "1..=3", "[2, 5]", "1..=n", "1..=n / 2", "[1, 4, 9]"]) {
    await site.run(original.replace("[1, 3, 4]", amounts));
    await expect(site.results.locator(".entry"), amounts).toHaveCount(5);
    await expect(site.results.locator(".message"), amounts).toHaveCount(0);
  }
});
