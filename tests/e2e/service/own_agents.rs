//! Results for the user's own agents come first, through every interface.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use super::serving::{OURS, Serving, eventually, tools};
use crate::installed::program;
use crate::sandbox::Sandbox;

#[test]
fn the_users_agents_come_first_here_and_through_a_server() {
    let office = Sandbox::with_catalog(&tools(4));
    office.configure(&format!("default-agents = ['claude']\n{OURS}"));
    let (for_claude, for_all) = (["tool-2", "tool-0"], ["tool-3", "tool-2"]);
    assert_eq!(office.ids(&["search", "database"])[..2], for_claude);
    assert_eq!(office.ids(&["search", "database", "--agent", "all"])[..2], for_all);

    let server = Serving::start(&office);
    let first = |more: &str| {
        server.json(&format!("search?q=database{more}"))["results"][0]["pluginId"].take()
    };
    assert_eq!(["", "&agent=all", "&prefer=pi"].map(first), ["tool-2", "tool-3", "tool-3"]);
    let laptop = Sandbox::new(&format!("server = '{}'\ndefault-agents = ['pi']", server.url()));
    eventually(|| {
        laptop.ids(&["search", "database"]).starts_with(&["tool-3", "tool-1"].map(String::from))
    });
}

/// With no `default-agents`, each interface that runs on the user's machine looks for them.
#[tokio::test]
async fn the_agents_on_this_machine_come_first_in_every_local_interface() -> amux::Result<()> {
    let sandbox = Sandbox::with_catalog(&tools(4));
    assert_eq!(sandbox.ids(&["search", "database"])[0], "tool-3");
    program(&sandbox, "claude", "exit 1");
    assert_eq!(sandbox.ids(&["search", "database"])[0], "tool-2");

    let found = sandbox.library().search("database", &amux::Query::default()).await?;
    assert_eq!(found[0].plugin_id, "tool-2");

    let mut mcp = sandbox.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = (mcp.stdin.take().unwrap(), mcp.stdout.take().unwrap());
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let search = json!({"name": "search", "arguments": {"query": "database", "limit": 1}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": search}),
    ] {
        writeln!(input, "{message}")?;
    }
    let answer = BufReader::new(output).lines().nth(1).unwrap()?;
    assert!(answer.contains("tool-2") && !answer.contains("tool-3"), "{answer}");
    drop(input);
    assert!(mcp.wait()?.success());
    Ok(())
}
