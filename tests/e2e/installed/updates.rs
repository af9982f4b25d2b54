//! `outdated` and `update`.

use amux_testkit::{Fault, Reply, Server};

use super::{npm_with, read, site, skill, skill_text, with_agents};
use crate::sandbox::Sandbox;

/// Claude with two skills at 1.0.0: first `bad`, whose source answers 500, and then `good`, whose
/// source has 2.0.0.
fn with_a_broken_source() -> (Sandbox, Server) {
    let sandbox = with_agents(&["claude"]);
    let site = site(&[("bad", &skill_text("bad", "1.0.0"))]);
    // Project skills are listed after the user's where the file system dates them alike.
    sandbox.json(&["install", "claude", &skill(&sandbox, "good", "1.0.0"), "--project", "-y"]);
    sandbox.json(&["install", "claude", &format!("{}/bad.md", site.root()), "-y"]);
    skill(&sandbox, "good", "2.0.0");
    site.heal();
    site.fail(Fault::status(500));
    (sandbox, site)
}

#[test]
fn outdated_says_unknown_where_it_could_not_check_and_changes_nothing() {
    let (sandbox, _site) = with_a_broken_source();
    let before = sandbox.json(&["list"]);
    let rows = sandbox.json(&["outdated"]);
    assert_eq!([&rows[0]["pluginId"], &rows[0]["status"]], ["bad", "unknown"]);
    assert!(rows[0]["reason"].as_str().unwrap().contains("500"), "{rows}");
    assert_eq!([&rows[1]["status"], &rows[1]["latestVersion"]], ["outdated", "2.0.0"]);
    let text = sandbox.run(&["outdated", "claude", "--offline"]).succeeded();
    assert_eq!(text.stderr, "2 plugins: 1 outdated, 1 could not be checked\n");
    assert_eq!(sandbox.json(&["list"]), before);
}

#[test]
fn update_all_stops_at_the_first_failure_unless_told_to_keep_going() {
    let (sandbox, _site) = with_a_broken_source();
    let good = || read(&sandbox, "project/.claude/skills/good/SKILL.md");
    sandbox.run(&["update", "claude", "--all"]).failed(10, "Could not update bad");
    sandbox.run(&["update", "claude", "good", "--dry-run"]).succeeded();
    assert_eq!(good(), skill_text("good", "1.0.0"));
    let ran = sandbox.run(&["update", "claude", "--all", "--keep-going"]).failed(10, "bad: ");
    assert!(ran.stdout.contains("1.0.0 → 2.0.0  updated"), "{ran:?}");
    assert_eq!(good(), skill_text("good", "2.0.0"));
}

#[test]
fn an_update_keeps_a_copy_of_the_users_changes() {
    let sandbox = with_agents(&["claude"]);
    let site = site(&[("", &skill_text("pdf", "1.0.0"))]);
    sandbox.json(&["install", "claude", &format!("{}/SKILL.md", site.root()), "-y"]);
    sandbox.write("home/.claude/skills/pdf/notes.md", "Mine");
    site.heal();
    site.fail(Fault::reply(Reply::text(&skill_text("pdf", "1.1.0"))));
    let ran = sandbox.run(&["update", "claude", "pdf"]).succeeded();
    let copy = ran.stderr.lines().find_map(|line| line.split_once("a copy goes to ")).unwrap().1;
    assert_eq!(read(&sandbox, &format!("{copy}/notes.md")), "Mine");
}

#[test]
fn a_servers_pin_moves_and_the_rest_of_its_file_stays() {
    let sandbox = with_agents(&["claude", "codex", "hermes"]);
    let _npm = npm_with(&sandbox, &["notes"]);
    let json = r#"{"mcpServers": {"loose": {"command": "npx", "args": ["notes"]},
        "pinned": {"command": "NPX.cmd", "args": ["-y", /* Mine */ "notes@1.2.0", "--mine"]}}}"#;
    let toml = "[mcp_servers.a]\ncommand = 'npx'\nargs = [\n  \"notes@1.2.0\", # Mine\n  'b',\n]\n";
    let yaml =
        "mcp_servers:\n  a:\n    command: npx\n    args:\n    - \"notes@1.2.0\" # Mine\n    - b\n";
    for (agent, file, text) in [
        ("claude", "home/.claude.json", json),
        ("codex", "home/.codex/config.toml", toml),
        ("hermes", "home/.hermes/config.yaml", yaml),
    ] {
        sandbox.write(file, text);
        sandbox.json(&["update", agent, "--all"]);
        assert_eq!(read(&sandbox, file), text.replace("1.2.0", "1.10.0"));
    }
}
