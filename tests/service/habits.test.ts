// The web page under everyday habits: Back, fast keys, a slow line, and a server in trouble.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { CATALOG, Home, type Row } from "./amux.ts";
import { heading, launch, names, opener, settled } from "./browser.ts";

const rows: Row[] = [
  ...Array.from({ length: 30 }, (_, n) => ({ pluginId: `filler-${n}`, weeklyDownloads: 90 - n })),
  { pluginId: "postgres", formats: ["mcp-server"], official: true, agents: ["gemini"] },
  { pluginId: "a-slack-bridge", description: "Relays messages" },
  { pluginId: "slack", formats: ["npm-package"], official: true, agents: ["opencode"] },
  { pluginId: "pdf", provides: Array.from({ length: 17 }, (_, n) => `part-${n}`) },
  { pluginId: "mirrored", name: "\u202eciporhtnA", readme: "[Guide](docs/guide.md) <your-key>" },
  { pluginId: "long", name: "word ".repeat(4000), description: "word ".repeat(4000) },
];

const home = new Home(CATALOG).stock(rows);
const server = await home.serve("--no-refresh");
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop()]));
const open = opener(browser, server.url);

const focused = (page: Page) => page.locator(":focus").innerText();

async function search(page: Page, text: string) {
  await page.getByRole("searchbox").selectText();
  await page.keyboard.type(text, { delay: 90 });
  await page.waitForURL((url) => url.searchParams.get("q") === text);
  await settled(page);
}

test("Back goes to the search before", async (t) => {
  const page = await open(t, "/");
  for (const text of ["postgres", "slack", "pdf"]) await search(page, text);
  for (const text of ["slack", "postgres"]) {
    await page.goBack();
    await page.getByRole("link", { name: text, exact: true }).waitFor();
    assert.equal(await page.getByRole("searchbox").inputValue(), text);
  }
});

test("keys that come before the results are for the new results", async (t) => {
  const page = await open(t, "/");
  await page.route("**/api/**", (route) => sleep(150).then(() => route.continue()));
  await page.keyboard.type("postgres");
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.waitForURL(/q=postgres&plugin=ours%3Apostgres$/);
  await page.getByRole("heading", { name: "Install" }).waitFor();
  await page.unrouteAll({ behavior: "wait" });
});

test("Esc and a reload keep the place, from a shared address too", async (t) => {
  const page = await open(t, "?sort=downloads");
  for (let n = 0; n < 16; n++) await page.keyboard.press("ArrowDown");
  const scrolled = await page.evaluate(() => scrollY);
  assert.ok(scrolled > 0);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Install" }).waitFor();
  await page.keyboard.press("Escape");
  for (const next of ["filler-16", "filler-17"]) {
    await heading(page, `${rows.length} plugins`);
    assert.ok((await page.evaluate(() => scrollY)) >= scrolled);
    await page.keyboard.press("ArrowDown");
    assert.equal(await focused(page), next);
    await page.reload();
  }
  const shared = await open(t, "?plugin=ours:filler-20");
  await shared.keyboard.press("Escape");
  await heading(shared, `${rows.length} plugins`);
  assert.equal(await focused(shared), "filler-20");
});

test("a search drops the order that was chosen for browsing", async (t) => {
  const page = await open(t, "?sort=name");
  await search(page, "slack");
  assert.deepEqual(await names(page), ["slack", "a-slack-bridge"]);
});

test("two formats can be ticked", async (t) => {
  const page = await open(t, "/");
  await page.getByRole("checkbox", { name: "MCP server" }).check();
  await heading(page, "1 plugin");
  await page.getByRole("checkbox", { name: "npm package" }).check();
  await heading(page, "2 plugins");
});

test("an empty page names its cause", async (t) => {
  await (await open(t, "?q=pdf&agent=gemini")).getByText("These filters hide 1 result.").waitFor();
  await (await open(t, "?q=zzzzqqqq&agent=gemini")).getByText("Try other words").waitFor();
  await (await open(t, "?page=9")).getByText("The results end on page 2.").waitFor();
});

test("the first page features official plugins for the chosen agent", async (t) => {
  const page = await open(t, "/");
  const featured = () => page.locator(".featured strong").allInnerTexts();
  assert.deepEqual(await featured(), ["postgres", "slack"]);
  await page.getByRole("link", { name: "Gemini", exact: true }).click();
  await heading(page, "1 plugin");
  assert.deepEqual(await featured(), ["postgres"]);
});

test("a publisher's text neither reads backwards nor pushes Install away", async (t) => {
  const mirrored = await open(t, "?plugin=ours:mirrored");
  assert.equal(await mirrored.locator("h1").textContent(), "ciporhtnA");
  assert.equal(await mirrored.locator(".prose").innerText(), "Guide <your-key>");
  assert.equal(await mirrored.locator(".prose").getByRole("link").count(), 0);
  const install = await (await open(t, "?plugin=ours:long")).locator("#install").boundingBox();
  assert.ok(install && install.y < 720, `${install?.y}`);
});

test("a cut list opens", async (t) => {
  const page = await open(t, "?plugin=ours:pdf");
  assert.doesNotMatch(await page.locator(".facts").innerText(), /part-16/);
  await page.getByText("and 5 more").click();
  assert.match(await page.locator(".facts").innerText(), /part-16/);
});

test("on a phone, open filters leave the results within reach", async (t) => {
  const page = await open(t, "?sort=name", { viewport: { width: 360, height: 740 } });
  await page.getByText("Filters", { exact: true }).click();
  const first = await page.locator(".result").first().boundingBox();
  assert.ok(first && first.y < 600, `${first?.y}`);
});

test("during a first crawl it says so, and then shows the rest", async (t) => {
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  const row = JSON.stringify({ pluginId: "slack-late", agents: ["pi"], formats: ["skill-file"] });
  const slow = createServer((_, response) => released.then(() => response.end(row)));
  await new Promise<void>((listening) => slow.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${(slow.address() as AddressInfo).port}/slow.jsonl`;
  const crawling = new Home(CATALOG).stock(rows);
  crawling.configure(`${CATALOG}[registries.slow]\nkind = 'catalog'\nurl = '${url}'`);
  const served = await crawling.serve();
  t.after(() => served.stop().then(() => slow.close()));
  const page = await open(t, `${served.url}/?q=slack`);
  await page.getByText("Not read yet: slow.").waitFor();
  release();
  await heading(page, "3 results");
  assert.equal(await page.locator(".notice").count(), 0);
});

test("the registries view shows a failure as it happens", async (t) => {
  const failing = new Home(CATALOG).stock(rows);
  await using served = await failing.serve("--no-refresh");
  const page = await open(t, `${served.url}/?view=registries`);
  await page.locator("#health-dot.good").waitFor();
  rmSync(join(failing.folder, "ours.jsonl"));
  assert.throws(() => failing.run("refresh"));
  await page.getByRole("row", { name: /ours catalog Failed/ }).waitFor();
  await page.getByRole("row", { name: /ours\.jsonl/ }).waitFor();
  await page.locator("#health-dot.bad").waitFor();
});

test("the registries view shows why the server's settings are broken", async (t) => {
  const broken = new Home(`${CATALOG}refresh-every = '1s'`).stock(rows);
  await using served = await broken.serve();
  const page = await open(t, `${served.url}/?view=registries`);
  broken.configure("not toml");
  await page.getByRole("row", { name: /ours catalog Failed/ }).waitFor();
  await page.getByRole("row", { name: /config\.toml/ }).waitFor();
  await page.locator("#health-dot.bad").waitFor();
  const metrics = await (await fetch(`${served.url}/metrics`)).text();
  assert.match(metrics, /amux_registry_failing\{registry="ours"\} 1/);
});

test("a paused server gives a message, and the page recovers by itself", async (t) => {
  const paused = await home.serve("--no-refresh");
  t.after(() => {
    process.kill(paused.pid, "SIGCONT");
    return paused.stop();
  });
  const page = await open(t, paused.url);
  process.kill(paused.pid, "SIGSTOP");
  await page.keyboard.type("pdf");
  await heading(page, "The server did not answer");
  process.kill(paused.pid, "SIGCONT");
  await heading(page, "1 result");
});

test("the token prompt leaves a word being typed alone, and takes a careless paste", async (t) => {
  const settings = `${CATALOG}[serve]\nread-tokens-env = 'READ'`;
  await using guarded = await new Home(settings, { READ: "sesame" }).stock(rows).serve();
  const page = await open(t, guarded.url);
  await search(page, "postgres");
  await page.getByLabel("Token").fill("two wörds");
  await page.keyboard.press("Enter");
  await page.getByText("That is no token").waitFor();
  await page.keyboard.insertText(' "Bearer sesame\u200b" ');
  await page.keyboard.press("Enter");
  await heading(page, "1 result");
});
