//! A package's life in an agent: add, list, update and uninstall.

use std::path::Path;

use serde_json::json;

use super::{package, read_json, servers, skill, snapshot, start, with_agents};
use crate::sandbox::Sandbox;

const PI_SERVERS: &str = "home/.pi/agent/mcp.json";

/// Each agent with its command, and the file and key of the server's entry.
const AGENTS: &[(&str, &str, &str, &str)] = &[
    ("claude", "claude", "home/.claude/skills/demo.plugin/.mcp.json", "probe"),
    ("cursor", "cursor", "home/.cursor/plugins/local/demo/mcp.json", "demo--probe"),
    ("pi", "pi", PI_SERVERS, "demo--probe"),
    ("kimi", "kimi", "home/.kimi-code/plugins/managed/demo/.kimi-plugin/plugin.json", "probe"),
    ("vscode", "code", "home/.config/Code/User/amux-packages/demo/mcp.json", "demo--probe"),
];

fn with_demo(commands: &[&str]) -> Sandbox {
    let sandbox = with_agents(commands);
    sandbox.write("home/.cursor/extensions/extensions.json", "[]");
    package(&sandbox, "the source", "demo", "1.0.0");
    sandbox
}

#[test]
fn the_server_starts_in_its_copy_with_data_that_outlives_it() {
    for (agent, command, file, key) in AGENTS {
        let sandbox = with_demo(&[command]);
        let ran = sandbox.run(&["add", "-y", "../the source", "-t", agent]).succeeded();
        assert!(ran.stderr.contains("will run the server probe: './bin/my probe'"), "{ran:#?}");
        let listed = sandbox.json(&["list", agent]);
        assert_eq!(listed.as_array().unwrap().len(), 1, "{listed}");
        assert_eq!(
            (&listed[0]["pluginId"], &listed[0]["format"]),
            (&json!("demo"), &json!("agent-plugin"))
        );

        let report = start(&read_json(&sandbox, file)["mcpServers"][key]);
        let (root, data) = (listed[0]["path"].as_str().unwrap(), Path::new(&report[2]));
        assert_eq!(Path::new(&report[0]), fs_err::canonicalize(root).unwrap());
        assert_eq!((&report[1][..], Path::new(&report[4])), (root, &*data.join("db")));
        fs_err::write(data.join("db"), "saved").unwrap();

        let again = sandbox.run(&["add", "-y", "../the source", "-t", agent]).succeeded();
        assert!(again.stdout.contains("already installed"), "{again:#?}");
        package(&sandbox, "the source", "demo", "1.1.0");
        sandbox.run(&["update", agent, "demo"]).succeeded();
        assert_eq!(sandbox.json(&["list", agent])[0]["version"], "1.1.0");
        sandbox.run(&["uninstall", agent, "demo", "-y"]).succeeded();
        assert!(sandbox.ids(&["list", agent]).is_empty() && !Path::new(root).exists());
        assert!(data.join("db").exists());

        sandbox.run(&["add", "-y", "../the source", "-t", agent]).succeeded();
        sandbox.run(&["uninstall", agent, "demo", "--purge", "-y"]).succeeded();
        assert!(!data.exists());
    }
}

#[test]
fn every_agent_that_is_here_gets_it_and_is_left_as_it_was() {
    let sandbox = with_demo(&["claude", "opencode", "pi", "hermes", "code"]);
    sandbox.configure("[agents.cursor]\nplugins = false");
    sandbox.write(
        PI_SERVERS,
        "{\n  \"mcpServers\": {\n    \"probe\": {\"command\": \"mine\"}\n  }\n}\n",
    );
    let opencode = "{\n  // Mine\n  \"mcp\": {\n    \"mine\": {}\n  }\n}\n";
    sandbox.write("home/.config/opencode/opencode.json", opencode);
    sandbox.write("home/.hermes/config.yaml", "# Mine\nmcp_servers:\n  mine:\n    command: mine\n");
    sandbox.write("home/.config/Code/User/settings.json", "{\n  // Mine\n  \"a\": 1\n}\n");
    skill(&sandbox, "home/.claude/skills/demo");
    skill(&sandbox, "home/.hermes/skills/demo-greet");
    let before = snapshot(&sandbox.path("home"));

    sandbox.run(&["add", "../the source", "--dry-run"]).succeeded();
    assert_eq!(snapshot(&sandbox.path("home")), before);
    let ran = sandbox.run(&["add", "-y", "../the source"]).succeeded();
    assert_eq!(ran.stdout.matches("Installed demo@1.0.0").count(), 5, "{ran:#?}");
    assert!(ran.stderr.contains("Skipped: Agent 'cursor' does not support plugins"));
    let linked = fs_err::read_to_string(sandbox.path("home/.hermes/skills/demo-greet-2/SKILL.md"));
    assert!(linked.unwrap().contains("name: \"demo-greet-2\""));

    let agents = "claude,opencode,pi,hermes,vscode";
    sandbox.run(&["uninstall", agents, "demo", "--format", "agent-plugin", "-y"]).succeeded();
    assert_eq!(snapshot(&sandbox.path("home")), before);
}

#[test]
fn what_is_installed_is_read_from_the_agent() {
    let sandbox = with_demo(&["pi"]);
    sandbox.run(&["add", "-y", "../the source", "-t", "pi"]).succeeded();
    assert!(!sandbox.path("data").exists());
    sandbox.write(PI_SERVERS, "{}");
    assert_eq!(sandbox.ids(&["list", "pi"]), ["demo"]);
    fs_err::remove_file(sandbox.path("home/.pi/agent/skills/demo-greet")).unwrap();
    assert_eq!(sandbox.ids(&["list", "pi"]), [""; 0]);

    sandbox.run(&["add", "-y", "../the source", "-t", "pi"]).succeeded();
    assert!(read_json(&sandbox, PI_SERVERS)["mcpServers"]["demo--probe"].is_object());
}

#[test]
fn an_update_follows_the_package_and_keeps_what_the_user_added() {
    let sandbox = with_demo(&["pi"]);
    sandbox.run(&["install", "pi", "../the source", "-y"]).succeeded();
    let mut file = read_json(&sandbox, PI_SERVERS);
    file["mcpServers"]["demo--probe"]["env"]["KEY"] = json!("hunter2");
    sandbox.write(PI_SERVERS, file.to_string());

    fs_err::remove_dir_all(sandbox.path("the source/skills/greet")).unwrap();
    skill(&sandbox, "the source/skills/wave");
    servers(&sandbox, "the source", &json!({ "probe": { "type": "stdio", "command": "new" } }));
    let rehearsed = sandbox.run(&["update", "pi", "demo", "--dry-run"]).succeeded();
    assert!(!format!("{rehearsed:?}").contains("hunter2"));
    sandbox.run(&["update", "pi", "demo"]).failed(2, "will run the server probe: new");
    sandbox.run(&["update", "pi", "demo", "-y"]).succeeded();

    let entry = &read_json(&sandbox, PI_SERVERS)["mcpServers"]["demo--probe"];
    assert_eq!((&entry["env"]["KEY"], &entry["args"][3]), (&json!("hunter2"), &json!("new")));
    let links: Vec<_> = snapshot(&sandbox.path("home/.pi/agent/skills")).into_keys().collect();
    assert_eq!(links, [sandbox.path("home/.pi/agent/skills/demo-wave")]);
}

#[test]
fn the_projects_install_takes_precedence() {
    let sandbox = with_demo(&["pi", "hermes"]);
    sandbox.run(&["add", "-y", "../the source", "-t", "pi"]).succeeded();
    let ran =
        sandbox.run(&["add", "-y", "../the source", "-t", "pi", "--scope", "project"]).succeeded();
    assert!(!ran.stderr.contains("may load both"));
    let data_in = |file| start(&read_json(&sandbox, file)["mcpServers"]["demo--probe"])[2].clone();
    assert_ne!(data_in(PI_SERVERS), data_in("project/.pi/mcp.json"));

    sandbox.run(&["uninstall", "pi", "demo", "-y"]).succeeded();
    let left = sandbox.json(&["list", "pi"]);
    assert_eq!((left.as_array().unwrap().len(), &left[0]["scope"]), (1, &json!("user")));
    let in_hermes =
        sandbox.run(&["add", "-y", "../the source", "-t", "hermes", "--scope", "project"]);
    in_hermes.failed(6, "hermes has no project scope");
}

#[test]
fn a_projects_skill_takes_the_plugins_name_unless_another_skill_has_it() {
    let sandbox = with_demo(&["code", "omp"]);
    let add = || sandbox.run(&["add", "-y", "../the source", "--scope", "project"]).succeeded();
    // The second time, omp sees VS Code's link too.
    assert!(!add().stderr.contains("another skill") && !add().stderr.contains("another skill"));
    assert!(sandbox.path("project/.omp/skills/greet").exists());

    sandbox.write("home/.agents/skills/greet/SKILL.md", "---\nname: greet\ndescription: Mine\n---");
    assert!(add().stderr.contains("omp has another skill greet, so this one is demo-greet"));
    let links: Vec<_> = snapshot(&sandbox.path("project/.omp/skills")).into_keys().collect();
    assert_eq!(links, [sandbox.path("project/.omp/skills/demo-greet")]);
}

#[test]
fn opencodes_rules_follow_the_projects_skills_and_leave_its_own() {
    let sandbox = with_demo(&["opencode"]);
    sandbox.write("project/opencode.json", r#"{"permission": {"skill": "ask"}}"#);
    let rules = || read_json(&sandbox, "project/opencode.json")["permission"].clone();
    sandbox.run(&["add", "-y", "../the source", "--scope", "project"]).succeeded();
    assert_eq!(rules(), json!({"skill": "ask", "skill*": {"demo-greet": "deny"}}));

    fs_err::remove_dir_all(sandbox.path("the source/skills")).unwrap();
    sandbox.write("the source/skills/wave/SKILL.md", "---\nname: wave\ndescription: Waves\n---");
    sandbox.run(&["update", "opencode", "demo", "-y"]).succeeded();
    assert_eq!(rules()["skill*"], json!({"demo-wave": "deny"}));
    sandbox.run(&["uninstall", "opencode", "demo", "-y"]).succeeded();
    assert_eq!(rules(), json!({"skill": "ask", "skill*": {}}));
}

#[test]
fn a_failed_install_leaves_the_agent_as_it_was() {
    let sandbox = with_demo(&["claude", "pi"]);
    super::script(
        &sandbox,
        "bin/codex",
        "[ \"$1\" = --help ] && echo plugin && exit; echo 'no room' >&2; exit 1",
    );
    sandbox.write("home/.codex/config.toml", "# Mine\n");
    sandbox.write(PI_SERVERS, r#"{"mcpServers": {"demo--probe": {"command": "mine"}}}"#);
    let before = snapshot(&sandbox.path("home"));

    sandbox.run(&["add", "-y", "../the source", "-t", "codex"]).failed(10, "no room");
    sandbox.run(&["add", "-y", "../the source", "-t", "pi"]).failed(10, "exists already");
    assert_eq!(snapshot(&sandbox.path("home")), before);
    assert!(!sandbox.path("home/.codex/amux-data").exists());

    let ran =
        sandbox.run(&["add", "-y", "../the source", "-t", "codex,claude"]).failed(10, "no room");
    assert!(ran.stdout.contains("Installed demo@1.0.0 for claude"));
    package(&sandbox, "impostor", "demo", "9.0.0");
    sandbox
        .run(&["add", "-y", "../impostor", "-t", "claude"])
        .failed(10, "already has another demo");
}

#[test]
fn a_package_that_is_off_stays_off_until_it_is_enabled() {
    for (agent, file, on, off) in [
        ("kimi", "home/.kimi-code/plugins/installed.json", "true", "false"),
        ("vscode", "home/.config/Code/User/settings.json", "true", "false"),
        ("grok", "home/.grok/config.toml", "enabled", "disabled"),
    ] {
        let sandbox = with_demo(&["kimi", "code"]);
        super::script(&sandbox, "bin/grok", "[ \"$1\" = --help ] && echo plugin || echo []");
        sandbox.run(&["add", "-y", "../the source", "-t", agent]).succeeded();
        sandbox.write(file, fs_err::read_to_string(sandbox.path(file)).unwrap().replace(on, off));
        package(&sandbox, "the source", "demo", "1.1.0");
        assert_eq!(sandbox.json(&["update", agent, "demo"])["enabled"], false);
        assert_eq!(sandbox.json(&["add", "-y", "../the source", "-t", agent])["enabled"], false);
        assert_eq!(sandbox.json(&["enable", agent, "demo"])["enabled"], true);
    }

    let sandbox = with_demo(&["code"]);
    sandbox.write("home/.config/Code/User/settings.json", r#"{"chat.plugins.enabled": false}"#);
    sandbox
        .run(&["add", "-y", "../the source", "-t", "vscode"])
        .failed(6, "`chat.plugins.enabled` is false");
}
