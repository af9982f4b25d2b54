//! `amux targets`.

use std::path::PathBuf;
use std::process::ExitCode;

use amux::{Amux, Target};
use amux_model::{Agent, Format, Result};
use futures_util::future::{join, join_all};
use serde::Serialize;

use crate::cli::output::{self, joined};
use crate::cli::table;

/// Show which agents are on this machine, their versions, and the formats that each takes
#[derive(clap::Args)]
pub struct Args {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    agent: Agent,
    installed: bool,
    version: Option<String>,
    command: Option<PathBuf>,
    supports_plugins: bool,
    formats: Vec<Format>,
}

pub async fn run(amux: &Amux, json: bool) -> Result<ExitCode> {
    let rows = join_all(Agent::ALL.iter().map(|agent| row(amux, *agent))).await;
    if json {
        output::json(&rows)?;
    } else {
        table::print(&["Agent", "Version", "Formats"], rows.iter().map(cells))?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn row(amux: &Amux, agent: Agent) -> Row {
    let target = Target::locate(amux.host(), agent).ok();
    let (version, gate) = match &target {
        Some(target) => join(target.version(), target.takes_plugins()).await,
        None => (None, Ok(amux.host().settings.agent(agent).plugins)),
    };
    let supports_plugins = gate.inspect_err(|error| output::warn(error)).unwrap_or(false);
    let formats = if supports_plugins { agent.formats() } else { Vec::new() };
    let (installed, command) = (target.is_some(), target.and_then(|target| target.executable));
    Row { agent, installed, version, command, supports_plugins, formats }
}

fn cells(row: &Row) -> Vec<String> {
    let version =
        row.version.as_deref().unwrap_or(if row.installed { "unknown" } else { "not installed" });
    let formats =
        if row.supports_plugins { joined(&row.formats) } else { "takes no plugins".to_owned() };
    vec![row.agent.to_string(), version.to_owned(), formats]
}
