//! Shows planned changes, asks once, makes them, and reports on each agent.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use amux::{Plan, Target};
use amux_manager::State;
use amux_model::{Agent, Error, InstalledPlugin, Result, UNVERSIONED, plain_line};
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::{Value, json};

use crate::cli::output::{self, joined};

/// The flags of a command that asks before it changes anything.
#[derive(clap::Args)]
pub struct Consent {
    /// Print the exact commands and edits, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    pub yes: bool,
}

/// What is to be done to one agent, or why nothing can be.
pub type Change = (Agent, Result<(Target, Plan)>);

impl Consent {
    /// Makes the changes once the user has agreed. `subject` is what they are about.
    pub async fn carry_out(
        &self,
        subject: &str,
        changes: Vec<Change>,
        json: bool,
    ) -> Result<ExitCode> {
        let is_alone = changes.len() == 1;
        let mut failure = None;
        let mut fail = |agent: Agent, error: &Error| {
            failure.get_or_insert(super::failure_of(agent, error.clone()));
        };
        for (agent, change) in &changes {
            match change {
                Ok((_, plan)) if is_alone => remark("", plan),
                Ok(_) => {}
                Err(error) if is_alone => return Err(error.clone()),
                Err(error) => fail(*agent, error),
            }
        }
        let plans: Vec<_> =
            changes.iter().filter_map(|(_, change)| Some(&change.as_ref().ok()?.1)).collect();
        if !is_alone {
            shared(&plans, |plan| &plan.warnings).for_each(output::warn);
            shared(&plans, |plan| &plan.notes).for_each(output::note);
        }
        if !(self.yes || self.dry_run) {
            confirm(subject, plans.into_iter())?;
        }
        let mut reports = Vec::new();
        for (agent, change) in changes {
            let outcome = match change {
                Ok((_, plan)) if self.dry_run => Ok(rehearsal(&plan)),
                Ok((target, plan)) if is_alone => Ok(report(&target, plan).await?),
                Ok((target, plan)) => report(&target, plan).await.inspect_err(|e| fail(agent, e)),
                Err(error) => Err(error),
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

/// Shows the plan's warnings and notes, each after `whose`.
pub fn remark(whose: &str, plan: &Plan) {
    for warning in &plan.warnings {
        output::warn(plain_line(&format!("{whose}{warning}")));
    }
    for note in &plan.notes {
        output::note(plain_line(&format!("{whose}{note}")));
    }
}

/// The steps of `plan`, as text and as JSON.
pub fn rehearsal(plan: &Plan) -> (String, Value) {
    let (agent, id) = (plan.agent, &plan.goal.id);
    let steps: Vec<_> = plan.steps.iter().map(ToString::to_string).collect();
    let text = match steps.as_slice() {
        [] => format!("{id} for {agent}: nothing to do"),
        steps => format!("{id} for {agent}:\n  {}", steps.join("\n  ")),
    };
    (
        text,
        json!({"agent": agent, "pluginId": id, "steps": steps, "warnings": plan.warnings, "notes": plan.notes}),
    )
}

/// Makes the change. Some agents take many seconds, so a terminal shows what is waited for.
pub async fn apply(target: &Target, plan: Plan) -> Result<Option<InstalledPlugin>> {
    let waiting = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    waiting.set_message(format!("Waiting for {}", target.agent));
    waiting.enable_steady_tick(Duration::from_millis(100));
    let _change = crate::cli::signals::defer_exit().await;
    target.apply(plan).await
}

/// Makes the change, and tells of it as text and as JSON.
async fn report(target: &Target, plan: Plan) -> Result<(String, Value)> {
    let (agent, id, is_met) = (plan.agent, plan.goal.id.clone(), plan.steps.is_empty());
    Ok(match apply(target, plan).await? {
        Some(plugin) if is_met => {
            (format!("{} is already installed for {agent}", titled(&plugin)), json!(plugin))
        }
        Some(plugin) => (format!("Installed {} for {agent}", titled(&plugin)), json!(plugin)),
        None => (
            format!("Uninstalled {id} from {agent}"),
            json!({"ok": true, "agent": agent, "pluginId": id}),
        ),
    })
}

fn titled(plugin: &InstalledPlugin) -> String {
    match plugin.version.as_str() {
        UNVERSIONED => plugin.plugin_id.clone(),
        version => format!("{}@{version}", plugin.plugin_id),
    }
}

/// Asks once for all the plans that have something to do.
fn confirm<'a>(subject: &str, plans: impl Iterator<Item = &'a Plan>) -> Result<()> {
    let pending: Vec<_> = plans.filter(|plan| !plan.steps.is_empty()).collect();
    let Some(first) = pending.first() else { return Ok(()) };
    let agents = joined(pending.iter().map(|plan| plan.agent).collect::<BTreeSet<_>>());
    let question = match &first.goal.state {
        State::Absent(_) => format!("Uninstall {} from {agents}?", first.goal.id),
        State::Present { .. } if pending.iter().any(|plan| plan.goal.id != first.goal.id) => {
            format!("Install {subject} for {agents}?")
        }
        State::Present { version, .. } => {
            format!("Install {subject} ({}) for {agents}?", version.as_deref().unwrap_or("latest"))
        }
    };
    if !can_ask() {
        return Err(Error::validation(
            "Nothing was changed: there is no terminal to confirm on. Pass `--yes`",
        ));
    }
    match ask(&format!("{question} [y/N]"), false)?.to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::validation("Cancelled; nothing was changed")),
    }
}

/// Each of the plans' `lines` once, after the agents that it is true of.
fn shared(plans: &[&Plan], lines: fn(&Plan) -> &[String]) -> impl Iterator<Item = String> {
    let mut seen = BTreeSet::new();
    let distinct = plans.iter().flat_map(move |plan| lines(plan));
    distinct.filter(move |line| seen.insert(*line)).map(move |line| {
        let agents = plans.iter().filter(|plan| lines(plan).contains(line)).map(|plan| plan.agent);
        format!("{}: {}", joined(agents.collect::<BTreeSet<_>>()), plain_line(line))
    })
}

/// Whether a person is there to answer.
pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks for one line on the terminal. A secret is not shown as it is typed.
pub fn ask(question: &str, is_secret: bool) -> Result<String> {
    let terminal = console::Term::stderr();
    terminal.write_str(&format!("{} ", plain_line(question)))?;
    let mut line = String::new();
    if is_secret {
        line = terminal.read_secure_line()?;
    } else {
        std::io::stdin().read_line(&mut line)?;
    }
    Ok(line.trim().to_owned())
}
