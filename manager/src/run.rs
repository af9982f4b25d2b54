//! A command of an agent's, or of a tool that an install needs.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

use amux_fetch::process::{Command, Output, quoted};
use amux_model::Result;

use crate::Target;

/// Installs fetch packages with all their dependencies.
const CHANGE_TIMEOUT: Duration = Duration::from_mins(10);
/// An agent that only prints something takes a few seconds at most, even on a busy machine.
const QUESTION_TIMEOUT: Duration = Duration::from_mins(2);

/// A command, with all that it is given. It displays as a shell line that does the same.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    pub(crate) command: Command,
    pub(crate) undo: Option<Box<Command>>,
    /// Its folder and its own variables, as a shell needs them written before it.
    preamble: String,
}

impl Target {
    /// The agent's command, to run in the project.
    pub(crate) fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        self.tool(self.executable.as_deref().unwrap_or(self.facts.command.as_ref())).args(args)
    }

    /// Runs a command of the agent's that changes nothing.
    pub(crate) async fn ask(&self, args: &[&str]) -> Result<Output> {
        self.run(args).command.timeout(self.timeout(QUESTION_TIMEOUT)).run().await
    }

    /// Any program, to run on the agent's behalf.
    pub(crate) fn tool(&self, program: &Path) -> Run {
        let command = self.host.command(program).timeout(self.timeout(CHANGE_TIMEOUT));
        Run { command, undo: None, preamble: String::new() }
    }

    fn timeout(&self, usual: Duration) -> Duration {
        self.host.settings.agent(self.agent).timeout.unwrap_or(usual)
    }
}

impl Run {
    pub(crate) fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        Self { command: self.command.arg(arg), ..self }
    }

    pub(crate) fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub(crate) fn env(self, name: &str, value: &str) -> Self {
        let shown = quoted(&amux_model::secret::without_login(value));
        let preamble = format!("{}{name}={shown} ", self.preamble);
        Self { command: self.command.env(name, value), preamble, ..self }
    }

    pub(crate) fn in_folder(self, folder: &Path) -> Self {
        let preamble = format!("cd {} && {}", quoted(&folder.to_string_lossy()), self.preamble);
        Self { command: self.command.current_dir(folder), preamble, ..self }
    }

    /// Names the command that takes this one back, should the plan fail after it.
    pub(crate) fn undone_by(self, undo: Self) -> Self {
        Self { undo: Some(Box::new(undo.command)), ..self }
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.preamble, self.command)
    }
}
