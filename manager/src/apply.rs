//! Carries out a plan: under the agent's lock, checked against the agent, and undone if it fails.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use amux_fetch::process::Command;
use amux_model::{Error, ErrorCode, InstalledPlugin, Result};

use crate::document::Written;
use crate::plan::{Goal, Plan, State, Step};
use crate::{Installed, Run, Target, files};

const LOCK_TIMEOUT: Duration = Duration::from_mins(15);
const LOCK_POLL: Duration = Duration::from_millis(20);

impl Target {
    /// Makes the change, and gives the plugin as the agent now has it, or nothing once it is gone.
    ///
    /// If a step fails, or the agent's state is not the plan's goal, the steps are taken back.
    pub async fn apply(&self, plan: Plan) -> Result<Option<InstalledPlugin>> {
        let _lock = self.lock().await?;
        let mut journal = Journal::default();
        let outcome = self.reach(&plan, &mut journal).await.map_err(|error| match error.code {
            ErrorCode::Internal => error.with_code(ErrorCode::PluginError),
            _ => error,
        });
        match outcome {
            Ok(found) => {
                journal.commit();
                Ok(found.map(|found| found.plugin))
            }
            Err(mut error) => {
                for fault in journal.undo().await {
                    error.message = format!("{}\nNot undone: {fault}", error.message);
                }
                Err(error)
            }
        }
    }

    async fn reach(&self, plan: &Plan, journal: &mut Journal) -> Result<Option<Installed>> {
        journal.take_all(&plan.steps).await?;
        let mut found = self.read_back(&plan.goal).await?;
        // Agents remember that a plugin was off, or switch it on when they update it.
        if let (Some(plugin), State::Present { enabled, .. }) = (&found, &plan.goal.state)
            && plugin.plugin.enabled != *enabled
        {
            journal.take_all(&self.adapter.switch(self, plugin, *enabled)).await?;
            found = self.read_back(&plan.goal).await?;
        }
        let Some(fault) = shortfall(&plan.goal.state, found.as_ref()) else { return Ok(found) };
        let (agent, id, said) = (self.agent, &plan.goal.id, &journal.last_words);
        let said = if said.is_empty() { String::new() } else { format!(". It said: {said}") };
        Err(Error::plugin(format!("{agent} reported no failure, but {id} {fault}{said}")))
    }

    async fn read_back(&self, goal: &Goal) -> Result<Option<Installed>> {
        let is_it = |found: &Installed| {
            let is_here = match &goal.state {
                State::Absent(path) => {
                    found.plugin.path == *path && found.plugin.scope == goal.scope
                }
                State::Present { .. } => self.is_in_scope(found, goal.scope),
            };
            is_here && found.answers_to(&goal.id)
        };
        let found = self.list_like(goal.format).await?.into_iter().filter(is_it);
        Ok(found.min_by_key(|found| found.plugin.plugin_id != goal.id))
    }

    async fn lock(&self) -> Result<fs_err::File> {
        let folder = self.host.settings.data_dir.join("agents");
        fs_err::create_dir_all(&folder).map_err(Error::config)?;
        let lock = fs_err::File::create(folder.join(format!("{}.lock", self.agent)));
        let lock = lock.map_err(Error::config)?;
        let start = Instant::now();
        loop {
            match lock.file().try_lock() {
                Ok(()) => return Ok(lock),
                Err(std::fs::TryLockError::Error(cause)) => return Err(Error::config(cause)),
                Err(_) if start.elapsed() < LOCK_TIMEOUT => tokio::time::sleep(LOCK_POLL).await,
                Err(_) => {
                    let message = format!("Another amux is still changing {}", self.agent);
                    return Err(Error::new(ErrorCode::Timeout, message));
                }
            }
        }
    }
}

fn shortfall(asked: &State, found: Option<&Installed>) -> Option<String> {
    match (asked, found.map(|found| &found.plugin)) {
        (State::Absent(_), found) => found.map(|_| "is still installed".to_owned()),
        (State::Present { .. }, None) => Some("is not installed".to_owned()),
        (State::Present { version: Some(asked), .. }, Some(found)) if found.version != *asked => {
            Some(format!("is at {} and not at {asked}", found.version))
        }
        (State::Present { enabled, .. }, Some(found)) => (found.enabled != *enabled)
            .then(|| format!("is {}", if found.enabled { "enabled" } else { "disabled" })),
    }
}

/// What has been done so far.
#[derive(Default)]
struct Journal {
    done: Vec<Done>,
    /// The end of the last command's output, which may tell why it did nothing.
    last_words: String,
}

enum Done {
    /// A command has run, which this one takes back.
    Ran(Box<Command>),
    Edited(Box<Written>),
    MadeFolder(PathBuf),
    Added(PathBuf),
    /// What was at this path waits beside it until the plan has succeeded.
    SetAside(PathBuf),
}

impl Journal {
    async fn take_all(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            tracing::debug!("{step}");
            self.take(step).await?;
        }
        Ok(())
    }

    async fn take(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Run(Run { command, undo, .. }) => {
                self.last_words = command.complaint(&command.run().await?);
                self.done.extend(undo.clone().map(Done::Ran));
            }
            Step::Edit(edit) => {
                self.make_parent(&edit.file)?;
                self.done.push(Done::Edited(edit.write()?.into()));
            }
            Step::Place { from, to, replaces } => self.place(from, to, *replaces)?,
            Step::Link { target, link } => {
                self.make_parent(link)?;
                #[cfg(unix)]
                fs_err::os::unix::fs::symlink(target, link)?;
                #[cfg(windows)]
                fs_err::os::windows::fs::symlink_dir(target, link)?;
                self.done.push(Done::Added(link.clone()));
            }
            Step::MakeFolder(folder) => self.make_folder(folder)?,
            Step::Remove(path) => self.set_aside(path)?,
            Step::Backup { from, to } => back_up(from, to)?,
        }
        Ok(())
    }

    fn place(&mut self, from: &Path, to: &Path, replaces: bool) -> Result<()> {
        if !replaces && files::is_taken(to) {
            return Err(Error::plugin(format!("{} exists already", to.display())));
        }
        self.make_parent(to)?;
        let draft = files::beside(to, "new");
        files::clear(&draft)?;
        self.done.push(Done::Added(draft.clone()));
        amux_package::copy_contained(from, from, &draft)?;
        self.set_aside(to)?;
        fs_err::rename(draft, to)?;
        self.done.push(Done::Added(to.to_owned()));
        Ok(())
    }

    fn set_aside(&mut self, path: &Path) -> Result<()> {
        let shelter = files::beside(path, "old");
        if self.done.iter().any(|done| matches!(done, Done::SetAside(first) if first == path)) {
            return Ok(files::clear(path)?);
        }
        files::clear(&shelter)?;
        if files::is_taken(path) {
            self.make_folder(&shelter)?;
            fs_err::rename(path, files::aside(path))?;
            self.done.push(Done::SetAside(path.to_owned()));
        }
        Ok(())
    }

    fn make_parent(&mut self, path: &Path) -> Result<()> {
        path.parent().map_or(Ok(()), |parent| self.make_folder(parent))
    }

    fn make_folder(&mut self, folder: &Path) -> Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|above| !above.exists()).collect();
        fs_err::create_dir_all(folder)?;
        self.done.extend(missing.into_iter().rev().map(|made| Done::MadeFolder(made.to_owned())));
        Ok(())
    }

    fn commit(self) {
        for done in self.done {
            if let Done::SetAside(path) = done
                && let Err(cause) = files::clear(&files::beside(&path, "old"))
            {
                tracing::warn!("{cause}");
            }
        }
    }

    /// Takes everything back, last first, and gives what could not be.
    async fn undo(self) -> Vec<Error> {
        let mut faults = Vec::new();
        for done in self.done.into_iter().rev() {
            let undone = match done {
                Done::Ran(undo) => {
                    // It fails when the command that it takes back had done nothing.
                    undo.output().await.map(drop)
                }
                Done::Edited(written) => written.undo(),
                Done::MadeFolder(folder) => {
                    // The agent may have put files of its own there since.
                    let _ = fs_err::remove_dir(folder);
                    Ok(())
                }
                Done::Added(path) => files::clear(&path).map_err(Error::from),
                Done::SetAside(path) => {
                    // A command may have put something else there since.
                    let restore = |()| fs_err::rename(files::aside(&path), &path);
                    files::clear(&path).and_then(restore).map_err(Error::from)
                }
            };
            faults.extend(undone.err());
        }
        faults
    }
}

/// Settings hold secrets, so the copy's folder is the user's alone.
fn back_up(from: &Path, to: &Path) -> Result<()> {
    let mut folder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    fs_err::create_dir_all(to.ancestors().nth(2).unwrap_or(to))?;
    folder.recursive(true).create(to.parent().unwrap_or(to))?;
    if from.is_dir() {
        amux_package::copy_contained(from, from, to)?;
    } else {
        fs_err::copy(from, to)?;
    }
    Ok(())
}
