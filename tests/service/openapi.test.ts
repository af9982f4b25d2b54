// schemathesis against the server's own OpenAPI document.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { CATALOG, Home, starter } from "./amux.ts";

test("schemathesis finds nothing", async (t) => {
  const settings = `${CATALOG}[serve]\nread-tokens-env = 'READ'\nadmin-token-env = 'ADMIN'`;
  const home = new Home(settings, { READ: "reader", ADMIN: "admin" }).stock(starter());
  const server = await home.serve("--no-refresh");
  t.after(server.stop);
  const args = [
    "run",
    `${server.url}/openapi.json`,
    "--checks=all",
    "--header=Authorization: Bearer admin",
    "--seed=1",
    "--suppress-health-check=too_slow",
  ];
  const [code] = await once(
    spawn("schemathesis", args, { cwd: home.folder, stdio: "inherit" }),
    "exit",
  );
  assert.equal(code, 0);
});
