//! Makes the recordings that `cargo test` checks the adapters against. With `AMUX_RECORD=1`,
//! `.ci/steps/agents record` writes those that `recorded/` lacks.

use std::collections::BTreeSet;
use std::path::Path;

use amux_model::{Agent, Format};

use crate::common::real;
use crate::fixtures::{self, Files};
use crate::recording::{self, LINK, OUTPUT};
use crate::world::World;

/// Has the real agent install one plugin of each kind, and gives the arguments of its own list.
fn install_each_kind(world: &World) -> &'static [&'static str] {
    for (path, text) in recording::sources("1.0.0") {
        world.write(&path, text);
    }
    let folder = |name: &str| world.path("work").join(name).display().to_string();
    let agent: Agent = world.agent.parse().unwrap();
    if agent.takes(Format::McpServer) {
        world.done("install", &[&folder("skill")]);
        world.done("install", &["http://127.0.0.1:9/mcp", "--name", "faraway"]);
    }
    world.amux(&["add", &folder("kit"), "-y"]).succeeded();
    if matches!(agent, Agent::Claude | Agent::Codex | Agent::Copilot | Agent::Omp) {
        world.own(&["plugin", "marketplace", "add", &folder("shop")]);
        world.done("install", &["tool@shop"]);
    }
    if matches!(agent, Agent::OpenCode | Agent::Pi | Agent::Omp) {
        let name = format!("recorded-{agent}");
        world.publish(&fixtures::package(&name, "1.0.0"));
        world.done("install", &[&name]);
    }
    match agent {
        Agent::Gemini | Agent::Hermes => drop(world.done("install", &[&folder(world.agent)])),
        Agent::OpenClaw => drop(world.done("install", &[&folder("claw")])),
        Agent::Cursor => drop(world.done("install", &[&crate::cursor::vsix(world, "1.0.0")])),
        _ => {}
    }
    match agent {
        Agent::OpenClaw => &["plugins", "list", "--json"],
        Agent::Grok => &["plugin", "list", "--json"],
        Agent::Cursor => &["--list-extensions", "--show-versions"],
        _ => &[],
    }
}

/// The small text files and the links under `folder`. amux's receipts are named after whole paths,
/// so they would be of no use elsewhere.
fn files_in(world: &World, folder: &str) -> Files {
    let mut files = Files::new();
    for entry in fs_err::read_dir(world.path(folder)).unwrap().flatten() {
        let path = format!("{folder}/{}", entry.file_name().display());
        let text = match fs_err::read_link(entry.path()) {
            _ if entry.file_name() == ".amux" => None,
            Ok(target) => Some(format!("{LINK}{}", target.display())),
            Err(_) if entry.path().is_dir() => {
                files.extend(files_in(world, &path));
                None
            }
            Err(_) => fs_err::read_to_string(entry.path()).ok().filter(|it| it.len() < 20_000),
        };
        files.extend(text.map(|text| (path, recording::portable(world, &text))));
    }
    files
}

/// Drops each file and folder under `folder` that makes no difference to `report`.
fn prune(files: &mut Files, folder: &Path, report: &impl Fn(&Files) -> bool) {
    let child = |(path, _): &(String, String)| {
        Some(folder.join(Path::new(path).strip_prefix(folder).ok()?.iter().next()?))
    };
    for child in files.iter().filter_map(child).collect::<BTreeSet<_>>() {
        let mut rest = files.clone();
        rest.retain(|(path, _)| !Path::new(path).starts_with(&child));
        if report(&rest) { *files = rest } else { prune(files, &child, report) }
    }
}

/// OpenClaw's list also has the dozens of plugins that it ships with.
fn without_bundled(output: String) -> String {
    let Ok(mut list) = serde_json::from_str::<serde_json::Value>(&output) else { return output };
    let Some(plugins) = list.get_mut("plugins").and_then(|it| it.as_array_mut()) else {
        return output;
    };
    plugins.retain(|plugin| plugin["origin"] != "bundled");
    format!("{:#}", serde_json::json!({"plugins": plugins}))
}

real!(
    fn a_recording_lists_what_the_real_agent_has() {
        let Ok(folder) = std::env::var("AMUX_RECORD") else { return check_one() };
        let is_missing = |agent: &&&str| !Path::new(&format!("{folder}/{agent}.txt")).exists();
        for agent in Agent::NAMES.iter().filter(is_missing) {
            let mut files = record(agent);
            let report = |files: &Files| recording::report(&recording::replay(agent, files), agent);
            let whole = report(&files);
            assert_eq!(report(&files), whole, "only a report that never varies can prune");
            prune(&mut files, Path::new(""), &|files| report(files) == whole);
            files.sort();
            let parts: Vec<_> =
                files.iter().map(|(path, text)| format!("-- {path} --\n{text}")).collect();
            fs_err::write(format!("{folder}/{agent}.txt"), parts.join("\n")).unwrap();
        }
    }
);

/// Recording every agent takes minutes, so the usual run only sees that recording still works.
fn check_one() {
    record("claude");
}

fn record(agent: &'static str) -> Files {
    let world = World::new(agent);
    let question = install_each_kind(&world);
    let mut files = files_in(&world, "home");
    files.retain(|(path, _)| !["home/.npm", "home/.bun/"].iter().any(|it| path.starts_with(it)));
    if !question.is_empty() {
        let output = without_bundled(world.own(question).stdout);
        files.push((OUTPUT.to_owned(), recording::portable(&world, &output)));
    }
    // A replay has the newer sources, and Copilot reads a folder's plugins where they are.
    for (path, text) in recording::sources("1.1.0") {
        world.write(&path, text);
    }
    let real = world.amux(&["list", agent, "--json"]).succeeded().json();
    let replay = recording::replay(agent, &files);
    let replayed = replay.json(&["list", agent]);
    assert_eq!(recording::rows(&replay, &replayed), recording::rows(&world, &real));
    files
}
