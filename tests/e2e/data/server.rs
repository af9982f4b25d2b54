//! A laptop with `server` set: a fresh copy, then the server, then an old copy, then the starter.

use amux_testkit::{Fault, Reply, Server};
use serde_json::json;

use super::{LOCAL, edit_manifest, lines, row, row_with, serve, site};
use crate::sandbox::{Ran, Sandbox};

fn laptop(server: &Server, more: &str) -> Sandbox {
    Sandbox::new(&format!("server = '{}'\n{more}", server.root()))
}

fn answer_searches(server: &Server, id: &str) {
    let listing = row_with(id, json!({"name": id, "registry": "npm"}));
    server.heal();
    server.fail(Fault::reply(Reply::json(&json!({"results": [listing]}))).on("/api/v1/search"));
}

#[test]
fn a_search_without_a_copy_asks_the_server_with_its_token_and_filters() {
    let server = site();
    answer_searches(&server, "live-tool");
    let laptop = laptop(&server, "server-token-env = 'TOKEN'");
    let mut search = laptop.command(&["search", "a & b", "--agent", "pi", "--limit", "999"]);
    assert!(Ran::of(search.env("TOKEN", "secret")).succeeded().stdout.contains("live-tool"));
    let request = server.take_requests().remove(0);
    assert_eq!(request.header("authorization"), Some("Bearer secret"));
    assert_eq!(json!(request.query), json!({"q": "a & b", "agent": "pi", "limit": "200"}));
}

#[test]
fn a_fresh_copy_comes_before_the_server_and_an_old_one_after() {
    let server = site();
    let laptop = laptop(&server, "");
    serve(&server, &[row("copied-tool")]);
    laptop.run(&["refresh"]).succeeded();
    assert_eq!(server.take_requests()[0].path, "/api/v1/catalog");
    answer_searches(&server, "live-tool");
    assert_eq!(laptop.ids(&["search", "tool"]), ["copied-tool"]);

    edit_manifest(&laptop, |it| {
        it["feeds"][0]["health"]["lastSuccess"] = json!("2020-01-01T00:00:00Z");
    });
    assert_eq!(laptop.ids(&["search", "tool"]), ["live-tool"]);
    assert_eq!(laptop.ids(&["search", "tool", "--offline"]), ["copied-tool"]);
    server.heal();
    server.fail(Fault::silence());
    let ran = laptop.run(&["search", "tool"]).succeeded();
    assert!(ran.stdout.contains("copied-tool"), "{ran:?}");
    assert!(ran.stderr.contains("in time") && ran.stderr.contains("days old"), "{ran:?}");
}

#[test]
fn the_starter_comes_last() {
    let (laptop, server) = (Sandbox::new(""), site());
    server.fail(Fault::status(503));
    // With a server set, the starter is the only built-in registry.
    laptop.write("config.toml", format!("server = '{}'", server.root()));
    let ran = laptop.run(&["search", "browser"]).succeeded();
    assert!(ran.stderr.contains("cannot be asked") && ran.stderr.contains("starter"), "{ran:?}");
}

#[test]
fn the_users_own_registries_are_searched_beside_the_server() {
    let server = site();
    answer_searches(&server, "live-tool");
    let laptop = laptop(&server, LOCAL);
    laptop.write("ours.jsonl", lines(&[row("own-tool")]));
    laptop.run(&["refresh", "--registry", "ours"]).succeeded();
    let mut found = laptop.ids(&["search", "tool"]);
    found.sort();
    assert_eq!(found, ["live-tool", "own-tool"]);
    assert_eq!(laptop.ids(&["search", "tool", "--registry", "ours"]), ["own-tool"]);
}

#[test]
fn details_and_unknown_ids_come_from_the_server() {
    let server = site();
    let laptop = laptop(&server, "");
    serve(&server, &[row_with("known", json!({"registry": "npm"}))]);
    laptop.run(&["refresh"]).succeeded();
    for (id, path) in [("known", "npm:known"), ("new", "new")] {
        serve(&server, &[row_with(id, json!({"readme": "Read me"}))]);
        assert_eq!(laptop.json(&["info", id])["readme"], "Read me");
        assert_eq!(server.take_requests().pop().unwrap().path, format!("/api/v1/plugins/{path}"));
    }
}
