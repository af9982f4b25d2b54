// Drives the web page in a real browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import type { TestContext } from "node:test";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

/** The system's Chromium: the one that CHROMIUM names, or else the one on PATH. */
export function launch(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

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
    await page.locator("main[aria-busy=false]").waitFor();
    return page;
  };

export const heading = (page: Page, name: string) =>
  page.getByRole("heading", { name, exact: true }).waitFor();
export const names = (page: Page) => page.locator(".result h2").allInnerTexts();
