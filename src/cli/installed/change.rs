//! Shows planned changes, asks once, makes them, and reports on each agent.

use std::io::IsTerminal;
use std::process::ExitCode;

use amux::{Plan, Target};
use amux_manager::State;
use amux_model::{Agent, Error, InstalledPlugin, Result, UNVERSIONED, plain_line};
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
        let plans = || changes.iter().filter_map(|(_, change)| Some(&change.as_ref().ok()?.1));
        for plan in plans() {
            let whose = if is_alone { String::new() } else { format!("{}: ", plan.agent) };
            plan.warnings
                .iter()
                .for_each(|warning| output::warn(format_args!("{whose}{}", plain_line(warning))));
            for note in &plan.notes {
                output::note(format_args!("{whose}{}", plain_line(note)));
            }
        }
        let pending: Vec<_> = plans().filter(|plan| !plan.steps.is_empty()).collect();
        if let (Some(first), false) = (pending.first(), self.yes || self.dry_run) {
            let agents = joined(pending.iter().map(|plan| plan.agent));
            confirm(&match &first.goal.state {
                State::Absent(_) => format!("Uninstall {subject} from {agents}?"),
                State::Present { version, .. } => {
                    format!(
                        "Install {subject} ({}) for {agents}?",
                        version.as_deref().unwrap_or("latest")
                    )
                }
            })?;
        }
        let (mut reports, mut failure) = (Vec::new(), None);
        for (agent, change) in changes {
            let outcome = match change {
                Ok((_, plan)) if self.dry_run => Ok(rehearsal(&plan)),
                Ok((target, plan)) => apply(&target, plan).await,
                Err(error) => Err(error),
            };
            match outcome {
                Ok((_, report)) if json => reports.push(report),
                Ok((text, _)) => output::print(text)?,
                Err(error) if is_alone => return Err(error),
                Err(error) => {
                    reports.push(json!({"ok": false, "agent": agent, "error": error}));
                    failure.get_or_insert(output::failure(&error.context(agent), false));
                }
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

async fn apply(target: &Target, plan: Plan) -> Result<(String, Value)> {
    let (agent, id, is_met) = (plan.agent, plan.goal.id.clone(), plan.steps.is_empty());
    Ok(match target.apply(plan).await? {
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

fn confirm(question: &str) -> Result<()> {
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
