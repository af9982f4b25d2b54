//! What one caller can cost the server, and the registries behind it.

use std::io::{Read, Write};

use amux_testkit::{Fault, Protocol, Server};

use super::serving::{OURS, Reply, Serving, eventually, tools};
use crate::sandbox::Sandbox;

fn serving_with(limits: &str) -> (Sandbox, Serving) {
    let sandbox = Sandbox::with_catalog(&tools(2));
    sandbox.configure(&format!("{OURS}[serve]\n{limits}"));
    let server = Serving::start(&sandbox);
    (sandbox, server)
}

/// A refreshed sandbox whose registry is asked for each detail, and that registry's ids.
fn with_live_registry(count: usize) -> (Server, Sandbox, Vec<String>) {
    let registry = Server::with_samples(Protocol::of("clawhub"), count);
    let sandbox = Sandbox::new(&registry.settings("hub"));
    sandbox.run(&["refresh"]).succeeded();
    registry.take_requests();
    let ids = sandbox.ids(&["browse", "--limit", "100"]);
    (registry, sandbox, ids)
}

#[test]
fn a_query_may_be_16_kb_and_no_more() {
    let (_sandbox, server) = serving_with("");
    let longest = format!("{}%20", "%E5%85%AC".repeat(5461));
    server.json(&format!("search?q={longest}"));
    server.get(&format!("/api/v1/search?q={longest}ab")).failed(400, "16");
    assert_eq!(server.get(&format!("/api/v1/search?q={}", "a".repeat(70_000))).status, 414);
    server.ask("POST /mcp", &["Content-Length: 200000"]).failed(413, "128 KB");
}

#[test]
fn connections_past_the_limit_are_turned_away() {
    let (_sandbox, server) = serving_with("max-connections = 2\ntimeout = '10m'");
    let idle = [server.connect(), server.connect()];
    let refused = server.get("/api/v1/browse");
    refused.failed(503, "too many connections");
    assert_eq!(refused.header("retry-after"), Some("1"));
    assert_eq!(server.get("/healthz").status, 200);
    drop(idle);
    eventually(|| server.get("/api/v1/browse").status == 200);
}

#[test]
fn a_request_that_never_ends_is_dropped() {
    let (_sandbox, server) = serving_with("timeout = '1s'");
    let mut stalled_head = server.connect();
    stalled_head.write_all(b"GET / HTTP/1.1\r\nHost: local").unwrap();
    let json = ["Content-Type: application/json", "Accept: application/json, text/event-stream"];
    let stalled_body = server.send("POST /mcp", &[json[0], json[1], "Content-Length: 10"]);
    stalled_head.read_to_end(&mut Vec::new()).unwrap();
    Reply::read(stalled_body).failed(504, "longer than 1s");
}

#[test]
fn unknown_ids_never_reach_a_registry() {
    let (registry, sandbox, ids) = with_live_registry(3);
    let server = Serving::start(&sandbox);
    for id in ["@someone/else", "hub:@someone/else", "left-pad", &format!("{}/x", registry.root())]
    {
        assert_eq!(server.get(&format!("/api/v1/plugins/{id}")).status, 404, "{id}");
    }
    assert_eq!(registry.request_count(), 0);
    server.json(&format!("plugins/{}", ids[0]));
    assert_ne!(registry.request_count(), 0);
}

#[test]
fn a_registry_that_hangs_holds_only_a_few_requests() {
    let (registry, sandbox, ids) = with_live_registry(40);
    registry.fail(Fault::silence());
    let server = Serving::start(&sandbox);
    let asking = ids.iter().map(|id| server.send(&format!("GET /api/v1/plugins/{id}"), &[]));
    let _asking: Vec<_> = asking.collect();
    let answered =
        r#"amux_http_request_duration_seconds_count{route="/api/v1/plugins/{*id}",status="200"}"#;
    eventually(|| server.metric(answered) >= 32);
    assert!(registry.request_count() < ids.len());
}
