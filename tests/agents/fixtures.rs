//! The smallest plugin of each kind. Whatever of them runs leaves a mark.

use serde_json::{Value, json};

/// Files, by their paths.
pub type Files = Vec<(String, String)>;

/// Answers `initialize` and `tools/list` over stdio.
const SERVER: &str = r"#!/usr/bin/env node
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} },
    serverInfo: { name: 'sample', version: '1' } };
  const tools = [{ name: `greet_${process.env.GREETING}`, inputSchema: { type: 'object' } }];
  const result = method === 'initialize' ? hello : { tools };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});
";

pub fn files<const N: usize>(files: [(&str, String); N]) -> Files {
    files.into_iter().map(|(path, text)| (path.to_owned(), text)).collect()
}

/// `files`, moved into `folder`.
pub fn under(folder: &str, files: Files) -> Files {
    files.into_iter().map(|(path, text)| (format!("{folder}/{path}"), text)).collect()
}

pub fn skill(name: &str, version: &str) -> Files {
    let text = format!(
        "---\nname: {name}\ndescription: Sample {version}\nversion: {version}\n---\nHello.\n"
    );
    files([("SKILL.md", text)])
}

/// A plugin in Claude Code's layout.
pub fn bundle(name: &str, version: &str) -> Files {
    let manifest = json!({"name": name, "version": version}).to_string();
    let skill = under(&format!("skills/{name}-skill"), skill(&format!("{name}-skill"), version));
    [files([(".claude-plugin/plugin.json", manifest)]), skill].concat()
}

/// The marketplace `shop`, with the bundle `tool` inside it, and `more` entries.
pub fn marketplace(version: &str, more: &[Value]) -> Files {
    let entries = [&[json!({"name": "tool", "source": "./plugins/tool"})], more].concat();
    let manifest = json!({"name": "shop", "owner": {"name": "Ada"}, "plugins": entries});
    let manifest = files([(".claude-plugin/marketplace.json", manifest.to_string())]);
    [manifest, under("plugins/tool", bundle("tool", version))].concat()
}

/// A package for OpenCode, Pi and omp.
pub fn package(name: &str, version: &str) -> Files {
    let fields = json!({"main": "index.js", "pi": {"extensions": ["./index.js"]}});
    module(name, version, fields, "export default async function () { return {}; }")
}

/// A plugin for OpenClaw, whose manifest calls it `id`.
pub fn claw(name: &str, id: &str, version: &str, channels: &[&str]) -> Files {
    let schema = json!({"type": "object", "properties": {}});
    let manifest = json!({"id": id, "channels": channels, "configSchema": schema});
    let code = format!("export default {{ id: '{id}', register() {{}} }};");
    let module = module(name, version, json!({"openclaw": {"extensions": ["./index.js"]}}), &code);
    [module, files([("openclaw.plugin.json", manifest.to_string())])].concat()
}

/// A package that is an MCP server, with one tool named after its `GREETING`.
pub fn server(name: &str, version: &str) -> Files {
    let manifest = json!({"name": name, "version": version, "bin": "server.js"});
    let mark = "require('fs').appendFileSync(`${process.env.HOME}/../marks`, 'server');";
    files([("package.json", manifest.to_string()), ("server.js", format!("{SERVER}{mark}"))])
}

fn module(name: &str, version: &str, mut fields: Value, code: &str) -> Files {
    fields["name"] = name.into();
    fields["version"] = version.into();
    fields["type"] = "module".into();
    fields["scripts"] = json!({"postinstall": "echo postinstall >> \"$TEST_MARKS\""});
    let mark = "import fs from 'node:fs';\nfs.appendFileSync(process.env.TEST_MARKS, 'import');";
    files([("package.json", fields.to_string()), ("index.js", format!("{mark}\n{code}\n"))])
}
