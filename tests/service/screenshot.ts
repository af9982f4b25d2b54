// Takes docs/screenshot.png, of the starter catalogue:
//   source tests/service/tools.sh && loopback_only node tests/service/screenshot.ts

import { CATALOG, Home, starter } from "./amux.ts";
import { launch } from "./browser.ts";

const home = new Home(CATALOG).stock(starter());
const server = await home.serve("--no-refresh");
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1240, height: 860 } });
await page.goto(`${server.url}/?q=browser&agent=claude`);
await page.locator(".result").first().waitFor();
await page.screenshot({ path: "docs/screenshot.png" });
await browser.close();
await server.stop();
