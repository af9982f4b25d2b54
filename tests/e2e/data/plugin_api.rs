//! Registries of kind `plugin-api`.

use amux_testkit::{Fault, Reply, Server};
use serde_json::{Value, json};

use super::{all_ids, numbered, row, row_with, site, status_of};
use crate::sandbox::Sandbox;

fn sandbox(api: &Server) -> Sandbox {
    let url = format!("{}/api/v1/", api.root());
    Sandbox::new(&format!(
        "[registries.api]\nkind='plugin-api'\nurl='{url}'\nrequests-per-second=1000"
    ))
}

fn answer_once(api: &Server, bodies: impl IntoIterator<Item = Value>) {
    for body in bodies {
        api.fail(Fault::reply(Reply::json(&body)).times(1));
    }
}

fn page(rows: &[Value], built_at: &str) -> Value {
    json!({"results": rows, "index": {"builtAt": built_at}})
}

fn offsets(api: &Server) -> Vec<usize> {
    api.take_requests().iter().map(|request| request.number("offset").unwrap_or(0)).collect()
}

#[test]
fn pages_are_walked_by_offset_and_an_interrupted_walk_resumes() {
    let (api, rows) = (site(), numbered(30));
    let sandbox = sandbox(&api);
    answer_once(&api, [page(&rows[..25], "1")]);
    api.fail(Fault::rate_limited(3600).times(1));
    sandbox.run(&["refresh"]).failed(10, "429");
    answer_once(&api, [page(&rows[25..], "1"), page(&[], "1")]);
    assert_eq!(sandbox.json(&["refresh"])["listings"], 30);
    assert_eq!(offsets(&api), [0, 25, 25, 30]);

    answer_once(&api, [page(&rows[..25], "1")]);
    assert_eq!(sandbox.json(&["refresh"])["listings"], 30);
    assert_eq!(offsets(&api), [0]);
}

#[test]
fn a_walk_starts_over_when_the_servers_index_changes_under_it() {
    let api = site();
    let (sandbox, new) = (sandbox(&api), [row("new")]);
    answer_once(&api, [page(&[row("gone")], "1"), page(&[], "2"), page(&new, "2"), page(&[], "2")]);
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(all_ids(&sandbox), ["new"]);
}

#[test]
fn a_server_that_ignores_the_offset_is_partial_and_loses_no_rows() {
    let api = site();
    let sandbox = sandbox(&api);
    for id in ["a", "b"] {
        answer_once(&api, [json!([row(id)]), json!([row(id)])]);
        sandbox.run(&["refresh"]).succeeded();
    }
    assert_eq!(all_ids(&sandbox), ["a", "b"]);
    assert_eq!(status_of(&sandbox, "api")["state"], "partial");
}

#[test]
fn details_are_fetched_once_and_kept_for_when_the_registry_is_down() {
    let api = site();
    let sandbox = sandbox(&api);
    let list = |version| {
        answer_once(
            &api,
            [json!([row_with("@a/b", json!({"latestVersion": version}))]), json!([])],
        );
        sandbox.run(&["refresh"]).succeeded();
        api.take_requests();
    };
    list("1.0.0");
    api.fail(Fault::status(404).on("/plugins/"));
    answer_once(&api, [row_with("@a/b", json!({"readme": "Read me"}))]);
    for _ in 0..2 {
        assert_eq!(sandbox.json(&["info", "@a/b"])["readme"], "Read me");
    }
    let paths: Vec<_> = api.take_requests().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, ["/api/v1/plugins/@a/b", "/api/v1/skills/@a/b"]);

    list("2.0.0");
    drop(api);
    let ran = sandbox.run(&["info", "@a/b", "--json"]).succeeded();
    assert_eq!(
        (&ran.json()["readme"], &ran.json()["latestVersion"]),
        (&json!("Read me"), &json!("2.0.0"))
    );
    assert!(ran.stderr.contains("cannot connect"), "{ran:?}");
}

#[test]
fn an_unknown_id_is_looked_up_live_and_down_is_not_absent() {
    let api = site();
    let sandbox = sandbox(&api);
    answer_once(&api, [row("fresh")]);
    api.fail(Fault::status(404));
    assert_eq!(sandbox.json(&["info", "api:fresh"])["registry"], "api");
    let error = || sandbox.run(&["info", "absent", "--json"]).failed(10, "not found").json();
    assert_eq!(error()["error"]["recoverable"], false);
    drop(api);
    assert_eq!(error()["error"]["recoverable"], true);
}
