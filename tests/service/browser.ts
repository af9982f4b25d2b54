// Starts the system's Chromium: the one that CHROMIUM names, or else the one on PATH.

import { execFileSync } from "node:child_process";
import { type Browser, chromium } from "playwright-core";

export function launch(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
