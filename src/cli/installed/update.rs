//! `amux update`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use amux::{Amux, Change, Consent, Freshness, Outcome, Plan};
use amux_model::{Error, ErrorKind, InstalledPlugin, Result, UNVERSIONED, plain_line};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Which;
use super::change::{self, Flags};
use super::group::Group;
use super::whom::{Whom, are_agents};
use crate::cli::output::{self, count, joined};
use crate::cli::prompt;

#[derive(clap::Args)]
#[command(override_usage = "amux update [OPTIONS] [AGENTS] [ID]")]
pub struct Args {
    /// The agents (`claude,codex` or `all`; by default yours), and the id that `list` shows.
    /// Without an id it updates everything, and goes on past failures
    #[arg(value_name = "[AGENTS] [ID]", num_args = 0..=2)]
    words: Vec<String>,
    /// Every plugin, but stop at the first that fails
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    which: Which,
    /// With `--all`, go on to the other plugins when one fails
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    flags: Flags,
}

/// What has come of one agent's plugin.
struct Done {
    state: State,
    text: String,
    /// The plugin as it is now, or in a dry run the plan.
    report: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Updated,
    Current,
    Unknown,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let (whom, id) = self.read_words(amux)?;
        output::note("Checking for updates...");
        let (changes, mut failures) = self.plan(amux, &whom, id).await?;
        let consent = self.ask(&changes, &whom)?;
        let label = |old: &InstalledPlugin| label(&whom, &old.plugin_id, old.agent);
        let plugins: Vec<_> = changes.iter().filter_map(|it| it.before.clone()).collect();
        let width = plugins.iter().map(|old| label(old).len()).max().unwrap_or(0);
        let mut outcomes = Vec::new();
        for (place, (old, change)) in plugins.iter().zip(changes).enumerate() {
            match self.update(old, change, consent, id.is_some()).await {
                Ok(done) => {
                    // For many agents, what is up to date would bury the rest.
                    if !json && (whom.is_one() || id.is_some() || done.state != State::Current) {
                        output::print(format_args!("{:width$}  {}", label(old), done.text))?;
                    }
                    outcomes.push((old, done));
                }
                Err(error) if self.goes_on_past(&error, &whom, id) => {
                    failures.push(error.context(label(old)));
                }
                Err(error) => {
                    let error = error.context(format_args!("Could not update {}", label(old)));
                    return Err(amux::stopped(error, plugins[place + 1..].iter().map(label)));
                }
            }
        }
        output::note(self.summary(&outcomes));
        if let Some(first) = failures.first() {
            let all: Vec<_> = failures.iter().map(ToString::to_string).collect();
            let failed = count(all.len(), "update", "updates");
            return Err(first
                .clone()
                .reworded(|_| format!("Could not make {failed}:\n{}", all.join("\n"))));
        }
        match Vec::from_iter(outcomes.iter().map(|(_, done)| &done.report)).as_slice() {
            [only] if json && id.is_some() && whom.is_one() => output::json(only)?,
            all if json => output::json(&all)?,
            _ => {}
        }
        Ok(ExitCode::SUCCESS)
    }

    fn read_words(&self, amux: &Amux) -> Result<(Whom, Option<&str>)> {
        let (agents, id) = match self.words.as_slice() {
            [agents, id] => (Some(agents), Some(id)),
            [agents] if self.all || are_agents(agents) => (Some(agents), None),
            words => (None, words.first()),
        };
        if self.all && id.is_some() {
            return Err(Error::validation("Give an id or `--all`, and not both"));
        }
        Ok((Whom::parse(amux, agents.map(String::as_str))?, id.map(String::as_str)))
    }

    /// The changes, each with its plugin, and the failures of the agents that could not be read.
    async fn plan(
        &self,
        amux: &Amux,
        whom: &Whom,
        id: Option<&str>,
    ) -> Result<(Vec<Change>, Vec<Error>)> {
        let (user, selector) = (self.flags.user(), self.which.selector()?);
        let job = amux.job(&user);
        let answers = join_all(whom.agents.iter().map(|it| job.update(*it, id, selector))).await;
        let mut changes = Vec::new();
        for (&agent, answer) in whom.agents.iter().zip(answers) {
            match answer {
                Ok(planned) => changes.extend(planned),
                Err(error) if whom.is_one() => return Err(error),
                Err(error) => changes.push(Change { agent, before: None, proposal: Err(error) }),
            }
        }
        let mut changes = whom.with_plugin(id, changes)?;
        let unread = changes.extract_if(.., |change| change.before.is_none());
        let failures = unread.filter_map(|it| Some(it.proposal.err()?.context(it.agent))).collect();
        Ok((changes, failures))
    }

    fn goes_on_past(&self, error: &Error, whom: &Whom, id: Option<&str>) -> bool {
        if self.all {
            // That one update waits for the user is no reason to go without the others.
            self.keep_going || error.kind == ErrorKind::NeedsConsent
        } else {
            self.keep_going || id.is_none() || !whom.is_one()
        }
    }

    /// Shows the updates, and asks once for those that are more than a newer version.
    fn ask(&self, changes: &[Change], whom: &Whom) -> Result<Consent> {
        let plans: Vec<_> = changes.iter().filter_map(Change::plan).collect();
        for plan in &plans {
            let whose = label(whom, &plan.goal.id, plan.agent);
            let reasons = plan.consent().iter().map(ToString::to_string);
            let warnings = plan.warnings.iter().map(ToString::to_string).chain(reasons);
            warnings.for_each(|it| output::warn(plain_line(&format!("{whose}: {it}"))));
            plan.remarks.iter().for_each(|it| output::note(plain_line(&format!("{whose}: {it}"))));
        }
        self.flags.consent(&plans, |asking: &[&Plan]| {
            let ids: BTreeSet<_> = asking.iter().map(|plan| &plan.goal.id).collect();
            format!("Update {} all the same?", joined(ids))
        })
    }

    /// Updates one plugin. If it `is_asked_for` by its id, not knowing its source is a failure.
    async fn update(
        &self,
        old: &InstalledPlugin,
        change: Change,
        consent: Consent,
        is_asked_for: bool,
    ) -> Result<Done> {
        let version = if old.version == UNVERSIONED { "" } else { &old.version };
        let done = |state, text: String, report| {
            Ok(Done { state, text: format!("{version}{text}").trim_start().to_owned(), report })
        };
        if let Some(plan) = change.plan().filter(|_| self.flags.dry_run) {
            let steps: Vec<_> = plan.steps().iter().map(ToString::to_string).collect();
            let text = format!("  to update:\n  {}", steps.join("\n  "));
            return done(State::Updated, text, change::rehearsal(plan).1);
        }
        let (is_planned, is_blind) =
            (change.plan().is_some(), change.plan().is_some_and(|it| it.is_blind));
        let outcome = change::apply(change, consent).await.map_err(|error| {
            let lacks_yes =
                is_planned && error.kind == ErrorKind::NeedsConsent && !prompt::can_ask();
            if lacks_yes { error.reworded(|why| format!("{why}. Pass `--yes`")) } else { error }
        });
        let idle = json!({"agent": old.agent, "pluginId": old.plugin_id, "steps": [], "warnings": old.warnings});
        let same = if self.flags.dry_run { idle } else { json!(old) };
        match outcome? {
            Outcome::Installed(new) | Outcome::AlreadyInstalled(new) => {
                let (state, text) = if new.version != old.version {
                    (State::Updated, format!(" → {}  updated", new.version))
                } else if is_blind {
                    (State::Current, format!("  up to date, says {}", old.agent))
                } else {
                    (State::Updated, "  updated".to_owned())
                };
                done(state, text, json!(new))
            }
            Outcome::Unchanged(Freshness::Unknown(why)) if is_asked_for => Err(Error::plugin(why)),
            Outcome::Unchanged(Freshness::Unknown(why)) => {
                done(State::Unknown, format!("  unknown ({why})"), same)
            }
            Outcome::Unchanged(Freshness::Local) => {
                done(State::Current, "  up to date (local)".to_owned(), same)
            }
            Outcome::Unchanged(_) => done(State::Current, "  up to date".to_owned(), same),
            other => Err(Error::internal(format!("An update has ended as {other:?}"))),
        }
    }

    /// Counts a plugin once, however many agents have it.
    fn summary(&self, outcomes: &[(&InstalledPlugin, Done)]) -> String {
        let number = |state| {
            let plugins = outcomes.iter().filter(|(_, done)| done.state == state);
            Group::all(plugins.map(|(old, _)| *old)).len()
        };
        let verb = if self.flags.dry_run { "to update" } else { "updated" };
        let unknown = match number(State::Unknown) {
            0 => String::new(),
            unknown => format!(", {unknown} could not be checked"),
        };
        let updated = count(number(State::Updated), "plugin", "plugins");
        format!("{updated} {verb}, {} already up to date{unknown}", number(State::Current))
    }
}

/// The plugin's id, with its agent where there are several.
fn label(whom: &Whom, id: &str, agent: amux_model::Agent) -> String {
    plain_line(&if whom.is_one() { id.to_owned() } else { format!("{id} ({agent})") })
}
