//! Takes one step at a time, and announces each effect in the journal first.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use amux_fetch::process::Command;
use amux_model::{Error, ErrorKind, Result, Scope};

use super::Transaction;
use super::journal::Entry;
use super::lock::AgentsLock;
use crate::target::{Run, Step};
use crate::{document, files, state};

/// Installs fetch packages with all their dependencies.
const COMMAND_TIMEOUT: Duration = Duration::from_mins(10);

impl Transaction<'_> {
    pub(super) async fn take(&mut self, step: &Step) -> Result<()> {
        tracing::debug!("{step}");
        match step {
            Step::Run(run) => self.run(run).await,
            Step::Edit(edit) => {
                self.make_parent(&edit.file)?;
                let _lock = AgentsLock::take(self.target, &edit.file).await?;
                let is_users = self.change.goal.scope == Scope::User
                    || !self.target.host.is_projects(&edit.file);
                edit.write(is_users, |written| self.journal.announce(Entry::Edit(written)))
            }
            Step::Place { from, to, replaces } => self.place(from, to, *replaces),
            Step::Link { target, link }
                if fs_err::read_link(link).is_ok_and(|to| to == *target) =>
            {
                Ok(())
            }
            Step::Link { target, link } => {
                // Since this was planned, an agent that shares the folder may have made the link.
                if fs_err::read_link(link).is_ok_and(|to| state::is_in_same_package(&to, target)) {
                    self.set_aside(link)?;
                }
                self.claim(link)?;
                Ok(files::link(target, link)?)
            }
            Step::MakeFolder(folder) => self.make_folder(folder),
            Step::Remove(path) | Step::Purge(path) => self.set_aside(path),
            Step::CarryOver { folder, files } => self.carry_over(folder, files),
            Step::Backup { from, keys, to } => back_up(from, keys, to),
        }
    }

    /// `run` as a process. For a change to the user's scope, it runs outside the project, whose
    /// `.npmrc` and settings would otherwise have a say.
    pub(super) fn command(&self, run: &Run) -> Command {
        let usual = match self.change.goal.scope {
            Scope::User => self.target.state_folder(),
            Scope::Project => self.change.project.clone(),
        };
        let command = self.target.host.command(&run.program, run.folder.as_ref().unwrap_or(&usual));
        let command =
            run.env.iter().fold(command.args(&run.args), |it, (name, value)| it.env(name, value));
        let command =
            command.timeout(self.target.timeout(COMMAND_TIMEOUT)).holding(self.lock.file.clone());
        if self.is_settling { command.as_cleanup() } else { command }
    }

    async fn run(&mut self, run: &Run) -> Result<()> {
        let command = self.command(run);
        self.journal.announce(Entry::Run(run.clone()))?;
        let output = command.output().await?;
        if output.code.is_some_and(|code| code != 0) {
            self.journal.announce(Entry::RunFailed)?;
        }
        self.last_words = command.complaint(&output);
        if output.succeeded() { Ok(()) } else { Err(command.failure(&output)) }
    }

    fn place(&mut self, from: &Path, to: &Path, replaces: bool) -> Result<()> {
        let draft = self.shelter_beside(to)?;
        files::copy_whole(from, &draft)?;
        if replaces {
            self.set_aside(to)?;
        }
        self.claim(to)?;
        Ok(fs_err::rename(draft, to)?)
    }

    /// Announces that something is about to be at `path`, which must be free.
    fn claim(&mut self, path: &Path) -> Result<()> {
        if files::is_taken(path) {
            return Err(Error::plugin(format!("{} exists already", path.display()))
                .with_kind(ErrorKind::Conflict));
        }
        self.make_parent(path)?;
        self.journal.announce(Entry::Add(path.to_owned()))
    }

    fn set_aside(&mut self, path: &Path) -> Result<()> {
        if !files::is_taken(path) {
            return Ok(());
        }
        let aside = self.shelter_beside(path)?;
        self.journal.announce(Entry::SetAside { path: path.to_owned(), aside: aside.clone() })?;
        Ok(fs_err::rename(path, aside)?)
    }

    fn carry_over(&mut self, folder: &Path, names: &[String]) -> Result<()> {
        let old = self.journal.entries.iter().find_map(|entry| match entry {
            Entry::SetAside { path, aside } => Some(aside.join(folder.strip_prefix(path).ok()?)),
            _ => None,
        });
        let Some(old) = old else { return Ok(()) };
        for name in names {
            let (from, to) = (old.join(name), folder.join(name));
            // The new version may have a file where the user had a folder. The backup has the rest.
            let is_blocked =
                to.ancestors().skip(1).any(|above| files::is_taken(above) && !above.is_dir());
            if files::is_taken(&from) && !files::is_taken(&to) && !is_blocked {
                let draft = self.shelter_beside(folder)?;
                files::copy_whole(&from, &draft)?;
                fs_err::create_dir_all(to.parent().unwrap_or(folder))?;
                fs_err::rename(draft, to)?;
            }
        }
        Ok(())
    }

    /// A free path on the same file system as `path`, so that one can be renamed to the other.
    /// Agents would load even a hidden neighbour, so it is one folder further down.
    fn shelter_beside(&mut self, path: &Path) -> Result<PathBuf> {
        self.make_parent(path)?;
        let name = format!(".amux-{}-{}", std::process::id(), self.journal.entries.len());
        let shelter = path.with_file_name(format!("{name}-{}", self.target.agent));
        self.journal.announce(Entry::MakeShelter(shelter.clone()))?;
        fs_err::create_dir(&shelter)?;
        Ok(shelter.join(".content"))
    }

    fn make_parent(&mut self, path: &Path) -> Result<()> {
        path.parent().map_or(Ok(()), |parent| self.make_folder(parent))
    }

    fn make_folder(&mut self, folder: &Path) -> Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|above| !above.exists()).collect();
        for made in missing.into_iter().rev() {
            self.journal.announce(Entry::MakeFolder(made.to_owned()))?;
        }
        Ok(fs_err::create_dir_all(folder)?)
    }
}

/// Copies `from`, or its entry at `keys`, to `to`. Settings hold secrets, so the copy's folder is
/// the user's alone.
pub(super) fn back_up(from: &Path, keys: &[String], to: &Path) -> Result<()> {
    // A command that names two agents may have removed it for the first.
    if !from.exists() {
        return Ok(());
    }
    files::create_private_folder(to.parent().unwrap_or(to))?;
    files::clear(to)?;
    if keys.is_empty() {
        return Ok(files::copy_whole(&files::real_path(from), to)?);
    }
    let content = document::read_value(from)?;
    Ok(writeln!(files::create_file(to, true)?, "{:#}", document::at(&content, keys))?)
}
