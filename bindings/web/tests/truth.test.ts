// What the page says is true of what is on the screen.

import { expect, test } from "./site";

const rules = (most: number) => `game G { state n; move take(k in 1..=min(n, ${most})) -> Self(n - k) }`;

test("the prompt follows an edit, and older results are marked", async ({ site }) => {
  const marks = site.results.locator(".outdated:visible");
  await site.run(`${rules(2)}\nsg(G(3))`);
  await expect((await site.ask("sg(G(3))")).locator(".text")).toHaveText("0");
  await expect(marks).toHaveCount(0);
  await site.type(`${rules(3)}\nsg(G(3))`);
  await expect(marks).toHaveCount(2);
  await expect((await site.ask("sg(G(3))")).locator(".text")).toHaveText("3");
  await expect(marks).toHaveCount(2);
});

test("the prompt follows the input and the files", async ({ site, page }) => {
  await page.getByText("Input", { exact: true }).click();
  await page.getByLabel("Standard input").fill("1");
  await site.run("let first = read_int()");
  await page.getByLabel("Standard input").fill("2 3");
  await expect((await site.ask("(first, read_int())")).locator(".text")).toHaveText("(2, 3)");
  await site.upload(site.button("Add files…"), "a.txt", Buffer.from("new"));
  await expect(site.button("Remove a.txt")).toBeVisible();
  await expect((await site.ask('read_file("a.txt")')).locator(".text")).toHaveText("new");
});

test("the prompt knows the program after a Stop, a reload and an error", async ({ site, page }) => {
  const expectToKnow = async () => expect((await site.ask("sg(start)")).locator(".text")).toHaveText("2");
  await site.start(`${rules(2)}\nwhile true {}\nsum start = G(5)`);
  await site.button("Stop").click();
  await expectToKnow();
  await page.reload();
  await expectToKnow();
  await site.run(`${rules(2)}\nwinning_move(G(3))\nsum start = G(5)`);
  await expectToKnow();
  await site.run(`${rules(2)}\nsum start = G(5)\nlet bad = 1 / sg(G(3))`);
  await expectToKnow();
  await expect(site.results.locator(".problem")).toContainText("stops at line 3");
});

test("a link says what it lacks, and when it is out of date", async ({ site, page }) => {
  await page.getByText("Input", { exact: true }).click();
  await site.upload(site.button("Add files…"), "graph.txt", Buffer.from("0 1"));
  await expect(site.button("Remove graph.txt")).toBeVisible();
  await site.button("Link").click();
  await expect(page.getByRole("alert")).toContainText(/does not hold.*graph\.txt/);
  await site.type("1");
  await expect(page.getByRole("alert")).toContainText("has changed since");
  await site.upload(site.button("Input from a file…"), "big.in", Buffer.from(`${"1".repeat(999)}\n`.repeat(4300)));
  await expect(page.getByLabel("Standard input")).not.toBeEmpty();
  await site.button("Link").click();
  await expect(page.getByRole("alert")).toContainText("too long for a link");
});

test("a value or an outcome stands beside the position that has it", async ({ site, page }) => {
  const unfolded = async (question: string) => {
    const why = await site.ask(question);
    await why.getByText("Unfold it").click();
    return why;
  };
  await expect((await unfolded("why(2 * Nim(3))")).locator(".heading")).toHaveText(
    /^2 \* Nim\(3\)value 0each: .* = 3$/,
  );
  await expect((await unfolded("why(misere(Nim(2) + Nim(1)))")).locator(".options summary")).toHaveText([
    /misere\(Nim\(1\) \+ Nim\(1\)\)N/,
    /misere\(Nim\(0\) \+ Nim\(1\)\)P/,
    /misere\(Nim\(2\) \+ Nim\(0\)\)N/,
  ]);
  await site.ask("loopy game L { state n; move down if n > 0 -> Self(n - 1); move wait if n == 2 -> Self(n) }");
  await expect((await unfolded("why(L(2) + Nim(1))")).locator(".options summary").first()).toHaveText(
    /L\(1\) \+ Nim\(1\)P/,
  );

  await site.play("play(2 * Nim(3) + 8 * Nim(2))");
  await page.getByLabel("Show values").check();
  await expect(page.locator("figcaption")).toHaveText(["Nim(3)value 3", "Nim(3)value 3", "8 * Nim(2)value 0"]);
});

test("Stop during the computer's move leaves a board that can be played", async ({ site, page }) => {
  const slow = `fn slow(n) -> bool { var count = 0; while n == 1 { count += 1 }; true }
    game G { state n; move take if n > 0 and slow(n) -> Self(n - 1); show -> tally(n, 'o') }`;
  const { spots, log } = await site.play(`${slow}\nplay(G(4))`);
  await spots.last().click();
  await site.button("Confirm").click();
  await expect(site.status).toContainText("The computer moves");
  await site.button("Stop").click();
  await expect(site.status).toContainText("Move for the computer");
  await expect(site.button("Computer moves")).toBeEnabled();
  await spots.nth(2).click();
  await site.confirm();
  await expect(log).toHaveCount(2);
  await site.button("Undo").click();
  await expect(page.locator(".stone")).toHaveCount(4);
});

test("a graph that is too large is not taken for a full memory", async ({ site }) => {
  await site.ask("len([n for n in 0..50_000_000])");
  const graph = await site.ask("dag(Nim(300))");
  await expect(graph).toContainText("too large");
  await expect(graph.locator(".downloads button")).toHaveText(["DOT", "JSON"]);
  expect(String(await site.download(site.button("CSV")))).toContain("n,sg");
  expect(String(await site.download(graph.getByText("DOT")))).toContain("digraph");
});

test("no button is offered that can only fail", async ({ site }) => {
  await site.ask("game Even { state n; require n % 2 == 0; move take if n > 0 -> Self(n - 2) }");
  await expect((await site.ask("table(Even, 0..9)")).locator("button")).toHaveText(["CSV", "JSON"]);
  await expect((await site.ask("table(Wythoff, 0..3, 0..3)")).locator("button")).toHaveText(["CSV", "JSON"]);
  const long = await site.ask("Token([[v + 1] for v in 0..300] + [[]])(299)");
  await long.getByText("Why?").click();
  await expect(site.results.locator(".asked").last()).toContainText("first player wins");
  for (const command of [":type 1", ":list"]) await expect(await site.ask(command)).toContainText("This page has no :");
});
