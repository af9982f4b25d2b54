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
