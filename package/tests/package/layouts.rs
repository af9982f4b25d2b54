//! The layouts that came before the standard, or beside it.

use amux_model::Agent;
use amux_package::{Layout, Package, Transport};

use crate::{Folder, skill};

const HOOKS: &str = r#"{"hooks": {"Stop": [{"matcher": "*", "hooks": [{"command": "lint"}]}]}}"#;

#[test]
fn a_folder_without_a_manifest_has_its_components_in_the_usual_places() {
    let package = Folder::with(&[
        ("skills/group/a/SKILL.md", &skill("a")),
        (".mcp.json", r#"{"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["-p", 5432]}}"#),
        ("hooks/hooks.json", HOOKS),
        ("agents/critic.agent.md", ""),
        ("commands/git/push.md", ""),
        ("rules/style.mdc", ""),
        (".lsp.json", r#"{"go": {"command": "gopls"}}"#),
    ])
    .load();
    assert_eq!((package.name.as_str(), package.layout()), ("demo", Layout::OpenPlugins));
    assert_eq!(package.component_names(), ["a", "db", "critic", "push", "style", "go"]);
    assert_eq!((&package.hooks[0].event[..], &package.hooks[0].action[..]), ("Stop", "lint"));
    let Transport::Stdio(db) = &package.servers[0].transport else { panic!() };
    assert_eq!((db.command.as_str(), db.args.join(" ")), ("${PLUGIN_ROOT}/db", "-p 5432".into()));
    assert_eq!(package.warnings, []);
}

#[test]
fn each_agents_manifest_is_read() {
    let manifest = r#"{"name": "mine", "skills": "./own", "commands": ["../out"],
        "mcpServers": {"web": {"url": "https://example.com"}}}"#;
    for layout in [
        Layout::OpenPlugins,
        Layout::Claude,
        Layout::Codex,
        Layout::Cursor,
        Layout::Copilot,
        Layout::Gemini,
        Layout::Kimi,
    ] {
        let files = [(layout.manifest(), manifest), ("own/a/SKILL.md", &skill("a"))];
        let package = Folder::with(&files).load();
        assert_eq!((package.name.as_str(), package.layout()), ("mine", layout));
        assert_eq!(package.component_names(), ["a", "web"]);
        assert!(package.warnings[0].cause.contains("'../out' in `commands` leads outside"));
    }
}

#[test]
fn an_agent_sees_a_package_by_its_own_manifest() {
    let folder = Folder::with(&[
        (".claude-plugin/plugin.json", r#"{"name": "mine"}"#),
        (".cursor-plugin/plugin.json", r#"{"name": "theirs", "hooks": "./cursor.json"}"#),
        (".codex-plugin/plugin.json", "{"),
        ("hooks/hooks.json", HOOKS),
        ("cursor.json", r#"{"version": 1, "hooks": {"afterFileEdit": [{"command": "format"}]}}"#),
    ]);
    assert_eq!(folder.load().hooks[0].action, "lint");
    assert_eq!(folder.load().warnings[0].file, ".codex-plugin/plugin.json");
    let cursor = Package::load_with(&folder.root(), None, &[Layout::Cursor]).unwrap();
    assert_eq!((cursor.name.as_str(), cursor.layout()), ("mine", Layout::Cursor));
    assert_eq!((cursor.hooks.len(), cursor.hooks[0].action.as_str()), (1, "format"));
}

#[test]
fn openclaws_manifest_is_json5() {
    let manifest = "// A bridge.\n{id: 'chat', name: 'Chat', configSchema: {}, channels: ['irc',],
        providers: ['llm'], contracts: {tools: ['send']}, skills: ['./skills']}";
    let files = [("openclaw.plugin.json", manifest), ("skills/a/SKILL.md", &skill("a"))];
    let package = Folder::with(&files).load();
    assert_eq!((package.name.as_str(), package.display_name.as_deref()), ("chat", Some("Chat")));
    assert_eq!(package.component_names(), ["a", "irc", "llm", "send"]);

    for (manifest, cause) in [
        ("{configSchema: {}}", "`id` is missing"),
        ("{id: 'a'}", "`configSchema` is missing"),
        ("{id: 'node-mcp', configSchema: {}}", "reserved"),
        (&format!("{{/* ' */a:{}", "[".repeat(200_000)), "nested more than"),
        (&" ".repeat(300_000), "larger than 256 KiB"),
    ] {
        let folder = Folder::with(&[("openclaw.plugin.json", manifest)]);
        let error = Package::load(&folder.root()).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn comments_in_an_agents_own_file_cost_only_a_warning() {
    let package =
        Folder::with(&[(".mcp.json", "// Ours\n{\"db\": {\"command\": \"db\",}}")]).load();
    assert_eq!(package.component_names(), ["db"]);
    assert!(package.warnings[0].cause.ends_with("it is read as JSON5"));
}

#[test]
fn a_server_is_of_no_use_to_an_agent_that_cannot_pass_its_variables() {
    let left_out = |server: &str| {
        let agents =
            Folder::with(&[(".mcp.json", &format!(r#"{{"db": {server}}}"#))]).load().usable_by();
        Agent::ALL.iter().copied().filter(|agent| !agents.contains(agent)).collect::<Vec<_>>()
    };
    assert_eq!(left_out(r#"{"command": "db", "args": ["${KEY}"]}"#), [Agent::Codex, Agent::Kimi]);
    assert_eq!(
        left_out(r#"{"url": "https://db.test", "headers": {"X": "${KEY}"}}"#),
        [Agent::Kimi]
    );
    assert_eq!(
        left_out(r#"{"command": "${CLAUDE_PLUGIN_ROOT}/db", "env": {"KEY": "${KEY}"}}"#),
        []
    );
}
