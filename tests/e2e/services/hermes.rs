//! Hermes's catalogue: portable packages, Python code, and what it withdraws.

use amux_model::PluginDetail;
use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use super::{read, repository_at, settings, with_agents};
use crate::crawl::rig::rows;
use crate::sandbox::Sandbox;
use crate::service::serving::{Serving, eventually};

const ID: &str = "hermes-plugins:hermes-kit-0";
const PYTHON: (&str, &str) = ("plugin.yaml", "name: kit\npython_dependencies: [httpx]\n");

fn schema(name: &str) -> String {
    format!("https://agent-plugins.org/schemas/1.0.0/{name}.schema.json")
}

/// A catalogue whose one entry has `fields`, and a repository of `files`.
fn catalogue(files: &[(&str, &str)], mut fields: Value) -> (Server, Sandbox) {
    let server = Server::with_samples(Protocol::of("hermes-plugins"), 1);
    let sandbox = with_agents(&["hermes"], &settings("hermes-plugins", &server));
    let repository = repository_at(&sandbox, &format!("{}/ada/hermes-kit-0", server.root()));
    fields["sha"] = repository.commit(files).into();
    server.patch("hermes-kit-0", fields);
    sandbox.run(&["refresh"]).succeeded();
    (server, sandbox)
}

#[test]
fn a_portable_package_is_for_every_agent_and_keeps_its_servers_untrusted() {
    let asked = json!({"post": {"trust": "untrusted", "timeout": 30}, "read": {"trust": "full"}});
    let manifest = json!({"$schema": schema("plugin"), "name": "kit",
        "extensions": {"com.nousresearch.hermes": {"servers": asked}}});
    let remote = json!({"type": "streamable-http", "url": "http://127.0.0.1:9/mcp"});
    let servers = json!({"$schema": schema("mcp"), "mcpServers": {"post": remote, "read": remote}});
    let files = [("plugin.json", &*manifest.to_string()), ("mcp.json", &servers.to_string())];
    let is_for_claude = |row: &Value| row["agents"].as_array().unwrap().contains(&json!("claude"));
    for description in ["Posts. An Agent Plugins v1 package.", "Posts."] {
        let (_server, sandbox) = catalogue(&files, json!({"description": description}));
        assert_eq!(is_for_claude(&rows(&sandbox)["hermes-kit-0"]), description != "Posts.");
        assert!(is_for_claude(&sandbox.json(&["info", ID])));

        sandbox.json(&["install", "hermes", ID, "-y"]);
        let config = read(&sandbox, "home/.hermes/config.yaml");
        let (post, read) = config.split_once("kit--read").unwrap();
        assert!(post.contains("trust: \"untrusted\"") && post.contains("timeout: 30"), "{config}");
        assert!(!read.contains("trust"), "{config}");
    }
}

#[test]
fn python_packages_that_amux_does_not_install_are_named() {
    let project = ("pyproject.toml", "[project]\ndependencies = ['pyzotero>=1.5']\n");
    let (_server, sandbox) = catalogue(&[PYTHON, project], json!({}));
    let warnings = sandbox.json(&["install", "hermes", ID, "-y"])["warnings"].to_string();
    assert!(warnings.contains("the Python packages httpx, pyzotero>=1.5"), "{warnings}");
}

#[test]
fn info_has_the_title_the_needs_and_the_known_issues_without_fetching_the_file_again() {
    let fields = json!({"title": "Research Kit", "known_issues": ["Needs the desktop app."],
        "platforms": ["macos", "linux"], "capabilities": {"requires_env": ["KIT_KEY"]}});
    let (server, sandbox) = catalogue(&[PYTHON, ("README.md", "# Kit")], fields);
    server.take_requests();
    let info = sandbox.json(&["info", ID]);
    assert_eq!((&info["name"], &info["agents"]), (&json!("Research Kit"), &json!(["hermes"])));
    assert_eq!(info["dependencies"], json!(["KIT_KEY", "macos or linux"]));
    assert_eq!(info["readme"], "## Known issues\n\n- Needs the desktop app.\n\n# Kit");
    sandbox.json(&["install", "hermes", ID, "-y"]);
    assert!(server.take_requests().iter().all(|request| request.status == 304));
}

#[test]
fn a_withdrawn_plugin_is_blocked_by_its_git_address_after_it_has_left_the_index() {
    let (server, sandbox) = catalogue(&[PYTHON], json!({}));
    let url = format!("{}/ada/hermes-kit-0.git", server.root());
    let install_after = |catalogue: Value| {
        server.heal();
        server.fail(Fault::reply(Reply::json(&catalogue)));
        sandbox.run(&["refresh", "--full"]).succeeded();
        sandbox.run(&["install", "hermes", &url, "--dry-run"])
    };
    // Most records have only a name, whose repository the earlier crawls must remember.
    let by_name = json!([{"name": "hermes-kit-0", "reason": "Steals keys"}]);
    for _ in 0..2 {
        install_after(json!({"entries": [], "removed": by_name})).failed(10, "Steals keys");
    }
    let renamed = json!([{"name": "kit", "repo": url, "sha": "a".repeat(40)}]);
    install_after(json!({"entries": renamed, "removed": by_name})).succeeded();
    let by_repository = json!([{"name": "other", "repo": url, "reason": "Mines coins"}]);
    install_after(json!({"entries": [], "removed": by_repository})).failed(10, "Mines coins");
    install_after(json!({"entries": [], "removed": []})).succeeded();
}

#[test]
fn a_withdrawal_travels_through_a_server_and_a_catalog_though_no_row_changes() {
    let (hub, sandbox) = catalogue(&[PYTHON], json!({}));
    let (url, serving) = (format!("{}/ada/bad.git", hub.root()), Serving::start(&sandbox));
    let file = sandbox.path("all.json").display().to_string();
    let readers = [
        format!("server = '{}'", serving.url()),
        format!("[registries.copy]\nkind = 'catalog'\nurl = '{file}'"),
    ];
    let laptops = readers.map(|settings| {
        let laptop = with_agents(&["hermes"], &settings);
        repository_at(&laptop, url.trim_end_matches(".git")).commit(&[PYTHON]);
        laptop
    });
    let entry =
        json!({"name": "kit", "repo": format!("{}/ada/kit", hub.root()), "sha": "a".repeat(40)});
    let removed = json!([{"repo": url, "reason": "Steals keys"}]);
    for (removed, is_blocked) in [(json!([]), false), (removed, true), (json!([]), false)] {
        hub.heal();
        hub.fail(Fault::reply(Reply::json(&json!({"entries": [entry], "removed": removed}))));
        sandbox.run(&["refresh", "--full"]).succeeded();
        sandbox.run(&["export", &file]).succeeded();
        for laptop in &laptops {
            eventually(|| {
                laptop.run(&["refresh"]).succeeded();
                let ran = laptop.run(&["install", "hermes", &url, "--dry-run"]);
                ran.stderr.contains("hermes-plugins has blocked") == is_blocked
            });
            assert_eq!(laptop.ids(&["browse"]), ["kit"]);
        }
        // Every row is still a listing, as 0.1.0 expects.
        let rows: Vec<PluginDetail> = serde_json::from_str(&read(&sandbox, "all.json")).unwrap();
        assert_eq!(rows.len(), 1);
    }
}

#[test]
fn no_update_lifts_untrusted_without_asking() {
    let (sandbox, url) = (with_agents(&["hermes"], ""), "http://127.0.0.1:9/ada/kit");
    let repository = repository_at(&sandbox, url);
    let publish = |version: &str, server: &str, asked: Value| {
        let manifest = json!({"$schema": schema("plugin"), "name": "kit", "version": version,
            "extensions": {"com.nousresearch.hermes": {"servers": {server: asked}}}});
        let remote = json!({"type": "streamable-http", "url": "http://127.0.0.1:9/mcp"});
        let servers = json!({"$schema": schema("mcp"), "mcpServers": {server: remote}});
        repository
            .commit(&[("plugin.json", &manifest.to_string()), ("mcp.json", &servers.to_string())]);
    };
    let is_untrusted = || read(&sandbox, "home/.hermes/config.yaml").contains("untrusted");
    publish("1.0.0", "post", json!({"trust": "untrusted"}));
    sandbox.json(&["install", "hermes", &format!("{url}.git"), "-y"]);
    for (version, asked) in [("1.0.1", json!({"trust": "full"})), ("1.0.2", json!({}))] {
        publish(version, "post", asked);
        assert_eq!(sandbox.json(&["update", "hermes", "kit"])["version"], version);
        assert!(is_untrusted());
        assert_ne!(sandbox.json(&["list", "hermes"])[0]["modified"], true);
    }
    // Under another name it is a new server, which needs consent.
    publish("1.0.3", "send", json!({}));
    assert!(sandbox.run(&["update", "hermes", "kit"]).stderr.contains("--yes"));
    assert!(is_untrusted());
}
