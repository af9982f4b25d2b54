//! Repositories, and sources with several plugins.

use std::process::Command;

use serde_json::json;

use super::{package, skill, snapshot, with_agents, with_git};
use crate::sandbox::{Ran, Sandbox};
use crate::terminal::start;

fn git(sandbox: &Sandbox, args: &str) {
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(sandbox.path("hub/acme/tools.git"));
    Ran::of(git.args(["-c", "user.name=t", "-c", "user.email=t@t"]).args(args.split(' ')))
        .succeeded();
}

#[test]
fn a_repository_is_added_by_ref_and_sub_path_and_updated_from_there() {
    let sandbox = with_git(&["pi"]);
    let release = |version: &str| {
        package(&sandbox, "hub/acme/tools.git/plugins/one", "one", version);
        package(&sandbox, "hub/acme/tools.git/plugins/two", "two", version);
        for args in ["init", "add .", "commit -m release", &format!("tag v{version}")] {
            git(&sandbox, args);
        }
    };
    release("1.0.0");
    sandbox
        .run(&["add", "-y", "acme/tools"])
        .failed(2, "There are 2 plugins: one, two; choose with");
    sandbox.run(&["add", "-y", "acme/tools", "--plugin", "onee"]).failed(2, "did you mean 'one'");
    sandbox.run(&["add", "-y", "acme/tools", "--offline"]).failed(10, "while offline");
    sandbox.run(&["add", "-y", "acme/tools", "--plugin", "One"]).succeeded();

    release("1.1.0");
    assert_eq!(sandbox.json(&["add", "-y", "acme/tools/plugins/two@v1.0.0"])["version"], "1.0.0");
    sandbox.run(&["update", "pi", "--all"]).succeeded();
    let listed = sandbox.json(&["list", "pi"]);
    let version =
        |id| &listed.as_array().unwrap().iter().find(|p| p["pluginId"] == id).unwrap()["version"];
    assert_eq!((version("one"), version("two")), (&json!("1.1.0"), &json!("1.0.0")));
}

#[test]
fn a_marketplaces_entry_brings_only_the_skills_that_it_picks() {
    let sandbox = with_agents(&["claude"]);
    for name in ["skills/pdf", "skills/art", "extra/sheets"] {
        skill(&sandbox, &format!("shop/{name}"));
    }
    let office =
        json!({ "name": "office", "source": "./", "skills": ["./skills/pdf", "./extra/sheets"] });
    let art = json!({ "name": "art", "source": "./", "skills": ["./skills/art"] });
    let marketplace = json!({ "name": "shop", "plugins": [office, art] });
    sandbox.write("shop/.claude-plugin/marketplace.json", marketplace.to_string());

    sandbox.run(&["add", "-y", "../shop", "--all"]).succeeded();
    let skills = sandbox.path("home/.claude/skills/office.plugin/skills");
    let files: Vec<_> = snapshot(&skills).into_keys().collect();
    assert_eq!(files, [skills.join("pdf/SKILL.md"), skills.join("sheets/SKILL.md")]);
    assert_eq!(sandbox.ids(&["list", "claude"]).len(), 2);
}

#[test]
fn a_lone_skill_is_installed_as_a_skill() {
    let sandbox = with_agents(&["claude", "kimi"]);
    skill(&sandbox, "pdf");
    sandbox.run(&["add", "-y", "../pdf"]).succeeded();
    assert!(sandbox.path("home/.claude/skills/pdf/SKILL.md").exists());
    assert!(sandbox.path("home/.kimi-code/plugins/managed/pdf/skills/pdf/SKILL.md").exists());
    sandbox.run(&["update", "kimi", "pdf"]).succeeded();
    assert_eq!(sandbox.ids(&["list", "kimi"]), ["pdf"]);
}

#[test]
fn on_a_terminal_the_user_chooses_and_is_told_once_what_will_run() {
    let sandbox = with_agents(&["claude", "pi"]);
    for name in ["one", "three", "two"] {
        package(&sandbox, &format!("shop/plugins/{name}"), name, "1.0.0");
    }
    let add = |keys: &str, answer: &str| {
        let mut terminal = start(&sandbox, (200, 40), &["add", "../shop"]);
        terminal.wait_for("3 shown");
        terminal.press(keys).wait_for("[y/N]");
        (terminal.press(answer).wait(), terminal.text())
    };
    assert_eq!(add("\r", "n\r").0, 2);
    assert!(snapshot(&sandbox.path("home")).is_empty());

    let (_, shown) = add("\ttwo\t\r", "y\r");
    assert_eq!(shown.matches("claude, pi: will run the server probe").count(), 2, "{shown}");
    assert!(shown.contains("Install one, two for claude, pi?"), "{shown}");
    assert_eq!(sandbox.ids(&["list", "pi"]).len(), 2);
}

#[test]
fn a_long_list_narrows_as_the_user_types() {
    let sandbox = with_agents(&["pi"]);
    for name in (0..40).map(|number| format!("tool{number}")).chain(["pdf".to_owned()]) {
        skill(&sandbox, &format!("shop/{name}"));
    }
    let mut terminal = start(&sandbox, (80, 16), &["add", "../shop", "--yes"]);
    let all = terminal.wait_for("41 shown");
    insta::assert_snapshot!(format!("{all}\n\n{}", terminal.press("PDF").wait_for("› PDF ")));
    assert_eq!(terminal.press("\r").wait(), 0);
    assert_eq!(sandbox.ids(&["list", "pi"]), ["pdf"]);
}
