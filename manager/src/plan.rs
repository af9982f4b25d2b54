//! A change to an agent, worked out in full before any of it is made.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use amux_model::{Agent, Format, Scope};
use tempfile::TempDir;

use crate::document::{self, Edit};
use crate::{Run, Target, files};

/// The steps of an install, update or uninstall, and the state that they must reach.
#[derive(Debug)]
pub struct Plan {
    /// The agent that it changes.
    pub agent: Agent,
    /// What the agent must say afterwards.
    pub goal: Goal,
    /// What will be done, in order. With none, the goal is met already.
    pub steps: Vec<Step>,
    /// What the user should know before agreeing.
    pub warnings: Vec<String>,
    /// What the plugin will run, and which parts of it the agent will not get.
    pub notes: Vec<String>,
    /// What a server will run or connect to, without its secrets.
    pub source: Option<String>,
    /// Whether it is an update that only the agent can tell the need for.
    pub is_blind: bool,
    /// Downloads that the steps read, deleted with the plan.
    pub(crate) staging: Vec<TempDir>,
}

/// The state of one plugin.
#[derive(Clone, Debug)]
pub struct Goal {
    /// Its id, or another name that it answers to.
    pub id: String,
    /// Its structure.
    pub format: Format,
    /// Whom it is for.
    pub scope: Scope,
    /// What is asked of it.
    pub state: State,
}

/// Whether a plugin is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// It is installed.
    Present {
        /// Its version, where that is known beforehand.
        version: Option<String>,
        /// Whether the agent loads it.
        enabled: bool,
    },
    /// It is gone from this path. A namesake elsewhere may remain.
    Absent(Option<PathBuf>),
}

/// One thing to do.
#[derive(Clone, Debug)]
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
    /// Keeps a copy of a file or folder.
    Backup {
        /// The original.
        from: PathBuf,
        /// The copy.
        to: PathBuf,
    },
}

impl Plan {
    /// A plan of `steps`. If the agent's commands would drop the user's comments, it keeps a copy.
    pub(crate) fn new(at: &Target, goal: Goal, steps: Vec<Step>) -> Self {
        let (warnings, notes, source, is_blind, staging) = Default::default();
        let mut plan =
            Self { agent: at.agent, goal, steps, warnings, notes, source, is_blind, staging };
        if plan.steps.iter().any(|step| matches!(step, Step::Run(_))) {
            for file in at.facts.rewrites.iter().filter(|file| document::has_comments(file)) {
                plan.back_up(at, file, &format!("{} drops the comments in", at.agent));
            }
        }
        plan
    }

    /// Begins by keeping a copy of `path`, and says why and where.
    pub(crate) fn back_up(&mut self, at: &Target, path: &Path, why: &str) {
        let moment = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3f").to_string();
        let backups = at.host.settings.data_dir.join("backups").join(at.agent.as_str());
        let to = backups.join(moment).join(files::name_of(path));
        self.warnings.push(format!("{why} {}; a copy goes to {}", path.display(), to.display()));
        self.steps.insert(0, Step::Backup { from: path.to_owned(), to });
    }
}

impl Step {
    /// Copies a folder over whatever is at `to` now, but not over something that appears later.
    pub(crate) fn place(from: impl Into<PathBuf>, to: PathBuf) -> Self {
        Self::Place { from: from.into(), replaces: files::is_taken(&to), to }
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
            Self::Remove(path) => write!(f, "remove {}", path.display()),
            Self::Backup { from, to } => {
                write!(f, "back up {} as {}", from.display(), to.display())
            }
        }
    }
}
