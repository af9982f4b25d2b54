//! What an agent is to amux: the [`Adapter`] that knows it, the [`Facts`] that it states, the
//! plugins that it has, and the [`Step`]s that change it. No agent is named here.

mod adapter;
mod facts;
mod installed;
mod packaging;
mod run;
mod servers;
mod step;
mod switch;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use amux_fetch::process::Output;
use amux_model::{Agent, Error, ErrorKind, Format, Result, Scope};
use nodejs_semver::{Range, Version};

pub(crate) use self::adapter::{Adapter, InstallParams, Manifest, Native};
pub(crate) use self::facts::{
    Executable, Facts, FolderRule, Installer, LockKind, Marketplaces, ProjectDefault, Skills,
};
pub use self::installed::Installed;
pub(crate) use self::installed::{About, Kind, Upstream};
pub(crate) use self::packaging::{
    Bundling, Override, Packaging, Route, ServerNames, SkillNames, Unbundling,
};
pub use self::run::Run;
pub(crate) use self::run::Undo;
pub(crate) use self::servers::{Dialect, Runner, ServerPackage, ServerTable, server_key};
pub use self::step::Step;
pub(crate) use self::switch::{Disabled, OffSwitch, Overruling, Setting};
use crate::files;
use crate::host::Host;

/// An agent that only prints something takes a few seconds at most, even on a busy machine.
const QUESTION_TIMEOUT: Duration = Duration::from_mins(2);

/// An agent that is on this machine.
#[derive(Clone)]
pub struct Target {
    /// Which one.
    pub agent: Agent,
    /// Its executable, which an editor may lack.
    pub executable: Option<PathBuf>,
    pub(crate) host: Host,
    pub(crate) adapter: &'static dyn Adapter,
    pub(crate) facts: Facts,
}

impl Target {
    /// Whether the settings allow plugins, and this version of the agent has commands for them.
    pub async fn takes_plugins(&self) -> Result<bool> {
        let is_allowed = self.host.settings.agent(self.agent).plugins;
        let (true, Some(subcommand)) = (is_allowed, self.facts.required_subcommand) else {
            return Ok(is_allowed);
        };
        // Asking takes as long as the agent's own listing, so a yes is kept until the executable changes.
        let memo = self.host.settings.data_dir.join("agents").join(format!("{}.gate", self.agent));
        let stamp = self.executable.as_ref().and_then(|executable| {
            let real = fs_err::canonicalize(executable).ok()?;
            let metadata = fs_err::metadata(&real).ok()?;
            Some(format!("{} {} {:?}", real.display(), metadata.len(), metadata.modified().ok()?))
        });
        if stamp.is_some() && fs_err::read_to_string(&memo).ok() == stamp {
            return Ok(true);
        }
        // An old version would take `plugin --help` for a prompt, so only the general help is safe.
        let help = self.ask(&["--help"]).await?;
        let has_it = help.stdout.lines().chain(help.stderr.lines()).any(|line| {
            line.split_whitespace().find(|word| *word != self.adapter.executable().name)
                == Some(subcommand)
        });
        if let (true, Some(stamp), Some(folder)) = (has_it, stamp, memo.parent()) {
            // With a read-only data folder, the agent is simply asked again.
            let _ = fs_err::create_dir_all(folder).and_then(|()| fs_err::write(&memo, stamp));
        }
        Ok(has_it)
    }

    /// The version that the agent says it is.
    pub async fn version(&self) -> Option<String> {
        self.executable.as_ref()?;
        let said = self.ask(&["--version"]).await.ok()?;
        let words = said.stdout.split(|c: char| c.is_whitespace() || "/()".contains(c));
        let mut words = words.map(|word| word.trim_start_matches('v').trim_end_matches(['.', ',']));
        words.find(|word| Version::parse(word).is_ok()).map(str::to_owned)
    }

    /// The oldest version that `minimum` allows and the agent's own, if the agent is older.
    pub async fn older_than(&self, minimum: &str) -> Option<(String, String)> {
        let needed = Range::parse(minimum).ok()?.min_version()?;
        let version = Version::parse(self.version().await?).ok()?;
        (version < needed).then(|| (needed.to_string(), version.to_string()))
    }

    /// Whom a plugin of `format` is for, unless the user says.
    pub fn default_scope(&self, format: Format) -> Scope {
        let is_projects = self.facts.project_default.as_ref().is_some_and(|default| {
            let is_marked =
                default.markers.iter().any(|name| self.host.project.join(name).exists());
            default.formats.iter().any(|it| it.is_akin_to(format))
                && self.host.has_project()
                && (is_marked || self.host.git_top().is_some())
        });
        if is_projects { Scope::Project } else { Scope::User }
    }

    /// The error for `what`, which is of no format that the agent takes.
    pub fn wrong_format(&self, what: impl std::fmt::Display) -> Error {
        let formats: Vec<_> = self.agent.formats().into_iter().map(Format::as_str).collect();
        Error::plugin(format!(
            "{} cannot install {what}; it takes {}",
            self.agent,
            formats.join(", ")
        ))
        .with_kind(ErrorKind::Unsupported)
    }

    /// Whether it has anything for one project alone.
    pub fn has_project_scope(&self) -> bool {
        self.skill_folder(Scope::Project).is_ok()
    }

    /// The error for `--project` where the agent has no such scope.
    pub(crate) fn no_project_scope(&self, format: Format) -> Error {
        let agent = self.agent;
        Error::plugin(format!("{agent} has no project scope for {format}; leave out `--project`"))
            .with_kind(ErrorKind::Unsupported)
    }

    /// The folder that the agent's own skills of `scope` go to.
    pub(crate) fn skill_folder(&self, scope: Scope) -> Result<&Path> {
        let own = self.facts.skills.folders.iter().find(|(of, _)| *of == scope);
        own.map(|(_, folder)| folder.as_path())
            .ok_or_else(|| self.no_project_scope(Format::SkillDirectory))
    }

    /// The table that the agent's servers of `scope` go to.
    pub(crate) fn server_table(&self, scope: Scope) -> Result<&ServerTable> {
        let own = self.facts.servers.iter().find(|table| table.scope == scope);
        own.ok_or_else(|| self.no_project_scope(Format::McpServer))
    }

    /// Where the copy of the plugin `name` goes that the agent's installer is then pointed to.
    pub(crate) fn copy_folder(&self, name: &str, scope: Scope) -> Result<PathBuf> {
        let folder = match (&self.facts.installer.copies_to, scope) {
            (Some(folder), _) => folder.clone(),
            (None, Scope::User) => self.facts.root.join("amux-copies"),
            (None, Scope::Project) => self.host.project.join(".amux").join(self.agent.as_str()),
        };
        Ok(folder.join(files::plain_name(name)?))
    }

    /// Where amux keeps its lock, journal and receipts for this agent. They are about the agent's
    /// files, so they are with those, whichever data folder a command is given.
    pub(crate) fn state_folder(&self) -> PathBuf {
        self.facts.root.join(".amux")
    }

    /// Where the agent has the marketplace `name` from, if it has been told of one.
    pub(crate) fn marketplace(&self, name: &str) -> Result<Option<String>> {
        self.facts.installer.marketplaces.map_or(Ok(None), |it| (it.locate)(self, name))
    }

    /// The agent's command.
    pub(crate) fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        Run::new(self.program()).args(args)
    }

    /// Runs a command of the agent's that changes nothing, where no project has a say in it.
    pub(crate) async fn ask(&self, args: &[&str]) -> Result<Output> {
        let home = &self.host.home;
        let folder = home.ancestors().find(|folder| folder.is_dir()).unwrap_or(home);
        let command = self.host.command(self.program(), folder).args(args);
        // Settling an interrupted change takes asking the agent.
        command.timeout(self.timeout(QUESTION_TIMEOUT)).as_cleanup().run().await
    }

    pub(crate) fn timeout(&self, usual: Duration) -> Duration {
        self.host.settings.agent(self.agent).timeout.unwrap_or(usual)
    }

    fn program(&self) -> &Path {
        self.executable.as_deref().unwrap_or(self.adapter.executable().name.as_ref())
    }
}

impl std::fmt::Debug for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Target").field("agent", &self.agent).finish_non_exhaustive()
    }
}
