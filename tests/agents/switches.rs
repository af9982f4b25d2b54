//! `amux disable` and `amux enable`, judged by what each agent then loads.

use serde_json::json;

use crate::common::real;
use crate::world::{World, row};
use crate::{fixtures, own_word};

/// Switches `id` off and on again. `loads` is the agent's own word on it.
#[track_caller]
fn off_and_on(world: &World, id: &str, loads: impl Fn() -> bool) {
    assert_eq!(world.done("disable", &[id])["enabled"], false, "{id}");
    assert!(!loads(), "{} still loads {id}", world.agent);
    assert_eq!(world.done("enable", &[id])["enabled"], true, "{id}");
    assert!(loads(), "{} does not load {id}", world.agent);
}

/// Whether the model would get a skill with `name` in its name.
fn loads_skill(world: &World, name: &str) -> bool {
    let said = own_word::skills(world);
    let json = || serde_json::from_str::<serde_json::Value>(&said).unwrap();
    let named = |rows: &serde_json::Value| {
        let mut rows = rows.as_array().unwrap().iter();
        rows.find(|row| row["name"].as_str().unwrap().contains(name)).cloned()
    };
    match world.agent {
        "gemini" => said.lines().any(|line| line.contains(name) && line.contains("[Enabled]")),
        "hermes" => said.lines().any(|line| line.contains(name) && !line.contains("disabled")),
        "copilot" => named(&json()).is_some_and(|row| row["enabled"] == true),
        "grok" | "openclaw" => named(&json()["skills"]).is_some_and(|row| row["disabled"] != true),
        _ => said.contains(name),
    }
}

/// Whether the agent starts the server `name`, or says that it would.
fn loads_server(world: &World, name: &str, is_expected: bool) -> bool {
    world.has_run("server");
    // Gemini's list gives a server only five seconds to start.
    if matches!(world.agent, "hermes" | "gemini") {
        let said = own_word::servers(world).unwrap().to_lowercase();
        return said.lines().any(|line| line.contains(name) && !line.contains("disabled"));
    }
    own_word::start_servers(world, name, if is_expected { "server" } else { "" });
    world.has_run("server")
}

fn server_off_and_on(world: &World) {
    let is_listed_on = || world.listed("sonar")["enabled"] == true;
    off_and_on(world, "sonar", || loads_server(world, "sonar", is_listed_on()));
}

fn skill_and_server(world: &World, scope: &str) {
    let folder = world.folder("walrus", &fixtures::skill("walrus", "1.0.0"));
    world.done("install", &[&folder, scope]);
    off_and_on(world, "walrus", || loads_skill(world, "walrus"));
    world.done("disable", &["walrus"]);
    world.done("uninstall", &["walrus"]);
    assert_eq!(world.done("install", &[&folder, scope])["enabled"], true);
    world.done("uninstall", &["walrus"]);

    let package = format!("{}{scope}-mcp", world.agent);
    world.publish(&fixtures::server(&package, "1.0.0"));
    world.done("install", &[&format!("npx:{package}"), "--name", "sonar", scope]);
    server_off_and_on(world);
    world.done("uninstall", &["sonar"]);
}

/// A translated package, which gains a skill while it is off.
fn package(world: &World, scope: &str) {
    let source = world.folder("tide", &crate::portable::package("1.0.0", "narwhal"));
    world.amux(&["add", "-y", &source, "--scope", scope]).succeeded();
    world.done("disable", &["tide-pool"]);
    world.folder("tide", &crate::portable::package("1.1.0", "okapi"));
    assert_eq!(world.done("update", &["tide-pool"])["enabled"], false);
    assert!(!loads_skill(world, "okapi"));
    // Gemini's list of servers tries even those of a disabled extension.
    assert!((world.agent, scope) == ("gemini", "user") || !loads_server(world, "sonar", false));
    assert_eq!(world.done("enable", &["tide-pool"])["enabled"], true);
    assert!(loads_skill(world, "okapi") && loads_server(world, "sonar", true));

    world.done("disable", &["tide-pool"]);
    world.done("uninstall", &["tide-pool"]);
    let again = world.amux(&["add", "-y", &source, "--scope", scope, "--json"]).succeeded();
    assert_eq!(again.json()["enabled"], true);
    world.done("uninstall", &["tide-pool"]);
}

fn everything(agent: &'static str) -> World {
    let world = World::trusting(agent);
    let project = world.path("project");
    let trust = json!({"projects": {project.to_str().unwrap(): {"hasTrustDialogAccepted": true}}});
    world.write("home/.claude.json", trust.to_string());
    let trust = format!("[projects.'{}']\ntrust_level = 'trusted'\n", project.display());
    world.write("home/.codex/config.toml", trust);
    if !matches!(agent, "grok" | "kimi") {
        skill_and_server(&world, "--global");
    }
    package(&world, "user");
    if !matches!(agent, "openclaw" | "hermes" | "kimi") {
        package(&world, "project");
    }
    world
}

/// A package and both kinds of script, each of which leaves a mark when the agent imports it.
fn code(world: &World, folder: &str) {
    let loads = || {
        world.has_run("import");
        own_word::skills(world);
        world.has_run("import")
    };
    let files = fixtures::package("gadget", "1.0.0");
    world.done("install", &[&world.folder("gadget", &files)]);
    off_and_on(world, "gadget", loads);
    world.done("uninstall", &["gadget"]);
    for (id, file) in [("one.js", "one.js"), ("two", "two/index.js")] {
        world.write(&format!("{folder}/extensions/{file}"), &files[1].1);
        off_and_on(world, id, loads);
        world.done("uninstall", &[id]);
    }
}

real!(
    fn claude() {
        skill_and_server(&everything("claude"), "--project");
    }
    fn codex() {
        everything("codex");
    }
    fn gemini() {
        everything("gemini");
    }
    fn copilot() {
        everything("copilot");
    }
    fn opencode() {
        everything("opencode");
    }
    fn pi() {
        code(&everything("pi"), "home/.pi/agent");
    }
    fn omp() {
        code(&everything("omp"), "home/.omp/agent");
    }
    fn openclaw() {
        everything("openclaw");
    }
    fn hermes() {
        let world = everything("hermes");
        world.done("install", &[&world.folder("lens", &crate::hermes::plugin("1.0.0"))]);
        let own = || world.own(&["plugins", "list", "--user", "--json"]).json();
        off_and_on(&world, "lens", || row(&own(), "name", "lens")["status"] == "enabled");
    }
    fn grok() {
        everything("grok");
    }
    fn kimi() {
        let world = everything("kimi");
        let script = world.folder("sonar", &fixtures::server("sonar", "1.0.0")) + "/server.js";
        let servers = json!({"mcpServers": {"sonar": {"command": "node", "args": [script]}}});
        world.write("home/.kimi-code/mcp.json", servers.to_string());
        server_off_and_on(&world);
    }
);
