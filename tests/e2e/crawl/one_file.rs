//! What is particular to Gemini's gallery, Hermes's plugins and a site's well-known skills.

use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn local(kind: &str, samples: usize) -> (Server, Sandbox) {
    let server = Server::with_samples(Protocol::of(kind), samples);
    let sandbox = Sandbox::new(&server.settings("ours"));
    (server, sandbox)
}

fn serve(server: &Server, path: &str, file: &Value) {
    server.fail(Fault::reply(Reply::json(file)).on(path));
}

fn skipped(sandbox: &Sandbox) -> Value {
    sandbox.json(&["status"])["registries"][0]["skipped"].take()
}

#[test]
fn the_gallery_needs_only_a_name_and_a_remote_repository() {
    let (server, sandbox) = local("gemini-gallery", 0);
    let gallery = json!([
        {"fullName": "ada/notes", "url": "https://git.test/ada/notes", "stars": 9,
            "extensionDescription": null, "repoDescription": "Keeps notes", "lastUpdated": "soon"},
        {"fullName": "ada/local", "url": "/srv/repository"},
        {"extensionName": "nameless"}]);
    serve(&server, "extensions.json", &gallery);
    sandbox.run(&["refresh"]).succeeded();
    let found = sandbox.json(&["browse", "gemini"]);
    assert_eq!(found[0]["description"], "Keeps notes");
    assert_eq!(found[0]["source"], json!({"type": "git", "url": "https://git.test/ada/notes"}));
    assert_eq!((&found[0]["totalDownloads"], &found[1]), (&Value::Null, &Value::Null));
    assert_eq!(skipped(&sandbox), 2);
}

#[test]
fn a_withdrawn_hermes_plugin_stays_out_under_any_name() {
    let (server, sandbox) = local("hermes-plugins", 0);
    let entry = |name: &str, repository: &str| {
        json!({"name": name, "repo": format!("https://git.test/{repository}"), "sha": "a".repeat(40),
            "subdir": "plugin", "capabilities": {"provides_tools": ["forecast"]}})
    };
    let unpinned = json!({"name": "unpinned", "repo": "https://git.test/d", "sha": "main"});
    let catalogue = json!({
        "entries": [entry("good", "a"), entry("bad", "b"), entry("renamed", "C.git"), unpinned],
        "removed": [{"name": "bad"}, {"name": "old", "repo": "https://git.test/c"}]});
    serve(&server, "plugin-catalog.json", &catalogue);
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(sandbox.ids(&["search", "forecast"]), ["good"]);
    let source = &sandbox.json(&["browse", "hermes"])[0]["source"];
    assert_eq!((&source["commit"], &source["path"]), (&json!("a".repeat(40)), &json!("plugin")));
    assert_eq!(skipped(&sandbox), 3);
}

#[test]
fn a_hermes_plugin_withdrawn_since_the_crawl_is_blocked() {
    let (server, sandbox) = local("hermes-plugins", 1);
    sandbox.run(&["refresh"]).succeeded();
    server.remove("hermes-kit-0");
    let verdict = &sandbox.json(&["info", "hermes-kit-0"])["verdict"];
    assert_eq!(
        verdict,
        &json!({"blocked": true, "reason": "the catalogue has withdrawn it: Unsafe"})
    );
}

#[test]
fn a_well_known_skill_must_match_its_digest() {
    let (server, sandbox) = local("well-known", 4);
    server.patch("site-kit-1", json!({"digest": format!("sha256:{}", "0".repeat(64))}));
    server.patch("site-kit-2", json!({"digest": null}));
    server.patch("site-kit-3", json!({"type": "container"}));
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(skipped(&sandbox), 2);
    let readme = sandbox.json(&["info", "site-kit-0"])["readme"].take();
    assert!(readme.as_str().unwrap().contains("How to use it."), "{readme}");
    let changed = sandbox.json(&["info", "site-kit-1"]);
    assert_eq!((&changed["verdict"]["blocked"], &changed["readme"]), (&json!(true), &Value::Null));
}

#[test]
fn the_older_well_known_index_is_the_fallback() {
    let (server, sandbox) = local("well-known", 0);
    server.fail(Fault::status(404).on("/agent-skills/"));
    let index = json!({"skills": [{"name": "notes", "files": ["scripts/a.sh", "SKILL.md"]},
        {"name": "up", "files": ["SKILL.md", "../a"]}, {"name": "../up", "files": ["SKILL.md"]}]});
    serve(&server, "/.well-known/skills/index.json", &index);
    sandbox.run(&["refresh"]).succeeded();
    let url = format!("{}/.well-known/skills/notes/SKILL.md", server.root());
    let source = json!({"type": "url", "url": url, "files": ["scripts/a.sh"]});
    assert_eq!(sandbox.json(&["browse", "--format", "skill-directory"])[0]["source"], source);
    assert_eq!(skipped(&sandbox), 2);
}

#[test]
fn an_unknown_well_known_schema_is_refused() {
    let (server, sandbox) = local("well-known", 0);
    serve(&server, "index.json", &json!({"skills": [], "$schema": "https://a.test/9.json"}));
    sandbox.run(&["refresh"]).failed(10, "`$schema`");
}
