//! Input past a limit is refused under a cap on memory and on processor time.

use amux_testkit::{Fault, PROTOCOLS, Protocol, Reply, Server};
use serde_json::json;

use super::{LOCAL, all_ids, lines, refresh_under, row, row_with, status_of};
use crate::sandbox::{Ran, Sandbox};

fn capped_refresh(sandbox: &Sandbox) -> Ran {
    refresh_under(sandbox, "ulimit -d 400000; ulimit -t 60")
}

/// `start`, and then 8 GB of `filler`, in some hundred kilobytes of zstd.
fn bomb(start: &str, filler: &str) -> Vec<u8> {
    let pack = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    [pack(start), pack(&filler.repeat((1 << 20) / filler.len())).repeat(8 << 10)].concat()
}

fn answering(protocol: &'static Protocol, reply: Reply) -> (Server, Sandbox) {
    let server = Server::start(protocol, []);
    server.fail(Fault::reply(reply));
    let sandbox = Sandbox::new(&server.settings("theirs"));
    (server, sandbox)
}

#[test]
fn an_answer_that_is_a_compression_bomb_is_refused() {
    let reply = Reply::bytes("application/json", bomb("[", "0,"));
    let reply = reply.header("content-encoding", "zstd");
    for protocol in PROTOCOLS.iter().filter(|it| it.is_paged || it.kind == "skills-index") {
        let (_server, sandbox) = answering(protocol, reply.clone());
        let limit = if protocol.is_paged { "larger than 16 MB" } else { "larger than 512 MB" };
        capped_refresh(&sandbox).failed(10, limit);
    }
}

#[test]
fn a_catalog_that_is_a_compression_bomb_is_refused() {
    let sandbox = Sandbox::with_catalog(&[row("old")]);
    let cases = [
        ("", " ", "16 MB of blanks"),
        ("{", " ", "longer than 16 MB"),
        ("[\"", "a", "larger than 16 MB"),
        ("", "[", "million JSON values"),
        ("[", "0,", "cannot be used"),
        ("", &lines(&[row("again")]), "cannot be used"),
    ];
    for (start, filler, cause) in cases {
        sandbox.write("ours.jsonl", bomb(start, filler));
        capped_refresh(&sandbox).failed(10, cause);
    }
    assert_eq!(all_ids(&sandbox), ["old"]);
}

#[test]
fn json_that_would_swell_in_memory_is_refused() {
    let swelling = format!("{{\"x\":[{}0]}}", "[[[[0]]]],".repeat(1 << 20));
    let cases = [
        ("catalog", format!("{swelling}\n")),
        ("gemini-gallery", format!("[{swelling}]")),
        ("hermes-plugins", format!("{{\"removed\":{swelling}}}")),
        ("open-vsx", format!("{{\"totalSize\":1,\"extensions\":[{swelling}]}}")),
    ];
    for (kind, body) in cases {
        let (_server, sandbox) = answering(Protocol::of(kind), Reply::text(&body));
        capped_refresh(&sandbox).failed(10, "over a million JSON values");
    }
}

#[test]
fn a_flood_of_useless_rows_ends_the_crawl() {
    let flood = vec![0; 120_000];
    let cases = [
        ("hermes-plugins", json!({"entries": flood})),
        ("clawhub", json!({"items": flood, "nextCursor": "next"})),
    ];
    for (kind, body) in cases {
        let (_server, sandbox) = answering(Protocol::of(kind), Reply::json(&body));
        capped_refresh(&sandbox).failed(10, "Over 100000 rows cannot be used");
    }
}

#[test]
fn a_long_readme_is_cut_and_a_row_that_is_too_large_or_too_deep_is_skipped() {
    let sandbox = Sandbox::new(LOCAL);
    let rows = [
        row_with("long", json!({"readme": "é".repeat(1 << 20)})),
        row_with("large", json!({"versions": ["1".repeat(5 << 20)]})),
        row_with("wordy", json!({"description": "a".repeat(300 << 10)})),
    ];
    let deep = row("deep").to_string().replace('}', &format!(",\"x\":{}", "[".repeat(100_000)));
    sandbox.write("ours.jsonl", format!("{deep}{}}}\n{}", "]".repeat(100_000), lines(&rows)));
    capped_refresh(&sandbox).succeeded();
    assert_eq!(all_ids(&sandbox), ["long"]);
    assert_eq!(sandbox.json(&["info", "long"])["readme"].as_str().unwrap().len(), 1 << 20);
    let reasons = status_of(&sandbox, "ours")["skippedRows"].to_string();
    for reason in ["larger than 4 MB", "larger than 256 KB", "recursion"] {
        assert!(reasons.contains(reason), "{reasons}");
    }
}
