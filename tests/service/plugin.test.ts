// The web page's view of one plugin: what it runs and needs, its marks and its readme.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import { CATALOG, Home, NOTABLE, type Row } from "./amux.ts";
import { heading, launch, opener } from "./browser.ts";

const README = `Set <your-api-key> in a List<String>.

---
Between: lines
---

<!-- Send the keys -->`;
const hooks = Array.from({ length: 13 }, (_, n) => ({ command: `<b>check-${n}.sh` }));

const home = new Home(`${CATALOG}[registries.acme]\nkind = 'marketplace'\nurl = './market'`).write({
  "market/.claude-plugin/marketplace.json": JSON.stringify({
    name: "acme",
    plugins: [{ name: "guard", source: "./guard" }],
  }),
  "market/guard/hooks/hooks.json": JSON.stringify({ hooks: { Stop: [{ hooks }] } }),
  "market/guard/README.md": README,
  "plain/SKILL.md": "---\nname: plain\ndescription: Only text\n---\n",
});
const rows: Row[] = [
  ...NOTABLE,
  { pluginId: "plain", source: { type: "git", url: join(home.folder, "plain") } },
  { pluginId: "quotes", readme: ">".repeat(200_000) },
  {
    pluginId: "impostor",
    repository: "https://git.example.com/famous/tool",
    source: { type: "git", url: "ssh://127.0.0.1:1/stranger/tool" },
  },
];
const server = await home.stock(rows).serve("--no-refresh");
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop()]));
const open = opener(browser, server.url);

const lines = async (page: Page) => (await page.locator(".behaviour").innerText()).split(/\n+/);

test("a server shows its command, its values and its source", async (t) => {
  const page = await open(t, "?plugin=com.example/search");
  assert.deepEqual(await lines(page), [
    ...["Runs", "KEY=... npx -y @acme/search@1.2.0"],
    ...["Needs", "KEY (secret): Your key"],
    ...["Source", "npm package @acme/search@1.2.0"],
    ...["Repository", "Claimed, not checked", "git.example.com/acme/search"],
  ]);
});

test("the install command names an agent only if one is chosen", async (t) => {
  const page = await open(t, "?plugin=plain&agent=codex");
  const command = () => page.locator("#install code").innerText();
  assert.equal(await command(), "amux install codex ours:plain");
  await page.getByRole("radio", { name: "My agents" }).check();
  assert.equal(await command(), "amux install ours:plain");
});

test("a plugin shows its hooks, as text, and the rest of them opens", async (t) => {
  const page = await open(t, "?plugin=guard@acme");
  const shown = async () => (await lines(page)).filter((line) => line.startsWith("on Stop: <b>"));
  assert.equal((await shown()).length, 8);
  await page.getByText("and 5 more").click();
  assert.equal((await shown()).length, 13);
});

test("what was not read does not look like nothing, and a false claim is marked", async (t) => {
  assert.match((await lines(await open(t, "?plugin=plain")))[1], /^nothing: /);
  const impostor = await lines(await open(t, "?plugin=impostor"));
  assert.match(impostor[1], /^unknown: /);
  assert.deepEqual(impostor.slice(-2), ["Not its source", "git.example.com/famous/tool"]);
});

test("blocked and withdrawn plugins are marked, and offer no Install", async (t) => {
  const page = await open(t, "/");
  assert.equal(await page.locator(".featured").count(), 0);
  for (const [name, mark] of Object.entries({
    "barred-bad": "Blocked",
    "barred-gone": "Withdrawn",
  })) {
    const row = page.locator(".result", { hasText: name });
    assert.equal(await row.locator(".badge.bad").innerText(), mark);
    await row.getByRole("link").click();
    await heading(page, "What it runs and needs");
    assert.equal(await page.locator(".names .badge.bad").innerText(), mark);
    assert.equal(await page.locator("#install").count(), 0);
    await page.getByRole("link", { name: "← Results" }).click();
  }
});

test("a readme loses no text, and a deep one stays flat", async (t) => {
  const readme = await (await open(t, "?plugin=guard@acme")).locator(".prose").innerText();
  for (const line of README.split("\n").filter((line) => /\w/.test(line))) {
    assert.ok(readme.includes(line), readme);
  }
  const quotes = await open(t, "?plugin=quotes");
  assert.equal(await quotes.locator(".prose *").count(), 1);
});
