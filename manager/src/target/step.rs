//! The things that a change is made of.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Run;
use crate::document::Edit;
use crate::files;

/// One thing to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    /// Runs a command.
    Run(Run),
    /// Changes one entry of a settings file.
    Edit(Edit),
    /// Copies a folder, all at once.
    Place {
        /// The original.
        from: PathBuf,
        /// The copy.
        to: PathBuf,
        /// Whether something may be there already, which then goes.
        replaces: bool,
    },
    /// Makes a symbolic link to a folder.
    Link {
        /// Where it leads.
        target: PathBuf,
        /// Its own path, which is free.
        link: PathBuf,
    },
    /// Makes a folder, unless it exists.
    MakeFolder(PathBuf),
    /// Removes a file, a folder, or a link but not what it leads to.
    Remove(PathBuf),
    /// Removes the data that a plugin has saved. The user has asked for that, so it is not backed up.
    Purge(PathBuf),
    /// Brings the user's files from a folder that an earlier step has replaced into its successor.
    CarryOver {
        /// The folder.
        folder: PathBuf,
        /// The files, relative to it. Those that the successor has too stay behind.
        files: Vec<String>,
    },
    /// Keeps a copy of a file or folder, or of one entry of a settings file.
    Backup {
        /// The original.
        from: PathBuf,
        /// The entry, or none for all of it.
        keys: Vec<String>,
        /// The copy.
        to: PathBuf,
    },
}

impl Step {
    /// Copies a folder over whatever is at `to` now, but not over something that appears later.
    pub(crate) fn place(from: impl Into<PathBuf>, to: PathBuf) -> Self {
        Self::Place { from: from.into(), replaces: files::is_taken(&to), to }
    }

    /// The file or folder that amux itself changes in this step, with the links on the way to it
    /// followed, and as it is written.
    pub(crate) fn changed_path(&self) -> Option<(PathBuf, &Path)> {
        match self {
            Self::Edit(Edit { file: path, .. }) | Self::MakeFolder(path) => {
                Some((files::real_path(path), path))
            }
            Self::Place { to: path, .. }
            | Self::Link { link: path, .. }
            | Self::Remove(path)
            | Self::Purge(path)
            | Self::CarryOver { folder: path, .. } => Some((files::real_entry(path), path)),
            Self::Run(_) | Self::Backup { .. } => None,
        }
    }
}

impl From<Run> for Step {
    fn from(run: Run) -> Self {
        Self::Run(run)
    }
}

impl From<Edit> for Step {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run(run) => write!(f, "run {run}"),
            Self::Edit(edit) => edit.fmt(f),
            Self::Place { from, to, replaces } => {
                let onto = if *replaces { "over" } else { "to" };
                write!(f, "copy {} {onto} {}", from.display(), to.display())
            }
            Self::Link { target, link } => {
                write!(f, "link {} to {}", link.display(), target.display())
            }
            Self::MakeFolder(folder) => write!(f, "make {}", folder.display()),
            Self::Remove(path) | Self::Purge(path) => write!(f, "remove {}", path.display()),
            Self::CarryOver { folder, files } => {
                write!(f, "keep {} in {}", files.join(", "), folder.display())
            }
            Self::Backup { from, keys, to } => {
                let entry = if keys.is_empty() { String::new() } else { keys.join(".") + " in " };
                write!(f, "back up {entry}{} as {}", from.display(), to.display())
            }
        }
    }
}
