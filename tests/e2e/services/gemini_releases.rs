//! Gemini extensions whose servers are built for each release, and are not in git.

use amux_testkit::{Fault, Protocol, Reply, Server, tarball};
use serde_json::json;

use super::{read, repository_at, settings, skill_text, with_agents};
use crate::sandbox::Sandbox;

const ID: &str = "gemini-extensions:ada/kit-0";

fn manifest(version: &str) -> String {
    let server = json!({"command": "node", "args": ["${extensionPath}${/}dist${/}index.js"]});
    json!({"name": "kit", "version": version, "mcpServers": {"scan": server}}).to_string()
}

fn gallery() -> (Server, Sandbox) {
    let gallery = Server::with_samples(Protocol::of("gemini-gallery"), 1);
    let sandbox = with_agents(&["hermes"], &settings("gemini-gallery", &gallery));
    repository_at(&sandbox, &format!("{}/ada/kit-0", gallery.root())).commit(&[
        ("gemini-extension.json", &manifest("2.0.0")),
        ("skills/scan/SKILL.md", &skill_text("scan", "Hello.")),
    ]);
    sandbox.run(&["refresh"]).succeeded();
    (gallery, sandbox)
}

fn release(gallery: &Server, version: &str) {
    let url = format!("{}/files/kit.tar.gz", gallery.root());
    let latest = json!({"assets": [{"name": "kit.tar.gz", "browser_download_url": url}]});
    let files = tarball(&[("gemini-extension.json", &manifest(version)), ("dist/index.js", "")]);
    gallery.heal();
    gallery.fail(Fault::reply(Reply::json(&latest)).on("/repos/ada/kit-0/releases/latest"));
    gallery.fail(Fault::reply(Reply::bytes("application/gzip", files)).on("/files/"));
}

#[test]
fn an_extension_that_git_has_unbuilt_comes_from_its_latest_release() {
    let (gallery, sandbox) = gallery();
    release(&gallery, "1.0.0");
    assert_eq!(sandbox.json(&["install", "hermes", ID, "-y"])["version"], "1.0.0");
    let has_server = || read(&sandbox, "home/.hermes/config.yaml").contains("dist/index.js");
    assert!(has_server());

    for (fault, cause) in [
        (Fault::status(403), "403"),
        (Fault::status(404), "no release"),
        (Fault::reply(Reply::json(&json!({"assets": []}))), "no release"),
    ] {
        gallery.heal();
        gallery.fail(fault.on("/releases/"));
        sandbox.run(&["update", "hermes", "kit", "-y"]).failed(10, cause);
        assert!(has_server());
    }
    release(&gallery, "1.1.0");
    assert_eq!(sandbox.json(&["update", "hermes", "kit", "-y"])["version"], "1.1.0");
}

#[test]
fn without_a_release_the_missing_script_is_named_and_no_server_is_written() {
    for status in [404, 403] {
        let (gallery, sandbox) = gallery();
        gallery.fail(Fault::status(status).on("/releases/"));
        let said = sandbox.run(&["install", "hermes", ID, "-y"]).succeeded().stderr;
        assert!(said.contains("dist/index.js is not in the package"), "{said}");
        assert_eq!(said.contains("its release could not be fetched"), status == 403);
        assert!(!read(&sandbox, "home/.hermes/config.yaml").contains("index.js"));

        // There is no release to lose, so an update goes on without one.
        gallery.heal();
        gallery.fail(Fault::status(403).on("/releases/"));
        assert_eq!(sandbox.json(&["update", "hermes", "kit", "-y"])["version"], "2.0.0");
    }
}
