//! `amux update`.

use std::process::ExitCode;

use amux::{Amux, Change, Consent, Freshness, Outcome, Plan};
use amux_model::{Error, ErrorKind, InstalledPlugin, Result, plain_line};
use serde_json::{Value, json};

use super::Which;
use super::change::{self, Flags};
use crate::cli::output::{self, count, joined};
use crate::cli::prompt;

#[derive(clap::Args)]
#[command(override_usage = "amux update [OPTIONS] <AGENT> <ID|--all>")]
#[command(group(clap::ArgGroup::new("what").required(true).args(["id", "all"])))]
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
    flags: Flags,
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
        output::note("Checking for updates...");
        let user = self.flags.user();
        let changes = amux.job(&user).update(agent, self.id.as_deref(), selector).await?;
        let consent = self.ask(&changes)?;
        let plugins: Vec<_> = changes.iter().filter_map(|it| it.before.clone()).collect();
        let width = plugins.iter().map(|old| old.plugin_id.len()).max().unwrap_or(0);
        let (mut tally, mut failures) = (Tally::default(), Vec::new());
        for (old, change) in plugins.iter().zip(changes) {
            let id = &old.plugin_id;
            match self.update(old, change, consent, &mut tally).await {
                Ok(_) if json => {}
                Ok(outcome) => output::print(format_args!("{:width$}  {outcome}", plain_line(id)))?,
                // That one update waits for the user is no reason to go without the others.
                Err(error)
                    if self.keep_going || self.all && error.kind == ErrorKind::NeedsConsent =>
                {
                    failures.push(error.context(id));
                }
                Err(error) => return Err(error.context(format_args!("Could not update {id}"))),
            }
        }
        let Tally { updated, current, unknown, reports } = tally;
        let verb = if self.flags.dry_run { "to update" } else { "updated" };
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

    /// Shows the updates, and asks once for those that are more than a newer version.
    fn ask(&self, changes: &[Change]) -> Result<Consent> {
        let plans: Vec<_> = changes.iter().filter_map(Change::plan).collect();
        for plan in &plans {
            let whose = format!("{}: ", plan.goal.id);
            let reasons = plan.consent().iter().map(ToString::to_string);
            let warnings = plan.warnings.iter().map(ToString::to_string).chain(reasons);
            warnings.for_each(|it| output::warn(plain_line(&format!("{whose}{it}"))));
            plan.remarks.iter().for_each(|it| output::note(plain_line(&format!("{whose}{it}"))));
        }
        self.flags.consent(&plans, |asking: &[&Plan]| {
            format!("Update {} all the same?", joined(asking.iter().map(|plan| &plan.goal.id)))
        })
    }

    /// Updates one plugin, and says what came of it.
    async fn update(
        &self,
        old: &InstalledPlugin,
        change: Change,
        consent: Consent,
        tally: &mut Tally,
    ) -> Result<String> {
        if let Some(plan) = change.plan().filter(|_| self.flags.dry_run) {
            let steps: Vec<_> = plan.steps().iter().map(ToString::to_string).collect();
            tally.updated += 1;
            tally.reports.push(change::rehearsal(plan).1);
            return Ok(format!("{}  to update:\n  {}", old.version, steps.join("\n  ")));
        }
        let (is_planned, is_blind) =
            (change.plan().is_some(), change.plan().is_some_and(|it| it.is_blind));
        let outcome = change::apply(change, consent).await.map_err(|error| {
            let lacks_yes =
                is_planned && error.kind == ErrorKind::NeedsConsent && !prompt::can_ask();
            if lacks_yes { error.reworded(|why| format!("{why}. Pass `--yes`")) } else { error }
        });
        let new = match outcome? {
            Outcome::Installed(new)
            | Outcome::AlreadyInstalled(new)
            | Outcome::Switched { plugin: new, .. } => new,
            Outcome::Unchanged(freshness) => return self.unchanged(old, freshness, tally),
            Outcome::Uninstalled(id) => return Err(Error::internal(format!("{id} is gone"))),
        };
        tally.reports.push(json!(new));
        if is_blind && new.version == old.version {
            tally.current += 1;
            return Ok(format!("{}  up to date, says {}", old.version, old.agent));
        }
        tally.updated += 1;
        let moved = (new.version != old.version).then(|| format!(" → {}", new.version));
        Ok(format!("{}{}  updated", old.version, moved.unwrap_or_default()))
    }

    fn unchanged(
        &self,
        old: &InstalledPlugin,
        freshness: Freshness,
        tally: &mut Tally,
    ) -> Result<String> {
        let state = match freshness {
            Freshness::Unknown(why) if !self.all => return Err(Error::plugin(why)),
            Freshness::Unknown(why) => {
                tally.unknown += 1;
                format!("unknown ({why})")
            }
            settled => {
                tally.current += 1;
                if settled == Freshness::Local { "up to date (local)" } else { "up to date" }
                    .to_owned()
            }
        };
        let idle = json!({"agent": old.agent, "pluginId": old.plugin_id, "steps": [], "warnings": old.warnings});
        tally.reports.push(if self.flags.dry_run { idle } else { json!(old) });
        Ok(format!("{}  {state}", old.version))
    }
}
