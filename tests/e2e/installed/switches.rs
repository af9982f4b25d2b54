//! `amux enable` and `amux disable`. `tests/agents/switches.rs` has what the real agents make of them.

use amux::{Agent, ErrorKind};
use serde_json::json;

use super::{REMOTE, read, skill, with_agents};
use crate::sandbox::{Ran, Sandbox};
use crate::shell::{read_json, snapshot};

const CURSORS_EXTENSIONS: &str = "home/.cursor/extensions/extensions.json";

/// All that a command printed, without the sandbox's folder.
fn said(sandbox: &Sandbox, words: &[&str]) -> String {
    let Ran { code, stdout, stderr } = sandbox.run(words);
    format!("$ amux {}\n{stderr}{stdout}exit {code}\n", words.join(" "))
        .replace(sandbox.path("").to_str().unwrap(), "")
}

#[test]
fn off_and_on_gives_back_every_byte_of_the_users_settings() {
    let pi = "{\n  \"packages\": [\n    {\n      \"source\": \"npm:lint\",\n      \"skills\": [\"a\"],\n      \"autoload\": true\n    }\n  ]\n}\n";
    for (agent, folder, file, text) in [
        ("claude", ".claude", "settings.json", "{\n  // Mine\n  \"model\": \"opus\"\n}\n"),
        ("claude", ".claude", "settings.json", r#"{"skillOverrides": {"lint": "name-only"}}"#),
        ("codex", ".codex", "config.toml", "# Mine\r\nmodel = 'a'\r\n\r\n[tui]\r\na = 1\r\n"),
        (
            "codex",
            ".codex",
            "config.toml",
            "[[skills.config]]\nname = 'b' # Mine\nenabled = false\n",
        ),
        (
            "codex",
            ".codex",
            "config.toml",
            "[mcp_servers.lint]\ncommand = 'a'\nenabled = true # Mine\n",
        ),
        ("gemini", ".gemini", "settings.json", r#"{"skills": {"disabled": ["b"]}}"#),
        (
            "copilot",
            ".copilot",
            "settings.json",
            "\u{feff}{\n  \"disabledSkills\": [\n    // Mine\n  ]\n}\n",
        ),
        (
            "opencode",
            ".config/opencode",
            "opencode.json",
            r#"{"permission": {"skill": {"lint": "ask"}}}"#,
        ),
        ("opencode", ".config/opencode", "opencode.json", r#"{"permission": {"skill": "ask"}}"#),
        ("pi", ".pi/agent", "settings.json", pi),
        ("omp", ".omp/agent", "config.yml", "# Mine\ntheme: dark\n"),
        ("openclaw", ".openclaw", "openclaw.json", "{\n  logging: {level: 'warn'}, // Mine\n}\n"),
        ("hermes", ".hermes", "config.yaml", "skills:\n  disabled:\n  - b # Mine\nmodel: a\n"),
        ("hermes", ".hermes", "config.yaml", "mcp_servers:\n  lint:\n    command: a\nmodel: a\n"),
    ] {
        let (sandbox, file) = (with_agents(&[agent]), format!("home/{folder}/{file}"));
        sandbox.write(&file, text);
        if !text.contains("mcp_servers") && !text.contains("packages") {
            skill(&sandbox, &format!("home/{folder}/skills/lint"), "1.0.0");
        }
        assert_eq!(sandbox.json(&["disable", "lint"])[0]["enabled"], false, "{text}");
        assert_ne!(read(&sandbox, &file), text);
        assert_eq!(sandbox.json(&["enable", agent, "lint"])["enabled"], true, "{text}");
        assert_eq!(read(&sandbox, &file), text);
    }
}

#[test]
fn each_outcome_is_told() {
    let sandbox = with_agents(&["claude", "codex", "cursor", "pi"]);
    sandbox.write(CURSORS_EXTENSIONS, "[]");
    skill(&sandbox, "home/.codex/skills/lint", "1.0.0");
    sandbox.run(&["install", "claude", REMOTE, "--name", "notes", "-y"]).succeeded();
    let told = [
        &["disable", "codex", "lint", "--dry-run"][..],
        &["disable", "lint"],
        &["disable", "codex", "lint"],
        &["enable", "lint"],
        &["disable", "notes"],
        &["enable", "note"],
    ];
    insta::assert_snapshot!(told.map(|words| said(&sandbox, words)).concat());
}

#[test]
fn a_setting_that_overrules_the_switch_is_named_and_left_alone() {
    let sandbox = with_agents(&["claude", "gemini", "omp"]);
    skill(&sandbox, "home/.claude/skills/lint", "1.0.0");
    skill(&sandbox, "home/.omp/agent/skills/draft-a", "1.0.0");
    sandbox.write("home/.claude/skills/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let projects =
        json!({"skillOverrides": {"lint": "off"}, "enabledPlugins": {"kit@skills-dir": false}});
    sandbox.write("project/.claude/settings.json", projects.to_string());
    let banned = json!({"mcpServers": {"notes": {"url": REMOTE}}, "mcp": {"excluded": ["Notes"]}});
    sandbox.write("home/.gemini/settings.json", banned.to_string());
    sandbox.write("home/.omp/agent/config.yml", "skills:\n  ignoredSkills: [draft-*]\n");
    let before = snapshot(&sandbox.path("project"));
    let told = [
        ["enable", "claude", "lint"],
        ["disable", "claude", "lint"],
        ["enable", "claude", "lint"],
        ["enable", "claude", "kit"],
        ["enable", "gemini", "notes"],
        ["enable", "omp", "draft-a"],
    ];
    insta::assert_snapshot!(told.map(|words| said(&sandbox, &words)).concat());
    assert_eq!(snapshot(&sandbox.path("project")), before);
}

#[test]
fn a_switch_changes_no_other_agent() {
    let sandbox = with_agents(&["codex", "gemini", "pi", "omp"]);
    skill(&sandbox, "home/.agents/skills/lint", "1.0.0");
    sandbox.run(&["disable", "codex,pi", "lint"]).succeeded();
    let states = ["codex", "gemini", "pi", "omp"]
        .map(|it| sandbox.json(&["list", it])[0]["enabled"].clone());
    assert_eq!(states, [false, true, false, true]);

    let shared = sandbox.write(
        "home/.pi/agent/mcp.json",
        json!({"mcpServers": {"notes": {"url": REMOTE}}}).to_string(),
    );
    fs_err::create_dir_all(sandbox.path("home/.omp/agent")).unwrap();
    fs_err::os::unix::fs::symlink(shared, sandbox.path("home/.omp/agent/mcp.json")).unwrap();
    sandbox.run(&["disable", "pi", "notes"]).failed(10, "name `pi,omp`");
    sandbox.run(&["disable", "pi,omp", "notes"]).succeeded();
}

#[test]
fn a_packages_part_that_was_off_before_stays_off() {
    let sandbox = with_agents(&["hermes"]);
    sandbox.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    sandbox.write("kit/.mcp.json", json!({"notes": {"type": "http", "url": REMOTE}}).to_string());
    skill(&sandbox, "kit/skills/a", "1.0.0");
    skill(&sandbox, "kit/skills/b", "1.0.0");
    sandbox.write("home/.hermes/config.yaml", "skills:\n  disabled: [kit-b]\n");
    sandbox.run(&["add", "../kit", "-y"]).succeeded();
    let before = read(&sandbox, "home/.hermes/config.yaml");
    assert_eq!(sandbox.json(&["disable", "hermes", "kit"])["enabled"], false);
    assert_eq!(sandbox.json(&["enable", "hermes", "kit"])["enabled"], true);
    assert_eq!(read(&sandbox, "home/.hermes/config.yaml"), before);
}

#[test]
fn an_uninstall_takes_a_servers_switches_from_every_project_that_meant_it() {
    let sandbox = with_agents(&["claude"]);
    let (notes, off) = (json!({"notes": {"url": REMOTE}}), json!(["notes"]));
    let with_own = json!({"mcpServers": notes, "disabledMcpServers": off});
    let projects = json!({"/a": {"disabledMcpServers": off, "x": 1}, "/b": with_own});
    sandbox
        .write("home/.claude.json", json!({"mcpServers": notes, "projects": projects}).to_string());
    sandbox.run(&["disable", "notes"]).succeeded();
    sandbox.run(&["uninstall", "notes", "-y"]).succeeded();
    assert_eq!(
        read_json(&sandbox, "home/.claude.json")["projects"],
        json!({"/a": {"x": 1}, "/b": with_own})
    );
}

#[tokio::test]
async fn the_library_switches_and_says_where_it_cannot() {
    let sandbox = with_agents(&["claude", "cursor"]);
    sandbox.write(CURSORS_EXTENSIONS, "[]");
    skill(&sandbox, "home/.claude/skills/lint", "1.0.0");
    let amux = sandbox.library();
    assert!(!amux.disable(Agent::Claude, "lint").await.unwrap().enabled);
    assert!(amux.enable(Agent::Claude, "lint").await.unwrap().enabled);
    assert_eq!(amux.disable(Agent::Cursor, "lint").await.unwrap_err().kind, ErrorKind::Unsupported);
}
