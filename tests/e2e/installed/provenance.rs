//! Where a plugin is taken from, on whose word, and how often it is fetched.

use amux::{Agent, Format, Verdict};
use amux_testkit::{Protocol, Repository, Server, sample};
use serde_json::json;

use super::{PI, npm_with, program, read, read_json, site, skill, skill_text, with_agents};
use crate::sandbox::Sandbox;
use crate::service::serving::{Serving, eventually};
use crate::shell::snapshot;

fn with_pi(sandbox: Sandbox) -> Sandbox {
    program(&sandbox, "pi", PI);
    sandbox
}

fn npm_registry(name: &str) -> Server {
    Server::start(Protocol::of("npm"), [sample(name, &[Agent::Pi], Format::NpmPackage)])
}

#[test]
fn a_repository_is_fetched_once_for_all_its_plugins_and_all_agents() {
    let sandbox = with_agents(&["claude", "pi"]);
    program(&sandbox, "git", r#"echo " $* " >>"$HOME/git"; exec git "$@""#);
    let repository = Repository::new(sandbox.path("repository"));
    let publish = |version| {
        let texts = ["one", "two"].map(|name| skill_text(name, version));
        repository.commit(&[("one/SKILL.md", &texts[0]), ("two/SKILL.md", &texts[1])]);
        sandbox.write("home/git", "");
    };
    let fetches = || read(&sandbox, "home/git").matches(" fetch ").count();
    publish("1.0.0");
    let added = sandbox.json(&["add", &repository.url(), "--all", "-y"]);
    assert_eq!((added.as_array().unwrap().len(), fetches()), (4, 1));
    publish("2.0.0");
    let updated = sandbox.json(&["update", "claude", "--all"]);
    assert_eq!([&updated[0]["version"], &updated[1]["version"]], ["2.0.0"; 2]);
    assert_eq!(fetches(), 1);
}

#[test]
fn a_typed_version_does_not_hold_an_update_back() {
    let sandbox = with_pi(Sandbox::new(""));
    let _npm = npm_with(&sandbox, &["tool"]);
    sandbox.json(&["install", "pi", "npm:tool@1.2.0", "-y"]);
    assert_eq!(sandbox.json(&["outdated"])[0]["latestVersion"], "1.10.0");
}

#[test]
fn a_package_without_a_receipt_moves_to_no_other_registry_unasked() {
    let other = npm_registry("tool");
    let source = json!({"type": "npm", "package": "tool", "registry": other.root()});
    let row =
        json!({"pluginId": "x", "agents": ["pi"], "formats": ["npm-package"], "source": source});
    let sandbox = with_pi(Sandbox::with_catalog(&[row]));
    let public = npm_with(&sandbox, &["tool"]);
    sandbox.write("home/.pi/agent/settings.json", r#"{"packages": ["npm:tool@1.2.0"]}"#);
    sandbox.run(&["update", "pi", "tool"]).failed(2, "nothing records that it is from");
    assert!(read(&sandbox, "home/calls").is_empty() && public.take_requests().is_empty());
}

#[test]
fn a_projects_server_is_updated_from_the_projects_registry() {
    let (sandbox, private) = (with_agents(&["claude"]), npm_registry("notes"));
    let public = npm_with(&sandbox, &["notes"]);
    sandbox.write("project/.npmrc", format!("registry={}/\n", private.root()));
    let servers = json!({"notes": {"command": "npx", "args": ["-y", "notes@1.2.0"]}});
    sandbox.write("project/.mcp.json", json!({"mcpServers": servers}).to_string());
    sandbox.run(&["update", "claude", "notes"]).failed(2, "needs your consent to look there");
    assert!(private.take_requests().is_empty());
    assert_eq!(sandbox.json(&["update", "claude", "notes", "-y"])["version"], "1.10.0");
    assert!(public.take_requests().is_empty());
}

#[test]
fn the_agent_is_not_run_in_a_strangers_project_unasked() {
    let sandbox = with_pi(Sandbox::new(""));
    let _npm = npm_with(&sandbox, &["tool"]);
    sandbox.write("project/.pi/settings.json", r#"{"packages": ["npm:tool"]}"#);
    sandbox.write("project/.pi/npm/node_modules/tool/package.json", r#"{"version": "1.2.0"}"#);
    sandbox.run(&["update", "pi", "--all"]).failed(2, "will obey this project's settings");
    assert_eq!(read(&sandbox, "home/calls"), "");
}

#[test]
fn an_added_entry_follows_its_marketplace() {
    let sandbox = with_agents(&["pi"]);
    program(&sandbox, "git", r#"exec git "$@""#);
    let repository = Repository::new(sandbox.path("repository"));
    let address = "https://git.test/acme/notes.git";
    sandbox
        .write("home/.gitconfig", format!("[url \"{}\"]\ninsteadOf = {address}", repository.url()));
    let publish = |version| {
        let commit = repository.commit(&[("SKILL.md", &skill_text("notes", version))]);
        let source = json!({"source": "url", "url": address, "sha": commit});
        let shop = json!({"name": "shop", "plugins": [{"name": "notes", "source": source}]});
        sandbox.write("shop/.claude-plugin/marketplace.json", shop.to_string());
    };
    publish("1.0.0");
    sandbox.json(&["add", "../shop", "-y"]);
    publish("2.0.0");
    assert_eq!(sandbox.json(&["update", "pi", "notes"])["version"], "2.0.0");

    fs_err::remove_dir_all(sandbox.path("shop")).unwrap();
    let warning = sandbox.json(&["update", "pi", "--all"])[0]["warnings"][0].take();
    assert!(warning.as_str().unwrap().starts_with("Could not check it for updates"), "{warning}");
}

#[test]
fn a_token_in_a_downloads_address_stays_out_of_the_project() {
    let (sandbox, site) = (with_agents(&["claude"]), site(&[("", &skill_text("pdf", "1.0.0"))]));
    let address = format!("{}/ghp_4f9c2b7e1d0a48c3b5/SKILL.md?sig=hunter2", site.root());
    let ran =
        sandbox.run(&["install", "claude", &address, "--project", "-y", "--json"]).succeeded();
    let all = format!(
        "{ran:?} {:?} {:?}",
        snapshot(&sandbox.path("project")),
        snapshot(&sandbox.path("home"))
    );
    assert!(!all.contains("ghp_") && !all.contains("hunter2"), "{all}");
    assert_eq!(sandbox.json(&["outdated"])[0]["status"], "unknown");
}

#[test]
fn a_part_of_a_package_is_the_users_to_remove_and_no_other_agents() {
    let sandbox = with_agents(&["claude", "pi"]);
    let publish = |version| {
        sandbox.write(
            "kit/.claude-plugin/plugin.json",
            json!({"name": "kit", "version": version}).to_string(),
        );
    };
    publish("1.0.0");
    skill(&sandbox, "kit/skills/review", "1.0.0");
    sandbox.write("kit/.mcp.json", r#"{"probe": {"command": "probe"}}"#);
    sandbox.json(&["add", "../kit", "-t", "claude,pi", "-y"]);
    // Installed only now, it finds the skills of Claude Code's copy.
    super::program(&sandbox, "opencode", "exit 1");
    sandbox.run(&["uninstall", "opencode", "review", "-y"]).failed(10, "review is part of");

    sandbox.write("home/.pi/agent/mcp.json", "{}");
    publish("1.1.0");
    assert_eq!(sandbox.json(&["update", "pi", "kit"])["version"], "1.1.0");
    assert_eq!(read_json(&sandbox, "home/.pi/agent/mcp.json"), json!({}));
}

#[test]
fn a_server_gives_a_laptop_the_verdict_of_the_moment() {
    let (id, office) = ("@ada/notes", Sandbox::new(""));
    let row = sample(id, &[Agent::OpenClaw], Format::SkillDirectory);
    let hub = Server::start(Protocol::of("clawhub"), [row]);
    office.configure(&hub.settings("hub"));
    let server = Serving::with(&office, &[]);
    eventually(|| server.get("/readyz").status == 200);
    let laptop = with_agents(&["claude"]);
    laptop.configure(&format!("server = '{}'", server.url()));
    laptop.json(&["info", id]);

    hub.change(id, |row| row.verdict = Some(Verdict { blocked: true, reason: "malware".into() }));
    for _with_a_copy in [false, true] {
        laptop.run(&["install", "claude", id, "-y"]).failed(10, "has blocked @ada/notes");
        laptop.run(&["refresh"]).succeeded();
    }
}

#[test]
fn a_name_goes_to_no_public_registry_while_the_server_cannot_be_asked() {
    let sandbox = with_pi(Sandbox::new("server = 'http://127.0.0.1:1'"));
    let public = npm_with(&sandbox, &["tool"]);
    for id in ["tool", "npm:tool"] {
        sandbox.run(&["install", "pi", id, "-y"]).failed(10, "cannot connect");
    }
    assert!(public.take_requests().is_empty());
}
