//! Ends a change one way or the other: commits it, undoes it, or, after an interrupt or a kill,
//! decides which.

use std::path::Path;

use amux_model::{Error, Result};

use super::Transaction;
use super::execute::back_up;
use super::journal::Entry;
use super::lock::AgentsLock;
use crate::files::{self, Snapshot};
use crate::plan::{Record, backup_folder};
use crate::source::Receipt;
use crate::state::{self, Observed};
use crate::target::{Installed, Step, Undo};

impl Transaction<'_> {
    /// Makes the change final, and gives the plugin with its new record.
    pub(super) fn commit(mut self, mut found: Option<Installed>) -> Result<Option<Installed>> {
        self.journal.announce(Entry::Commit)?;
        match (&self.change.record, &mut found) {
            (Record::Write(receipt), Some(found)) => {
                found.record = Some(self.write_record(receipt, found)?);
            }
            (Record::Drop(file), _) => {
                files::clear(file)?;
                // The folder stays while it has other records.
                let _ = file.parent().map(fs_err::remove_dir);
            }
            _ => {}
        }
        for entry in &self.journal.entries {
            if let Entry::MakeShelter(shelter) = entry
                && let Err(cause) = files::clear(shelter)
            {
                tracing::warn!("{cause}");
            }
        }
        self.journal.close().map(|()| found)
    }

    fn write_record(&self, receipt: &Receipt, found: &Installed) -> Result<Receipt> {
        let steps = &self.change.steps;
        let is_placed = |folder: &Path| {
            steps.iter().any(|it| matches!(it, Step::Place { to, .. } if folder.starts_with(to)))
        };
        let carried = steps.iter().flat_map(|step| match step {
            Step::CarryOver { files, .. } => files.as_slice(),
            _ => &[],
        });
        // A copy has its own list of files. That of the agent's folder can only be taken now.
        let files = match state::agents_folder(self.target, found).filter(|it| !is_placed(it)) {
            Some(folder) if self.change.refills_folder => {
                let ignored = self.target.facts.installer.bookkeeping;
                Snapshot::of_installed(folder, ignored)?.without(&carried.collect::<Vec<_>>())
            }
            Some(_) => found.record.as_ref().map_or_default(|old| old.files.clone()),
            None => Snapshot::default(),
        };
        let record =
            Receipt { files, subject: state::subject(self.target, found)?, ..receipt.clone() };
        let file = state::record_file(self.target, found);
        fs_err::create_dir_all(file.parent().unwrap_or(&file))?;
        record.write(&file).map(|()| record)
    }

    /// Takes everything back, last first. If something cannot be, the journal stays, so that the
    /// next command tries again.
    pub(super) async fn undo(mut self) -> Result<()> {
        self.is_settling = true;
        // With a full disk the journal may take no more, and undoing must go on all the same.
        let _ = self.journal.announce(Entry::Abort);
        let (mut repeats, mut has_failed) = (Vec::new(), false);
        let entries = &self.journal.entries;
        for entry in entries.iter().rev() {
            tracing::trace!("an entry is undone");
            match entry {
                Entry::RunFailed => has_failed = true,
                Entry::Run(run) => match (&run.undo, std::mem::take(&mut has_failed)) {
                    // It fails when the command that it takes back had done nothing.
                    (Undo::By(undo), false) => drop(self.command(undo).output().await),
                    (Undo::Repeat, _) => repeats.push(run),
                    _ => {}
                },
                Entry::Edit(written) => {
                    let _lock = AgentsLock::take(self.target, &written.file).await?;
                    written.undo()?;
                }
                // What replaced something is cleared when that is put back, which may have happened.
                Entry::Add(path)
                    if entries.iter().any(
                        |it| matches!(it, Entry::SetAside { path: old, .. } if old == path),
                    ) => {}
                Entry::Add(path) => self.discard(path)?,
                Entry::SetAside { path, aside } if files::is_taken(aside) => {
                    self.discard(path)?;
                    fs_err::rename(aside, path)?;
                }
                Entry::MakeShelter(shelter) => files::clear(shelter)?,
                // The agent may have put files of its own there since.
                Entry::MakeFolder(folder) => drop(fs_err::remove_dir(folder)),
                Entry::SetAside { .. } | Entry::Step(_) | Entry::Abort | Entry::Commit => {}
            }
        }
        for run in repeats.into_iter().rev() {
            // If this fails as the first run did, the agent still has the old version.
            let _ = self.command(run).output().await;
        }
        self.journal.close()
    }

    /// Deletes what the change put at `path`. After a kill, the user may have worked in it since.
    fn discard(&self, path: &Path) -> Result<()> {
        let is_unchanged = || {
            state::changes_in(self.target, None, &state::copy_in(path))
                .is_ok_and(|it| it.is_some_and(|it| it.is_empty()))
        };
        if self.is_resumed && !path.is_symlink() && path.exists() && !is_unchanged() {
            back_up(path, &[], &backup_folder(self.target).join(files::name_of(path)))?;
        }
        Ok(files::clear(path)?)
    }

    /// Ends a change that was cut short. It is finished if the agent has moved on, and nothing is
    /// left to fetch or to copy. Otherwise it is undone.
    pub(super) async fn settle(mut self) -> Result<()> {
        self.is_settling = true;
        let entries = &self.journal.entries;
        let found = self.change.goal.read(self.target).await;
        if entries.iter().any(|entry| matches!(entry, Entry::Commit)) {
            return self.commit(found.unwrap_or_default()).map(drop);
        }
        let next = entries.iter().rev().find_map(|entry| match entry {
            Entry::Step(number) => Some(*number),
            _ => None,
        });
        let rest = &self.change.steps[next.unwrap_or(0)..];
        let needs_source = |step: &Step| match step {
            Step::Run(run) => matches!(run.undo, Undo::Unneeded),
            step => matches!(step, Step::Place { .. }),
        };
        let has_moved =
            found.is_ok_and(|found| found.as_ref().map(Observed::of) != self.change.before);
        let is_aborted = entries.iter().any(|entry| matches!(entry, Entry::Abort));
        if let Some(next) =
            next.filter(|_| has_moved && !is_aborted && !rest.iter().any(needs_source))
        {
            match self.finish_from(next).await {
                Ok(found) => return self.commit(found).map(drop),
                Err(error) => tracing::debug!("the change cannot be finished: {error}"),
            }
        }
        self.undo().await
    }

    async fn finish_from(&mut self, next: usize) -> Result<Option<Installed>, Error> {
        // A command that had done its work before the kill may refuse to do it again.
        if let Some(Step::Run(run)) = self.change.steps.get(next)
            && !matches!(run.undo, Undo::Repeat)
        {
            let _ = self.command(run).output().await;
            return self.reach_goal(next + 1).await;
        }
        self.reach_goal(next).await
    }
}
