// In these texts `¦` marks the cursor.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { text as allText } from "node:stream/consumers";
import { test } from "node:test";
import { CompletionItemKind, ErrorCodes, LSPErrorCodes, SymbolKind } from "vscode-languageserver-protocol";
import { Client, launch, range } from "./client.mjs";

const labels = (items) => items.map((item) => item.label);

test("every mistake is shown with its help, and goes when it is mended", async (t) => {
  const client = await Client.start(t);
  const text = '\ufeffprint("石子😀", Nmi(3))\r\n# 😀\r\nlet 堆 = "😀" ^ 2\r\n';
  const mistakes = await client.open("a.game", text);
  assert.deepEqual(mistakes.map((mistake) => mistake.range), [range(text, "Nmi"), range(text, "^")]);
  assert.equal(mistakes[0].message, "`Nmi` is not defined\nhelp: did you mean `Nim`?");
  assert.deepEqual(await client.change("a.game", "sg(Nim(3))"), []);
  assert.equal((await client.open("untitled:Untitled-1", "sg(")).length, 1);
  const closed = { textDocument: { uri: "untitled:Untitled-1" } };
  assert.deepEqual(await client.diagnosticsAfter("textDocument/didClose", closed, "untitled:Untitled-1"), []);
});

test("the program is never run", async (t) => {
  const client = await Client.start(t);
  const file = JSON.stringify(`${client.folder}/table.csv`);
  assert.deepEqual(await client.open("a.game", `print(read_int()); table(Nim, 0..9, ${file}); while true {}`), []);
  assert.deepEqual(readdirSync(client.folder), []);
});

test("an import is read from the document's folder, or from the editor if it is open", async (t) => {
  const client = await Client.start(t);
  const wrong = '# 石\r\nfn half(n) = len("😀") + nowhere';
  client.save("公共 lib/half.game", Buffer.from(`\ufeff${wrong}`, "utf16le"));
  client.save("games/main.game", "");
  const statement = 'import "../公共 lib/half.game"';
  const text = `# Uses it.\n${statement}\nhalf(2)`;
  const [mistake, ...others] = await client.open("games/main.game", text);
  assert.deepEqual(others, []);
  assert.deepEqual(mistake.range, range(text, statement));
  const location = { uri: client.uri("公共 lib/half.game"), range: range(wrong, "nowhere") };
  assert.deepEqual(mistake.relatedInformation[0].location, location);

  const mended = "fn half(n) = n / 2";
  await client.open("公共 lib/half.game", wrong);
  await client.change("games/main.game", text);
  assert.deepEqual(await client.change("公共 lib/half.game", mended, "games/main.game"), []);
});

test("an import that cannot be read is a mistake, until the file appears", async (t) => {
  const client = await Client.start(t);
  assert.match((await client.open("a.game", 'import "a.game"'))[0].message, /cycle/);
  assert.match((await client.change("a.game", 'import "."'))[0].message, /it is not a file/);
  assert.match((await client.change("a.game", 'import "b.game"'))[0].message, /cannot import/);
  client.save("b.game", "let b = 1");
  const changes = [{ uri: client.uri("b.game"), type: 1 }];
  assert.deepEqual(await client.diagnosticsAfter("workspace/didChangeWatchedFiles", { changes }, "a.game"), []);
});

test("completion works in unfinished text", async (t) => {
  const client = await Client.start(t);
  const items = await client.ask("completion", "game 取石(most) {\r\n  state 堆\r\n  move take(k in 1..=most) -> Self(¦");
  assert.deepEqual(labels(items).slice(0, 5), ["k", "堆", "most", "取石", "Self"]);
  assert.equal(items[0].detail, "k: int");
  const kind = (label) => items.find((item) => item.label === label).kind;
  const { Class, Function, Keyword } = CompletionItemKind;
  assert.deepEqual(["Kayles", "sg", "if"].map(kind), [Class, Function, Keyword]);

  const dot = { context: { triggerKind: 2, triggerCharacter: "." } };
  assert.ok(labels(await client.ask("completion", 'print("😀", winning_move(Nim(1)).¦', dot)).includes("after"));
  assert.deepEqual(await client.ask("completion", "for k in 0..¦", dot), []);
});

test("hover gives the type and the comment, which stays text", async (t) => {
  const text = '# Twice `[n]`, ![not](a.png) <b>\nfn 倍(n) = 2 * n\nprint("😀😀", ¦倍(1))';
  const rich = await Client.start(t);
  const value = "```sprague\nfn 倍(n: int) -> int\n```\n\nTwice `[n]`, !\\[not\\](a.png) \\<b\\>";
  assert.deepEqual((await rich.ask("hover", text)).contents, { kind: "markdown", value });
  assert.equal(await rich.ask("hover", "1 ¦+ 2"), null);
  const plain = await Client.start(t, ["plaintext"]);
  assert.match((await plain.ask("hover", "¦sg(Nim(1))")).contents.value, /^sg\(position\) -> int\n\nThe Sprague/);
});

test("a definition is found in the document and in an imported file", async (t) => {
  const client = await Client.start(t);
  const own = 'let (a, b) = ("😀", 1); let 堆 = b\r\n¦堆';
  assert.deepEqual(await client.ask("definition", own), { uri: client.uri("main.game"), range: range(own, "堆") });
  const other = 'let s = "😀"; fn half(n) = n / 2';
  client.save("公共 lib.game", `\ufeff${other}`);
  const location = { uri: client.uri("公共 lib.game"), range: range(other, "half") };
  assert.deepEqual(await client.ask("definition", 'import "公共 lib.game"\nha¦lf(2)'), location);
  assert.equal(await client.ask("definition", "¦Nim(1)"), null);
});

test("the outline has games with their fields and moves", async (t) => {
  const client = await Client.start(t);
  const text = "# 😀\ngame Pile {\n  state n\n  move take -> Self(n - 1)\n}\nsum start = Pile(3)\nfn f(¦";
  const outline = await client.ask("documentSymbol", text);
  const entries = (symbols) => symbols.map(({ name, kind }) => [name, kind]);
  const { Class, Constant, Field, Function, Method } = SymbolKind;
  assert.deepEqual(entries(outline), [["Pile", Class], ["start", Constant], ["f", Function]]);
  assert.deepEqual(entries(outline[0].children), [["n", Field], ["take", Method]]);
  assert.deepEqual(outline[0].selectionRange, range(text, "Pile"));
  assert.deepEqual(outline[0].range.end, { line: 4, character: 1 });
});

test("a document that is not open is read from its file", async (t) => {
  const client = await Client.start(t);
  const text = "fn half(n) = n / 2\nhalf(2)";
  client.save("closed.game", text);
  const ask = (question, name = "closed.game") => {
    const params = { textDocument: { uri: client.uri(name) }, position: { line: 1, character: 1 } };
    return client.connection.sendRequest(`textDocument/${question}`, params);
  };
  assert.equal((await ask("documentSymbol"))[0].name, "half");
  assert.match((await ask("hover")).contents.value, /fn half\(n: int\) -> int/);
  assert.ok(labels(await ask("completion")).includes("half"));
  assert.deepEqual(await ask("definition"), { uri: client.uri("closed.game"), range: range(text, "half") });
  for (const name of ["missing.game", "untitled:Untitled-1"]) {
    await assert.rejects(ask("hover", name), { code: LSPErrorCodes.RequestFailed, message: /cannot be read/ });
  }
});

test("odd texts get a message and leave the server working", async (t) => {
  const client = await Client.start(t);
  for (const text of ["(".repeat(5000), "if ".repeat(5000), '"\ud83d" + \0', "\\u😀\udc00", "a +* 1\n".repeat(99)]) {
    assert.notDeepEqual(await client.open("a.game", text), []);
    assert.ok(Array.isArray(await client.ask("completion", `${text}¦`)));
  }
  assert.deepEqual(await client.open("a.game", "# half of an emoji: \ud83d"), []);
});

test("a wrong request is refused, and the next is answered", async (t) => {
  const client = new Client(t);
  const refused = (code, ...request) => assert.rejects(client.connection.sendRequest(...request), { code });
  await refused(ErrorCodes.ServerNotInitialized, "textDocument/hover", {});
  await client.connection.sendRequest("initialize", { capabilities: {} });
  await refused(ErrorCodes.InvalidRequest, "initialize", { capabilities: {} });
  await refused(ErrorCodes.MethodNotFound, "textDocument/rename", {});
  await refused(ErrorCodes.InvalidParams, "textDocument/hover", 7);
  await client.connection.sendNotification("textDocument/didChange", { contentChanges: 7 });
  const at = (line, character) => client.ask("hover", "empty¦", { position: { line, character } });
  await assert.rejects(at(-1, "x"), { code: ErrorCodes.InvalidParams });
  assert.match((await at(2 ** 40, 2 ** 40)).contents.value, /^empty: position/);
  assert.equal(await client.connection.sendRequest("shutdown"), null);
  await refused(ErrorCodes.InvalidRequest, "textDocument/hover", {});
  await client.connection.sendNotification("exit");
  assert.equal(await client.status, 0);
});

test("an exit without a shutdown has status 1", async (t) => {
  const client = await Client.start(t);
  await client.connection.sendNotification("exit");
  assert.equal(await client.status, 1);
});

/** For what no client library would send. */
async function exchange(t, input) {
  const { child, status } = launch(t);
  child.stdin.end(input);
  const [output, errors] = await Promise.all([allText(child.stdout), allText(child.stderr)]);
  const replies = output.split(/Content-Length: \d+\r\n\r\n/).slice(1).map((body) => JSON.parse(body));
  return { replies: replies.map(({ id, error }) => [id, error?.code]), errors, status: await status };
}

test("a bad body is answered, and a bad header ends the server", async (t) => {
  const bodies = ["{", "[]", '{"id":1.5,"method":"a"}', '{"id":1,"method":"initialize"}', '{"id":2,"method":"shutdown"}'];
  const framed = bodies.map((body) => `Content-Length: ${body.length}\r\n\r\n${body}`).join("");
  const { ParseError, InvalidRequest } = ErrorCodes;
  const replies = [[null, ParseError], [null, InvalidRequest], [1.5, InvalidRequest], [1, undefined], [2, undefined]];
  assert.deepEqual(await exchange(t, framed), { replies, errors: "", status: 0 });
  assert.equal((await exchange(t, "Content-Length: 999999999999999\r\n\r\n{")).status, 1);
  const lost = await exchange(t, "hello\n");
  assert.match(lost.errors, /Content-Length/);
  assert.equal(lost.status, 1);
});
