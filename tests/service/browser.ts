// Drives the web page in a real browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import type { TestContext } from "node:test";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { firefox } from "playwright-esr";
import { temporaryFolder } from "./amux.ts";

export const isFirefox = process.env.AMUX_BROWSER === "firefox";

const onPath = (name: string) => execFileSync("which", [name], { encoding: "utf8" }).trim();

/** The system's browser: the one that CHROMIUM or FIREFOX names, or else the one on PATH. */
export async function launch(): Promise<Browser> {
  if (!isFirefox) {
    const executablePath = process.env.CHROMIUM ?? onPath("chromium");
    return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  }
  const executablePath = process.env.FIREFOX ?? onPath("firefox-esr");
  const env = { HOME: temporaryFolder() };
  // This channel drives a stock Firefox, by WebDriver BiDi.
  const browser = await firefox.launch({ channel: "moz-firefox", executablePath, env });
  return browser as unknown as Browser;
}

export const settled = (page: Page) => page.locator("main[aria-busy=false]").waitFor();

/** Any script error, dialog, policy violation or request to another origin fails the test. */
export const opener =
  (browser: Browser, root: string) =>
  async (t: TestContext, address: string, options: BrowserContextOptions = {}) => {
    const url = new URL(address, root);
    const page = await browser.newPage(options);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("console", (line) => /Security Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (sent) => sent.url().startsWith(url.origin) || faults.push(sent.url()));
    t.after(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(url.href);
    await settled(page);
    return page;
  };

export const heading = (page: Page, name: string) =>
  page.getByRole("heading", { name, exact: true }).waitFor();
export const names = (page: Page) => page.locator(".result h2").allInnerTexts();
