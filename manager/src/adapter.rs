//! What amux must know about an agent.
//!
//! Skills and MCP servers work alike everywhere, so an adapter only states its [`Facts`] about
//! them. Its code is for the agent's own kind of plugin.

use std::path::{Path, PathBuf};

use amux_model::{Agent, Error, Format, GitSource, Result, Scope};
use amux_package::{Marketplace, MarketplacePlugin};
use async_trait::async_trait;

use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target};

/// Where an agent keeps things, and what it can do.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts, not states")]
pub(crate) struct Facts {
    /// The name of its executable.
    pub command: &'static str,
    /// The subcommand that its older versions lack, which then take no plugins.
    pub gate: Option<&'static str>,
    /// Whether it is an editor, which can be there without its executable on `PATH`.
    pub is_editor: bool,
    /// Its folder of user settings.
    pub root: PathBuf,
    /// The folders that it reads skills from. The first of each scope is its own.
    pub skills: Vec<(Scope, PathBuf)>,
    /// Folders of the user's own that its settings name as more skills. amux deletes nothing there.
    pub lent_skills: Vec<PathBuf>,
    /// Whether it also finds skills in folders of folders.
    pub nests_skills: bool,
    /// The files that it reads servers from. The first of each scope is the one to write.
    pub servers: Vec<ServerFile>,
    /// How it writes a server.
    pub dialect: Dialect,
    /// The folders from which it loads each script as a plugin.
    pub scripts: Vec<(Scope, PathBuf)>,
    /// The marketplace manifests that it reads, in its order.
    pub marketplaces: &'static [&'static str],
    /// The formats of its own plugins that can be installed for one project.
    pub project_formats: &'static [Format],
    /// The formats that go to the project unless the user says otherwise.
    pub project_by_default: &'static [Format],
    /// Whether it installs its own kind of plugin from a git address.
    pub clones: bool,
    /// Whether it fetches skills by their identifiers on Hermes's hub.
    pub has_hub: bool,
    /// Whether it knows an npm package by an id in the package's files, and not by its name.
    pub names_by_manifest: bool,
    /// The folder that each plugin is copied to before the agent is told of it. Without one, only
    /// downloads are copied, and a folder of the user's is used where it is.
    pub copies_to: Option<PathBuf>,
    /// Files of the user's that its commands save without their comments.
    pub rewrites: Vec<PathBuf>,
}

/// What an agent's settings switch off, apart from the entries themselves.
#[derive(Debug, Default)]
pub(crate) struct Off {
    /// Skills, by name or by the path of their folder.
    pub skills: Vec<String>,
    /// Servers, by name.
    pub servers: Vec<String>,
    /// The formats that it ignores in this project, until the user trusts the folder.
    pub untrusted: &'static [Format],
}

/// A folder that is a plugin of the agent's own kind.
#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    /// What the agent will call it.
    pub name: String,
    pub version: Option<String>,
    pub format: Format,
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
pub(crate) struct Wish<'a> {
    /// What the agent will call the plugin.
    pub name: &'a str,
    pub scope: Scope,
    /// The installed plugin whose place it takes.
    pub replaces: Option<&'a Installed>,
    /// Whether npm's lifecycle scripts may run.
    pub runs_scripts: bool,
}

/// One agent.
#[async_trait]
pub(crate) trait Adapter: Sync {
    fn agent(&self) -> Agent;

    fn facts(&self, host: &Host) -> Facts;

    /// The plugins of its own kind. This runs no plugin's code and starts no server.
    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>>;

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>>;

    /// With `purge`, the data that the plugin has saved goes too.
    fn uninstall(&self, at: &Target, plugin: &Installed, purge: bool) -> Result<Vec<Step>>;

    /// Has the agent update a plugin from wherever it got it.
    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Err(Error::plugin(format!("{} cannot update {}", at.agent, plugin.plugin.plugin_id)))
    }

    /// Enables or disables a plugin, where installing it may leave it the other way.
    fn switch(&self, _at: &Target, _plugin: &Installed, _enabled: bool) -> Vec<Step> {
        Vec::new()
    }

    fn turned_off(&self, _at: &Target) -> Off {
        Off::default()
    }

    /// Skills that are single files, without a folder of their own.
    fn loose_skills(&self, _at: &Target) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Adds what only this agent knows about its skills.
    fn annotate_skills(&self, _at: &Target, _skills: &mut Vec<Installed>) {}

    /// What `folder` is, if it is a plugin of the agent's own kind.
    fn recognise(&self, _folder: &Path) -> Option<Manifest> {
        None
    }

    /// Where the agent has a marketplace of this name from, if it has been told of one.
    fn marketplace(&self, _at: &Target, _name: &str) -> Option<String> {
        None
    }

    /// Whether its own installer can take `entry`, from a marketplace in a dialect that it reads.
    fn accepts(&self, _marketplace: &Marketplace, _entry: &MarketplacePlugin) -> bool {
        true
    }
}

impl Native {
    /// The error for a kind of source that the agent's installer does not take.
    pub(crate) fn refused(&self, at: &Target) -> Error {
        let what = match self {
            Self::Npm { .. } => "an npm package",
            Self::Git(_) => "a git repository",
            Self::Folder(_) => "a folder",
            Self::Marketplace { .. } => "a marketplace's entry",
            Self::Id { .. } => "an id",
        };
        Error::plugin(format!("{} cannot install {what} by itself", at.agent))
    }
}

/// `name`, or `name@version`.
pub(crate) fn versioned(name: &str, version: Option<&str>) -> String {
    version.map_or_else(|| name.to_owned(), |version| format!("{name}@{version}"))
}
