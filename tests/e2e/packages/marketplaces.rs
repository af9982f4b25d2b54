//! Marketplaces, names and downloads as they are in public repositories.

use std::process::Command;

use amux_testkit::Repository;
use serde_json::{Value, json};

use super::{skill, with_git};
use crate::sandbox::{Ran, Sandbox};

const MANIFEST: &str = r#"{"name": "kit", "version": "1.0.0"}"#;

fn marketplace(sandbox: &Sandbox, folder: &str, plugins: &Value) {
    let text = json!({ "name": "shop", "plugins": plugins }).to_string();
    sandbox.write(&format!("{folder}/marketplace.json"), text);
}

/// A repository on GitHub with the skill `first`, whose marketplace names `acme/kit`.
fn self_listing(sandbox: &Sandbox, name: &str, first: &str) -> Repository {
    let repository = Repository::new(sandbox.path(&format!("hub/{name}.git")));
    let entry = json!({ "name": "kit", "source": { "source": "github", "repo": "acme/kit" } });
    marketplace(sandbox, &format!("hub/{name}.git/.claude-plugin"), &json!([entry]));
    skill(sandbox, &format!("hub/{name}.git/skills/{first}"));
    repository.commit(&[(".claude-plugin/plugin.json", MANIFEST)]);
    repository
}

/// Packs `paths` of the folder `from` into the tar.gz `archive`.
fn pack(sandbox: &Sandbox, archive: &str, from: &str, paths: &[&str]) {
    let mut tar = Command::new("tar");
    tar.current_dir(sandbox.path(from)).arg("-czf").arg(sandbox.path(archive));
    Ran::of(tar.args(paths)).succeeded();
}

/// The names in Pi's skills folder.
fn pis_skills(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs_err::read_dir(sandbox.path("home/.pi/agent/skills")).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_entry_that_names_its_own_repository_means_the_fork_clone_or_archive_at_hand() {
    for source in ["me/kit", "../hub/me/kit.git", "../kit.tgz"] {
        let sandbox = with_git(&["pi"]);
        self_listing(&sandbox, "acme/kit", "theirs");
        let fork = self_listing(&sandbox, "me/kit", "mine");
        pack(&sandbox, "kit.tgz", "hub/me", &["kit.git"]);
        assert_eq!(sandbox.json(&["discover", source])[0]["skills"][0]["name"], "mine");
        sandbox.json(&["add", source, "-y"]);
        assert_eq!(pis_skills(&sandbox), ["kit-mine"], "{source}");

        skill(&sandbox, "hub/me/kit.git/skills/more");
        fork.commit(&[]);
        pack(&sandbox, "kit.tgz", "hub/me", &["kit.git"]);
        sandbox.json(&["update", "pi", "kit"]);
        assert_eq!(pis_skills(&sandbox), ["kit-mine", "kit-more"], "{source}");
    }
}

#[test]
fn a_branch_of_the_repository_that_an_entry_names_is_installed_and_followed() {
    let sandbox = with_git(&["pi"]);
    let repository = self_listing(&sandbox, "acme/kit", "old");
    repository.git(&["branch", "beta"]);
    let commit_to_beta = |name: &str| {
        repository.git(&["switch", "beta"]);
        skill(&sandbox, &format!("hub/acme/kit.git/skills/{name}"));
        // The repository's address is enough to tell.
        repository.git(&["rm", "--ignore-unmatch", ".claude-plugin/plugin.json"]);
        repository.commit(&[]);
        repository.git(&["switch", "main"]);
    };
    commit_to_beta("new");
    sandbox.json(&["add", "acme/kit", "--ref", "beta", "-y"]);
    assert_eq!(pis_skills(&sandbox), ["kit-new", "kit-old"]);
    commit_to_beta("newer");
    sandbox.json(&["update", "pi", "kit"]);
    assert_eq!(pis_skills(&sandbox), ["kit-new", "kit-newer", "kit-old"]);
}

#[test]
fn a_fork_is_not_left_to_an_agent_that_would_fetch_upstream() {
    let sandbox = with_git(&["claude"]);
    self_listing(&sandbox, "me/kit", "mine");
    sandbox.json(&["install", "claude", "kit@https://github.com/me/kit.git", "-y"]);
    assert!(sandbox.path("home/.claude/skills/kit.plugin/skills/mine").is_dir());
}

#[test]
fn a_pinned_entry_or_one_beside_an_empty_manifest_stays_elsewhere() {
    let sandbox = with_git(&["pi"]);
    sandbox.write("shop/.claude-plugin/plugin.json", MANIFEST);
    let is_elsewhere = |source: Value| {
        marketplace(&sandbox, "shop/.claude-plugin", &json!([{ "name": "kit", "source": source }]));
        sandbox.json(&["discover", "../shop"])[0]["source"].is_object()
    };
    assert!(is_elsewhere(json!({ "source": "github", "repo": "acme/kit" })));
    skill(&sandbox, "shop/skills/review");
    assert!(is_elsewhere(json!({ "source": "github", "repo": "acme/kit", "ref": "v1" })));
    assert!(!is_elsewhere(json!({ "source": "github", "repo": "acme/kit" })));
}

#[test]
fn entries_of_one_plugin_are_one_offer_under_any_of_their_names() {
    let sandbox = with_git(&["pi"]);
    sandbox.write("shop/plugins/kit/.claude-plugin/plugin.json", MANIFEST);
    skill(&sandbox, "shop/plugins/kit/skills/review");
    let entry = |name: &str| json!({ "name": name, "source": "./plugins/kit" });
    marketplace(&sandbox, "shop/.claude-plugin", &json!([entry("old-kit"), entry("kit")]));
    marketplace(&sandbox, "shop/.cursor-plugin", &json!([entry("Kit")]));
    let offers = sandbox.json(&["discover", "../shop"]);
    assert_eq!((offers.as_array().unwrap().len(), &offers[0]["name"]), (1, &json!("kit")));
    for choice in ["--all", "-pkit", "-pKit", "-pold-kit", "-pplugins/kit", "-pkit,old-kit"] {
        sandbox.run(&["add", "../shop", choice, "-y"]).succeeded();
        assert_eq!(sandbox.ids(&["list", "pi"]), ["kit"], "{choice}");
    }
}

#[test]
fn entries_that_pick_different_skills_of_one_folder_stay_apart() {
    let sandbox = with_git(&["pi"]);
    sandbox.write("shop/kit/.claude-plugin/plugin.json", MANIFEST);
    let entries = ["pdf", "art"].map(|name| {
        skill(&sandbox, &format!("shop/kit/skills/{name}"));
        json!({ "name": name, "source": "./kit", "skills": [format!("./skills/{name}")] })
    });
    marketplace(&sandbox, "shop/.claude-plugin", &json!(entries));
    sandbox.run(&["add", "../shop", "-p", "kit", "-y"]).failed(2, "pdf or art; choose by name");
}

#[test]
fn a_package_named_after_its_folder_and_a_namesake_go_side_by_side_in_either_order() {
    for (first, second, renamed) in
        [("bob/kit", "acme/kit", "acme-kit"), ("acme/kit", "bob/kit", "bob-kit")]
    {
        let sandbox = with_git(&["claude", "pi"]);
        self_listing(&sandbox, "acme/kit", "review");
        skill(&sandbox, "hub/bob/kit.git/skills/deploy");
        Repository::new(sandbox.path("hub/bob/kit.git")).commit(&[]);
        for source in [first, second, second] {
            sandbox.run(&["add", source, "-y"]).succeeded();
        }
        for agent in ["claude", "pi"] {
            let mut ids = sandbox.ids(&["list", agent]);
            ids.sort();
            assert_eq!(ids, [renamed, "kit"]);
            sandbox.run(&["update", agent, renamed]).succeeded();
        }
    }
}

#[test]
fn a_fork_is_no_second_plugin_beside_its_upstream() {
    let sandbox = with_git(&["pi"]);
    self_listing(&sandbox, "acme/kit", "theirs");
    self_listing(&sandbox, "me/kit", "mine");
    sandbox.json(&["add", "acme/kit", "-y"]);
    sandbox.run(&["add", "me/kit", "-y"]).failed(10, "already has another kit");
}

#[test]
fn a_conflict_in_add_names_an_install_that_works() {
    let sandbox = with_git(&["pi"]);
    skill(&sandbox, "ada/pdf");
    skill(&sandbox, "bob/pdf");
    sandbox.write("bob/pdf/more.md", "Bob's.");
    sandbox.json(&["add", "../ada/pdf", "-y"]);
    let said = sandbox.run(&["add", "../bob/pdf", "-y"]).stderr;
    let advice = said.split_once("or install ").unwrap().1;
    let id = advice.split_once(" under another name with `amux install --name`").unwrap().0;
    sandbox.json(&["install", "pi", id, "--name", "bobs", "-y"]);
    assert_eq!(pis_skills(&sandbox), ["bobs", "pdf"]);
}

#[test]
fn a_second_download_replaces_the_first() {
    let sandbox = with_git(&["pi"]);
    for (archive, name) in [("kit.tgz", "art"), ("kit (1).tgz", "pdf")] {
        skill(&sandbox, &format!("work/kit/skills/{name}"));
        pack(&sandbox, archive, "work", &["kit"]);
        sandbox.json(&["add", &format!("../{archive}"), "-y"]);
    }
    assert_eq!(pis_skills(&sandbox), ["kit-art", "kit-pdf"]);
}

#[test]
fn an_archive_of_another_kind_is_told_the_kinds_that_are_read() {
    let sandbox = with_git(&["pi"]);
    sandbox.write("kit.tar.bz2", "BZh91AY&SY");
    sandbox.run(&["add", "../kit.tar.bz2", "-y"]).failed(10, "zip, tar or tar.gz");
}

#[test]
fn gitlab_needs_no_scheme() {
    let sandbox = with_git(&["pi"]);
    let hub = sandbox.path("hub");
    let rewrite = format!("[url \"file://{}/\"]\ninsteadOf = https://gitlab.com/\n", hub.display());
    sandbox.write("home/.gitconfig", rewrite);
    skill(&sandbox, "hub/acme/ai/web/skills/pdf");
    Repository::new(sandbox.path("hub/acme/ai/web")).commit(&[]);
    for (rest, name) in [("", "web"), ("@main", "web"), ("/-/tree/main/skills/pdf", "pdf")] {
        let offers = sandbox.json(&["discover", &format!("gitlab.com/acme/ai/web{rest}")]);
        assert_eq!(offers[0]["name"], name, "{rest}");
    }
}

#[test]
fn a_folder_of_an_archive_is_still_found_when_it_is_the_only_one() {
    let sandbox = with_git(&["pi"]);
    skill(&sandbox, "work/art");
    skill(&sandbox, "work/pdf");
    pack(&sandbox, "both.tgz", "work", &["art", "pdf"]);
    sandbox.json(&["add", "../both.tgz/art", "-y"]);
    sandbox.write("work/art/more.md", "Second.");
    pack(&sandbox, "both.tgz", "work", &["art"]);
    sandbox.json(&["update", "pi", "art"]);
    assert!(sandbox.path("home/.pi/agent/skills/art/more.md").exists());
}

#[test]
fn an_update_of_a_renamed_skill_names_the_next_step() {
    let sandbox = with_git(&["pi"]);
    let repository = Repository::new(sandbox.path("hub/acme/kit.git"));
    skill(&sandbox, "hub/acme/kit.git/skills/duo");
    repository.commit(&[]);
    sandbox.json(&["add", "acme/kit", "-p", "duo", "-y"]);
    repository.git(&["rm", "-r", "skills/duo"]);
    skill(&sandbox, "hub/acme/kit.git/skills/duet");
    repository.commit(&[]);
    let ran = sandbox.run(&["update", "pi", "--all"]);
    let said = ran.stdout + &ran.stderr;
    assert!(said.contains("has no folder 'skills/duo'; if it was renamed, add it"), "{said}");
}

#[test]
fn every_agent_that_reads_a_linked_skills_folder_is_named() {
    let sandbox = with_git(&["claude", "opencode", "pi"]);
    let shared = sandbox.path("home/shared");
    fs_err::create_dir_all(&shared).unwrap();
    for agent in [".claude", ".config/opencode", ".pi/agent"] {
        let settings = sandbox.path(&format!("home/{agent}"));
        fs_err::create_dir_all(&settings).unwrap();
        std::os::unix::fs::symlink(&shared, settings.join("skills")).unwrap();
    }
    skill(&sandbox, "kit/skills/review");
    let add = |agent: &str| sandbox.run(&["add", "../kit", "-t", agent, "-y"]).succeeded().stderr;
    let said = add("opencode");
    assert!(said.contains("opencode's skills folder is also searched by claude, where"), "{said}");
    let said = add("pi");
    assert!(!said.contains("more than once"), "{said}");
    let said = add("claude");
    assert!(said.contains("claude will list its skills more than once"), "{said}");
}
