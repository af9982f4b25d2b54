//! What an adapter states about its agent. Nothing here has a default, so that a new agent cannot
//! get another's behaviour by accident.

use std::path::{Path, PathBuf};

use amux_model::{Format, Result, Scope};
use amux_package::{Marketplace, MarketplacePlugin};

use super::{Dialect, Installed, ServerTable, Target};

/// How to tell that an agent is there. Every search asks, so this is apart from the costlier [`Facts`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Executable {
    pub name: &'static str,
    /// An editor can be there without its executable on `PATH`.
    pub is_editor: bool,
}

/// Where an agent keeps things, and what it can do.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    /// The subcommand that its older versions lack, which then take no plugins.
    pub required_subcommand: Option<&'static str>,
    /// Its folder of user settings.
    pub root: PathBuf,
    pub skills: Skills,
    /// The tables that it reads servers from. The first of each scope is the one to write.
    pub servers: Vec<ServerTable>,
    /// How it writes a server.
    pub dialect: Dialect,
    /// The folders from which it loads each script as a plugin.
    pub script_folders: Vec<(Scope, PathBuf)>,
    pub installer: Installer,
    pub project_default: Option<ProjectDefault>,
    /// Files of the user's that its commands save without their comments.
    pub drops_comments_in: Vec<PathBuf>,
    /// The files that it locks while it edits them, by making `FILE.lock`.
    pub locks: Vec<(PathBuf, LockKind)>,
}

/// Where an agent finds skills.
#[derive(Clone, Debug)]
pub(crate) struct Skills {
    /// The folders that it reads. The first of each scope is its own.
    pub folders: Vec<(Scope, PathBuf)>,
    /// Folders of the user's own that its settings name as more. amux deletes nothing there.
    pub external: Vec<PathBuf>,
    /// Whether it also finds skills in folders of folders.
    pub is_nested: bool,
    /// Whether it passes over a skill that declares no name.
    pub needs_names: bool,
    /// A folder in which each file is a skill by itself.
    pub single_files: Option<PathBuf>,
    /// Corrects the skills that were found, by what only this agent knows.
    pub refine: Option<Refine>,
}

type Refine = fn(&Target, &mut Vec<Installed>) -> Result<()>;

/// What an agent's own installer can do.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub(crate) struct Installer {
    pub marketplaces: Option<Marketplaces>,
    /// The formats of its own plugins that can be installed for one project.
    pub project_formats: &'static [Format],
    /// Whether it installs from a git address.
    pub clones: bool,
    /// Whether it fetches skills by their identifiers on Hermes's hub.
    pub has_hub: bool,
    /// The ClawHub site from which it fetches plugins by their names.
    pub clawhub: Option<String>,
    /// Whether it knows an npm package by an id in the package's files, and not by its name.
    pub names_by_manifest: bool,
    /// The folder that each plugin is copied to before the agent is told of it. Without one, only
    /// downloads are copied, and a folder of the user's is used where it is.
    pub copies_to: Option<PathBuf>,
    /// Which of its own plugins `add` hands to it, and does not translate.
    pub takes_from_add: FolderRule,
    /// Whether it runs a plugin's hooks only once the user has approved them in it.
    pub asks_about_hooks: bool,
    /// What it writes into a plugin's folder for itself.
    pub bookkeeping: &'static [&'static str],
}

/// The marketplaces that an agent reads by itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marketplaces {
    /// The manifests that it reads, in its order.
    pub manifests: &'static [&'static str],
    /// Where it has the marketplace of this name from, if it has been told of one.
    pub locate: fn(&Target, &str) -> Result<Option<String>>,
    /// Whether it can install this entry.
    pub accepts: fn(&Marketplace, &MarketplacePlugin) -> bool,
    /// Whether fetching a marketplace's news also reinstalls every plugin that it has from there.
    pub refresh_reinstalls: bool,
    /// Whether it can be told of a marketplace as `URL#BRANCH`.
    pub takes_branch: bool,
}

/// What an agent's `FILE.lock` is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LockKind {
    /// A folder, which its holder keeps touching.
    Folder,
    /// A file with its holder's process id and the time, in JSON.
    PidFile,
}

/// Which folders of the agent's own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FolderRule {
    All,
    /// Its installer would leave the servers out.
    ThoseWithoutServers,
    /// A translated copy is of the same kind, and can have more.
    None,
}

/// What goes to the project unless the user says otherwise.
#[derive(Clone, Debug)]
pub(crate) struct ProjectDefault {
    pub formats: &'static [Format],
    /// What makes a folder a project, besides being in a git repository.
    pub markers: &'static [&'static str],
}

impl Skills {
    /// Skills that are folders right inside `folders`, and nowhere else.
    pub(crate) fn flat(folders: Vec<(Scope, PathBuf)>) -> Self {
        Self {
            folders,
            external: Vec::new(),
            is_nested: false,
            needs_names: false,
            single_files: None,
            refine: None,
        }
    }

    /// Like [`Self::flat`], for an agent that also looks in folders of folders.
    pub(crate) fn nested(folders: Vec<(Scope, PathBuf)>) -> Self {
        Self { is_nested: true, ..Self::flat(folders) }
    }

    /// Every folder that the agent reads skills from.
    pub(crate) fn all_folders(&self) -> impl Iterator<Item = (Scope, &Path)> {
        let usual = self.folders.iter().map(|(scope, folder)| (*scope, folder.as_path()));
        usual.chain(self.external.iter().map(|folder| (Scope::User, folder.as_path())))
    }
}

impl Installer {
    /// One that takes only what is on this machine, and only for the user.
    pub(crate) const LOCAL: Self = Self {
        marketplaces: None,
        project_formats: &[],
        clones: false,
        has_hub: false,
        clawhub: None,
        names_by_manifest: false,
        copies_to: None,
        takes_from_add: FolderRule::ThoseWithoutServers,
        asks_about_hooks: false,
        bookkeeping: &[],
    };
}
