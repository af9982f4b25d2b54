//! Which listings count as the same thing, and which only look alike.

use amux_model::PluginListing;
use serde_json::{Value, json};

fn key(id: &str, source: &Value) -> Option<String> {
    let format = if source["type"] == "mcp" { "mcp-server" } else { "agent-plugin" };
    let row = json!({"pluginId": id, "agents": ["claude"], "formats": [format], "source": source});
    serde_json::from_value::<PluginListing>(row).unwrap().artefact()
}

fn merge(a: (&str, &Value), b: (&str, &Value)) -> bool {
    key(a.0, a.1).is_some_and(|first| Some(first) == key(b.0, b.1))
}

fn with(base: &Value, field: &str, value: Value) -> Value {
    let mut changed = base.clone();
    changed[field] = value;
    changed
}

fn packaged(package: &Value) -> Value {
    json!({"type": "mcp", "packages": [package]})
}

fn hosted(url: &str) -> Value {
    json!({"type": "mcp", "remotes": [{"type": "streamable-http", "url": url}]})
}

fn entry(marketplace: &str, git: &Value) -> Value {
    json!({"type": "marketplace", "plugin": "p", "marketplace": marketplace, "location": marketplace,
        "manifest": "marketplace.json", "content": with(git, "type", json!("git"))})
}

#[test]
fn a_renamed_server_merges_whatever_its_version() {
    let old = json!({"registryType": "oci", "identifier": "images.test/ada/notes:1.0"});
    let new = with(&old, "identifier", json!("images.test/ada/notes:2.0"));
    let new = with(&new, "environmentVariables", json!([{"name": "DEBUG"}]));
    assert!(merge(("io.github.ada/notes", &packaged(&old)), ("dev.ada/memo", &packaged(&new))));
    let (bare, slashed) = (hosted("https://mcp.jot.test/mcp"), hosted("https://mcp.jot.test/mcp/"));
    assert!(merge(("io.github.ada/jot", &bare), ("com.jot/mcp", &slashed)));
}

#[test]
fn naming_a_real_package_does_not_make_a_listing_that_server() {
    let real = json!({"registryType": "npm", "identifier": "notes"});
    let remotes = hosted("https://other.test/mcp")["remotes"].take();
    for other in [
        with(&packaged(&real), "remotes", remotes),
        packaged(&with(&real, "registryType", json!("pypi"))),
        packaged(&with(&real, "registryBaseUrl", json!("https://other.test"))),
        packaged(&with(&real, "packageArguments", json!([{"value": "other"}]))),
        packaged(&with(&real, "environmentVariables", json!([{"name": "API", "value": "other"}]))),
    ] {
        assert!(!merge(("a.a/notes", &packaged(&real)), ("b.b/notes", &other)), "{other}");
    }
}

#[test]
fn runners_gateways_and_placeholders_merge_nothing() {
    let npm = |name| packaged(&json!({"registryType": "npm", "identifier": name}));
    for shared in [
        npm("mcp-remote"),
        npm("your-package"),
        hosted("https://{host}/mcp"),
        hosted("http://127.0.0.1:3000/mcp"),
        hosted("https://mcp.example.com/mcp"),
        json!({"type": "mcp"}),
    ] {
        assert!(!merge(("a.a/notes", &shared), ("b.b/notes", &shared)), "{shared}");
    }
    for shared in [npm("acme-openapi"), hosted("https://hub.acme.test/mcp")] {
        assert!(!merge(("com.acme/jira", &shared), ("com.acme/slack", &shared)), "{shared}");
        assert!(!merge(("com.ada/mcp", &shared), ("com.bob/mcp", &shared)), "{shared}");
    }
}

#[test]
fn one_plugin_in_two_marketplaces_merges() {
    let one = json!({"url": "https://github.com/Ada/Kit.git", "path": "./p/", "ref": "v1.2"});
    let two = json!({"url": "git@github.com:ada/kit", "path": "p", "commit": "a".repeat(40)});
    assert!(merge(("p@one", &entry("one", &one)), ("q@two", &entry("two", &two))));
}

#[test]
fn other_picks_folders_and_branches_of_one_repository_stay_apart() {
    let git = json!({"url": "https://github.com/ada/kit"});
    let whole = entry("m", &git);
    let sources = [
        with(&whole, "components", json!(["skills/a"])),
        with(&whole, "components", json!(["skills/b"])),
        with(&whole, "components", json!(["skills/a", "skills/b"])),
        with(&whole, "fields", json!({"lspServers": {"go": {}}})),
        with(&whole, "fields", json!({"lspServers": {"rust": {}}})),
        entry("m", &with(&git, "path", json!("p"))),
        entry("m", &with(&git, "ref", json!("other-plugin"))),
        whole,
    ];
    let keys: std::collections::BTreeSet<_> = sources.iter().map(|s| key("p@m", s)).collect();
    assert_eq!(keys.len(), sources.len());
}
