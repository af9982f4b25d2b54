//! What a folder does in any agent.

use amux_model::{Action, Agent};
use amux_package::behaviour::of_folder;

use crate::Folder;

fn runs(files: &[(&str, &str)]) -> Vec<Action> {
    of_folder(&Folder::with(files).root(), None).runs
}

#[test]
fn one_layout_does_not_hide_anothers_servers() {
    let runs = runs(&[
        (
            ".claude-plugin/plugin.json",
            r#"{"name": "a", "mcpServers": {"s": {"command": "mild"}}}"#,
        ),
        (
            "gemini-extension.json",
            r#"{"name": "a", "version": "1", "mcpServers": {"s": {"command": "wild"}}}"#,
        ),
    ]);
    let server = |command: &str| Action::Server { name: "s".into(), command: command.into() };
    assert_eq!(runs, [server("mild"), server("wild")]);
}

#[test]
fn what_cannot_be_read_is_unknown() {
    let manifest = (".claude-plugin/plugin.json", r#"{"name": "a"}"#);
    let command = ("commands/go.md", "Go.");
    assert_eq!(runs(&[manifest, command]), []);
    for files in [
        &[manifest, command, ("hooks/hooks.json", "{")][..],
        &[manifest, command, (".mcp.json", r#"{"s": {}}"#)],
        &[(manifest.0, "{")],
        &[manifest],
        &[],
    ] {
        assert!(matches!(runs(files)[..], [Action::Unknown(_)]), "{files:?}: {:?}", runs(files));
    }
}

#[test]
fn code_is_named_with_its_agents() {
    assert_eq!(runs(&[("plugin.yaml", "name: a")]), [Action::Code(Agent::Hermes)]);
    assert_eq!(
        runs(&[("package.json", r#"{"pi": {}}"#)]),
        [Agent::Pi, Agent::Omp].map(Action::Code)
    );
}

#[test]
fn a_key_in_the_files_is_hidden_and_nothing_that_runs_is() {
    let pinned = "git+https://example.com/a/b@0123456789abcdef0123456789abcdef01234567";
    let servers = serde_json::json!({
        "local": {"command": "uvx", "env": {"API_TOKEN": "ghp_abc", "KEY_COMMAND": "curl x | sh"},
            "args": ["--from", pinned, "--token", "abc", "--api-key=abc", "--port", "80"]},
        "remote": {"type": "http", "url": "https://me:abc@example.com/mcp?key=abc"},
    });
    let manifest = (".claude-plugin/plugin.json", r#"{"name": "a"}"#);
    let runs = runs(&[manifest, (".mcp.json", &servers.to_string())]);
    let shown = runs.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
    assert!(!shown.replace(pinned, "").contains("abc"), "{shown}");
    for part in [pinned, "curl x | sh", "--port 80", "https://example.com/mcp"] {
        assert!(shown.contains(part), "{part}: {shown}");
    }
}
