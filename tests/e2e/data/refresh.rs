//! What a refresh crawls, keeps and publishes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use amux_testkit::{Fault, Reply};
use serde_json::json;

use super::{
    LOCAL, all_ids, edit_manifest, lines, names_in, numbered, remote, row, row_with, serve, site,
    status_of,
};
use crate::sandbox::{Ran, Sandbox};

#[test]
fn an_unchanged_file_costs_one_304_and_rebuilds_nothing() {
    let site = site();
    site.fail(Fault::reply(Reply::text(&lines(&numbered(3))).header("etag", "\"1\"")).times(1));
    site.fail(Fault::status(304));
    let sandbox = Sandbox::new(&remote("theirs", &site));
    let (first, index) = (sandbox.json(&["refresh"]), names_in(&sandbox, "data/index"));
    let second = sandbox.json(&["refresh"]);
    assert_eq!((&second["builtAt"], names_in(&sandbox, "data/index")), (&first["builtAt"], index));
    assert_ne!(second["registries"][0]["lastSuccess"], first["registries"][0]["lastSuccess"]);
    let requests = site.take_requests();
    assert_eq!((requests.len(), requests[1].header("if-none-match")), (2, Some("\"1\"")));

    serve(&site, &numbered(3));
    assert_eq!(sandbox.json(&["refresh", "--full"])["builtAt"], first["builtAt"]);
    assert_eq!(site.take_requests()[0].header("if-none-match"), None);
}

#[test]
fn a_failed_registry_keeps_its_rows_and_holds_up_no_other() {
    let site = site();
    serve(&site, &[row("kept")]);
    let sandbox = Sandbox::new(&format!("{LOCAL}{}", remote("theirs", &site)));
    sandbox.run(&["refresh"]).failed(10, "ours.jsonl");
    sandbox.write("ours.jsonl", lines(&[row("new")]));
    for fault in [Fault::status(404), Fault::html(), Fault::other_shape(), Fault::empty()] {
        site.heal();
        site.fail(fault);
        sandbox.run(&["refresh"]).failed(10, "theirs: failed");
        assert_eq!(all_ids(&sandbox), ["kept", "new"]);
        assert_eq!(status_of(&sandbox, "theirs")["state"], "failed");
    }
    assert!(sandbox.run(&["search", "kept"]).stderr.contains("failed for theirs"));
    sandbox.run(&["refresh", "--registry", "OURS"]).succeeded();
    sandbox.run(&["refresh", "--registry", "thiers"]).failed(2, "did you mean 'theirs'");
    serve(&site, &[row("kept")]);
    assert_eq!(sandbox.json(&["refresh", "--if-stale"])["registries"][1]["state"], "ok");
    drop(site);
    sandbox.run(&["refresh"]).failed(10, "cannot connect");
}

#[test]
fn a_registry_that_halves_keeps_its_rows_until_that_is_accepted() {
    let site = site();
    let sandbox = Sandbox::new(&remote("theirs", &site));
    serve(&site, &numbered(120));
    sandbox.run(&["refresh"]).succeeded();
    serve(&site, &[numbered(50), vec![row("new")]].concat());
    for _ in 0..2 {
        sandbox.run(&["refresh"]).failed(10, "shrank from 120 rows to 51");
        assert_eq!(all_ids(&sandbox).len(), 120);
    }
    assert_eq!(sandbox.json(&["refresh", "--accept-shrink"])["listings"], 51);
}

#[test]
fn only_stale_registries_are_crawled_if_asked() {
    let (fresh, stale) = (site(), site());
    serve(&fresh, &[row("a")]);
    serve(&stale, &[row("b")]);
    let tables =
        format!("{}{}refresh-every = '1ms'", remote("fresh", &fresh), remote("stale", &stale));
    let sandbox = Sandbox::new(&tables);
    assert_eq!(status_of(&sandbox, "fresh")["state"], "never");
    for _ in 0..2 {
        sandbox.run(&["refresh", "--if-stale"]).succeeded();
    }
    assert_eq!((fresh.request_count(), stale.request_count()), (1, 2));
    assert_eq!(status_of(&sandbox, "stale")["state"], "stale");
    assert!(sandbox.run(&["search", "a"]).stderr.contains("old for stale"));

    sandbox.configure(&remote("fresh", &stale));
    sandbox.run(&["refresh", "--if-stale"]).succeeded();
    assert_eq!(all_ids(&sandbox), ["b"], "a new address is not fresh");
}

#[test]
fn a_fast_registry_is_searchable_while_a_slow_one_crawls() {
    let slow = site();
    slow.fail(Fault::silence());
    let sandbox = Sandbox::new(&format!("{LOCAL}{}", remote("slow", &slow)));
    sandbox.write("ours.jsonl", lines(&[row_with("fast", json!({"readme": "Read me"}))]));
    let mut first = sandbox.command(&["refresh"]).stderr(Stdio::null()).spawn().unwrap();
    let began = Instant::now();
    while all_ids(&sandbox).is_empty() || slow.request_count() == 0 {
        assert!(began.elapsed() < Duration::from_mins(1));
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(sandbox.json(&["info", "fast"])["readme"], "Read me");

    let mut second = sandbox.command(&["refresh", "--registry", "slow"]);
    let mut second = second.stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(said.next().unwrap().unwrap().contains("another refresh is running"));
    serve(&slow, &[row("slow")]);
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(second.wait().unwrap().success());
    assert_eq!(all_ids(&sandbox), ["fast", "slow"]);
}

#[test]
fn a_dropped_registry_keeps_its_records_for_a_month() {
    let sandbox = Sandbox::with_catalog(&[row("a")]);
    fs_err::remove_file(sandbox.path("ours.jsonl")).unwrap();
    sandbox.configure("");
    assert_eq!(all_ids(&sandbox), [""; 0]);
    sandbox.run(&["refresh"]).succeeded();
    sandbox.configure(LOCAL);
    assert_eq!(all_ids(&sandbox), ["a"]);

    sandbox.configure("");
    sandbox.run(&["refresh"]).succeeded();
    edit_manifest(&sandbox, |it| it["dropped"]["ours"] = json!("2020-01-01T00:00:00Z"));
    sandbox.run(&["refresh"]).succeeded();
    assert!(!sandbox.path("data/store/ours.redb").exists());
}

#[test]
fn the_starter_says_what_it_is_and_drops_out_registry_by_registry() {
    let sandbox = Sandbox::new(&format!("{LOCAL}[registries.starter]"));
    let from = |registry| sandbox.ids(&["browse", "--registry", registry]);
    assert!(sandbox.run(&["search", "browser"]).stderr.contains("starter catalogue"));
    assert!(from("npm").len() > 5 && !sandbox.path("data").exists());
    sandbox.write("ours.jsonl", lines(&[row_with("real", json!({"registry": "npm"}))]));
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(from("npm"), ["real"]);
    assert!(from("mcp-registry").len() > 5);
    assert_eq!(sandbox.run(&["export"]).stdout.lines().count(), 1);
}

#[test]
fn offline_crawls_only_local_registries_and_blames_no_other() {
    let site = site();
    let sandbox = Sandbox::new(&format!("{LOCAL}{}", remote("theirs", &site)));
    sandbox.write("ours.jsonl", lines(&[row("a")]));
    sandbox.run(&["refresh", "--offline"]).failed(10, "offline");
    assert_eq!((all_ids(&sandbox), site.request_count()), (vec!["a".to_owned()], 0));
    assert_eq!(status_of(&sandbox, "theirs")["state"], "never");
}

#[test]
fn a_missing_token_is_remembered_as_that_registrys_failure() {
    let site = site();
    let sandbox = Sandbox::new(&format!("{LOCAL}{}token-env = 'TOKEN'", remote("theirs", &site)));
    sandbox.write("ours.jsonl", "[]");
    sandbox.run(&["refresh"]).failed(10, "`TOKEN` is not set");
    sandbox.run(&["refresh", "--registry", "ours"]).succeeded();
    assert_eq!(status_of(&sandbox, "theirs")["state"], "failed");
}

#[test]
fn proxy_variables_are_honoured() {
    let (proxy, direct) = (site(), site());
    serve(&proxy, &[row("proxied")]);
    serve(&direct, &[row("direct")]);
    let sandbox = Sandbox::new(&remote("theirs", &direct));
    for (no_proxy, expected) in [("", "proxied"), ("127.0.0.1", "direct")] {
        let mut refresh = sandbox.command(&["refresh"]);
        Ran::of(refresh.env("HTTP_PROXY", proxy.root()).env("NO_PROXY", no_proxy)).succeeded();
        assert_eq!(all_ids(&sandbox), [expected]);
    }
    Ran::of(sandbox.command(&["refresh"]).env("NO_PROXY", "")).failed(10, "proxy");
}

#[test]
fn https_goes_through_the_proxy_for_amux_and_for_git() {
    let proxy = site();
    proxy.fail(Fault::status(407));
    let sandbox = Sandbox::new(
        "[registries.a]\nkind = 'mcp'\nurl = 'https://127.0.0.1:2'\n\
         [registries.b]\nkind = 'marketplace'\nurl = 'https://127.0.0.1:3/b.git'",
    );
    let mut refresh = sandbox.command(&["refresh"]);
    refresh.env("PATH", std::env::var_os("PATH").unwrap());
    Ran::of(refresh.env("HTTPS_PROXY", proxy.root()).env("NO_PROXY", "")).failed(10, "proxy");
    let requests = proxy.take_requests();
    for host in ["127.0.0.1:2", "127.0.0.1:3"] {
        assert!(requests.iter().any(|it| it.header("host") == Some(host)), "{requests:?}");
    }
}
