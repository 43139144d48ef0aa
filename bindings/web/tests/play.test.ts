// Playing with the mouse, and with the keyboard.

import { expect, test } from "./site";

test("a move is chosen, seen and confirmed; the computer replies, and undo takes both back", async ({ site, page }) => {
  const { spots, log } = await site.play("play(Nim(3) + Nim(5))");
  await spots.nth(1).click();
  expect(await site.lit()).toEqual(["0,1", "0,2"]);
  await site.button("Cancel").click();
  expect(await site.lit()).toEqual([]);
  await spots.nth(1).click();
  await expect(page.locator(".caption")).toHaveText("Nim(3): take 2 → Nim(1)");
  await expect(log).toHaveCount(0);
  await site.confirm();
  await expect(log).toHaveText(["Computer Nim(5): take 4 → Nim(1)", "You Nim(3): take 2 → Nim(1)"]);
  await expect(page.locator(".stone")).toHaveCount(2);
  await site.button("Undo").click();
  await expect(page.locator(".stone")).toHaveCount(8);
  await expect(log).toHaveCount(0);
});

test("hints win, and values are hidden until they are asked for", async ({ site, page }) => {
  await site.play("play(Nim(1) + Nim(2))");
  await expect(page.locator(".match .badge")).toHaveCount(0);
  await page.getByLabel("Show values").check();
  await expect(site.status).toContainText("1 xor 2 = 3");
  await expect(page.locator(".winning")).toHaveText("take 11");
  for (const length of [2, 3]) {
    await site.button("Hint").click();
    await expect(page.locator(".hint")).toContainText("This wins");
    await site.confirm();
    await expect(page.locator(".log li")).toHaveCount(length);
  }
  await expect(site.status).toHaveText("You win!");
});

test("two people play, and each domino has its player's colour", async ({ site, page }) => {
  const { log } = await site.play("play(Cram(grid(2, 2)))");
  await page.getByLabel("Two people").check();
  for (const [column, player] of ["Blue", "Red"].entries()) {
    await expect(site.status).toHaveText(`${player} to move.`);
    await site.settled();
    await site.spot(`1,${column}`).click();
    await site.spot(`0,${column}`).click();
    await site.confirm();
  }
  await expect(site.status).toHaveText("Red wins!");
  await expect(log).toHaveText(["Red place (0, 1) & (1, 1)", "Blue place (0, 0) & (1, 0)"]);
  await expect(page.locator(".tile.player0, .tile.player1")).toHaveCount(2);
});

test("what lights up is what the move changes", async ({ site, page }) => {
  const ring = "adjacency(5, [(v, (v + 1) % 5) for v in 0..5])";
  const cases: [position: string, clicked: string[], lit: string[], words: string][] = [
    ["MockTurtles(3) + MockTurtles(6)", ["0,6", "0,1"], ["0,1", "0,6"], "turn 1, others 1"],
    ["Ruler(6)", ["0,3"], ["0,3", "0,4", "0,5"], "turn 4"],
    ["TurningCorners(2, 3)", ["0,1"], ["0,1", "0,3", "2,1", "2,3"], "turn 0, 1"],
    ["DawsonsChess(9)", ["0,4"], ["0,3", "0,4", "0,5"], "take 4"],
    ["DawsonsChess(9)", ["0,1"], ["0,0", "0,1", "0,2"], "take 1"],
    ["Kayles(7)", ["0,3", "0,4"], ["0,3", "0,4"], "bowl 2, left 3"],
    ["Grundy(7)", ["cut 2"], ["cut 2"], "split 2"],
    ["Wythoff(3, 4)", ["0,1", "1,2"], ["0,1", "0,2", "1,2", "1,3"], "both 2"],
    ["Chomp([3, 3])", ["0,2"], ["0,2", "1,2"], "bite row 0, column 2"],
    ["Hackenbush([(0, 1), (1, 2), (0, 3)])", ["edge 0"], ["edge 0", "edge 1"], "cut 0"],
    ["Token([[1, 2], [2], []])(0)", ["vertex 2"], ["edge 1", "vertex 2"], "slide 2"],
    [`Geography(${ring})(0, {})`, ["vertex 1"], ["edge 0", "vertex 1"], "slide 1"],
    [`NodeKayles(${ring})(set(0..5))`, ["vertex 0"], ["vertex 0", "vertex 1", "vertex 4"], "pick 0"],
    [`ArcKayles(${ring})`, ["vertex 2", "vertex 3"], ["edge 3", "vertex 2", "vertex 3"], "pick 2, 3"],
  ];
  for (const [position, clicked, lit, words] of cases) {
    await site.play(`play(${position})`);
    for (const name of clicked) await site.spot(name).click();
    expect(await site.lit(), position).toEqual(lit);
    await expect(page.locator(".caption"), position).toContainText(words);
  }
});

test("where a text or a list shifts, nothing lights up", async ({ site, page }) => {
  const games = [
    'game G { state s: str; move drop(i in 0..len(s)) -> Self(s[..i] + s[i + 1..]) }\nplay(G("ABCD"))',
    "game G { state xs: [int]; move drop(i in 0..len(xs)) -> Self(without(xs, i)) }\nplay(G([3, 1, 2]))",
    "game G { state xs: [int]; move clear(i in reversed(0..3)) if xs[i] > 0 -> Self(sorted(replace(xs, i, 0))) }\nplay(G([1, 2, 3]))",
  ];
  for (const game of games) {
    const { log } = await site.play(game);
    await page.locator(".moves button").first().click();
    expect(await site.lit(), game).toEqual([]);
    await site.confirm();
    await expect(log).toHaveCount(2);
  }
});

test("coins lie in one row, and a head that is turned is a tail", async ({ site, page }) => {
  await site.play("play(MockTurtles(3) + MockTurtles(6))");
  await page.getByLabel("Two people").check();
  await site.settled();
  await expect(page.locator("figure .letter")).toHaveText([..."TTTHTTH"]);
  for (const coin of [6, 3, 0]) await site.spot(`0,${coin}`).click();
  await site.confirm();
  await expect(page.locator("figure .letter")).toHaveText([..."HTTTTTT"]);
  await expect(page.locator(".moves")).toHaveCount(1);
});

test("a game with no show clause is drawn from its fields", async ({ site }) => {
  const { spots, log } = await site.play(
    "game G { state free: grid; move drop(c in free) -> Self(free - {c}) }\nplay(G(grid(2, 2)))",
  );
  await spots.nth(3).click();
  await site.confirm();
  await expect(log.last()).toContainText("drop (1, 1)");
});

test("in misère play the last mover loses, and the computer can start", async ({ site }) => {
  const { spots } = await site.play("play(misere(Nim(1)))");
  await spots.click();
  await site.confirm();
  await expect(site.status).toContainText("The computer wins.");
  await site.button("Undo").click();
  await site.button("Computer moves").click();
  await expect(site.status).toContainText("You win!");
});

test("a turn of every has a move in each game", async ({ site, page }) => {
  const { spots, log } = await site.play("play(every([Nim(1), Nim(2) + Nim(1)]))");
  await spots.first().click();
  await expect(site.button("Confirm")).toBeDisabled();
  await site.button("Hint").click();
  await expect(page.locator(".lit")).toHaveCount(2);
  await site.confirm();
  await expect(log.last()).toHaveText("You Nim(1): take 1 → Nim(0); Nim(2): take 1 → Nim(1)");
  await expect(log).toHaveCount(2);
});

test("a move in a huge heap is typed, and keeps every digit", async ({ site, page }) => {
  const { log } = await site.play("play(Nim(1e18 + 1) + Nim(5))");
  const field = page.getByLabel("Type any move");
  await field.fill("jump 3");
  await field.press("Enter");
  await expect(page.locator(".trouble")).toContainText("not a legal move");
  await field.fill("take 999999999999999996");
  await field.press("Enter");
  await site.confirm();
  await expect(log.last()).toHaveText("You Nim(1000000000000000001): take 999999999999999996 → Nim(5)");
});

test("Play opens on the program's own game, and keeps a typed position over a Run", async ({ site, page }) => {
  const [tab, field] = [page.getByRole("tab", { name: "Play" }), page.getByLabel("Position")];
  const rules = (most: number) => `game Mine { state n; move take(k in 1..=min(n, ${most})) -> Self(n - k) }`;
  await site.run(rules(2));
  await tab.click();
  await expect(field).toHaveValue("Mine(12)");
  await field.fill("Mine(4)");
  await field.press("Enter");
  await expect(page.locator(".stone")).toHaveCount(4);
  await site.type(rules(3));
  await expect(page.locator(".play .outdated")).toBeVisible();
  await site.run(rules(3));
  await tab.click();
  await expect(field).toHaveValue("Mine(4)");
  await expect(page.locator(".moves button")).toHaveCount(3);
});

test("the keyboard alone edits, runs and plays", async ({ site, page }) => {
  const tabTo = async (selector: string) => {
    for (let presses = 0; (await page.locator(`${selector}:focus`).count()) === 0; presses++) {
      expect(presses, selector).toBeLessThan(30);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(".cm-content");
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type("Nim(2)");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(site.results.locator(".text")).toHaveText("Nim(2)");
  await tabTo(".results .primary");
  await page.keyboard.press("Enter");
  await site.settled();
  await tabTo(".moves button");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await expect(page.locator(".lit")).toHaveCount(2);
  await page.keyboard.press("Enter");
  await expect(site.status).toHaveText("You win!");
  await expect(site.status).toBeFocused();
});
