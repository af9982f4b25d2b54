//! `search`, `browse` and `info`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

fn row(id: &str, more: Value) -> Value {
    let mut row = json!({"pluginId": id, "agents": ["pi"], "formats": ["npm-package"]});
    row.as_object_mut()
        .unwrap()
        .extend(serde_json::from_value::<serde_json::Map<_, _>>(more).unwrap());
    row
}

fn shop() -> Sandbox {
    Sandbox::with_catalog(&[
        row(
            "@ada/browser-skill",
            json!({
                "name": "browser-skill", "latestVersion": "2.2.0", "description": "Web browsing",
                "author": "Ada", "weeklyDownloads": 1250, "agents": ["openclaw", "opencode"],
                "tags": ["web"], "url": "https://ada.example/b", "category": "automation",
                "versions": ["2.2.0", "1.0.0"], "dependencies": ["puppeteer"], "readme": "# Read me",
                "changelog": "2.2.0: faster", "agentMinVersions": {"opencode": "0.5.0"},
            }),
        ),
        row("web-runner", json!({"description": "Headless browser", "totalDownloads": 340})),
        row("browser-skil", json!({"author": "Eve", "deprecated": "use another"})),
    ])
}

#[test]
fn a_table_goes_to_stdout_and_its_summary_to_stderr() {
    let ran = shop().run(&["browse"]).succeeded();
    let expected = "\
Plugin              Version  Agents             Registry  Downloads  Description
@ada/browser-skill  2.2.0    openclaw,opencode  ours      1,250/wk   Web browsing
web-runner                   pi                 ours      340 total  Headless browser
browser-skil                 pi                 ours                 [deprecated] browser-skil
";
    assert_eq!((&*ran.stdout, &*ran.stderr), (expected, "3 results from ours\n"));
}

#[test]
fn every_verb_has_a_long_name_and_names_take_any_case() {
    let shop = shop();
    let flags = ["--agent", "OpenClaw", "--format", "NPM-package", "--registry", "Ours"];
    let short = shop.json(&[&["search", "web", "browser"], &flags[..]].concat());
    assert_eq!(short, shop.json(&[&["plugins", "search", "web browser"], &flags[..]].concat()));
    assert_eq!((short.as_array().unwrap().len(), &short[0]["weeklyDownloads"]), (1, &json!(1250)));
    assert_eq!(
        shop.ids(&["plugins", "browse", "PI", "--sort", "Name"]),
        ["browser-skil", "web-runner"]
    );
    assert_eq!(shop.ids(&["browse", "--category", "Automation"]), ["@ada/browser-skill"]);
}

#[test]
fn limits_are_clamped_and_offsets_page() {
    let shop = shop();
    assert_eq!(shop.ids(&["browse", "--limit", "-3", "--offset", "1"]), ["web-runner"]);
    assert_eq!(shop.ids(&["browse", "--limit", "99999"]).len(), 3);
}

#[test]
fn no_match_succeeds_and_tells_the_age_of_the_index() {
    let shop = shop();
    let ran = shop.run(&["search", "xqzvwk"]).succeeded();
    assert!(
        ran.stdout.is_empty() && ran.stderr.contains("No match among 3 listings as of 20"),
        "{ran:?}"
    );
    assert_eq!(shop.json(&["search", "\""]), json!([]));
}

#[test]
fn bad_input_gets_its_code_and_a_suggestion() {
    let shop = shop();
    shop.run(&["search", " "]).failed(2, "The query is empty");
    shop.run(&["search", &"x".repeat(16 * 1024 + 1)]).failed(2, "the limit is 16384");
    shop.run(&["search", "x", "--agent", "claud"]).failed(3, "did you mean 'claude'");
    shop.run(&["search", "x", "--format", "mcp"]).failed(2, "did you mean 'mcp-server'");
    shop.run(&["browse", "--sort", "download"]).failed(2, "did you mean 'downloads'");
    shop.run(&["info", ""]).failed(2, "is empty");
    shop.run(&["info", "absent"]).failed(10, "not found");
    shop.run(&["browse", "--config", "absent.toml"]).failed(7, "absent.toml");
}

#[test]
fn a_failure_with_json_is_json() {
    let shop = Sandbox::new("");
    let expected = json!({"ok": false, "error":
        {"code": "VALIDATION_ERROR", "message": "The query is empty", "recoverable": false}});
    assert_eq!(shop.run(&["search", "", "--json"]).json(), expected);
    let usage = shop.run(&["browse", "--limt", "3", "--json"]).failed(2, "--limt").json();
    assert_eq!(usage["error"]["code"], "VALIDATION_ERROR");
}

#[cfg(unix)]
#[test]
fn by_default_the_users_agents_are_those_on_the_machine() {
    let about = |agent, weekly| json!({"description": "Reads maps", "agents": [agent], "weeklyDownloads": weekly});
    let shop = Sandbox::with_catalog(&[row("p1", about("pi", 9000)), row("p2", about("codex", 0))]);
    assert_eq!(shop.ids(&["search", "maps"]), ["p1", "p2"]);
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs_err::set_permissions(shop.write("bin/codex", "#!/bin/sh\nexit 1\n"), executable).unwrap();
    assert_eq!(shop.ids(&["search", "maps"]), ["p2", "p1"]);
    assert_eq!(shop.ids(&["search", "maps", "--agent", "all"]), ["p1", "p2"]);
}

#[test]
fn explain_shows_the_parts_of_each_score() {
    let shop = shop();
    let text = shop.run(&["search", "headless", "--explain"]).succeeded().stdout;
    assert!(text.starts_with("web-runner") && text.contains("downloads"), "{text}");
    let hits = shop.json(&["search", "headless", "--explain"]);
    let parts = hits[0]["explain"].as_array().unwrap();
    for reason in ["has 'headless'", "similar meaning", "from a registry of your own"] {
        assert!(parts.iter().any(|part| part["reason"] == reason), "{parts:?}");
    }
}

#[test]
fn info_shows_all_that_is_known() {
    let expected = "\
@ada/browser-skill v2.2.0
  Name:         browser-skill
  Author:       Ada
  Runs:         its own code, inside openclaw, opencode
  Needs:        opencode 0.5.0 or later
  Install:      amux install ours:@ada/browser-skill
  Format:       npm-package
  Agents:       openclaw, opencode
  Registry:     ours
  Downloads:    1,250/wk
  Category:     automation
  Tags:         web
  URL:          https://ada.example/b
  Versions:     2.2.0, 1.0.0
  Dependencies: puppeteer

Description:
    Web browsing

Readme:
    # Read me

Changelog:
    2.2.0: faster
";
    assert_eq!(shop().run(&["info", "ours:@ada/browser-skill"]).succeeded().stdout, expected);
}

#[test]
fn info_flags_an_imitation() {
    let ran = shop().run(&["info", "browser-skil"]).succeeded();
    assert!(ran.stderr.contains("one edit away from ours:@ada/browser-skill"), "{ran:?}");
    assert!(ran.stdout.contains("Deprecated:   use another"), "{ran:?}");
}

#[test]
fn control_characters_never_reach_the_output() {
    let hostile = "red\u{1b}[31m\u{9b}2J\u{7}\r\u{202e}text";
    let fields = ["name", "description", "author", "latestVersion", "readme", "url", "license"];
    let shop = Sandbox::with_catalog(&[row(
        "x",
        fields.map(|field| (field, hostile)).into_iter().collect(),
    )]);
    for args in
        [&["search", "red"][..], &["browse", "--json"], &["info", "x"], &["info", "x", "--json"]]
    {
        let text = shop.run(args).succeeded().stdout;
        let is_clean = text.chars().all(|c| c == '\n' || !amux_model::is_unprintable(c));
        assert!(text.contains("red") && is_clean, "{text:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(shop().command(&["browse"]).stdout(writer).stderr(Stdio::piped()));
    assert!(!ran.succeeded().stderr.contains("error"));
}

#[test]
fn the_first_search_answers_from_the_starter_and_writes_nothing() {
    let fresh = Sandbox::new("");
    fresh.write("config.toml", "");
    let ran = fresh.run(&["search", "web browser", "--offline"]).succeeded();
    assert!(
        ran.stdout.contains("playwright") && ran.stderr.contains("starter catalogue"),
        "{ran:?}"
    );
    for agent in amux_model::Agent::taking(amux_model::Format::SkillFile) {
        assert!(fresh.ids(&["browse", agent.as_str(), "--offline"]).len() >= 10, "{agent}");
    }
    assert!(!fresh.path("data").exists());
}

#[test]
fn completions_name_the_commands() {
    let script = Sandbox::new("").run(&["completions", "Bash"]).succeeded().stdout;
    assert!(script.contains("browse") && script.contains("--explain"));
}

#[test]
fn a_skill_is_found_by_the_repository_that_only_its_source_names() {
    let url = "https://git.test/acme/midscene-skills.git";
    let sandbox = Sandbox::with_catalog(&[json!({"pluginId": "browser", "name": "browser",
        "description": "Drives pages", "agents": ["pi"], "formats": ["skill-directory"],
        "source": {"type": "git", "url": url, "path": "skills/browser"}})]);
    assert!(sandbox.run(&["search", "midscene-skills"]).succeeded().stdout.contains("browser"));
}

#[test]
fn the_starters_awesome_copilot_rows_name_the_branch_that_has_their_content() {
    let rows = include_str!("../../../indexer/src/starter.jsonl").lines();
    let rows = rows.map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap());
    let theirs: Vec<_> = rows.filter(|row| row["registry"] == "awesome-copilot").collect();
    assert_ne!(theirs, [""; 0]);
    for row in theirs {
        assert_eq!(row["source"]["branch"], "marketplace", "{row}");
    }
}
