//! The ranking model: how it is fetched, and where it is used. `.ci/steps/model` runs the tests
//! that need the real one.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use super::serving::{OURS, Serving, stock, tools};
use crate::sandbox::{Ran, Sandbox};

const DEFAULT: &str = "ranking-model = 'Xenova/all-MiniLM-L6-v2'";
const NETWORK: &str = "onnx/model_quantized.onnx";
/// Word by word, this fits "Server logs" as well as "Logs in to a server".
const NEED: &str = "log in to my server";
/// The SHA-256 of `abc`.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn office(setting: &str) -> Sandbox {
    let sandbox = Sandbox::new(&format!("{setting}\n{OURS}"));
    stock(&sandbox, &tools(3));
    sandbox
}

/// A hub whose network reads `abc`, and whose tokenizer is empty.
fn hub(listed_digest: &str) -> Server {
    let hub = Server::start(Protocol::of("catalog"), []);
    let tree = json!([{"path": NETWORK, "lfs": {"oid": listed_digest}}]);
    hub.fail(Fault::reply(Reply::json(&tree)).on("/api/models/acme/small/tree/main/onnx"));
    hub.fail(Fault::reply(Reply::text("abc")).on("/resolve/main/onnx"));
    hub.fail(Fault::reply(Reply::text("{}")).on("/resolve/main/tokenizer.json"));
    hub
}

fn run(sandbox: &Sandbox, hub: &Server, args: &[&str]) -> Ran {
    Ran::of(sandbox.command(args).env("HF_ENDPOINT", hub.root())).succeeded()
}

#[test]
fn a_download_with_another_digest_is_refused_and_fails_no_refresh() {
    for setting in [DEFAULT, "ranking-model = 'acme/small'"] {
        let office = office(setting);
        let ran = run(&office, &hub(&"0".repeat(64)), &["refresh"]);
        assert!(ran.stderr.contains("SHA-256"), "{ran:?}");
        assert!(!office.path("data/models").exists());
        assert!(office.run(&["status"]).stdout.contains("not in use"));
    }
}

#[test]
fn only_a_refresh_that_was_told_to_asks_the_hub() {
    let hub = hub(ABC);
    run(&office(""), &hub, &["refresh"]);
    run(&office("ranking-model = false"), &hub, &["refresh"]);
    run(&office(DEFAULT), &hub, &["refresh", "--offline"]);
    run(&office(DEFAULT), &hub, &["search", "query my database"]);
    assert_eq!(hub.request_count(), 0);
}

#[test]
fn a_laptop_gets_its_servers_files_and_searches_on_if_they_are_no_model() {
    let (office, hub) = (office("ranking-model = 'acme/small'"), hub(ABC));
    assert!(run(&office, &hub, &["refresh"]).stderr.contains("Fetched the ranking model"));
    assert!(!run(&office, &hub, &["refresh"]).stderr.contains("ranking model"));

    let server = Serving::start(&office);
    server.get("/api/v1/model/../../current.json").failed(404, "no such");
    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    laptop.run(&["refresh"]).succeeded();
    assert_eq!(fs_err::read(laptop.path("data/models/server").join(NETWORK)).unwrap(), b"abc");
    assert_eq!(laptop.ids(&["search", "query my database"]).len(), 3);
    let status = &laptop.json(&["status"])["rankingModel"];
    assert!(status["inUse"] == false && status["error"].is_string(), "{status}");
}

#[test]
#[ignore = "downloads the real model; .ci/steps/model runs it"]
fn the_real_model_reads_a_need_as_a_whole_through_every_interface() {
    let office = office(DEFAULT);
    let row = |id, about, weekly| {
        json!({"pluginId": id, "description": about, "weeklyDownloads": weekly,
            "agents": ["pi"], "formats": ["skill-file"]})
    };
    stock(&office, &[row("p1", "Logs in to a server", 0), row("p2", "Server logs", 100)]);
    let mut refresh = office.command(&["refresh"]);
    refresh.env_remove("ALL_PROXY").env_remove("NO_PROXY");
    let is_for_network = |name: &str| {
        ["HF_ENDPOINT", "SSL_CERT", "_PROXY"].iter().any(|part| name.to_uppercase().contains(part))
    };
    let ran = Ran::of(refresh.envs(std::env::vars().filter(|(name, _)| is_for_network(name))));
    assert_eq!(office.json(&["status"])["rankingModel"]["inUse"], true, "{ran:?}");

    let loads = |query| office.run(&["search", query, "-v"]).stderr.contains("loading the ranking");
    assert!(!loads("p2") && loads(NEED));

    let server = Serving::start(&office);
    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    laptop.run(&["refresh"]).succeeded();
    assert_eq!(office.ids(&["search", NEED])[0], "p1");
    assert_eq!(laptop.ids(&["search", NEED, "--offline"])[0], "p1");
    assert_eq!(through_mcp(&office, NEED)["results"][0]["pluginId"], "p1");
    let route = format!("search?q={}", NEED.replace(' ', "+"));
    assert_eq!(server.json(&route)["results"][0]["pluginId"], "p1");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(server.json(&route)["results"][1].is_object()));
        }
    });

    office.configure(&format!("ranking-model = false\n{OURS}"));
    assert_eq!(office.ids(&["search", NEED])[0], "p2");
}

fn through_mcp(sandbox: &Sandbox, query: &str) -> Value {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {},
        "clientInfo": {"name": "test", "version": "0"}});
    let call = json!({"name": "search", "arguments": {"query": query}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ];
    let mut command = sandbox.command(&["mcp"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for message in messages {
        writeln!(child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
    let line = BufReader::new(child.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    child.wait().unwrap();
    let answer: Value = serde_json::from_str(&line).unwrap();
    serde_json::from_str(answer["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
}
