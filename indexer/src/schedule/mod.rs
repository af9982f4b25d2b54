//! Has the system's own scheduler run a refresh every hour, for machines with no `amux serve`.

mod launchd;
mod schtasks;
mod systemd;

use std::path::PathBuf;

use amux_fetch::process::Command;
use amux_model::{Error, Result};
use serde::Serialize;

amux_model::named_enum! {
    /// A program that starts jobs for one user.
    pub enum Scheduler ("scheduler", ValidationError) {
        /// A systemd user timer.
        Systemd = "systemd",
        /// A launchd agent.
        Launchd = "launchd",
        /// A Windows task.
        Schtasks = "schtasks",
    }
}

/// The command to run every hour.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The absolute path of the executable.
    pub program: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Its `PATH`. A scheduler's own is often too short to find git.
    pub search_path: String,
}

/// Whether the job is scheduled.
#[derive(Clone, Debug, Serialize)]
pub struct Schedule {
    /// Whether the scheduler has the job.
    pub enabled: bool,
    /// The scheduler that was asked.
    pub scheduler: Scheduler,
    /// The files that define the job, as far as they exist.
    pub files: Vec<PathBuf>,
}

/// How to drive one scheduler.
struct Setup {
    files: Vec<(PathBuf, Vec<u8>)>,
    start: Vec<Command>,
    stop: Command,
    /// Succeeds if the scheduler has the job.
    ask: Command,
}

impl Scheduler {
    /// The usual scheduler of this operating system.
    pub const NATIVE: Self = if cfg!(windows) {
        Self::Schtasks
    } else if cfg!(target_os = "macos") {
        Self::Launchd
    } else {
        Self::Systemd
    };

    /// Schedules `job`, in place of any earlier one. After a failure, the files are as they were.
    pub async fn enable(self, job: &Job) -> Result<Schedule> {
        let mut words = job.args.iter().chain([&job.program, &job.search_path]);
        if let Some(word) = words.find(|word| word.chars().any(char::is_control)) {
            let word = word.escape_debug();
            return Err(Error::validation(format!("A scheduler cannot be given '{word}'")));
        }
        let setup = self.setup(job)?;
        let earlier: Vec<_> = setup.files.iter().map(|(path, _)| fs_err::read(path).ok()).collect();
        if let Err(error) = setup.install().await {
            for ((path, _), content) in setup.files.iter().zip(earlier) {
                // The first failure is the one to report.
                let _ = match content {
                    Some(content) => fs_err::write(path, content),
                    None => fs_err::remove_file(path),
                };
            }
            return Err(self.blame(&error));
        }
        Ok(Schedule { enabled: true, scheduler: self, files: setup.existing_files() })
    }

    /// Removes the job, if there is one.
    pub async fn disable(self) -> Result<Schedule> {
        let Schedule { enabled, files, .. } = self.status().await?;
        if enabled {
            self.setup(&Job::default())?.stop.run().await.map_err(|error| self.blame(&error))?;
        }
        files.iter().try_for_each(fs_err::remove_file)?;
        Ok(Schedule { enabled: false, scheduler: self, files: Vec::new() })
    }

    /// Asks the scheduler whether it has the job.
    pub async fn status(self) -> Result<Schedule> {
        let setup = self.setup(&Job::default())?;
        let files = setup.existing_files();
        let enabled = !files.is_empty()
            && setup.ask.output().await.map_err(|error| self.blame(&error))?.succeeded();
        Ok(Schedule { enabled, scheduler: self, files })
    }

    fn setup(self, job: &Job) -> Result<Setup> {
        let home = std::env::home_dir().ok_or_else(|| Error::config("There is no home folder"))?;
        match self {
            Self::Systemd => Ok(systemd::setup(job, &home)),
            Self::Launchd => launchd::setup(job, &home),
            Self::Schtasks => Ok(schtasks::setup(job, &home)),
        }
    }

    fn blame(self, error: &Error) -> Error {
        Error::config(format!(
            "{self} cannot be used: {error}\n\
             Any other scheduler, such as cron, can run `amux refresh --if-stale` instead."
        ))
    }
}

impl Setup {
    async fn install(&self) -> Result<()> {
        for (path, content) in &self.files {
            path.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::write(path, content)?;
        }
        // launchd will not load a job over one of the same name.
        if self.ask.output().await?.succeeded() {
            self.stop.run().await?;
        }
        for command in &self.start {
            command.run().await?;
        }
        Ok(())
    }

    fn existing_files(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(path, _)| path.clone()).filter(|path| path.exists()).collect()
    }
}

/// The folder that an environment variable names, or else `default`.
fn folder_from(variable: &str, default: PathBuf) -> PathBuf {
    std::env::var_os(variable).map(PathBuf::from).filter(|set| set.is_absolute()).unwrap_or(default)
}

fn xml_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
