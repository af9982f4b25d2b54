//! `amux update`.

use std::process::ExitCode;

use amux::{Amux, Freshness, Installed, Plan, Target};
use amux_model::{Error, InstalledPlugin, Result, check_id, plain_line};
use serde_json::{Value, json};

use super::Which;
use super::change::{self, Consent};
use crate::cli::output::{self, count};

/// Update one plugin of an agent, or all of them
#[derive(clap::Args)]
#[command(override_usage = "amux update [OPTIONS] <AGENT> <ID|--all>")]
#[command(group(clap::ArgGroup::new("what").required(true).args(["id", "all"])))]
// An update never asks, but scripts pass the flag to every command that changes something.
#[command(mut_arg("yes", |yes| yes.hide(true)))]
pub struct Args {
    /// The agent
    agent: String,
    /// The id that `list` shows
    id: Option<String>,
    /// Every plugin of the agent
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    which: Which,
    /// Go on to the other plugins when one fails
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    consent: Consent,
}

/// What has come of the plugins so far.
#[derive(Default)]
struct Tally {
    updated: usize,
    current: usize,
    unknown: usize,
    /// Each plugin as it is now, or in a dry run each plan.
    reports: Vec<Value>,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let (agent, selector) = (self.agent.parse()?, self.which.selector()?);
        self.id.as_deref().map(check_id).transpose()?;
        let target = amux.target(agent).await?;
        let plugins = match &self.id {
            Some(id) => vec![target.find(id, selector).await?],
            None => {
                target.list().await?.into_iter().filter(|found| selector.admits(found)).collect()
            }
        };
        output::note("Checking for updates...");
        let width = plugins.iter().map(|found| found.plugin.plugin_id.len()).max().unwrap_or(0);
        let (mut tally, mut failures) = (Tally::default(), Vec::new());
        for found in &plugins {
            let id = &found.plugin.plugin_id;
            match self.update(amux, &target, found, &mut tally).await {
                Ok(_) if json => {}
                Ok(outcome) => output::print(format_args!("{:width$}  {outcome}", plain_line(id)))?,
                Err(error) if self.keep_going => failures.push(error.context(id)),
                Err(error) => return Err(error.context(format_args!("Could not update {id}"))),
            }
        }
        let Tally { updated, current, unknown, reports } = tally;
        let verb = if self.consent.dry_run { "to update" } else { "updated" };
        let unknown =
            if unknown == 0 { String::new() } else { format!(", {unknown} could not be checked") };
        output::note(format_args!(
            "{} {verb}, {current} already up to date{unknown}",
            count(updated, "plugin", "plugins")
        ));
        if let Some(first) = failures.first() {
            let all: Vec<_> = failures.iter().map(ToString::to_string).collect();
            let failed = count(all.len(), "plugin", "plugins");
            return Err(first
                .clone()
                .reworded(|_| format!("Could not update {failed}:\n{}", all.join("\n"))));
        }
        match reports.as_slice() {
            [only] if json && !self.all => output::json(only)?,
            all if json => output::json(&all)?,
            _ => {}
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Updates one plugin, and says what came of it.
    async fn update(
        &self,
        amux: &Amux,
        target: &Target,
        found: &Installed,
        tally: &mut Tally,
    ) -> Result<String> {
        let old = &found.plugin;
        let state = match amux.plan_update(target, found).await? {
            Ok(plan) => return self.follow(target, old, plan, tally).await,
            Err(Freshness::Unknown(why)) if !self.all => return Err(Error::plugin(why)),
            Err(Freshness::Unknown(why)) => {
                tally.unknown += 1;
                format!("unknown ({why})")
            }
            Err(settled) => {
                tally.current += 1;
                if settled == Freshness::Local { "up to date (local)" } else { "up to date" }
                    .to_owned()
            }
        };
        let idle =
            json!({"agent": old.agent, "pluginId": old.plugin_id, "steps": [], "warnings": []});
        tally.reports.push(if self.consent.dry_run { idle } else { json!(old) });
        Ok(format!("{}  {state}", old.version))
    }

    async fn follow(
        &self,
        target: &Target,
        old: &InstalledPlugin,
        plan: Plan,
        tally: &mut Tally,
    ) -> Result<String> {
        change::remark(&format!("{}: ", old.plugin_id), &plan);
        if self.consent.dry_run {
            let steps: Vec<_> = plan.steps.iter().map(ToString::to_string).collect();
            tally.updated += 1;
            tally.reports.push(change::rehearsal(&plan).1);
            return Ok(format!("{}  to update:\n  {}", old.version, steps.join("\n  ")));
        }
        let is_blind = plan.is_blind;
        let new = change::apply(target, plan).await?.unwrap_or_else(|| old.clone());
        tally.reports.push(json!(new));
        if is_blind && new.version == old.version {
            tally.current += 1;
            return Ok(format!("{}  up to date, says {}", old.version, old.agent));
        }
        tally.updated += 1;
        let moved = Some(format!(" → {}", new.version)).filter(|_| new.version != old.version);
        Ok(format!("{}{}  updated", old.version, moved.unwrap_or_default()))
    }
}
