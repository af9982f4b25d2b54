//! The user's files: what is kept, and what is never touched.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use fs_err::os::unix::fs::symlink;
use serde_json::json;

use super::{REMOTE, npm_with, read, read_json, skill, skill_text, with_agents};

#[test]
fn adding_a_server_keeps_comments_and_unknown_keys() {
    let sandbox = with_agents(&["codex"]);
    let toml = "# keep\n[mcp_servers.one]\ncommand = 'one' # too\nfuture = 1\n";
    let json = r#"{"theme": 1, "mcpServers": {"one": {"command": "a"}, "two": {"url": "b"},}}"#;
    for (agent, file, text) in [("codex", "config.toml", toml), ("cursor", "mcp.json", json)] {
        let file = format!("home/.{agent}/{file}");
        sandbox.write(&file, text);
        let before = sandbox.ids(&["list", agent]);
        sandbox.json(&["install", agent, REMOTE, "--name", "new", "-y"]);
        assert_eq!(sandbox.ids(&["list", agent])[1..], before);
        assert!(read(&sandbox, &file).starts_with(&text[..12]));
    }
    assert!(read(&sandbox, "home/.codex/config.toml").starts_with(toml));
}

#[test]
fn a_file_that_does_not_parse_is_left_alone() {
    let sandbox = with_agents(&["claude", "codex", "hermes"]);
    for (agent, file, text) in [
        ("claude", "home/.claude.json", r#"{"token": "hunter2" "mcpServers": {}}"#),
        ("codex", "home/.codex/config.toml", "token = hunter2"),
        ("hermes", "home/.hermes/config.yaml", "token: [hunter2\nmodel: x"),
    ] {
        sandbox.write(file, text);
        let ran = sandbox.run(&["install", agent, REMOTE, "-y"]).failed(10, "does not parse");
        assert!(ran.stderr.contains("line") && !ran.stderr.contains("hunter2"), "{ran:?}");
        assert_eq!(read(&sandbox, file), text);
    }
}

#[test]
fn an_edit_keeps_the_files_mode_and_link() {
    let sandbox = with_agents(&["claude"]);
    let real = sandbox.write("dotfiles/claude.json", "{}");
    fs_err::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("../dotfiles/claude.json", sandbox.path("home/.claude.json")).unwrap();
    sandbox.json(&["install", "claude", REMOTE, "--name", "new", "-y"]);
    assert!(sandbox.path("home/.claude.json").is_symlink());
    assert_eq!(read_json(&sandbox, "dotfiles/claude.json")["mcpServers"]["new"]["url"], REMOTE);
    assert_eq!(fs_err::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_secret_is_neither_shown_nor_written_to_the_project() {
    let sandbox = with_agents(&["claude"]);
    let _npm = npm_with(&sandbox, &["notes"]);
    let install =
        ["install", "claude", "notes", "-f", "mcp-server", "-e", "API_KEY=hunter2", "-yv"];
    for more in [&["--dry-run"][..], &["--project"], &[]] {
        let ran = sandbox.run(&[&install, more].concat()).succeeded();
        assert!(!format!("{ran:?}").contains("hunter2"), "{ran:?}");
    }
    let env = |file| read_json(&sandbox, file)["mcpServers"]["notes"]["env"].take();
    assert_eq!(env("project/.mcp.json"), json!({"API_KEY": "${API_KEY}"}));
    assert_eq!(env("home/.claude.json"), json!({"API_KEY": "hunter2"}));
    let mode = fs_err::metadata(sandbox.path("home/.claude.json")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn install_overwrites_nothing_else_of_the_same_name() {
    let sandbox = with_agents(&["claude"]);
    skill(&sandbox, "home/.claude/skills/mine", "1.0.0");
    sandbox.json(&["install", "claude", &skill(&sandbox, "real/bird", "1.0.0"), "-y"]);
    for folder in ["other/mine", "evil/bird"] {
        let install = ["install", "claude", &skill(&sandbox, folder, "9.0.0"), "-y"];
        sandbox.run(&install).failed(10, "already has something else");
    }
    let plugins = sandbox.json(&["list", "claude"]);
    assert_eq!([&plugins[0]["version"], &plugins[1]["version"]], ["1.0.0"; 2]);

    sandbox.json(&["install", "claude", "../evil/bird", "--name", "crow", "-y"]);
    assert_eq!(sandbox.json(&["outdated", "claude"]), json!([]));
    let again = sandbox.run(&["install", "claude", "../real/bird", "-y"]).succeeded();
    assert_eq!(again.stdout, "bird@1.0.0 is already installed for claude\n");
}

#[test]
fn uninstall_never_deletes_what_a_link_leads_to() {
    let sandbox = with_agents(&["codex"]);
    let (one, _) = (skill(&sandbox, "work/one", "1.0.0"), skill(&sandbox, "many/two", "1.0.0"));
    fs_err::create_dir_all(sandbox.path("home/.codex/skills")).unwrap();
    symlink(one, sandbox.path("home/.codex/skills/one")).unwrap();
    symlink(sandbox.path("many"), sandbox.path("home/.codex/skills/many")).unwrap();
    sandbox.json(&["uninstall", "codex", "one", "-y"]);
    sandbox.run(&["uninstall", "codex", "two", "-y"]).failed(10, "remove the link instead");
    assert_eq!(sandbox.ids(&["list", "codex"]), ["two"]);
    assert_eq!(read(&sandbox, "work/one/SKILL.md"), skill_text("one", "1.0.0"));
}

#[test]
fn a_shared_skill_goes_only_if_all_who_own_it_are_named() {
    let sandbox = with_agents(&["codex", "opencode", "claude"]);
    skill(&sandbox, "home/.claude/skills/claudes", "1.0.0");
    let refused = sandbox.run(&["uninstall", "opencode", "claudes", "-y"]);
    refused.failed(10, "is also claude's, so it was left alone");
    assert_eq!(sandbox.ids(&["list", "claude"]), ["claudes"]);
    let plan = sandbox.json(&["uninstall", "claude", "claudes", "--dry-run"]);
    assert!(plan["warnings"].to_string().contains("also read by opencode"), "{plan}");

    skill(&sandbox, "home/.agents/skills/shared", "1.0.0");
    sandbox.run(&["uninstall", "codex", "shared", "-y"]).failed(10, "name `codex,opencode`");
    sandbox.json(&["uninstall", "codex,opencode", "shared", "-y"]);
    assert_eq!(sandbox.ids(&["list", "codex"]), [""; 0]);
}

#[test]
fn front_matter_is_read_however_it_was_saved() {
    let sandbox = with_agents(&["claude"]);
    let text = "---\nname: tidy\ndescription: Clean up. Flags: --all\n---\nHello.\n";
    sandbox.write("project/tidy.md", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let ran = sandbox.run(&["install", "claude", "tidy.md", "-y", "--json"]).succeeded();
    assert_eq!(ran.json()["description"], "Clean up. Flags: --all");
    assert!(ran.stderr.contains("warning: SKILL.md"), "{ran:?}");
}

#[test]
fn the_default_scope_is_the_project_only_for_opencodes_skills_in_one() {
    let sandbox = with_agents(&["claude", "opencode"]);
    let folder = skill(&sandbox, "pdf", "1.0.0");
    let outside = sandbox.json(&["install", "opencode", &skill(&sandbox, "loose", "1.0.0"), "-y"]);
    assert_eq!(outside["scope"], "user");
    fs_err::create_dir(sandbox.path("project/.git")).unwrap();
    let both = sandbox.json(&["install", "opencode,claude", &folder, "-y"]);
    assert_eq!([&both[0]["scope"], &both[1]["scope"]], ["project", "user"]);
    assert_eq!(sandbox.json(&["install", "opencode", REMOTE, "-y"])["scope"], "user");

    sandbox.json(&["install", "claude", &folder, "--project", "-y"]);
    sandbox.run(&["uninstall", "claude", "pdf", "-y"]).failed(2, "`--global` or `--project`");
    sandbox.json(&["uninstall", "claude", "pdf", "--global", "-y"]);
    assert_eq!(sandbox.json(&["list", "claude"])[0]["scope"], "project");
}

#[test]
fn an_edit_waits_for_the_agents_own_lock() {
    for (agent, file) in
        [("claude", "home/.claude.json"), ("openclaw", "home/.openclaw/openclaw.json")]
    {
        let sandbox = with_agents(&[agent]);
        let lock = sandbox.write(&format!("{file}.lock"), "");
        let mut amux = sandbox.command(&["install", agent, REMOTE, "--name", "new", "-yv"]);
        let mut amux = amux.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(amux.stderr.take().unwrap()).lines().map_while(Result::ok);
        assert!(log.any(|line| line.contains("waiting for")));
        sandbox.write(file, r#"{"theirs": 1}"#);
        fs_err::remove_file(&lock).unwrap();
        log.for_each(drop);
        assert!(amux.wait().unwrap().success() && !lock.exists());
        assert!(read(&sandbox, file).contains("theirs") && read(&sandbox, file).contains(REMOTE));
    }
}
