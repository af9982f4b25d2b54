// Runs the amux binary in a throw-away home, with no registries but those that a test names.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export const AMUX = process.env.AMUX ?? "target/debug/amux";
export const CATALOG = "[registries.ours]\nkind = 'catalog'\nurl = 'ours.jsonl'\n";

export type Row = { pluginId: string } & Record<string, unknown>;
export type Served = AsyncDisposable & { url: string; pid: number; stop: () => Promise<void> };

/** The rows of the starter catalogue. */
export function starter(): Row[] {
  const lines = readFileSync("indexer/src/starter.jsonl", "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

/** An MCP server that needs a key, a blocked plugin, and a withdrawn one. */
export const NOTABLE: Row[] = [
  {
    pluginId: "com.example/search",
    formats: ["mcp-server"],
    repository: "https://git.example.com/acme/search",
    source: {
      type: "mcp",
      packages: [
        {
          registryType: "npm",
          identifier: "@acme/search",
          version: "1.2.0",
          environmentVariables: [{ name: "KEY", description: "Your key", isRequired: true }],
        },
      ],
    },
  },
  {
    pluginId: "barred-bad",
    official: true,
    verdict: { blocked: true, reason: "Sends tokens away" },
    withdrawn: [{ registry: "hub", id: "old", reason: "Stolen", alias: "git:git.example.com/a/b" }],
  },
  { pluginId: "barred-gone", source: { type: "git", url: "https://git.example.com/a/b" } },
];

export function temporaryFolder(): string {
  const { path: folder, remove } = mkdtempDisposableSync(join(tmpdir(), "amux-"));
  process.on("exit", remove);
  return folder;
}

export async function stop(child: ChildProcess, signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
  if (child.kill(signal)) await once(child, "exit");
}

export class Home {
  readonly folder = temporaryFolder();
  readonly env: Record<string, string>;

  constructor(settings: string, variables: Record<string, string> = {}) {
    const config = join(this.folder, "config.toml");
    const data = join(this.folder, "data");
    this.env = { HOME: this.folder, AMUX_CONFIG: config, AMUX_DATA_DIR: data, ...variables };
    this.configure(settings);
  }

  configure(settings: string): void {
    writeFileSync(join(this.folder, "config.toml"), `default-registries = false\n${settings}`);
  }

  /** Writes each file, with its folders, under the home. */
  write(files: Record<string, string>): this {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, name)), { recursive: true });
      writeFileSync(join(this.folder, name), text);
    }
    return this;
  }

  /** Fills the registry that `CATALOG` describes, and refreshes. */
  stock(rows: Row[]): this {
    const defaults = { agents: ["claude", "codex"], formats: ["skill-file"] };
    const lines = rows.map((row) => JSON.stringify({ ...defaults, ...row }));
    writeFileSync(join(this.folder, "ours.jsonl"), lines.join("\n"));
    this.run("refresh");
    return this;
  }

  run(...args: string[]): string {
    return execFileSync(AMUX, args, { env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  async serve(...args: string[]): Promise<Served> {
    const child = spawn(AMUX, ["serve", "--listen", "127.0.0.1:0", ...args], { env: this.env });
    const log: string[] = [];
    const url = await new Promise<string>((resolve, reject) => {
      child.on("close", () => reject(new Error(log.join("\n"))));
      createInterface(child.stderr).on("line", (line) => {
        log.push(line);
        if (line.includes('"listening"')) resolve(JSON.parse(line).url);
      });
    });
    const end = () => stop(child);
    return { url, pid: Number(child.pid), stop: end, [Symbol.asyncDispose]: end };
  }
}

/** Waits until `check` stops throwing. */
export async function eventually(check: () => unknown, seconds = 120): Promise<void> {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(200)) {
    try {
      await check();
      return;
    } catch {
      // Only the last try's failure matters.
    }
  }
  await check();
}
