//! Marketplaces that publish on a branch, as awesome-copilot does.

use amux_testkit::Repository;
use serde_json::json;

use super::{read, repository_at, skill_text, with_agents};
use crate::crawl::rig::rows;
use crate::sandbox::Sandbox;

const URL: &str = "http://127.0.0.1:9/acme/shop";
const SKILL: &str = "plugins/tool/skills/lint/SKILL.md";

fn shop(url: &str) -> String {
    format!("[registries.shop]\nkind = 'marketplace'\nurl = '{url}'\n")
}

/// The default branch has the manifests, and only `published` has the content.
fn publish(repository: &Repository) {
    let elsewhere = json!({"source": "url", "url": "http://127.0.0.1:9/acme/far.git"});
    let manifest = json!({"name": "shop", "owner": {"name": "Ada"}, "plugins": [
        {"name": "tool", "source": "./plugins/tool"},
        {"name": "far", "source": elsewhere, "description": "Is elsewhere"}]});
    repository.commit(&[
        (".claude-plugin/marketplace.json", &manifest.to_string()),
        ("plugins/tool/.claude-plugin/plugin.json", r#"{"name": "tool"}"#),
    ]);
    push(repository, "First.");
}

fn push(repository: &Repository, body: &str) {
    repository.git(&["checkout", "-B", "published"]);
    repository.commit(&[(SKILL, &skill_text("lint", body))]);
    repository.git(&["checkout", "main"]);
}

fn plan(sandbox: &Sandbox, agent: &str) -> String {
    let ran = sandbox.run(&["install", agent, "tool@shop", "--dry-run"]).succeeded();
    ran.stdout + &ran.stderr
}

#[test]
fn rows_that_were_read_from_the_default_branch_move_to_the_named_one() {
    let sandbox = with_agents(&["opencode"], &shop(URL));
    let repository = repository_at(&sandbox, URL);
    publish(&repository);
    sandbox.run(&["refresh"]).succeeded();
    assert!(rows(&sandbox)["tool@shop"]["provides"].is_null());

    sandbox.configure(&shop(&format!("{URL}#published")));
    sandbox.run(&["refresh", "--if-stale"]).succeeded();
    let rows = rows(&sandbox);
    assert_eq!(rows["tool@shop"]["provides"], json!(["lint"]));
    assert_eq!(rows["tool@shop"]["source"]["content"]["ref"], "published");
    let far = &rows["far@shop"]["source"];
    assert_eq!((&far["location"], &far["branch"]), (&json!(URL), &json!("published")));

    let installed = "home/.config/opencode/skills/tool-lint/SKILL.md";
    sandbox.json(&["install", "opencode", "tool@shop", "-y"]);
    assert!(read(&sandbox, installed).contains("First."));
    push(&repository, "Second.");
    sandbox.json(&["update", "opencode", "tool", "-y"]);
    assert!(read(&sandbox, installed).contains("Second."));
}

#[test]
fn a_repository_on_this_machine_is_read_at_its_branch_and_a_folder_may_have_a_hash() {
    for (folder, url, provides) in
        [("shop", "shop#published", json!(["lint"])), ("c#", "./c#", json!(null))]
    {
        let sandbox = with_agents(&["claude"], &shop(url));
        publish(&Repository::new(sandbox.path(folder)));
        sandbox.run(&["refresh"]).succeeded();
        assert_eq!(rows(&sandbox)["tool@shop"]["provides"], provides);
        assert_eq!(plan(&sandbox, "claude").contains("is empty"), provides.is_null());
    }
    let sandbox = Sandbox::new(&shop("acme/shop#main:plugins"));
    sandbox.run(&["status"]).failed(7, "no folder");
}

#[test]
fn an_agent_is_told_of_the_branch_unless_it_cannot_follow_it() {
    let sandbox = with_agents(&["claude", "omp"], &shop(&format!("{URL}#published")));
    publish(&repository_at(&sandbox, URL));
    sandbox.run(&["refresh"]).succeeded();
    let claude = plan(&sandbox, "claude");
    assert!(claude.contains(&format!("{URL}#published")), "{claude}");
    assert!(claude.contains("install tool@shop"), "{claude}");
    assert!(!plan(&sandbox, "omp").contains("install tool@shop"));

    for (branch, installs_by_itself) in [(None, false), (Some("published"), true)] {
        let known = json!({"shop": {"source": {"source": "git", "url": URL, "ref": branch}}});
        sandbox.write("home/.claude/plugins/known_marketplaces.json", known.to_string());
        assert_eq!(plan(&sandbox, "claude").contains("install tool@shop"), installs_by_itself);
    }
}

#[test]
fn the_built_in_awesome_copilot_is_read_from_its_published_branch() {
    let sandbox = with_agents(&[], "[registries.awesome-copilot]\n");
    publish(&repository_at(&sandbox, "https://github.com/github/awesome-copilot"));
    sandbox.run(&["refresh"]).failed(10, "no branch or tag 'marketplace'");
    for url in ["github/awesome-copilot#published", "github/awesome-copilot@published"] {
        sandbox.configure(&format!("[registries.awesome-copilot]\nurl = '{url}'"));
        sandbox.run(&["refresh"]).succeeded();
        assert_eq!(rows(&sandbox)["tool@shop"]["provides"], json!(["lint"]));
    }
}

#[test]
fn the_tag_of_an_entry_in_the_same_repository_is_not_the_marketplaces_branch() {
    let (url, sandbox) = (format!("{URL}.git"), with_agents(&["hermes", "claude"], ""));
    let (id, repository) = (format!("tool@{url}"), repository_at(&sandbox, URL));
    let release = |tag: &str| {
        let source =
            json!({"source": "git-subdir", "url": url, "path": "plugins/tool", "ref": tag});
        let manifest = json!({"name": "shop", "owner": {"name": "Ada"},
            "plugins": [{"name": "tool", "source": source}]});
        repository.commit(&[
            (".claude-plugin/marketplace.json", &manifest.to_string()),
            (SKILL, &skill_text("lint", tag)),
        ]);
        repository.git(&["tag", tag]);
    };
    release("v1");
    assert_eq!(sandbox.json(&["install", "hermes", &id, "-y"])["origin"], id);
    release("v2");
    sandbox.json(&["update", "hermes", "tool", "-y"]);
    assert!(read(&sandbox, "home/.hermes/skills/tool-lint/SKILL.md").contains("v2"));
    let ran = sandbox.run(&["install", "claude", &id, "--dry-run"]).succeeded();
    let plan = ran.stdout + &ran.stderr;
    assert!(plan.contains("marketplace add") && !plan.contains("#v2"), "{plan}");
}

#[test]
fn a_receipt_of_format_1_keeps_the_branch_that_it_was_added_from() {
    let sandbox = with_agents(&["hermes"], "");
    let (url, repository) = (format!("{URL}.git"), repository_at(&sandbox, URL));
    publish(&repository);
    let installed = sandbox.json(&["install", "hermes", &format!("tool@{url}#published"), "-y"]);
    let file = std::path::Path::new(installed["path"].as_str().unwrap()).join(".amux.json");
    let mut receipt: serde_json::Value =
        serde_json::from_slice(&fs_err::read(&file).unwrap()).unwrap();
    receipt.as_object_mut().unwrap().remove("files").unwrap();
    receipt["origin"]["source"].as_object_mut().unwrap().remove("branch").unwrap();
    fs_err::write(&file, receipt.to_string()).unwrap();
    fs_err::remove_dir_all(sandbox.path("home/.hermes/.amux/receipts")).unwrap();

    push(&repository, "Second.");
    sandbox.json(&["update", "hermes", "tool", "-y"]);
    assert!(read(&sandbox, "home/.hermes/skills/tool-lint/SKILL.md").contains("Second."));
}
