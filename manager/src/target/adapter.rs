//! What amux must know about an agent.
//!
//! Skills and MCP servers work alike everywhere, so an adapter only states its [`Facts`] about
//! them. Its code is for the agent's own kind of plugin. It returns steps, and runs none.

use std::path::{Path, PathBuf};

use amux_model::{Error, ErrorKind, Format, GitSource, Result, Scope};
use async_trait::async_trait;

use super::{Disabled, Executable, Facts, Installed, Packaging, Setting, Step, Target};
use crate::host::Host;

/// One agent. No method has a default, so a new adapter has to decide each of them.
#[async_trait]
pub(crate) trait Adapter: Sync {
    /// How to tell that it is on this machine.
    fn executable(&self) -> Executable;

    /// Where it keeps things on this machine, and what it can do.
    fn facts(&self, host: &Host) -> Facts;

    /// How it gets a portable package.
    fn packaging(&self, scope: Scope) -> Packaging;

    /// The plugins of its own kind. This runs no plugin's code and starts no server.
    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>>;

    /// The skills, servers and scripts that its settings switch off.
    fn disabled(&self, target: &Target) -> Result<Disabled>;

    /// The setting that switches a skill, a server or a script off, if it has one. Once that is
    /// written, it is among [`Adapter::disabled`] or in the server's entry.
    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>>;

    /// What `folder` is, if it is a plugin of the agent's own kind.
    fn recognise(&self, folder: &Path) -> Option<Manifest>;

    /// Has its own installer take `native`.
    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>>;

    /// Removes a plugin. With `purge`, the data that the plugin has saved goes too.
    fn uninstall(&self, target: &Target, plugin: &Installed, purge: bool) -> Result<Vec<Step>>;

    /// Has the agent update a plugin from wherever it got it.
    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>>;

    /// Enables or disables one of [`Adapter::plugins`]. There are no steps where the agent has no such switch.
    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>>;
}

/// A folder that is a plugin of the agent's own kind.
#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    /// What the agent will call it.
    pub name: String,
    pub version: Option<String>,
    pub format: Format,
    /// Whether it is code that runs inside the agent.
    pub is_code: bool,
    /// The variables that it asks the user for.
    pub needs: Vec<String>,
    /// Why it may not load, though it is installed.
    pub caveats: Vec<String>,
}

/// What an agent's own installer can be given.
#[derive(Clone, Debug)]
pub(crate) enum Native {
    /// An npm package.
    Npm {
        package: String,
        /// The exact version, or a range if the registry could not be asked.
        version: Option<String>,
        /// Whether the user chose the version, so that the agent should hold on to it.
        is_pinned: bool,
        /// The registry, where it is not the user's own.
        registry: Option<String>,
    },
    /// The root of a git repository.
    Git(GitSource),
    /// A folder that stays where it is, or for an editor an extension's file.
    Folder(PathBuf),
    /// An entry of a marketplace, with its location if the agent must first be told of it.
    Marketplace { plugin: String, marketplace: String, location: Option<String> },
    /// Whatever the agent's own catalogue knows by this id.
    Id { id: String, version: Option<String> },
}

/// How to install.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InstallParams<'a> {
    /// What the agent will call the plugin.
    pub name: &'a str,
    pub scope: Scope,
    /// The installed plugin whose place it takes.
    pub replaces: Option<&'a Installed>,
    /// Whether npm's lifecycle scripts may run.
    pub runs_scripts: bool,
}

impl Native {
    /// The error for a kind of source that the agent's installer does not take.
    pub(crate) fn refused(&self, target: &Target) -> Error {
        let what = match self {
            Self::Npm { .. } => "an npm package",
            Self::Git(_) => "a git repository",
            Self::Folder(_) => "a folder",
            Self::Marketplace { .. } => "a marketplace's entry",
            Self::Id { .. } => "an id",
        };
        Error::plugin(format!("{} cannot install {what} by itself", target.agent))
            .with_kind(ErrorKind::Unsupported)
    }
}
