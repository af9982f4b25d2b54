//! `amux list`.

use std::process::ExitCode;

use amux::Amux;
use amux_model::{Agent, InstalledPlugin, Result};

use super::{ask, yes_or_no};
use crate::cli::output::{self, count};
use crate::cli::table;

#[derive(clap::Args)]
pub struct Args {
    /// The agent; without one, every agent on this machine
    agent: Option<String>,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let (plugins, code) = ask(amux, self.agent.as_deref(), |agent| amux.list(agent)).await?;
        if json {
            output::json(&plugins)?;
        } else {
            print(&plugins, self.agent.as_deref().map(str::parse).transpose()?)?;
        }
        Ok(code)
    }
}

fn print(plugins: &[InstalledPlugin], agent: Option<Agent>) -> Result<()> {
    let first = usize::from(agent.is_some());
    let rows = plugins.iter().map(|plugin| {
        let mark = if plugin.is_auto_generated() { "[auto] " } else { "" };
        let cells = [
            plugin.agent.to_string(),
            format!("{mark}{}", plugin.plugin_id),
            plugin.version.clone(),
            plugin.format.to_string(),
            yes_or_no(plugin.enabled),
            plugin.scope.to_string(),
        ];
        cells[first..].to_vec()
    });
    if !plugins.is_empty() {
        table::print(&["Agent", "Plugin", "Version", "Format", "Enabled", "Scope"][first..], rows)?;
    }
    let whose = agent.map_or_default(|agent| format!(" for {agent}"));
    let own = match plugins.iter().filter(|plugin| plugin.is_auto_generated()).count() {
        0 => String::new(),
        number => format!(" ({number} auto-generated)"),
    };
    output::note(format_args!(
        "{} installed{whose}{own}",
        count(plugins.len(), "plugin", "plugins")
    ));
    Ok(())
}
