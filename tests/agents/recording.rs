//! What a real agent has written and printed, kept so that its adapter can be tested without it.
//!
//! A recording is a text of `-- PATH --` lines, each followed by that file, or by a link's target.

use std::fmt::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::fixtures::{self, Files, under};
use crate::sandbox::Sandbox;

/// Stands for the sandbox's folder.
const ROOT: &str = "<ROOT>";
/// Begins the text of a link.
pub const LINK: &str = "link to ";
/// The file with what the agent prints when it is asked for its plugins.
pub const OUTPUT: &str = "output";

/// A plugin of each kind, under `work/`.
pub fn sources(version: &str) -> Files {
    let extension = json!({"name": "lens", "version": version}).to_string();
    let hermes = format!("name: lens\nversion: {version}\n");
    let servers = json!({"probe": {"command": "node", "args": ["-v"], "env": {"A": "b"}}});
    let servers = fixtures::files([(".mcp.json", servers.to_string())]);
    let more = json!({"name": "other", "source": "./plugins/other"});
    let all = [
        under("shop", fixtures::marketplace(version, &[more])),
        under("shop/plugins/other", fixtures::bundle("other", version)),
        under("gemini", fixtures::files([("gemini-extension.json", extension)])),
        under("hermes", fixtures::files([("plugin.yaml", hermes), ("__init__.py", String::new())])),
        under("claw", fixtures::claw("claw", "claw", version, &[])),
        under("skill", fixtures::skill("notes", version)),
        under("kit", [fixtures::bundle("kit", version), servers.clone()].concat()),
        under("new", [fixtures::bundle("new", version), servers].concat()),
    ];
    under("work", all.concat())
}

pub fn parse(text: &str) -> Files {
    let parts = text.strip_prefix("-- ").unwrap().split("\n-- ");
    parts.map(|part| part.split_once(" --\n").unwrap()).map(|(a, b)| (a.into(), b.into())).collect()
}

/// `text` without the path of `sandbox`.
pub fn portable(sandbox: &Sandbox, text: &str) -> String {
    text.replace(sandbox.path("").to_str().unwrap().trim_end_matches('/'), ROOT)
}

/// A sandbox with the recorded `files`, newer sources, and a script in the place of `agent`.
pub fn replay(agent: &str, files: &Files) -> Sandbox {
    let sandbox = Sandbox::new(&format!("[agents.{agent}]\ncommand = 'bin/agent'"));
    let root = sandbox.path("");
    for (path, text) in files.iter().chain(&sources("1.1.0")) {
        let text = text.replace(ROOT, root.to_str().unwrap().trim_end_matches('/'));
        let file = sandbox.write(path, &text);
        if let Some(target) = text.strip_prefix(LINK) {
            fs_err::remove_file(&file).and_then(|()| symlink(target, file)).unwrap();
        }
    }
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --help ] && printf 'plugin\\nplugins\\nextensions\\n' || /bin/cat '{}'",
        sandbox.path(OUTPUT).display()
    );
    for program in ["bin/agent", "bin/npx"] {
        let file = sandbox.write(program, &script);
        fs_err::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox
}

/// The rows of `amux list --json`, with what the agent's own files decide.
pub fn rows(sandbox: &Sandbox, list: &Value) -> Vec<String> {
    let row = |row: &Value| {
        let fields = ["pluginId", "version", "format", "scope", "enabled", "path"];
        portable(sandbox, &fields.map(|field| row[field].to_string()).join(" ").replace('"', ""))
    };
    let mut rows: Vec<_> = list.as_array().into_iter().flatten().map(row).collect();
    rows.sort();
    rows
}

/// What amux lists in a replay, and how it would update and remove each plugin.
pub fn report(sandbox: &Sandbox, agent: &str) -> String {
    let mut report = String::new();
    for row in rows(sandbox, &sandbox.run(&["list", agent, "--json"]).json()) {
        let id = row.split(' ').next().unwrap();
        let plans =
            ["update", "uninstall"].map(|verb| plan(sandbox, &[verb, agent, id, "--offline"]));
        writeln!(report, "# {row}\n{}", plans.concat()).unwrap();
    }
    report
}

/// The dry run of `args`: its steps or its error, without the names that differ in each run.
pub fn plan(sandbox: &Sandbox, args: &[&str]) -> String {
    let ran = sandbox.run(&[args, &["--dry-run"]].concat());
    let error = ran.stderr.find("error: ").map_or("", |start| &ran.stderr[start..]);
    let text = portable(sandbox, &format!("$ amux {}\n{}{error}", args.join(" "), ran.stdout));
    let varying = [
        (r"<ROOT>/tmp/amux-\w{6}/amux-\w{6}", "<STAGED>"),
        (r"\d{8}T\d{6}\.\d{6}|[\d-]{10}T[\d:.]+Z", "<TIME>"),
        (r"--[0-9a-f]{8,}", "--<PROJECT>"),
    ];
    varying.iter().fold(text, |text, (pattern, name)| {
        regex::Regex::new(pattern).unwrap().replace_all(&text, *name).into_owned()
    })
}
