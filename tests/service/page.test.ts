// The web page in a real browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { CATALOG, Home, type Row } from "./amux.ts";
import { heading, isFirefox, launch, names, opener, settled } from "./browser.ts";

const HOSTILE_ID = 'x\'; echo "$(echo run)" \\ `echo run` <b>?#%2F';
const HOSTILE_README = `# Looks fine

<script>document.title = "run"</script>
<img src="http://127.0.0.1:1/pixel" onerror="document.title = 'run'">
<iframe src="/healthz"></iframe><style>body { display: none }</style>
<form action="/"><input id="query" autofocus onfocus="document.title = 'run'"></form>
<a href="javascript:document.title = 'run'" style="position: fixed" class="top">raw</a>
<svg onload="document.title = 'run'"></svg><meta http-equiv="refresh" content="0;url=/healthz">

[script](javascript:alert(1)) [data](data:text/html,x) [local](/api/v1/catalog)
[docs](https://example.com/docs) ![pixel](http://127.0.0.1:1/pixel)

| wide |
|:-:|
| ${"w".repeat(400)} |
`;

const rows: Row[] = [
  ...Array.from({ length: 30 }, (_, n) => ({ pluginId: `filler-${n}`, weeklyDownloads: n })),
  {
    pluginId: "@acme/postgres",
    name: "Postgres",
    description: "Queries a database",
    formats: ["mcp-server"],
    weeklyDownloads: 90_000,
    readme: "# Setting up\n\nSet `PGHOST`.",
  },
  { pluginId: "sqlite", description: "A small database", agents: ["pi"], totalDownloads: 1200 },
  { pluginId: "clawhub", author: "real", weeklyDownloads: 50_000 },
  { pluginId: "cllawhub", author: "other", weeklyDownloads: 1 },
  {
    pluginId: HOSTILE_ID,
    name: "<img src=x onerror=alert(1)> hostile",
    description: "<script>alert(1)</script>",
    url: "javascript:alert(1)",
    repository: "data:text/html,x",
    tags: ["<i>tag</i>"],
    readme: HOSTILE_README,
  },
];

const missing = "[registries.gone]\nkind = 'catalog'\nurl = 'gone.jsonl'\n";
const home = new Home(CATALOG + missing);
assert.throws(() => home.stock([...rows, { pluginId: "--force" }]), { status: 10 });
const server = await home.serve("--no-refresh");
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop()]));

const open = opener(browser, server.url);
const hostileAddress = `?${new URLSearchParams({ plugin: `ours:${HOSTILE_ID}` })}`;

test("it searches as one types, and the address can be shared", async (t) => {
  const page = await open(t, "/");
  await page.keyboard.type("database");
  await heading(page, "2 results");
  await page.waitForURL(/q=database$/);
  const shared = await open(t, page.url());
  assert.deepEqual((await names(shared)).sort(), ["Postgres", "sqlite"]);
  assert.equal(await shared.getByRole("searchbox").inputValue(), "database");
  await page.goBack();
  await heading(page, "35 plugins");
});

test("filters show counts, and keep their other values on offer", async (t) => {
  const page = await open(t, "?q=database");
  await page.getByRole("checkbox", { name: "Pi 1", exact: true }).check();
  await heading(page, "1 result");
  assert.deepEqual(await names(page), ["sqlite"]);
  await page.getByRole("checkbox", { name: "Codex 1" }).check();
  await heading(page, "2 results");
  await page.getByRole("link", { name: "Remove the filter Pi" }).click();
  await heading(page, "1 result");
  assert.deepEqual(await names(page), ["Postgres"]);
});

test("it browses, sorts and pages", async (t) => {
  const page = await open(t, "/");
  const first = await names(page);
  assert.equal(first[0], "Postgres");
  assert.match(await page.locator("main").innerText(), /90K a week.*1\.2K in all/s);
  await page.getByRole("link", { name: "Next" }).click();
  await page.getByText("Page 2 of 2").waitFor();
  assert.equal(new Set([...first, ...(await names(page))]).size, rows.length);
  await page.getByLabel("Sort by").selectOption("name");
  await page.getByText("Page 1 of 2").waitFor();
  assert.ok(!(await names(page)).includes("Postgres"));
});

test("the keyboard alone finds a plugin, copies its command and comes back", async (t) => {
  const page = await open(t, "?sort=", { permissions: ["clipboard-read", "clipboard-write"] });
  await page.keyboard.type("/postgres");
  await page.waitForURL(/q=postgres$/);
  await settled(page);
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await heading(page, "Setting up");
  for (const key of ["Tab", "Tab", "ArrowRight", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Copied" }).waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(copied, "amux install claude ours:@acme/postgres");
  await page.keyboard.press("Escape");
  await heading(page, "1 result");
  assert.equal(await page.locator(":focus").innerText(), "Postgres");
});

test("a hostile listing stays text, even with the security policy off", async (t) => {
  const page = await open(t, "?q=hostile", { bypassCSP: true });
  assert.deepEqual(await names(page), ["<img src=x onerror=alert(1)> hostile"]);
  await page.locator(".result a").click();
  await heading(page, "Looks fine");
  const active = "script, img, iframe, style, form, svg, meta, .prose :is([id], [class], [style])";
  assert.equal(await page.locator("main").locator(active).count(), 0);
  const links = await page.locator("main a[href]:not([href^='?'])").all();
  const targets = await Promise.all(links.map((link) => link.getAttribute("href")));
  assert.deepEqual(targets, ["https://example.com/docs"]);
  assert.match(await page.title(), /hostile · amux$/);
});

test("a hostile id is one word of the install command", async (t) => {
  const page = await open(t, hostileAddress);
  const command = await page.locator("#install code").innerText();
  const words = execFileSync("sh", ["-c", `amux() { printf '%s\\n' "$@"; }; ${command}`]);
  assert.equal(String(words), `install\nours:${HOSTILE_ID}\n`);
});

test("the security policy stops a script that gets into the page", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(server.url);
  const ran = await page.evaluate(() => {
    const script = document.createElement("script");
    script.text = "document.body.id = 'run'";
    document.head.append(script);
    return document.body.id;
  });
  assert.equal(ran, "");
});

test("a look-alike is flagged, and leads to the plugin that it resembles", async (t) => {
  const page = await open(t, "?q=cllawhub");
  await page.locator(".result", { hasText: "Look-alike" }).getByRole("link").click();
  await page.getByRole("link", { name: "ours:clawhub" }).click();
  await heading(page, "clawhub");
});

test("a failed registry shows with its reason", async (t) => {
  const page = await open(t, "/");
  await page.locator("#health-dot.bad").waitFor();
  await page.getByRole("link", { name: "Registries" }).click();
  await page.getByRole("row", { name: /gone catalog Failed/ }).waitFor();
  await page.getByRole("row", { name: /gone\.jsonl/ }).waitFor();
  await page.getByText("1 row skipped").click();
  await page.getByText("--force: The plugin id starts with '-'").waitFor();
  await page.getByRole("row", { name: /ours catalog Fresh 35/ }).waitFor();
});

test("no match, a bad address and a dead server do not look alike", async (t) => {
  const unmatched = await open(t, "?q=zzzzqqqq");
  await heading(unmatched, "No match");
  await unmatched.getByText("may be old or missing for gone").waitFor();
  await heading(await open(t, "?plugin=nothing"), "Not found");
  await (await open(t, "?agent=claud")).getByText("did you mean 'claude'").waitFor();
  const dying = await home.serve("--no-refresh");
  const page = await open(t, dying.url);
  await dying.stop();
  await page.keyboard.type("a");
  await heading(page, "The server did not answer");
});

test("every view fits a phone", async (t) => {
  const phone = { viewport: { width: 360, height: 740 }, hasTouch: true };
  for (const address of ["/", hostileAddress, "?view=registries"]) {
    const page = await open(t, address, phone);
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, address);
  }
  const page = await open(t, "/", phone);
  // Firefox cannot be made to pass for a touch screen.
  const press = isFirefox ? "click" : "tap";
  await page.getByText("Filters", { exact: true })[press]();
  await page.getByRole("checkbox", { name: "MCP server 1" })[press]();
  await heading(page, "1 plugin");
});

const skip = isFirefox && "Firefox ESR cannot emulate a colour scheme";
test("it follows the system into dark mode", { skip }, async (t) => {
  const page = await open(t, "/");
  const red = async () => {
    const colour = await page.evaluate(() => getComputedStyle(document.body).color);
    return Number(colour.match(/\d+/)?.[0]);
  };
  assert.ok((await red()) < 64);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await red()) > 192);
});

test("a private server asks for a token, once", async (t) => {
  const settings = `${CATALOG}[serve]\nread-tokens-env = 'READ'`;
  await using guarded = await new Home(settings, { READ: "sesame" }).stock(rows).serve();
  const page = await open(t, `${guarded.url}/?q=database`);
  await page.keyboard.type("wrong\n");
  await page.getByText("That token was not accepted.").waitFor();
  await page.keyboard.type("sesame\n");
  await heading(page, "2 results");
  await page.reload();
  await heading(page, "2 results");
  assert.ok(!page.url().includes("sesame"));
});
