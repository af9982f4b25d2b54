//! The journal of a change: a file that says what is about to be done, before it is done. So
//! whatever ends amux, the next command can finish the change or undo it.
//!
//! Its first line is the [`Change`], and each further line an [`Entry`], in JSON. It may hold
//! secrets of the agent's settings, so it is private, and lasts only as long as the change.

use std::io::Write;
use std::path::PathBuf;

use amux_model::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::document::Written;
use crate::files;
use crate::plan::Record;
use crate::state::{Goal, Observed};
use crate::target::{Run, Step, Target};

/// All that it takes to go on with a plan in another process.
#[derive(Serialize, Deserialize)]
pub(super) struct Change {
    pub project: PathBuf,
    pub goal: Goal,
    pub before: Option<Observed>,
    pub steps: Vec<Step>,
    /// Whether the agent fills the plugin's folder anew.
    pub refills_folder: bool,
    pub record: Record,
}

/// One thing that is about to happen. Undoing it does no harm if it never did.
#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    /// The step of this number begins, so all before it have ended.
    Step(usize),
    MakeFolder(PathBuf),
    /// A hidden folder for drafts and for what is set aside. It goes when the change ends.
    MakeShelter(PathBuf),
    /// What is at `path` moves to `aside`, in a shelter.
    SetAside {
        path: PathBuf,
        aside: PathBuf,
    },
    /// Something comes to be at this path, which is free.
    Add(PathBuf),
    Edit(Written),
    Run(Run),
    /// The last command has said that it failed, so there is nothing of it to take back.
    RunFailed,
    /// The change is being undone, and must not be finished any more.
    Abort,
    /// The agent has confirmed the change, and it must not be undone any more.
    Commit,
}

pub(super) struct Journal {
    file: fs_err::File,
    pub entries: Vec<Entry>,
}

impl Journal {
    pub(super) fn path(target: &Target) -> PathBuf {
        target.state_folder().join("journal")
    }

    pub(super) fn begin(target: &Target, change: &Change) -> Result<Self> {
        let mut file = files::create_file(&Self::path(target), true)?;
        append(&mut file, change)?;
        Ok(Self { file, entries: Vec::new() })
    }

    /// The journal that a killed amux has left. A line that it did not finish announced nothing.
    pub(super) fn resume(target: &Target) -> Result<Option<(Change, Self)>> {
        let path = Self::path(target);
        if !path.exists() {
            return Ok(None);
        }
        let bytes = fs_err::read(&path)?;
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let mut lines = bytes[..whole].split_inclusive(|&byte| byte == b'\n');
        let Some(first) = lines.next() else {
            return Ok(fs_err::remove_file(path).map(|()| None)?);
        };
        let damaged =
            |_| Error::config(format!("{} is damaged, or from a newer amux", path.display()));
        let change = serde_json::from_slice(first).map_err(damaged)?;
        let entries =
            lines.map(serde_json::from_slice).collect::<Result<_, _>>().map_err(damaged)?;
        let file = fs_err::OpenOptions::new().append(true).open(&path)?;
        file.set_len(whole as u64)?;
        Ok(Some((change, Self { file, entries })))
    }

    pub(super) fn announce(&mut self, entry: Entry) -> Result<()> {
        tracing::trace!("the journal gets an entry");
        append(&mut self.file, &entry)?;
        self.entries.push(entry);
        tracing::trace!("the journal has an entry");
        Ok(())
    }

    /// Ends the change, whichever way it went.
    pub(super) fn close(self) -> Result<()> {
        let Self { file, .. } = self;
        let path = file.into_path();
        Ok(fs_err::remove_file(path)?)
    }
}

fn append(file: &mut fs_err::File, line: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec(line).map_err(Error::internal)?;
    bytes.push(b'\n');
    Ok(file.write_all(&bytes)?)
}
