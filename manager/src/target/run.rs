//! A command of an agent's, or of a tool that an install needs.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use amux_fetch::process::{Command, quoted};
use amux_model::secret::redact_address;
use serde::{Deserialize, Serialize};

/// A command, with all that it is given. It displays as a shell line, without any secret.
///
/// Unless it names a folder, it runs in the project for a change to the project, and otherwise in
/// a folder of amux's own, where no project's settings have a say.
#[derive(Clone, Serialize, Deserialize)]
#[must_use]
pub struct Run {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) undo: Undo,
}

/// How a command is taken back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Undo {
    /// It cannot be. Once it has had its effect, the change can only be finished.
    Impossible,
    /// It changes nothing that matters, or nothing but files that are restored anyway.
    Unneeded,
    /// By this command.
    By(Box<Run>),
    /// By running it again once the old files are back, since it only has the agent read them.
    Repeat,
}

impl Run {
    pub(crate) fn new(program: &Path) -> Self {
        let (args, env) = Default::default();
        Self { program: program.to_owned(), args, env, folder: None, undo: Undo::Impossible }
    }

    pub(crate) fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_string_lossy().into_owned()));
        self
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn in_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    pub(crate) fn undone_by(self, undo: Self) -> Self {
        Self { undo: Undo::By(Box::new(undo)), ..self }
    }

    pub(crate) fn needing_no_undo(self) -> Self {
        Self { undo: Undo::Unneeded, ..self }
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(folder) = &self.folder {
            write!(f, "cd {} && ", quoted(&folder.to_string_lossy()))?;
        }
        for (name, value) in &self.env {
            write!(f, "{name}={} ", quoted(&redact_address(value)))?;
        }
        Display::fmt(&Command::new(&self.program).args(&self.args), f)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
