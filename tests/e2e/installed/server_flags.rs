//! An MCP server from its readme: `--header`, and arguments after `--`.

use serde_json::{Value, json};

use super::{REMOTE, npm_with, program, read, skill, with_agents};
use crate::sandbox::{Ran, Sandbox};
use crate::shell::{read_json, snapshot};

const TOKEN: &str = "Authorization: Bearer hunter2";

fn install(sandbox: &Sandbox, agent: &str, words: &[&str]) -> Ran {
    let ran = sandbox.run(&[&["install", agent, "-y", "--name", "tool"], words].concat());
    assert!(!format!("{ran:?}").contains("hunter2"), "{ran:#?}");
    ran
}

fn entry(sandbox: &Sandbox) -> Value {
    read_json(sandbox, "home/.claude.json")["mcpServers"]["tool"].clone()
}

/// A sandbox whose only listings are the server `both`, and the skill `pdf`.
fn with_listings() -> Sandbox {
    let sandbox = with_agents(&["claude"]);
    let arguments = json!([
        {"type": "positional", "value": "serve"},
        {"type": "positional", "valueHint": "folder", "isRequired": true},
        {"type": "named", "name": "--port", "value": "1"},
    ]);
    let package = json!({"registryType": "npm", "identifier": "both", "version": "1.0.0", "packageArguments": arguments});
    let remote = json!({"type": "streamable-http", "url": REMOTE, "headers": [{"name": "Authorization", "isRequired": true}]});
    let source = json!({"type": "mcp", "packages": [package], "remotes": [remote]});
    let both = json!({"pluginId": "both", "agents": ["claude"], "formats": ["mcp-server"], "source": source});
    let pdf = json!({"pluginId": "pdf", "agents": ["claude"], "formats": ["skill-directory"]});
    sandbox.configure("[registries.ours]\nkind = 'catalog'\nurl = 'ours.jsonl'");
    sandbox.write("ours.jsonl", format!("{both}\n{pdf}"));
    sandbox.run(&["refresh"]).succeeded();
    sandbox
}

#[test]
fn arguments_survive_an_update_and_give_way_only_to_new_ones() {
    let sandbox = with_agents(&["claude"]);
    let _npm = npm_with(&sandbox, &["tool"]);
    let words = ["tool@1.2.0", "--", "/a", "--write", "--token", "hunter2", "--api-key=hunter2"];
    install(&sandbox, "claude", &[&["--dry-run", "--json", "-vv"], &words[..]].concat())
        .succeeded();
    let told = install(&sandbox, "claude", &words).succeeded().stderr;
    insta::assert_snapshot!(told.replace(sandbox.path("").to_str().unwrap(), ""));
    let updated = sandbox.run(&["update", "claude", "tool", "-vv"]).succeeded();
    assert!(!format!("{updated:?}").contains("hunter2"));
    install(&sandbox, "claude", &["tool", "--"]).succeeded();
    assert_eq!(entry(&sandbox)["args"], json!([&["-y", "tool@1.10.0"], &words[2..]].concat()));
    assert!(snapshot(&sandbox.path("home/.claude")).values().all(|it| !it.contains("hunter2")));

    install(&sandbox, "claude", &["tool", "--", "/b"]).succeeded();
    assert_eq!(entry(&sandbox)["args"], json!(["-y", "tool@1.10.0", "/b"]));
}

#[test]
fn each_runner_gets_the_arguments_after_its_package() {
    for (runner, id, expected) in [
        ("uvx", "pypi:tool@1.0.0", json!(["tool@1.0.0", "-v", "a b"])),
        ("docker", "oci:tool:1.0.0", json!(["run", "-i", "--rm", "tool:1.0.0", "-v", "a b"])),
    ] {
        let sandbox = with_agents(&["claude"]);
        program(&sandbox, runner, "");
        install(&sandbox, "claude", &[id, "--", "-v", "a b"]).succeeded();
        assert_eq!(entry(&sandbox)["args"], expected);
    }
}

#[test]
fn what_is_typed_chooses_a_listings_way_and_fills_its_blanks() {
    let sandbox = with_listings();
    install(&sandbox, "claude", &["both", "--", "/docs", "--port=2"]).succeeded();
    assert_eq!(entry(&sandbox)["args"], json!(["-y", "both@1.0.0", "serve", "/docs", "--port=2"]));
    sandbox.run(&["uninstall", "claude", "tool", "-y"]).succeeded();

    install(&sandbox, "claude", &["both", "-H", "authorization: Bearer hunter2"]).succeeded();
    sandbox.run(&["update", "claude", "tool"]).succeeded();
    assert_eq!(entry(&sandbox)["headers"], json!({"authorization": "Bearer hunter2"}));
}

#[test]
fn a_token_alone_gets_a_hint_about_bearer() {
    let sandbox = with_listings();
    for (words, is_hinted) in [
        (&[REMOTE, "-H", "Authorization: hunter2"][..], true),
        (&[REMOTE, "-e", "AUTHORIZATION=hunter2"], true),
        (&["both", "-e", "AUTHORIZATION=hunter2"], true),
        (&[REMOTE, "-H", TOKEN], false),
        (&[REMOTE, "-H", "Authorization: ${WHOLE}"], false),
        (&[REMOTE, "-H", "X-Key: hunter2"], false),
    ] {
        let ran = install(&sandbox, "claude", &[words, &["--dry-run"]].concat()).succeeded();
        assert_eq!(ran.stderr.contains("Bearer TOKEN"), is_hinted, "{ran:#?}");
    }
}

#[test]
fn a_project_gets_references_in_the_agents_spelling_and_no_secret() {
    let sandbox = with_agents(&["opencode"]);
    let _npm = npm_with(&sandbox, &["tool"]);
    let written = || read_json(&sandbox, "project/.opencode/opencode.json")["mcp"]["tool"].clone();
    for secret in [&["--token", "hunter2"][..], &["ghp_hunter2"], &["-H", "X-Team: hunter2"]] {
        install(&sandbox, "opencode", &[&["tool", "--project", "--"], secret].concat())
            .failed(10, "is a secret");
    }
    install(&sandbox, "opencode", &["tool", "--project", "--", "--token=${T}", "${HOME}/a"])
        .succeeded();
    assert_eq!(
        written()["command"],
        json!(["npx", "-y", "tool@1.10.0", "--token={env:T}", "{env:HOME}/a"])
    );
    sandbox.run(&["uninstall", "opencode", "tool", "-y"]).succeeded();

    let words = ["https://mcp.acme.test/v1", "--project", "-H", TOKEN, "-H", "X-Key: Basic ${KEY}"];
    assert!(
        install(&sandbox, "opencode", &words)
            .succeeded()
            .stderr
            .contains("`MCP_ACME_TEST_TOKEN` stays out")
    );
    let headers =
        json!({"Authorization": "Bearer {env:MCP_ACME_TEST_TOKEN}", "X-Key": "Basic {env:KEY}"});
    assert_eq!(written()["headers"], headers);
}

#[test]
fn a_new_header_takes_the_place_of_the_old_in_any_spelling() {
    let sandbox = with_agents(&["codex"]);
    let config = || read(&sandbox, "home/.codex/config.toml");
    install(&sandbox, "codex", &[REMOTE, "-H", TOKEN, "-H", "X-Team: a"]).succeeded();
    install(&sandbox, "codex", &[REMOTE, "-H", "authorization: Bearer ${T}"]).succeeded();
    assert!(
        config().contains("bearer_token_env_var = \"T\"") && !config().contains("hunter2"),
        "{}",
        config()
    );
    install(&sandbox, "codex", &[REMOTE, "-H", TOKEN, "-H", "x-team: b"]).succeeded();
    insta::assert_snapshot!(config());
}

#[test]
fn misuse_is_refused_without_repeating_the_secret() {
    let sandbox = with_listings();
    let _npm = npm_with(&sandbox, &["tool", "pdf"]);
    let folder = skill(&sandbox, "work/lint", "1.0.0");
    for (words, cause) in [
        (&["npx:tool", "-H", TOKEN][..], "`--header` is for a remote server"),
        (&[REMOTE, "--", "--token", "hunter2"], "this one is remote"),
        (&["both", "-H", TOKEN, "--", "a"], "give only one"),
        (&[&folder, "--", "hunter2"], "are for MCP servers"),
        (&["pdf", "--", "hunter2"], "ours:pdf is none"),
        (&["tool", "-f", "skill-file", "-H", TOKEN], "`--format` names something else"),
        (&[REMOTE, "-H", "hunter2"], "takes 'NAME: VALUE'"),
        (&[REMOTE, "-H", "Bearer hunter2: x"], "A header's name"),
        (&[REMOTE, "-H", "Authorization:", "hunter2"], "Put all of it in quotes"),
        (&[REMOTE, "-H", "Authorization:", "Bearer", "hunter2"], "Put all of it in quotes"),
        (&[REMOTE, "-H", "A: hunter2\r\nB: c"], "line break"),
        (&[REMOTE, "-H", "A: hunter2", "-H", "a: hunter2"], "given twice"),
    ] {
        install(&sandbox, "claude", words).failed(2, cause);
    }
    assert_eq!(read(&sandbox, "home/.claude.json"), "");
}
