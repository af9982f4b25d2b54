//! The install side, as far as it needs no real agent: amux's own rules, and what it does when an
//! agent misbehaves. `tests/agents` has what the real agents make of it.
#![cfg(unix)]

mod adapters;
mod children;
mod everyday;
mod files;
mod gate;
mod kills;
mod library;
mod listings;
mod output;
mod provenance;
mod released;
mod rules;
mod server_flags;
mod setups;
mod switches;
mod updates;

use amux_testkit::{Fault, Protocol, Reply, Server};

use crate::sandbox::Sandbox;
use crate::shell::{read_json, script};

/// An address of an MCP server. Nothing connects to it.
const REMOTE: &str = "http://127.0.0.1:9/mcp";

/// Keeps Pi's list and folders as Pi does, for one npm package at a time.
const PI: &str = r#"
[ "$1" = --version ] && echo 1.11.0 && exit
echo "$@" >>"$HOME/calls"
spec=${2#npm:} && folder=$HOME/.pi/agent/npm/node_modules/${spec%@[0-9]*} && mkdir -p "$folder"
echo "$spec" | sed 's/.*@\([0-9].*\)/{"version": "\1"}/;t;s/.*/{"version": "1.10.0"}/' >"$folder/package.json"
[ "$1" = install ] && list="\"$2\""
echo "{\"packages\": [$list]}" >"$HOME/.pi/agent/settings.json"
"#;

/// A sandbox with `agents` that can only print their help, and with `npx`.
fn with_agents(agents: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new("");
    for agent in agents.iter().chain(&["npx"]) {
        program(&sandbox, agent, r#"[ "$1" = --help ] && printf 'plugin\nextensions\n'"#);
    }
    sandbox
}

/// Puts a shell script on `PATH`.
pub fn program(sandbox: &Sandbox, name: &str, text: &str) {
    script(sandbox, &format!("bin/{name}"), &format!("PATH=/usr/bin:/bin\n{text}"));
}

fn skill_text(name: &str, version: &str) -> String {
    format!("---\nname: {name}\ndescription: Does things.\nversion: {version}\n---\nHello.\n")
}

/// Writes a skill into `folder`, and gives that folder's path.
fn skill(sandbox: &Sandbox, folder: &str, version: &str) -> String {
    let name = folder.rsplit('/').next().unwrap();
    sandbox.write(&format!("{folder}/SKILL.md"), skill_text(name, version));
    sandbox.path(folder).display().to_string()
}

/// A file's text; empty if there is none.
fn read(sandbox: &Sandbox, file: &str) -> String {
    fs_err::read_to_string(sandbox.path(file)).unwrap_or_default()
}

/// A server that answers each path that holds the first of a pair with the second.
fn site(files: &[(&str, &str)]) -> Server {
    let site = Server::start(Protocol::of("skills-index"), []);
    for (path, text) in files {
        site.fail(Fault::reply(Reply::text(text)).on(path));
    }
    site
}

/// Makes the user's npm registry one that has `names` at 1.2.0, 1.9.0 and 1.10.0.
fn npm_with(sandbox: &Sandbox, names: &[&str]) -> Server {
    let (agents, format) = ([amux::Agent::Pi], amux::Format::NpmPackage);
    let rows = names.iter().map(|name| amux_testkit::sample(name, &agents, format));
    let npm = Server::start(Protocol::of("npm"), rows);
    sandbox.write("home/.npmrc", format!("registry={}/\n", npm.root()));
    npm
}
