//! Shows planned changes, asks once, makes them, and reports on each agent.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use amux::{Change, Consent, Outcome, Plan, State};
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
        let mut refusals = Vec::<(&Error, Vec<Agent>)>::new();
        for change in &changes {
            let Err(error) = &change.proposal else { continue };
            match refusals.iter_mut().find(|(known, _)| *known == error) {
                _ if is_alone => return Err(error.clone()),
                Some((_, agents)) => agents.push(change.agent),
                None => refusals.push((error, vec![change.agent])),
            }
        }
        let mut failure = None;
        let mut fail = |agents: &[Agent], error: &Error| {
            failure.get_or_insert(super::failure_of(agents, error.clone()));
        };
        for (error, agents) in refusals {
            fail(&agents, error);
        }
        let plans: Vec<_> = changes.iter().filter_map(Change::plan).collect();
        super::preamble::show(&plans, is_alone);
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
                    .inspect_err(|e| fail(&[agent], e)),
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
