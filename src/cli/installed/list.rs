//! `amux list`.

use std::process::ExitCode;

use amux::Amux;
use amux_model::{Agent, InstalledPlugin, Result, Scope, plain_line};

use super::ask;
use super::group::Group;
use crate::cli::output::{self, count};
use crate::cli::table;

#[derive(clap::Args)]
pub struct Args {
    /// The agents, such as `claude,codex`; by default every agent on this machine
    agents: Option<String>,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let (plugins, code) = ask(amux, self.agents.as_deref(), |agent| amux.list(agent)).await?;
        if json {
            output::json(&plugins)?;
        } else {
            print(&plugins, self.agents.and_then(|name| name.parse().ok()))?;
        }
        Ok(code)
    }
}

/// `only` is the agent, if just one was named.
fn print(plugins: &[InstalledPlugin], only: Option<Agent>) -> Result<()> {
    let mut groups = Group::all(plugins);
    groups.sort_by_cached_key(|group| group.first().name.to_lowercase());
    let header = ["Plugin", "Kind", "Version", "Agents", "State", "Origin"];
    if !groups.is_empty() {
        table::print_filled(
            &header,
            groups.iter().map(|group| cells(group, only.is_none())).collect(),
        )?;
    }
    let whose = only.map_or_default(|agent| format!(" for {agent}"));
    let own = match groups.iter().filter(|group| group.first().is_auto_generated()).count() {
        0 => String::new(),
        number => format!(" ({number} auto-generated)"),
    };
    output::note(format_args!(
        "{} installed{whose}{own}",
        count(groups.len(), "plugin", "plugins")
    ));
    let reasons =
        groups.iter().filter_map(|group| group.0.iter().find_map(|it| it.blocked.as_ref()));
    reasons.for_each(|reason| output::warn(plain_line(reason)));
    plugins.iter().flat_map(|plugin| &plugin.warnings).take(1).for_each(output::warn);
    Ok(())
}

fn cells(group: &Group, names_agents: bool) -> Vec<String> {
    let first = group.first();
    let states = [
        group.state("blocked", |plugin| plugin.blocked.is_some()),
        group.state("off", |plugin| !plugin.enabled),
        group.state("edited", |plugin| plugin.modified),
    ];
    let mark = if first.is_auto_generated() { "[auto] " } else { "" };
    let scope = if first.scope == Scope::Project { "project " } else { "" };
    vec![
        format!("{mark}{}", group.id()),
        format!("{scope}{}", first.format.noun()),
        group.versions(),
        if names_agents { group.agents() } else { String::new() },
        states.into_iter().flatten().collect::<Vec<_>>().join("; "),
        first.origin.clone().unwrap_or_default(),
    ]
}
