// One job exports to a real S3 server, and two replicas serve what it exported.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { CATALOG, eventually, Home, type Row, type Served, stop, temporaryFolder } from "./amux.ts";

const OBJECT = "amux/catalog.jsonl.zst";
const ENDPOINT = "http://127.0.0.1:8333";
const keys = { accessKey: "test-key", secretKey: "test-secret" };
const aws = {
  AWS_ACCESS_KEY_ID: keys.accessKey,
  AWS_SECRET_ACCESS_KEY: keys.secretKey,
  AWS_REGION: "us-east-1",
  AWS_ENDPOINT_URL: ENDPOINT,
  AWS_ALLOW_HTTP: "true",
};

const folder = temporaryFolder();
const identity = { name: "test", credentials: [keys], actions: ["Admin", "Read", "Write", "List"] };
writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities: [identity] }));
const flags =
  "server -ip=127.0.0.1 -dir=. -s3 -s3.config=s3.json -master.peers=none " +
  "-master.volumeSizeLimitMB=16 -volume.max=20 -volume.minFreeSpace=0";
const store = spawn("weed", flags.split(" "), { cwd: folder, stdio: "ignore" });
after(() => stop(store, "SIGKILL"));

/** Writes to the store without amux. */
function put(path: string, content: Uint8Array = new Uint8Array()): void {
  const signed = [
    "--aws-sigv4",
    "aws:amz:us-east-1:s3",
    "-u",
    `${keys.accessKey}:${keys.secretKey}`,
  ];
  const sent = ["-X", "PUT", "--data-binary", "@-", "-H", "content-type: application/octet-stream"];
  const unsigned = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"];
  const args = ["-fsS", "--noproxy", "*", ...signed, ...sent, ...unsigned, `${ENDPOINT}/${path}`];
  execFileSync("curl", args, { input: content, stdio: "pipe" });
}

const rows = (count: number): Row[] =>
  Array.from({ length: count }, (_, n) => ({
    pluginId: `tool-${n}`,
    description: `Queries database ${n}`,
    weeklyDownloads: n,
  }));

const get = async (replica: Served, route: string) =>
  (await fetch(`${replica.url}/api/v1/${route}`)).json();
const results = async (replica: Served) =>
  (await get(replica, "search?q=database&limit=20")).results;
const health = async (replica: Served) => (await get(replica, "status")).registries[0];
const readiness = async (replica: Served) => (await fetch(`${replica.url}/readyz`)).status;

await eventually(() => put("amux"));
const job = new Home(CATALOG, aws);
const settings = `[registries.company]\nkind = 'catalog'\nurl = 's3://${OBJECT}'\nrefresh-every = '1s'`;
const replicas = await Promise.all([0, 1].map(() => new Home(settings, aws).serve()));
after(() => Promise.all(replicas.map((replica) => replica.stop())));
const expected = () => JSON.parse(job.run("search", "database", "--limit", "20", "--json"));

test("a replica is not ready before there is a catalog", async () => {
  for (const replica of replicas) {
    await eventually(async () => assert.equal((await health(replica)).state, "failed"));
    assert.equal(await readiness(replica), 503);
  }
});

test("both replicas converge on each export", async () => {
  for (const count of [200, 300]) {
    job.stock(rows(count));
    await eventually(() => job.run("export", `s3://${OBJECT}`));
    const wanted = expected();
    assert.equal(wanted.length, 20);
    for (const replica of replicas) {
      await eventually(async () => assert.deepEqual(await results(replica), wanted));
      assert.equal(await readiness(replica), 200);
    }
  }
});

test("a laptop's copy from one replica is unchanged at the other", async () => {
  const [first, second] = replicas.map(({ url }) => `${url}/api/v1/catalog`);
  const etag = (await fetch(first, { method: "HEAD" })).headers.get("etag") ?? "";
  assert.equal((await fetch(second, { headers: { "if-none-match": etag } })).status, 304);
});

test("a truncated or corrupt copy is refused, and the old index stays", async () => {
  const newer = new Home(CATALOG).stock(rows(400));
  const file = join(folder, "newer.jsonl.zst");
  newer.run("export", file);
  const whole = readFileSync(file);
  const corrupt = Buffer.from(whole);
  corrupt[whole.length >> 1] ^= 0x10;
  for (const damaged of [whole.subarray(0, whole.length - 20), corrupt]) {
    put(OBJECT, damaged);
    for (const replica of replicas) {
      await eventually(async () => assert.ok((await health(replica)).error));
      assert.deepEqual(await results(replica), expected());
    }
    job.run("export", `s3://${OBJECT}`);
    for (const replica of replicas) {
      await eventually(async () => assert.ok(!(await health(replica)).error));
    }
  }
});

test("a wrong key is refused, and is not printed", () => {
  const stranger = new Home(CATALOG, { ...aws, AWS_SECRET_ACCESS_KEY: "not-the-secret" });
  assert.throws(
    () => stranger.stock(rows(1)).run("export", `s3://${OBJECT}`),
    ({ stderr }: { stderr: string }) => /403/.test(stderr) && !stderr.includes("not-the-secret"),
  );
});

test("one replica serves on when the other and the store are stopped", async () => {
  const [survivor, other] = replicas;
  await Promise.all([other.stop(), stop(store, "SIGKILL")]);
  await eventually(async () => assert.ok((await health(survivor)).error));
  assert.deepEqual(await results(survivor), expected());
  assert.equal(await readiness(survivor), 200);
});
