//! Refreshes, new indexes, metrics and shutdown.

use amux_testkit::{Fault, Protocol, Server};

use super::serving::{OURS, Serving, eventually, stock, tools};
use crate::sandbox::Sandbox;

#[test]
fn another_process_refreshes_and_no_request_is_dropped() {
    let sandbox = Sandbox::with_catalog(&tools(10));
    let server = Serving::start(&sandbox);
    std::thread::scope(|scope| {
        let refreshing = scope.spawn(|| {
            for count in 11..=13 {
                stock(&sandbox, &tools(count));
                sandbox.run(&["refresh"]).succeeded();
                eventually(|| server.json("status")["listings"] == count);
            }
        });
        let mut newest = 10;
        while !refreshing.is_finished() {
            let total = server.json("search?q=database&facets=true")["total"].as_u64().unwrap();
            assert!(total >= newest);
            newest = total;
        }
    });
}

#[test]
fn each_registry_keeps_its_own_interval() {
    let slow = "[registries.slow]\nkind = 'catalog'\nurl = 'slow.jsonl'\nrefresh-every = '1h'";
    let sandbox = Sandbox::new(&format!("{OURS}refresh-every = '1s'\n{slow}"));
    stock(&sandbox, &tools(1));
    sandbox.write("slow.jsonl", tools(9)[8].to_string());
    let server = Serving::with(&sandbox, &[]);
    eventually(|| server.json("status")["listings"] == 2);
    sandbox.write("slow.jsonl", tools(10)[9].to_string());
    stock(&sandbox, &tools(2));
    eventually(|| server.get("/api/v1/plugins/tool-1").status == 200);
    assert_eq!(server.get("/api/v1/plugins/tool-9").status, 404);
    assert_eq!(server.metric(r#"amux_registry_listings{registry="ours"}"#), 2);
    assert_eq!(server.metric(r#"amux_refreshes_total{registry="slow"}"#), 1);
}

#[test]
fn a_failing_registry_is_counted_and_the_old_rows_are_served() {
    let sandbox = Sandbox::new(&format!("{OURS}refresh-every = '1s'"));
    let server = Serving::with(&sandbox, &[]);
    let failures = || server.metric(r#"amux_refresh_failures_total{registry="ours"}"#);
    eventually(|| failures() > 0);
    assert_eq!(server.get("/healthz").status, 200);
    server.get("/readyz").failed(503, "ours");
    server.get("/api/v1/catalog").failed(503, "ours");

    stock(&sandbox, &tools(2));
    eventually(|| server.get("/readyz").status == 200);
    fs_err::remove_file(sandbox.path("ours.jsonl")).unwrap();
    eventually(|| server.metric(r#"amux_registry_failing{registry="ours"}"#) == 1);
    assert_eq!(server.json("browse?facets=true")["total"], 2);
    assert_eq!(server.get("/readyz").status, 200);
}

#[test]
fn during_a_first_crawl_it_searches_but_hands_out_no_catalog() {
    let registry = Server::with_samples(Protocol::of("mcp"), 2);
    registry.fail(Fault::silence());
    let sandbox = Sandbox::with_catalog(&tools(2));
    sandbox.configure(&format!("{OURS}{}", registry.settings("slow")));
    let server = Serving::with(&sandbox, &[]);
    assert_eq!(server.json("browse?facets=true")["total"], 2);
    server.get("/api/v1/catalog").failed(503, "first crawl of 'slow'");
    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    laptop.run(&["refresh"]).failed(10, "first crawl of 'slow'");
    drop(registry);
    eventually(|| server.get("/api/v1/catalog").status == 200);
}

#[test]
fn a_server_ignores_the_server_setting() {
    let sandbox = Sandbox::new(&format!("server = 'http://127.0.0.1:1'\n{OURS}"));
    stock(&sandbox, &tools(2));
    let server = Serving::with(&sandbox, &[]);
    eventually(|| server.get("/api/v1/catalog").status == 200);
    assert_eq!(server.json("status")["registries"].as_array().unwrap().len(), 1);
}

#[test]
fn with_no_refresh_it_writes_nothing() {
    let sandbox = Sandbox::new("[registries.starter]");
    let server = Serving::start(&sandbox);
    assert!(server.json("search?q=browser")["results"][0].is_object());
    assert_eq!(server.get("/readyz").status, 200);
    assert!(!sandbox.path("data").exists());
}

#[test]
fn a_taken_address_is_named() {
    let sandbox = Sandbox::new("");
    let first = Serving::start(&sandbox);
    sandbox.run(&["serve", "--listen", &first.address]).failed(7, &first.address);
}

#[cfg(unix)]
#[test]
fn a_signal_lets_the_request_in_hand_finish() {
    use std::io::{Read, Write};

    let sandbox = Sandbox::new("");
    let mut server = Serving::start(&sandbox);
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
    let mut in_hand = server.connect();
    let head = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: \
         application/json, text/event-stream\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        call.len()
    );
    in_hand.write_all(head.as_bytes()).unwrap();
    in_hand.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    server.terminate();
    eventually(|| !server.events("stopping").is_empty());
    in_hand.write_all(call.as_bytes()).unwrap();
    assert!(super::serving::Reply::read(in_hand).text().contains(r#""name":"search""#));
    assert!(server.child.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_signal_also_ends_the_git_of_a_running_refresh() {
    let silent_host = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/market.git", silent_host.local_addr().unwrap());
    let sandbox = Sandbox::new(&format!("[registries.acme]\nkind = 'marketplace'\nurl = '{url}'"));
    let server = Serving::with(&sandbox, &[]);
    let (mut from_git, _) = silent_host.accept().unwrap();
    from_git.set_read_timeout(Some(super::serving::PATIENCE)).unwrap();
    server.terminate();
    std::io::copy(&mut from_git, &mut std::io::sink()).unwrap();
}

#[test]
fn a_refresh_that_cannot_start_is_a_failure_with_its_cause() {
    let settings = format!("{OURS}refresh-every = '1s'");
    let sandbox = Sandbox::new(&settings);
    stock(&sandbox, &tools(1));
    let server = Serving::with(&sandbox, &[]);
    eventually(|| server.json("status")["listings"] == 1);
    let failing = || server.metric(r#"amux_registry_failing{registry="ours"}"#);

    sandbox.configure("not toml");
    eventually(|| failing() == 1);
    let ours = server.json("status")["registries"][0].take();
    assert_eq!(ours["state"], "failed");
    assert!(ours["error"].as_str().unwrap().contains("config.toml"), "{ours}");
    sandbox.configure(&settings);
    eventually(|| failing() == 0);
}
