//! `amux targets`.

use std::process::ExitCode;

use amux::{AgentStatus, Amux};
use amux_model::Result;

use crate::cli::output::{self, joined};
use crate::cli::table;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(amux: &Amux, json: bool) -> Result<ExitCode> {
    let rows = amux.targets().await;
    rows.iter().filter_map(|row| row.failure.as_ref()).for_each(output::warn);
    if json {
        output::json(&rows)?;
    } else {
        table::print(&["Agent", "Version", "Formats"], rows.iter().map(cells))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn cells(row: &AgentStatus) -> Vec<String> {
    let version =
        row.version.as_deref().unwrap_or(if row.installed { "unknown" } else { "not installed" });
    let formats =
        if row.supports_plugins { joined(&row.formats) } else { "takes no plugins".to_owned() };
    vec![row.agent.to_string(), version.to_owned(), formats]
}
