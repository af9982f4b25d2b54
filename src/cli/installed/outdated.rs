//! `amux outdated`.

use std::process::ExitCode;

use amux::{Amux, Checked, Freshness, Unattended};
use amux_model::{InstalledPlugin, Result, UNVERSIONED};
use serde::Serialize;

use super::ask;
use super::group::Group;
use crate::cli::output::{self, count};
use crate::cli::table;

#[derive(clap::Args)]
pub struct Args {
    /// The agents, such as `claude,codex`; by default every agent on this machine
    agents: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    #[serde(flatten)]
    plugin: InstalledPlugin,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    latest_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let job = amux.job(&Unattended);
        let (checked, code) =
            ask(amux, self.agents.as_deref(), |agent| job.outdated(agent)).await?;
        let total = Group::all(checked.iter().map(|it| &it.plugin)).len();
        let rows =
            checked.into_iter().filter_map(|Checked { plugin, freshness }| match freshness {
                Freshness::Outdated(latest_version) => {
                    Some(Row { plugin, status: "outdated", latest_version, reason: None })
                }
                Freshness::Unknown(why) => {
                    Some(Row { plugin, status: "unknown", latest_version: None, reason: Some(why) })
                }
                Freshness::Current | Freshness::Local => None,
            });
        let rows: Vec<_> = rows.collect();
        if json {
            output::json(&rows)?;
        } else if !rows.is_empty() {
            table::print(
                &["Agent", "Plugin", "Installed", "Latest", "Note"],
                rows.iter().map(cells),
            )?;
        }
        let number = |status| {
            Group::all(rows.iter().filter(|row| row.status == status).map(|row| &row.plugin)).len()
        };
        let (total, outdated, unknown) =
            (count(total, "plugin", "plugins"), number("outdated"), number("unknown"));
        output::note(format_args!("{total}: {outdated} outdated, {unknown} could not be checked"));
        Ok(code)
    }
}

fn cells(row: &Row) -> Vec<String> {
    let newer = row.latest_version.as_ref().filter(|latest| **latest != row.plugin.version);
    let latest =
        newer.map_or(if row.reason.is_some() { "unknown" } else { "changed" }, String::as_str);
    let InstalledPlugin { agent, plugin_id, version, .. } = &row.plugin;
    let version = if version == UNVERSIONED { "" } else { version };
    let note = row.reason.as_deref().unwrap_or_default();
    [agent.as_str(), plugin_id, version, latest, note].map(str::to_owned).to_vec()
}
