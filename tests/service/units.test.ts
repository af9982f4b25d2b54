// What systemd, kubectl and amux say of the files in deploy/. Nothing is installed or started.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { globSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { AMUX, Home, temporaryFolder } from "./amux.ts";

function verify(...units: string[]): void {
  const { status, stderr } = spawnSync("systemd-analyze", ["verify", ...units], {
    encoding: "utf8",
  });
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
}

test("the server's unit", () => {
  const unit = join(temporaryFolder(), "amux.service");
  const text = readFileSync("deploy/amux.service", "utf8");
  writeFileSync(unit, text.replace("/usr/local/bin/amux", resolve(AMUX)));
  verify(unit);
});

test("the timer and service of `amux schedule`", () => {
  const standIns = temporaryFolder();
  symlinkSync("/bin/true", join(standIns, "systemctl"));
  const home = new Home("", { PATH: standIns });
  const awkward = join(home.folder, 'my "data" 100% $HOME \\');
  const { files } = JSON.parse(home.run("schedule", "enable", "--data-dir", awkward, "--json"));
  assert.equal(files.length, 2);
  verify(...files);
});

test("the Kubernetes manifests render, with the image and the settings filled in", () => {
  const rendered = execFileSync("kubectl", ["kustomize", "deploy/kubernetes"], {
    encoding: "utf8",
  });
  assert.equal(rendered.match(/image: registry\.example\.com\/amux:/g)?.length, 2);
  assert.equal(rendered.match(/name: amux-[a-z0-9]{10}\n/g)?.length, 3);
});

test("amux accepts each settings file", () => {
  const files = globSync("deploy/**/*.toml");
  assert.equal(files.length, 3);
  for (const file of files) new Home("").run("status", "--offline", "--config", file);
});
