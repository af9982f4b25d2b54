//! Works out a change in full, before any of it is made.
//!
//! Each way of installing drafts its own steps. Every draft then goes through [`Draft::finish`],
//! which applies the rules that hold for all of them, so that no way can skip one.

mod backup;
mod boundary;
mod consent;
mod copy;
mod merge;
mod native;
mod package;
mod placeholders;
mod server;
mod skill;
mod switch;
mod uninstall;

use std::collections::BTreeMap;
use std::path::PathBuf;

use amux_model::{Agent, Error, ErrorKind, Format, Result, Scope, Warning, WarningKind};
use tempfile::TempDir;

pub(crate) use self::backup::backup_folder;
pub use self::consent::ConsentReason;
pub use self::switch::switch;
pub use self::uninstall::uninstall;
use crate::resolve::{Action, Artefact, Method, Resolved};
use crate::source::{Receipt, WrittenServer};
use crate::state::{Goal, Observed, State};
use crate::target::{Installed, Kind, Step, Target, Undo};

/// The steps of a change, and the state that they must reach.
#[derive(Debug)]
pub struct Plan {
    /// The agent that it changes.
    pub agent: Agent,
    /// What the agent must say afterwards.
    pub goal: Goal,
    /// What it installs, if it is an install or an update.
    pub resolved: Option<Resolved>,
    /// Whether it enables or disables, if that is all that it does.
    pub switches_to: Option<bool>,
    /// The folder or the settings file that it goes to or comes out of.
    pub location: PathBuf,
    /// What the user should know before agreeing.
    pub warnings: Vec<Warning>,
    /// The parts of it that the agent will not get, and what stays behind.
    pub remarks: Vec<String>,
    /// Whether it is an update that only the agent can tell the need for.
    pub is_blind: bool,
    /// The other plugins that the agent will reinstall along with it. See [`Plan::include`].
    pub siblings: Vec<Installed>,
    pub(crate) steps: Vec<Step>,
    pub(crate) consent: Vec<ConsentReason>,
    pub(crate) target: Target,
    /// The plugin as it was when this was planned.
    pub(crate) before: Option<Observed>,
    /// The folders that go without a backup, since nothing in them was the user's.
    pub(crate) unchanged_folders: Vec<PathBuf>,
    /// Whether the agent's own commands fill the plugin's folder anew.
    pub(crate) refills_folder: bool,
    /// The record to keep of the install, or the file of the one to drop.
    pub(crate) record: Record,
    /// Downloads that the steps read, deleted with the plan.
    _staging: Option<TempDir>,
}

/// What becomes of a plugin's record.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) enum Record {
    Write(Box<Receipt>),
    Drop(PathBuf),
    Leave,
}

/// What one way of installing or removing has worked out, before the common rules.
struct Draft {
    goal: Goal,
    location: PathBuf,
    steps: Vec<Step>,
    warnings: Vec<Warning>,
    remarks: Vec<String>,
    /// What the agent has in that place now.
    present: Option<Installed>,
    /// The other plugins that its steps have the agent reinstall.
    siblings: Vec<Installed>,
    /// Whether the steps replace or remove that, and do not only switch it or move its pin.
    replaces: bool,
    /// The servers' entries that it writes.
    servers: BTreeMap<String, WrittenServer>,
    /// What will run, and which of that is new, where translating has changed those.
    actions: Option<(Vec<Action>, Vec<Action>)>,
}

/// One install or update being planned.
struct Planner<'a> {
    target: &'a Target,
    resolved: &'a Resolved,
    scope: Scope,
    /// The plugin that is being updated.
    updates: Option<&'a Installed>,
    runs_scripts: bool,
}

/// Plans an install or an update.
pub async fn install(target: &Target, artefact: Artefact) -> Result<Plan> {
    let is_blind = artefact.blindness().is_some();
    let Artefact { mut resolved, warnings, method, scope, missed, updates, doubt, runs_scripts } =
        artefact;
    let planner =
        Planner { target, resolved: &resolved, scope, updates: updates.as_ref(), runs_scripts };
    tracing::debug!("the method is {}", method.name());
    let (mut draft, staged) = match method {
        Method::Skill(staged) => (planner.skill(&staged).await?, Some(staged)),
        Method::Copy(staged) => (planner.native_copy(&staged).await?, Some(staged)),
        Method::Package(staged) => (planner.package(&staged).await?, Some(staged)),
        Method::Native(native) => (planner.native(&native).await?, None),
        Method::AgentsUpdate => (planner.agents_update()?, None),
        Method::Server(launch) => (planner.server(&launch).await?, None),
        Method::Repin => (planner.repin()?, None),
    };
    planner.keep_disabled(&mut draft);
    draft.siblings = planner.siblings(&draft).await?;
    draft.warnings.splice(0..0, warnings);
    draft.remarks.extend(missed.iter().map(|missed| format!("will not get {missed}")));
    let consent = consent::reasons(&planner, &draft, doubt);
    let receipt = Receipt { servers: std::mem::take(&mut draft.servers), ..planner.receipt() };
    // All that a blind update has shown is that the agent knows where the plugin is from.
    let record = if is_blind { Record::Leave } else { Record::Write(receipt.into()) };
    resolved.actions = draft.actions.take().map_or(resolved.actions, |(all, _)| all);
    if target.facts.installer.asks_about_hooks
        && resolved.actions.iter().any(|it| matches!(it, Action::Hook { .. }))
    {
        let warning =
            format!("{} will run its hooks once you have approved them there", target.agent);
        draft.warnings.push(WarningKind::NotLoaded.says(warning));
    }
    let plan = draft.finish(target, consent, record)?;
    Ok(Plan { resolved: Some(resolved), is_blind, _staging: staged.map(|it| it.temporary), ..plan })
}

impl Plan {
    /// What will be done, in order. With none, the goal is met already.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Why the user must agree to it first. With none, it may be applied unasked.
    pub fn consent(&self) -> &[ConsentReason] {
        &self.consent
    }

    /// Takes on what the update of one of its siblings must tell and ask.
    pub fn include(&mut self, sibling: Self) {
        let id = &sibling.goal.id;
        self.remarks.push(format!("{} will update {id} along with it", self.agent));
        let reasons = sibling.consent.into_iter().map(Box::new);
        self.consent.extend(reasons.map(|reason| ConsentReason::Sibling(id.clone(), reason)));
    }

    /// A sentence for each thing that the plugin will run, and for each of the remarks.
    pub fn notes(&self) -> Vec<String> {
        let actions = self.resolved.iter().flat_map(|resolved| &resolved.actions);
        let (scripts, others): (Vec<_>, Vec<_>) =
            actions.partition(|it| matches!(it, Action::Script(_)));
        let scripts = scripts.into_iter().filter_map(|it| match it {
            Action::Script(path) => Some(path.as_str()),
            _ => None,
        });
        let scripts = Some(scripts.collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty());
        let scripts = scripts.map(|all| format!("may run its scripts: {all}"));
        let notes = others.into_iter().map(Action::to_string).chain(scripts);
        notes
            .chain(self.remarks.iter().cloned())
            .map(|note| amux_model::plain_line(&note))
            .collect()
    }
}

impl Draft {
    fn new(goal: Goal, location: PathBuf, present: Option<Installed>) -> Self {
        let (steps, warnings, remarks, servers) = Default::default();
        Self {
            goal,
            location,
            steps,
            warnings,
            remarks,
            present,
            siblings: Vec::new(),
            replaces: false,
            servers,
            actions: None,
        }
    }

    /// Applies the rules that hold for every change.
    fn finish(
        mut self,
        target: &Target,
        consent: Vec<ConsentReason>,
        record: Record,
    ) -> Result<Plan> {
        boundary::stay_in_project(target, &self)?;
        // A file that cannot be edited should show in a dry run, and before the user is asked.
        for step in &self.steps {
            if let Step::Edit(edit) = step {
                edit.rehearse()?;
            }
        }
        self.repeat_commands_on_undo();
        let unchanged_folders = backup::keep_users_work(target, &mut self);
        let Self { goal, location, steps, warnings, remarks, present, siblings, replaces, .. } =
            self;
        Ok(Plan {
            agent: target.agent,
            goal,
            resolved: None,
            switches_to: None,
            location,
            warnings,
            remarks,
            is_blind: false,
            siblings,
            refills_folder: replaces && steps.iter().any(|step| matches!(step, Step::Run(_))),
            consent: if steps.is_empty() { Vec::new() } else { consent },
            steps,
            target: target.clone(),
            before: present.as_ref().map(Observed::of),
            unchanged_folders,
            record,
            _staging: None,
        })
    }

    /// A command that has the agent read a replaced copy can have it read the old one again.
    fn repeat_commands_on_undo(&mut self) {
        let after_replacing = self
            .steps
            .iter_mut()
            .skip_while(|it| !matches!(it, Step::Place { replaces: true, .. }));
        for step in after_replacing {
            if let Step::Run(run) = step
                && matches!(run.undo, Undo::Impossible)
            {
                run.undo = Undo::Repeat;
            }
        }
    }
}

impl Planner<'_> {
    /// The goal for the plugin at `path`. See [`Self::keep_disabled`].
    fn goal(&self, path: Option<PathBuf>) -> Goal {
        let Resolved { name, format, version, .. } = self.resolved.clone();
        Goal {
            id: name,
            format,
            scope: self.scope,
            path,
            state: State::Present { version, enabled: true },
        }
    }

    /// What the agent has in the place of `goal`.
    async fn present(&self, goal: &Goal) -> Result<Option<Installed>> {
        match self.updates {
            Some(old) => Ok(Some(old.clone())),
            None => goal.read(self.target).await,
        }
    }

    fn receipt(&self) -> Receipt {
        let Resolved { provenance, format, version, commit, digest, .. } = self.resolved.clone();
        let (files, servers, subject) = Default::default();
        let (origin, listed) = (provenance.origin.redacted(), provenance.listed);
        Receipt {
            origin,
            listed,
            format,
            version,
            commit,
            is_release: self.resolved.is_release,
            digest: digest.unwrap_or_default(),
            files,
            servers,
            subject,
        }
    }

    /// Whether `earlier` is of an install of the same plugin, which this may therefore replace.
    fn is_reinstall_of(&self, earlier: &Receipt) -> bool {
        self.updates.is_some() || earlier.provenance().is_same(&self.resolved.provenance)
    }

    /// An update or another install leaves a disabled plugin so. The parts of an unbundled package
    /// each have a switch, and have been seen to.
    fn keep_disabled(&self, draft: &mut Draft) {
        let is_unbundled =
            |old: &Installed| matches!(&old.kind, Kind::Package(parts) if !parts[0].is_whole());
        let Some(old) =
            draft.present.as_ref().filter(|old| !old.plugin.enabled && !is_unbundled(old))
        else {
            return;
        };
        if self.updates.is_none() && draft.goal.is_enabled() {
            draft.warnings.push(stays_disabled(self.target, &old.plugin.plugin_id));
        }
        draft.goal.set_enabled(false);
    }

    /// An install neither trusts a folder for the user, nor lifts a ban that the user has set. So
    /// where the agent's settings switch it off, that is the goal, and the user is told.
    fn expect_agents_settings(&self, draft: &mut Draft) -> Result<()> {
        let Goal { id, format, scope, path, .. } = &draft.goal;
        let path = path.clone().unwrap_or_default();
        let new = Installed::new(self.target, id, *format, *scope, &path);
        let (disabled, agent) = (self.target.adapter.disabled(self.target)?, self.target.agent);
        let warning = match disabled.covering(&new).first() {
            _ if disabled.distrusts(*format, *scope) => WarningKind::NotLoaded
                .says(format!("{agent} will load it once you have trusted this folder in {agent}")),
            Some(off)
                if draft.present.is_none() || !switch::is_liftable(self.target, &new, off) =>
            {
                let setting = &off.setting;
                WarningKind::NotLoaded.says(format!(
                    "{agent}'s settings switch off anything called {id}, by {setting}"
                ))
            }
            // It is disabled already, which `keep_disabled` tells.
            _ => return Ok(()),
        };
        draft.warnings.push(warning);
        draft.goal.set_enabled(false);
        Ok(())
    }

    /// The error for a place that something else has.
    fn taken(&self, what: impl std::fmt::Display) -> Error {
        let format = self.resolved.format;
        let can_rename = format == Format::McpServer || format.is_akin_to(Format::SkillFile);
        let agent = self.target.agent;
        // `add` has no `--name`, and its user may not know the id to give `install`.
        let id = self.resolved.provenance.id().filter(|_| can_rename);
        let or =
            id.map(|id| format!(", or install {id} under another name with `amux install --name`"));
        let or = or.unwrap_or_default();
        let message =
            format!("{agent} already has something else as {what}; uninstall that first{or}");
        Error::plugin(message).with_kind(ErrorKind::Conflict)
    }
}

fn stays_disabled(target: &Target, id: &str) -> Warning {
    let agent = target.agent;
    WarningKind::NotLoaded
        .says(format!("It stays disabled; `amux enable {agent} {id}` switches it on"))
}

/// The goal that `plugin` comes to be in `state`.
fn goal_for(plugin: &Installed, state: State) -> Goal {
    let amux_model::InstalledPlugin { plugin_id: id, format, scope, path, .. } =
        plugin.plugin.clone();
    Goal { id, format, scope, path, state }
}
