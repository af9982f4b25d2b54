//! One portable package's life in each agent.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use amux_package::{MCP_SCHEMA, PLUGIN_SCHEMA};
use serde_json::{Value, json};

use crate::common::real;
use crate::world::{Files, World};
use crate::{fixtures, own_word};

const NAME: &str = "tide.pool";
const ID: &str = "tide-pool";
const REPORT: &str =
    "require('fs').appendFileSync(`${process.env.HOME}/../starts`, JSON.stringify({
  cwd: process.cwd(), root: process.env.PLUGIN_ROOT, data: process.env.PLUGIN_DATA,
  store: process.argv[2], greeting: process.env.GREETING }) + '\\n');
require('fs').appendFileSync(`${process.env.HOME}/../marks`, process.env.PLUGIN_ROOT);";
/// The standard keeps this as text, though most agents would put a variable in its place.
const GREETING: &str = "it's ${HOME}";
const MY_SERVER: &str = "{\n  \"mcpServers\": {\n    \"mine\": {\"command\": \"true\"}\n  }\n}\n";

/// A package in the published standard, with one skill and the server `sonar`.
pub fn package(version: &str, skill: &str) -> Files {
    let manifest = json!({"$schema": PLUGIN_SCHEMA, "name": NAME, "version": version});
    let sonar = json!({"type": "stdio", "command": "node", "env": {"GREETING": GREETING},
        "args": ["${PLUGIN_ROOT}/server/server.js", "${PLUGIN_DATA}/store"]});
    let servers = json!({"$schema": MCP_SCHEMA, "mcpServers": {"sonar": sonar}});
    let mut code = fixtures::server("sonar", version);
    code.retain(|(path, _)| path == "server.js");
    code[0].1 = code[0].1.replacen('\n', &format!("\n{REPORT}\n"), 1);
    [
        fixtures::files([("plugin.json", manifest.to_string()), ("mcp.json", servers.to_string())]),
        fixtures::under(&format!("skills/{skill}"), fixtures::skill(skill, version)),
        fixtures::under("server", code),
    ]
    .concat()
}

/// The file that an install changes, or else the agent's main one, as its user might have it.
fn users_settings(world: &World) -> (&'static str, String) {
    let trust =
        format!("[projects.'{}']\ntrust_level = 'trusted'\n", world.path("project").display());
    let (file, text) = match world.agent {
        "claude" => ("home/.claude/settings.json", r#"{"model": "opus"}"#),
        "codex" => ("home/.codex/config.toml", &*format!("# Mine\n{trust}")),
        "gemini" => ("home/.gemini/settings.json", MY_SERVER),
        "copilot" => ("home/.copilot/settings.json", r#"{"disabledSkills": ["mine"]}"#),
        "cursor" => ("home/.cursor/mcp.json", MY_SERVER),
        "opencode" => (
            "home/.config/opencode/opencode.json",
            "{\n  // Mine\n  \"$schema\": \"https://opencode.ai/config.json\",\n  \"mcp\": {\n    \"mine\": {\"enabled\": false}\n  }\n}\n",
        ),
        "pi" => ("home/.pi/agent/mcp.json", MY_SERVER),
        "omp" => ("home/.omp/agent/mcp.json", MY_SERVER),
        "openclaw" => ("home/.openclaw/openclaw.json", r#"{"logging": {"level": "warn"}}"#),
        "hermes" => {
            ("home/.hermes/config.yaml", "# Mine\nmcp_servers:\n  mine:\n    command: mine\n")
        }
        "grok" => ("home/.grok/config.toml", "# Mine\n[plugins]\nenabled = [\"mine\"]\n"),
        "kimi" => ("home/.kimi-code/plugins/installed.json", r#"{"version": 1, "plugins": []}"#),
        _ => ("home/.config/Code/User/settings.json", r#"{"editor.fontSize": 14}"#),
    };
    (file, text.to_owned())
}

/// Agents' own commands write JSON anew, with keys of their own. Other files must be as they were.
#[track_caller]
fn assert_settings_kept(world: &World) {
    let (file, before) = users_settings(world);
    let after = world.read(file);
    assert!(!after.contains("tide"), "{after}");
    match serde_json::from_str::<serde_json::Map<_, _>>(&before) {
        Ok(before) => {
            let after: Value = serde_json::from_str(&after).unwrap();
            assert!(before.iter().all(|(key, value)| after[key] == *value), "{after}");
        }
        Err(_) => assert_eq!(after, before),
    }
}

/// The rows of `amux list` that have anything to do with the package.
fn rows(world: &World) -> Vec<Value> {
    let all = world.amux(&["list", world.agent, "--json"]).succeeded().json();
    let rows = all.as_array().unwrap().iter();
    rows.filter(|row| row.to_string().contains("tide")).cloned().collect()
}

/// Has the agent start the server of the copy `root`, and gives the data folder that it got.
#[track_caller]
fn start(world: &World, root: &Value) -> PathBuf {
    world.write("marks", "");
    world.write("starts", "");
    own_word::start_servers(world, "tide-pool--sonar", root.as_str().unwrap());
    let starts = world.read("starts");
    let mut all = starts.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let report = all.find(|report| report["root"] == *root);
    let report = report.unwrap_or_else(|| panic!("nothing started in {root}: {starts}"));
    assert_eq!((&report["cwd"], &report["greeting"]), (root, &json!(GREETING)));
    let data = PathBuf::from(report["data"].as_str().unwrap());
    assert!(data.is_dir() && report["store"] == json!(data.join("store")), "{report}");
    data
}

/// An agent that cannot finish its part has done the steps before, which must be taken back.
fn fail_to_add(world: &World, source: &str) {
    let link = world.path("bin").join(world.agent);
    let real = fs_err::read_link(&link).unwrap();
    let script = format!(
        "#!/bin/sh\ncase $2 in add | install) echo 'No room' >&2; exit 1 ;; esac\nexec '{}' \"$@\"\n",
        real.display()
    );
    let faulty = world.write("faulty", script);
    fs_err::set_permissions(&faulty, PermissionsExt::from_mode(0o755)).unwrap();
    let point_at = |to: &Path| {
        fs_err::remove_file(&link).and_then(|()| fs_err::os::unix::fs::symlink(to, &link)).unwrap();
    };
    point_at(&faulty);
    world.amux(&["add", "-y", source]).failed(10, "No room");
    point_at(&real);
    assert_settings_kept(world);
    for folder in ["amux-packages", "amux-data"] {
        assert!(!world.path(&format!("home/.{}/{folder}", world.agent)).exists());
    }
}

fn life(world: &World) {
    let (file, settings) = users_settings(world);
    world.write(file, settings);
    let source = world.folder("tide", &package("1.0.0", "walrus"));
    if matches!(world.agent, "codex" | "gemini" | "copilot" | "omp" | "openclaw") {
        fail_to_add(world, &source);
    }
    let added = world.amux(&["add", "-y", &source, "--json"]).succeeded().json();
    assert_eq!((&added["pluginId"], &added["format"]), (&json!(ID), &json!("agent-plugin")));
    assert_eq!(rows(world), std::slice::from_ref(&added));
    let (skills, servers) = (own_word::skills(world), own_word::servers(world));
    assert!(skills.contains("walrus"), "{skills}");
    assert!(servers.as_ref().is_none_or(|said| said.contains("sonar")), "{servers:?}");
    let data = start(world, &added["path"]);
    fs_err::write(data.join("store"), "saved").unwrap();

    // Authors change files without changing the version, and agents cache by version.
    fs_err::remove_dir_all(&source).unwrap();
    world.folder("tide", &package("1.0.0", "narwhal"));
    world.done("update", &[ID]);
    let skills = own_word::skills(world);
    assert!(skills.contains("narwhal") && !skills.contains("walrus"), "{skills}");
    if !matches!(world.agent, "openclaw" | "hermes") {
        world.folder("tide", &package("1.1.0", "narwhal"));
        assert_eq!(world.done("update", &[ID])["version"], "1.1.0");
        in_a_project(world, &added["path"], &source);
    }

    world.done("uninstall", &[ID]);
    world.write("starts", "");
    let said = own_word::skills(world) + &own_word::servers(world).unwrap_or_default();
    assert!(!said.contains("narwhal") && !said.contains("sonar"), "{said}");
    assert!(rows(world).is_empty() && world.read("starts").is_empty());
    assert!(!Path::new(added["path"].as_str().unwrap()).exists());
    assert_settings_kept(world);
    assert_eq!(fs_err::read_to_string(data.join("store")).unwrap(), "saved");
}

/// Adds another copy for the project, and then purges it. The user's stays.
fn in_a_project(world: &World, users: &Value, users_source: &str) {
    world.folder("ours", &package("2.0.0", "narwhal"));
    let source = world.folder("ours", &package("2.0.0", "okapi"));
    let added = world.amux(&["add", "-y", &source, "--scope", "project", "--json"]).succeeded();
    let hides_servers = !matches!(world.agent, "cursor" | "vscode");
    let hides_skills = !matches!(world.agent, "cursor" | "omp");
    assert_eq!(
        added.stderr.contains("may load both"),
        !(hides_servers && hides_skills),
        "{added:#?}"
    );
    assert_eq!(rows(world).len(), 2);

    // Claude Code and Codex give no descriptions, but name the plugin.
    let users_skill = match world.agent {
        "claude" => "tide-pool@skills-dir",
        "codex" => "tide-pool:narwhal",
        _ => "Sample 1.1.0",
    };
    let assert_project_wins = || {
        let data = start(world, &added.json()["path"]);
        let starts = world.read("starts");
        assert_eq!(starts.contains(&users.to_string()), !hides_servers, "{starts}");
        let skills = own_word::skills(world);
        assert!(skills.contains("okapi") && skills.contains("narwhal"), "{skills}");
        assert_eq!(skills.contains(users_skill), !hides_skills, "{skills}");
        data
    };
    assert_project_wins();
    // The same holds when the user's copy comes last.
    world.done("uninstall", &[ID, "--global"]);
    world.amux(&["add", "-y", users_source]).succeeded();
    let data = assert_project_wins();

    world.done("uninstall", &[ID, "--purge"]);
    let skills = own_word::skills(world);
    assert!(skills.contains(users_skill) && !skills.contains("okapi"), "{skills}");
    assert!(!data.exists());
    assert_ne!(start(world, users), data);
}

/// Claude Code's layout has placeholders of its own, and reads the user's variables.
fn from_claudes_layout(agent: &'static str) {
    let mut world = World::trusting(agent);
    world.env.push(("GREETING", "ahoy".to_owned()));
    let sonar = json!({"command": "node", "env": {"GREETING": "${GREETING}"},
        "args": ["${CLAUDE_PLUGIN_ROOT}/server/server.js"]});
    let mut files = [package("1.0.0", "walrus"), fixtures::bundle(ID, "1.0.0")].concat();
    files.retain(|(path, _)| path.contains('/'));
    files.push((".mcp.json".to_owned(), json!({"mcpServers": {"sonar": sonar}}).to_string()));
    let added =
        world.amux(&["add", "-y", &world.folder("tide", &files), "--json"]).succeeded().json();
    own_word::start_servers(&world, "tide-pool--sonar", "server");
    let report: Value = serde_json::from_str(world.read("starts").lines().next().unwrap()).unwrap();
    assert_eq!((&report["root"], &report["greeting"]), (&added["path"], &json!("ahoy")));
}

real!(
    fn a_plugin_for_claude_code_runs_in_other_agents() {
        for agent in
            ["codex", "gemini", "copilot", "opencode", "pi", "omp", "hermes", "grok", "kimi"]
        {
            from_claudes_layout(agent);
        }
    }

    fn claude() {
        life(&World::trusting("claude"));
    }
    fn codex() {
        life(&World::trusting("codex"));
    }
    fn gemini() {
        life(&World::trusting("gemini"));
    }
    fn copilot() {
        life(&World::trusting("copilot"));
    }
    fn cursor() {
        life(&World::trusting("cursor"));
    }
    fn opencode() {
        life(&World::trusting("opencode"));
    }
    fn pi() {
        life(&World::trusting("pi"));
    }
    fn omp() {
        life(&World::trusting("omp"));
    }
    fn openclaw() {
        life(&World::trusting("openclaw"));
    }
    fn hermes() {
        life(&World::trusting("hermes"));
    }
    fn grok() {
        life(&World::trusting("grok"));
    }
    fn kimi() {
        life(&World::trusting("kimi"));
    }
    fn vscode() {
        life(&World::trusting("vscode"));
    }
);
