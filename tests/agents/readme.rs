//! A server's arguments and headers, as they reach it from each agent.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::real;
use crate::world::World;
use crate::{fixtures, own_word};

const WORDS: [&str; 4] = ["--root", "my docs", "--api-key=hunter2", "it's"];

/// Serves MCP over HTTP, and adds the headers of each request to `marks`.
fn serve(marks: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|to| drop(answer(to, &marks)));
    });
    address
}

fn answer(mut stream: TcpStream, marks: &Path) -> std::io::Result<()> {
    let (head, body) = own_word::read_request(&stream)?;
    let mut marks = fs_err::OpenOptions::new().append(true).create(true).open(marks)?;
    writeln!(marks, "{}", head.join(" | "))?;
    let request: Value = serde_json::from_str(&body).unwrap_or_default();
    let hello = json!({"protocolVersion": request["params"]["protocolVersion"],
        "capabilities": {"tools": {}}, "serverInfo": {"name": "sample", "version": "1"}});
    let result = if request["method"] == "initialize" { hello } else { json!({"tools": []}) };
    let (status, reply) = match (&request, &request["id"]) {
        (Value::Null, _) => ("405 Method Not Allowed", String::new()),
        (_, Value::Null) => ("202 Accepted", String::new()),
        (_, id) => ("200 OK", json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string()),
    };
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}", reply.len());
    write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n{reply}")
}

fn as_typed(agent: &'static str) {
    let mut world = World::trusting(agent);
    world.env.push(("SAMPLE_TOKEN", "from-variable".to_owned()));
    let trust = json!({world.path("project").to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    world.write("home/.claude.json", json!({"projects": trust}).to_string());
    let package = format!("{agent}-readme-mcp");
    let mut files = fixtures::server(&package, "1.0.0");
    files[1].1 += "require('fs').appendFileSync(`${process.env.HOME}/../marks`, JSON.stringify(process.argv.slice(2)));";
    world.publish(&files);
    let site = serve(world.path("marks"));
    let install = |name: &str, words: &[&str]| {
        world.amux(&[&["install", agent, "-y", "--name", name], words].concat()).succeeded();
    };
    install("local", &[&[&*package, "--"], &WORDS[..]].concat());
    let (plain, referring) = (format!("{site}/plain"), format!("{site}/referring"));
    install("plain", &[&plain, "-H", "Authorization: Bearer hunter2", "-H", "X-Team: a:b c"]);
    install("referring", &[&referring, "-H", "Authorization: Bearer ${SAMPLE_TOKEN}"]);

    let arguments = json!(WORDS).to_string();
    let names: &[_] = if agent == "hermes" { &["plain", "referring", "local"] } else { &["local"] };
    for name in names {
        own_word::start_servers(&world, name, &arguments);
    }
    let marks = world.read("marks");
    let was_sent = |path: &str, header: &str| {
        marks.to_lowercase().lines().any(|line| line.contains(path) && line.contains(header))
    };
    assert!(marks.contains(&arguments), "{marks}");
    assert!(was_sent("/plain", "authorization: bearer hunter2"), "{marks}");
    assert!(was_sent("/plain", "x-team: a:b c"), "{marks}");
    assert!(was_sent("/referring", "authorization: bearer from-variable"), "{marks}");
}

macro_rules! for_agents {
    ($($agent:ident),+) => { real!($(fn $agent() { as_typed(stringify!($agent)); })+); };
}

for_agents!(claude, codex, gemini, copilot, opencode, pi, omp, openclaw, hermes);
