//! What is particular to the MCP Registry.

use amux_model::Deprecation;
use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const FIRST: &str = "io.github.ada/kit-0";
const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";

fn crawled(samples: usize) -> (Server, Sandbox) {
    let server = Server::with_samples(Protocol::of("mcp"), samples);
    let sandbox = Sandbox::new(&server.settings("servers"));
    sandbox.run(&["refresh"]).succeeded();
    (server, sandbox)
}

fn page(rows: &[Value]) -> Fault {
    Fault::reply(Reply::json(&json!({"servers": rows, "metadata": {}}))).times(1)
}

fn hosted(name: &str, transport: &str) -> Value {
    json!({"name": name, "version": "1", "remotes": [{"type": transport, "url": "https://a.test"}]})
}

#[test]
fn a_deprecation_arrives_and_a_deletion_leaves_without_a_full_pass() {
    let (server, sandbox) = crawled(3);
    server.change(FIRST, |row| row.listing.deprecated = Some(Deprecation::Flag(true)));
    server.remove("io.github.ada/kit-1");
    server.take_requests();
    sandbox.run(&["refresh"]).succeeded();
    assert!(server.take_requests()[0].param("updated_since").is_some());
    assert_eq!(sandbox.ids(&["search", "sample"]), ["io.github.ada/kit-2", FIRST]);
    assert_eq!(sandbox.json(&["info", FIRST])["deprecated"], true);
}

#[test]
fn deleting_the_latest_version_brings_back_the_one_before() {
    let (server, sandbox) = crawled(1);
    server.change(FIRST, |row| row.listing.latest_version = "1.9.0".into());
    let status = json!({OFFICIAL: {"status": "deleted", "isLatest": false}});
    server.fail(page(&[json!({"server": {"name": FIRST, "version": "1.10.0"}, "_meta": status})]));
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(sandbox.json(&["browse"])[0]["latestVersion"], "1.9.0");
}

#[test]
fn a_listing_names_only_the_agents_that_can_run_it() {
    let server = Server::with_samples(Protocol::of("mcp"), 0);
    let odd = json!({"name": "com.odd/tool", "remotes": null, "packages": [{"registryType": "npm",
        "identifier": "odd", "environmentVariables": [{"name": "PORT", "default": 80}]}]});
    let bundle = json!({"name": "com.ada/bundle", "packages": [{"registryType": "mcpb"}]});
    let empty = json!({"name": "com.ada/empty", "repository": {}});
    let servers = [hosted("com.acme.mcp/mcp", "sse"), odd, bundle, empty];
    server.fail(page(&servers.map(|server| json!({"server": server}))));
    let sandbox = Sandbox::new(&server.settings("servers"));
    sandbox.run(&["refresh"]).succeeded();

    assert_eq!(sandbox.ids(&["browse", "codex"]), ["com.odd/tool"]);
    let acme = &sandbox.json(&["search", "acme", "--agent", "claude"])[0];
    assert_eq!((&acme["name"], &acme["author"]), (&json!("acme"), &json!("mcp.acme.com")));
    let status = sandbox.json(&["status"]).to_string();
    assert!(status.contains("`mcpb` packages") && status.contains("no package and no remote"));
}

#[test]
fn a_sub_registry_without_dates_is_crawled_whole_each_time() {
    let server = Server::with_samples(Protocol::of("mcp"), 0);
    let sandbox = Sandbox::new(&server.settings("servers"));
    for name in ["com.acme/first", "com.acme/second"] {
        server.fail(page(&[json!({"server": hosted(name, "streamable-http")})]));
        sandbox.run(&["refresh"]).succeeded();
        assert_eq!(sandbox.ids(&["browse"]), [name]);
    }
}

#[test]
fn a_renamed_server_is_one_result_under_either_name() {
    let (server, sandbox) = crawled(2);
    let packages = json!({"packages": [{"registryType": "npm", "identifier": "splitter"}]});
    for name in [FIRST, "io.github.ada/kit-1"] {
        server.patch(name, packages.clone());
        sandbox.run(&["refresh"]).succeeded();
    }
    assert_eq!(sandbox.ids(&["search", "sample"]), ["io.github.ada/kit-1"]);
    let detail = sandbox.json(&["info", FIRST]);
    assert_eq!(detail["alsoIn"][0]["pluginId"], "io.github.ada/kit-1");
    assert_eq!(detail["versions"], json!(["1.10.0", "1.9.0", "1.2.0"]));
}
