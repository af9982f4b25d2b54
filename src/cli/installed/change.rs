//! Shows planned changes, asks once, makes them, and reports on each agent.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use amux::{Change, Consent, ConsentReason, Outcome, Plan, State};
use amux_model::{Agent, Error, InstalledPlugin, Result, UNVERSIONED, plain_line};
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::{Value, json};

use crate::cli::output::{self, joined};
use crate::cli::prompt::{self, User};

// The flags of a command that asks before it changes anything.
#[derive(Default, clap::Args)]
pub struct Flags {
    /// Print the exact commands and edits, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    pub yes: bool,
}

impl Flags {
    pub fn user(&self) -> User {
        User { says_yes: self.yes }
    }

    /// Asks `question` if any of `plans` needs the user's consent.
    pub fn consent(
        &self,
        plans: &[&Plan],
        question: impl Fn(&[&Plan]) -> String,
    ) -> Result<Consent> {
        let asking: Vec<_> = plans.iter().copied().filter(|it| !it.consent().is_empty()).collect();
        let may_ask = !self.dry_run && !asking.is_empty() && prompt::can_ask();
        let is_given = self.yes || may_ask && prompt::agrees(&question(&asking))?;
        Ok(if is_given { Consent::Given } else { Consent::Withheld })
    }

    /// Makes the installs or uninstalls once the user has agreed. `subject` is what they are of.
    /// A change that `is_alone` is reported as an object, and its failure is the command's.
    pub async fn carry_out(
        &self,
        subject: &str,
        changes: Vec<Change>,
        is_alone: bool,
        json: bool,
    ) -> Result<ExitCode> {
        let mut failure = None;
        let mut fail = |agent: Agent, error: &Error| {
            failure.get_or_insert(super::failure_of(agent, error.clone()));
        };
        for change in &changes {
            match &change.proposal {
                Err(error) if is_alone => return Err(error.clone()),
                Err(error) => fail(change.agent, error),
                Ok(_) => {}
            }
        }
        let plans: Vec<_> = changes.iter().filter_map(Change::plan).collect();
        show(&plans, is_alone);
        let consent = self.consent(&plans, |asking| question(subject, asking))?;
        let needs_consent = plans.iter().any(|plan| !plan.consent().is_empty());
        if needs_consent && consent == Consent::Withheld && !self.dry_run {
            return Err(prompt::declined());
        }
        let mut reports = Vec::new();
        for change in changes {
            let agent = change.agent;
            let outcome = match change.plan() {
                Some(plan) if self.dry_run => Ok(rehearsal(plan)),
                Some(_) if is_alone => Ok(report(agent, apply(change, consent).await?)),
                Some(_) => apply(change, consent)
                    .await
                    .map(|it| report(agent, it))
                    .inspect_err(|e| fail(agent, e)),
                None => change.apply(consent).await.map(|it| report(agent, it)),
            };
            match outcome {
                Ok((text, _)) if !json => output::print(text)?,
                Ok((_, report)) => reports.push(report),
                Err(error) => reports.push(json!({"ok": false, "agent": agent, "error": error})),
            }
        }
        match reports.as_slice() {
            [only] if json && is_alone => output::json(only)?,
            all if json => output::json(&all)?,
            _ => {}
        }
        Ok(failure.unwrap_or(ExitCode::SUCCESS))
    }
}

/// Shows what the user needs to know to agree: where each plugin is from, where it goes, and what
/// it will run.
fn show(plans: &[&Plan], is_alone: bool) {
    let mut seen = BTreeSet::new();
    let summaries = plans.iter().filter_map(|plan| summary(plan));
    summaries.filter(|summary| seen.insert(summary.clone())).for_each(output::note);
    for plan in plans.iter().filter(|it| !it.steps().is_empty() && it.switches_to.is_none()) {
        let others = plan.consent().iter().filter(|it| matches!(it, ConsentReason::Sibling(..)));
        others.for_each(output::warn);
        let label = if plan.resolved.is_some() { "Into:" } else { "From:" };
        let (agent, scope, place) = (plan.agent, plan.goal.scope, plan.location.display());
        output::note(format_args!(
            "{label:<10}{}",
            plain_line(&format!("{place} ({agent}, {scope})"))
        ));
    }
    match plans {
        [only] if is_alone => {
            only.warnings.iter().for_each(|warning| output::warn(plain_line(&warning.text)));
            only.notes().into_iter().for_each(output::note);
        }
        _ => {
            shared(plans, |plan| plan.warnings.iter().map(ToString::to_string).collect())
                .for_each(output::warn);
            shared(plans, Plan::notes).for_each(output::note);
        }
    }
}

fn summary(plan: &Plan) -> Option<String> {
    let provenance = &plan.resolved.as_ref()?.provenance;
    let listed = provenance.listed.as_ref();
    let facts = [
        ("Source:", Some(provenance.origin.to_string())),
        ("Author:", listed.map(|listed| listed.author.clone())),
        ("Registry:", listed.map(|listed| listed.reference.registry.clone())),
        ("Format:", Some(format!("{}, for the {}", plan.goal.format, plan.goal.scope))),
    ];
    let line = |(label, fact): (_, Option<String>)| {
        fact.filter(|fact| !fact.is_empty()).map(|fact| format!("{label:<10}{}", plain_line(&fact)))
    };
    Some(facts.into_iter().filter_map(line).collect::<Vec<_>>().join("\n"))
}

/// Each of the plans' `lines` once, after the agents that it is true of.
fn shared(plans: &[&Plan], lines: fn(&Plan) -> Vec<String>) -> impl Iterator<Item = String> {
    let mut distinct = Vec::<(String, BTreeSet<Agent>)>::new();
    let names: BTreeSet<_> = plans.iter().map(|plan| name_of(plan)).collect();
    for plan in plans {
        let whose = if names.len() > 1 { format!("{}: ", name_of(plan)) } else { String::new() };
        for line in lines(plan).into_iter().map(|line| format!("{whose}{line}")) {
            match distinct.iter_mut().find(|(known, _)| *known == line) {
                Some((_, agents)) => drop(agents.insert(plan.agent)),
                None => distinct.push((line, [plan.agent].into())),
            }
        }
    }
    distinct.into_iter().map(|(line, agents)| format!("{}: {}", joined(agents), plain_line(&line)))
}

/// What the plugin is called, whichever marketplace an agent has it from.
fn name_of(plan: &Plan) -> &str {
    let id = &plan.goal.id;
    id.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(id, |(name, _)| name)
}

fn question(subject: &str, plans: &[&Plan]) -> String {
    let agents = joined(plans.iter().map(|plan| plan.agent).collect::<BTreeSet<_>>());
    let goal = &plans[0].goal;
    match &goal.state {
        _ if let Some(enabled) = plans[0].switches_to => {
            let (verb, why) =
                (if enabled { "Enable" } else { "Disable" }, joined(plans[0].consent()));
            format!("{verb} {} for {agents}, though {why}?", goal.id)
        }
        State::Absent => {
            let ids: BTreeSet<_> = plans.iter().map(|plan| &plan.goal.id).collect();
            format!("Uninstall {} from {agents}?", joined(ids))
        }
        State::Present { .. } if plans.iter().any(|plan| plan.goal.id != goal.id) => {
            format!("Install {subject} for {agents}?")
        }
        State::Present { version, .. } => {
            format!("Install {subject} ({}) for {agents}?", version.as_deref().unwrap_or("latest"))
        }
    }
}

/// The steps of `plan`, as text and as JSON.
pub fn rehearsal(plan: &Plan) -> (String, Value) {
    let (agent, id) = (plan.agent, &plan.goal.id);
    let steps: Vec<_> = plan.steps().iter().map(ToString::to_string).collect();
    let text = match steps.as_slice() {
        [] => format!("{id} for {agent}: nothing to do"),
        steps => format!("{id} for {agent}:\n  {}", steps.join("\n  ")),
    };
    let (warnings, notes) = (&plan.warnings, plan.notes());
    (
        text,
        json!({"agent": agent, "pluginId": id, "steps": steps, "warnings": warnings, "notes": notes}),
    )
}

/// Makes the change. Some agents take many seconds, so a terminal shows what is waited for.
pub async fn apply(change: Change, consent: Consent) -> Result<Outcome> {
    let waiting = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    waiting.set_message(format!("Waiting for {}", change.agent));
    waiting.enable_steady_tick(Duration::from_millis(100));
    let _change = crate::cli::signals::defer_exit().await;
    change.apply(consent).await
}

/// Tells of an outcome, as text and as JSON.
fn report(agent: Agent, outcome: Outcome) -> (String, Value) {
    match outcome {
        Outcome::AlreadyInstalled(plugin) => {
            (format!("{} is already installed for {agent}", titled(&plugin)), json!(plugin))
        }
        Outcome::Installed(plugin) => {
            (format!("Installed {} for {agent}", titled(&plugin)), json!(plugin))
        }
        Outcome::Switched { plugin, enabled, was_so } => {
            let (id, [state, done]) = (
                plain_line(&plugin.plugin_id),
                if enabled { ["enabled", "Enabled"] } else { ["disabled", "Disabled"] },
            );
            let text = match (was_so, plugin.enabled == enabled) {
                (true, _) => format!("{id} is already {state} for {agent}"),
                (false, true) => format!("{done} {id} for {agent}"),
                (false, false) => {
                    format!("{done} {id} for {agent}, but another setting overrules that here")
                }
            };
            (text, json!(plugin))
        }
        Outcome::Uninstalled(id) => (
            format!("Uninstalled {id} from {agent}"),
            json!({"ok": true, "agent": agent, "pluginId": id}),
        ),
        Outcome::Unchanged(_) => {
            (format!("Nothing to do for {agent}"), json!({"ok": true, "agent": agent}))
        }
    }
}

fn titled(plugin: &InstalledPlugin) -> String {
    match plugin.version.as_str() {
        UNVERSIONED => plugin.plugin_id.clone(),
        version => format!("{}@{version}", plugin.plugin_id),
    }
}
