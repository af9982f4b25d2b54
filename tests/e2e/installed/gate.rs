//! What is refused before any agent is changed, and with which code.

use serde_json::json;

use super::{REMOTE, program, read, skill, with_agents};

#[test]
fn each_fault_has_its_code() {
    let sandbox = with_agents(&["claude", "hermes"]);
    sandbox.write("project/server.js", "console.log('hello');");
    for (line, code, name, cause) in [
        ("list claud", 3, "AGENT_NOT_FOUND", "'claude'"),
        ("list pi", 4, "AGENT_NOT_INSTALLED", "`pi` is not on PATH"),
        ("install claude  -y", 2, "VALIDATION_ERROR", "is empty"),
        ("uninstall claude  -y", 2, "VALIDATION_ERROR", "is empty"),
        ("install claude x --version one", 2, "VALIDATION_ERROR", "not a semantic version"),
        ("install claude x@1.0.0 --version 2.0.0", 2, "VALIDATION_ERROR", "disagree"),
        ("install claude x --format skill", 2, "VALIDATION_ERROR", "skill-file"),
        ("install claude x --global --project", 2, "VALIDATION_ERROR", "--project"),
        ("update claude x --all", 2, "VALIDATION_ERROR", "--all"),
        ("install claude ./absent -y", 10, "PLUGIN_ERROR", "does not exist"),
        ("install claude ./server.js -y", 10, "PLUGIN_ERROR", "neither a skill"),
        ("uninstall claude absent -y", 10, "PLUGIN_ERROR", "is not installed"),
        ("update claude absent", 10, "PLUGIN_ERROR", "is not installed"),
        (&format!("install hermes {REMOTE} --project -y"), 10, "PLUGIN_ERROR", "no project scope"),
    ] {
        let args: Vec<_> = line.split(' ').chain(["--json"]).collect();
        let failure = sandbox.run(&args).failed(code, cause).json();
        assert_eq!((&failure["ok"], &failure["error"]["code"]), (&json!(false), &json!(name)));
    }
}

#[test]
fn a_wrong_format_names_the_right_ones() {
    let sandbox = with_agents(&["claude"]);
    let takes = "it takes skill-file, skill-directory, mcp-server, agent-plugin";
    for args in [&["x", "--format", "NPM-package"][..], &["npm:x"], &["@acme/tool@1.2.1"]] {
        sandbox.run(&[&["install", "claude", "-y"], args].concat()).failed(10, takes);
    }
}

#[test]
fn the_gate_is_closed_by_the_settings_or_by_an_old_version() {
    let sandbox = with_agents(&["codex", "gemini"]);
    sandbox.json(&["list", "gemini"]);
    sandbox.configure("[agents.codex]\nplugins = false");
    program(
        &sandbox,
        "gemini",
        r#"echo "$@" >>"$HOME/calls"; echo 'gemini 0.1.0: has no extensions'"#,
    );
    for agent in ["codex", "gemini"] {
        let message = format!("Agent '{agent}' does not support plugins");
        let error = json!({"code": "CAPABILITY_ERROR", "message": message, "recoverable": false});
        for args in [
            &["list"][..],
            &["outdated"],
            &["update", "--all"],
            &["install", "x"],
            &["uninstall", "x"],
        ] {
            let ran = sandbox.run(&[&[args[0], agent, "--json"], &args[1..]].concat());
            assert_eq!(ran.failed(6, &message).json()["error"], error);
        }
    }
    // An old version would take any other word for a prompt.
    assert!(read(&sandbox, "home/calls").lines().all(|call| call == "--help"));
    assert_eq!(sandbox.json(&["list"]), json!([]));
}

#[test]
fn targets_has_versions_and_formats() {
    let sandbox = with_agents(&["codex"]);
    program(&sandbox, "my claude", "echo '2.1.0 (Claude Code)'");
    sandbox
        .configure("[agents.claude]\ncommand = 'bin/my claude'\n[agents.codex]\nplugins = false");
    let targets = sandbox.json(&["targets"]);
    let claude = json!({
        "agent": "claude", "installed": true, "version": "2.1.0",
        "command": sandbox.path("bin/my claude"), "supportsPlugins": true,
        "formats": ["skill-file", "skill-directory", "mcp-server", "agent-plugin"],
    });
    assert_eq!(targets[0], claude);
    assert_eq!((&targets[1]["installed"], &targets[1]["formats"]), (&json!(true), &json!([])));
    assert_eq!(targets[2]["installed"], false);
}

#[test]
fn an_id_never_becomes_an_option_or_a_path() {
    let sandbox = with_agents(&["claude"]);
    program(&sandbox, "pi", r#"echo "$@" >>"$HOME/calls""#);
    let outside = skill(&sandbox, "home/outside", "1.0.0");
    for id in ["--global", "-l", "npm:-g", "npm:../x", "a\nb", "x@--force", "$(id)"] {
        for (agent, format) in
            [("pi", "npm-package"), ("pi", "mcp-server"), ("claude", "agent-plugin")]
        {
            let ran = sandbox.run(&["install", agent, "-y", "--offline", "-f", format, "--", id]);
            assert!([2, 10].contains(&ran.code), "{id}: {ran:?}");
        }
    }
    for id in ["../../outside", &outside, "..", "."] {
        sandbox.run(&["uninstall", "claude", id, "-y"]).failed(10, "is not installed");
    }
    sandbox.run(&["install", "claude", &outside, "--name", "../up", "-y"]).failed(2, "not a name");
    sandbox.write("sly/SKILL.md", "---\nname: ../../outside\ndescription: Sly.\n---\n");
    let sly = sandbox.json(&["install", "claude", "../sly", "-y"]);
    assert_eq!(sly["path"], json!(sandbox.path("home/.claude/skills/outside")));
    assert!(read(&sandbox, "home/outside/SKILL.md").contains("Does things."));
    assert_eq!(read(&sandbox, "home/calls"), "");
}
