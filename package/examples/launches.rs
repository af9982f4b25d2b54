//! Shows how each server of an MCP Registry answer would be run, or why it would not.
//!
//! `cargo run -p amux-package --example launches < servers.json`

use std::collections::BTreeMap;
use std::io::Write;

use amux_model::McpServer;
use amux_package::launch::{Choice, choose, config_name};
use serde::Deserialize;
use serde_json::Value;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let answer: Value = serde_json::from_reader(std::io::stdin().lock())?;
    let is_latest = |row: &&Value| {
        row["_meta"]["io.modelcontextprotocol.registry/official"]["isLatest"] != false
    };
    for row in answer["servers"].as_array().into_iter().flatten().filter(is_latest) {
        let id = row["server"]["name"].as_str().unwrap_or_default();
        let server = McpServer::deserialize(&row["server"])?;
        let launch = |values: &BTreeMap<String, String>| {
            choose(&server, &Choice { values, ..Choice::default() })
        };
        let outcome = launch(&BTreeMap::new()).and_then(|first| {
            // An address will do for any missing value.
            let answers = first.missing.into_iter().map(|it| (it.name, "https://a.test".into()));
            launch(&answers.collect())?.complete()
        });
        let shown = match outcome {
            Ok(launch) => format!("runs\t{:?}\t{:?}", launch.server, launch.notices),
            Err(refusal) => format!("refused\t{refusal}"),
        };
        writeln!(std::io::stdout(), "{id}\t{}\t{shown}", config_name(id))?;
    }
    Ok(())
}
