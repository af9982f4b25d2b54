//! `refresh`, `status` and `export`, and what becomes of the data when things go wrong.

mod catalog;
mod damage;
mod export;
mod kills;
#[cfg(unix)]
mod limits;
mod plugin_api;
mod refresh;
mod server;

use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const LOCAL: &str = "[registries.ours]\nkind = 'catalog'\nurl = 'ours.jsonl'\n";

fn row(id: &str) -> Value {
    json!({"pluginId": id, "agents": ["pi"], "formats": ["npm-package"]})
}

/// A row with more fields.
fn row_with(id: &str, fields: Value) -> Value {
    let (mut row, Value::Object(fields)) = (row(id), fields) else { panic!("no object") };
    row.as_object_mut().unwrap().extend(fields);
    row
}

fn numbered(count: usize) -> Vec<Value> {
    (0..count).map(|number| row(&format!("tool-{number}"))).collect()
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| row.to_string() + "\n").collect()
}

/// A server that answers only as its faults say.
fn site() -> Server {
    Server::start(Protocol::of("skills-index"), [])
}

/// From now on, `site` answers everything with `rows`.
fn serve(site: &Server, rows: &[Value]) {
    site.heal();
    site.fail(Fault::reply(Reply::bytes("application/jsonl", lines(rows))));
}

fn remote(name: &str, site: &Server) -> String {
    format!("[registries.{name}]\nkind = 'catalog'\nurl = '{}/all.jsonl'\n", site.root())
}

/// One registry's entry in `amux status`.
fn status_of(sandbox: &Sandbox, name: &str) -> Value {
    let status = sandbox.json(&["status"]);
    let entry = status["registries"].as_array().unwrap().iter().find(|it| it["name"] == name);
    entry.unwrap().clone()
}

fn all_ids(sandbox: &Sandbox) -> Vec<String> {
    sandbox.ids(&["browse", "--sort", "name", "--limit", "200"])
}

/// The names in a folder of the sandbox.
fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs_err::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Runs `amux refresh` after a shell's `ulimit` commands.
#[cfg(unix)]
pub fn refresh_under(sandbox: &Sandbox, limits: &str) -> crate::sandbox::Ran {
    let (amux, mut shell) = (sandbox.command(&[]), std::process::Command::new("/bin/sh"));
    shell.args(["-c", &format!("{limits}; exec \"$0\" refresh")]).arg(amux.get_program());
    shell.env_clear().envs(amux.get_envs().filter_map(|(name, value)| Some((name, value?))));
    crate::sandbox::Ran::of(shell.current_dir(sandbox.path("project")))
}

/// Changes the file that says what is published.
fn edit_manifest(sandbox: &Sandbox, edit: impl FnOnce(&mut Value)) {
    let json = fs_err::read(sandbox.path("data/current.json")).unwrap();
    let mut manifest = serde_json::from_slice(&json).unwrap();
    edit(&mut manifest);
    sandbox.write("data/current.json", manifest.to_string());
}
