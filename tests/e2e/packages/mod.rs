//! `validate`, `discover` and `add`, with the agents that amux serves through their files alone.
#![cfg(unix)]

mod add;
mod addresses;
mod copies;
mod guards;
mod limits;
mod listings;
mod marketplaces;
mod read;
mod repositories;
mod sources;
mod translate;

use amux_package::{MCP_SCHEMA, PLUGIN_SCHEMA};
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};
#[cfg(target_os = "linux")]
use crate::shell::{on_terminal, through};
use crate::shell::{read_json, script, snapshot};

/// A sandbox in which `commands` are on `PATH`, and fail if they are run.
fn with_agents(commands: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new("");
    for command in commands {
        script(&sandbox, &format!("bin/{command}"), "exit 1");
    }
    sandbox
}

/// The same with git, which finds the repositories of GitHub in `hub/`.
fn with_git(commands: &[&str]) -> Sandbox {
    let sandbox = with_agents(commands);
    script(&sandbox, "bin/git", r#"PATH=/usr/bin:/bin exec git "$@""#);
    let hub = sandbox.path("hub");
    let rewrite = format!("[url \"file://{}/\"]\ninsteadOf = https://github.com/\n", hub.display());
    sandbox.write("home/.gitconfig", rewrite);
    sandbox
}

fn skill(sandbox: &Sandbox, folder: &str) {
    let name = folder.rsplit('/').next().unwrap();
    sandbox.write(
        &format!("{folder}/SKILL.md"),
        format!("---\nname: {name}\ndescription: Does.\n---\n"),
    );
}

/// A standard package with the skill `greet`, and a server `probe` that prints how it was started.
fn package(sandbox: &Sandbox, folder: &str, name: &str, version: &str) {
    let manifest = json!({ "$schema": PLUGIN_SCHEMA, "name": name, "version": version });
    sandbox.write(&format!("{folder}/plugin.json"), manifest.to_string());
    skill(sandbox, &format!("{folder}/skills/greet"));
    let report = r#"printf '%s\n' "$(pwd -P)" "$PLUGIN_ROOT" "$PLUGIN_DATA" "$TEXT" "$@""#;
    script(sandbox, &format!("{folder}/bin/my probe"), report);
    let probe =
        json!({ "type": "stdio", "command": "./bin/my probe", "args": ["${PLUGIN_DATA}/db"] });
    servers(sandbox, folder, &json!({ "probe": probe }));
}

fn servers(sandbox: &Sandbox, folder: &str, servers: &Value) {
    let file = json!({ "$schema": MCP_SCHEMA, "mcpServers": servers });
    sandbox.write(&format!("{folder}/mcp.json"), file.to_string());
}

/// Starts a server's entry as an agent would, and gives the lines that it prints.
fn start(entry: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let env = entry["env"].as_object().into_iter().flatten();
    let mut command = std::process::Command::new(text(&entry["command"]));
    command.args(entry["args"].as_array().unwrap().iter().map(text));
    let ran = Ran::of(command.envs(env.map(|(name, value)| (name, text(value)))));
    ran.succeeded().stdout.lines().map(str::to_owned).collect()
}
