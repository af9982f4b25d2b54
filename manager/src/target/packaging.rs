//! How an agent gets a portable package.
//!
//! Each agent gets a copy of its own. An agent that loads whole folders gets the copy as a
//! *bundle*, with a manifest and servers in a layout that it reads. For any other it is
//! *unbundled*: a link for each skill and an entry for each server. Either way the names and links
//! lead back to the copy, so listing folds them into one plugin again without any record.

use std::path::PathBuf;

use amux_model::Result;
use amux_package::{Layout, Package};
use serde_json::Value;

use super::{Step, Target};

/// One of the two ways, for one agent and scope.
#[derive(Clone, Copy)]
pub(crate) enum Packaging {
    Bundle(Bundling),
    Unbundled(Unbundling),
}

/// How an agent loads a package's copy whole.
#[derive(Clone, Copy)]
pub(crate) struct Bundling {
    pub route: Route,
    /// The manifests that it would go by in place of the one written for it. The copy loses them.
    pub rival_manifests: &'static [&'static str],
    pub server_names: ServerNames,
    /// Whether it reads servers in its own dialect even from a copy in Claude Code's layout.
    pub always_own_dialect: bool,
    /// The folder under its settings that it gives a plugin for its data, by the plugin's name and
    /// marketplace. Without one, amux makes a folder.
    pub data_folder: Option<fn(&str, &str) -> String>,
    /// Removes what its uninstall leaves behind of the plugin of this name.
    pub after_uninstall: Option<fn(&Target, &str) -> Vec<Step>>,
}

/// How an agent comes to know of a folder that it loads whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// It finds it among its skills.
    AmongSkills,
    /// It finds it in this folder of its settings.
    Found(&'static str),
    /// It is in this folder of its settings, and must also be registered.
    Registered(&'static str),
    /// Its installer is given the folder.
    Installer,
    /// Its installer is given a marketplace that lists the folder.
    Marketplace,
}

/// What a bundle's servers are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ServerNames {
    /// They keep their names, since the agent adds the plugin's by itself.
    Kept,
    /// `NAME--SERVER`, since the agent has one list of names, where a namesake would hide one.
    Prefixed,
    /// Prefixed, unless the package was written in this layout, and so may count on its names.
    PrefixedUnless(Layout),
}

/// How an agent gets a package's skills and servers one by one.
///
/// In a project they must also hide the user's copy. So they take the names that the user's have in
/// the agent, or an override turns the user's off. Neither depends on the user's copy, so that may
/// be installed first or last.
#[derive(Clone, Copy)]
pub(crate) struct Unbundling {
    pub skill_names: SkillNames,
    /// What comes before `NAME:SERVER`, where the agent calls a plugin's servers so. Without it, a
    /// server is `NAME--SERVER`.
    pub server_prefix: Option<&'static str>,
    /// The overrides for the package of this name, whose links have these names.
    pub overrides: fn(&Target, &str, &[String]) -> Result<Vec<Override>>,
    /// Whether the agent may load both this copy and the user's all the same.
    pub loads_both: fn(&Target, &Package) -> bool,
    /// The fields that a package asks this agent to add to the entry of the server of this name.
    /// It is also given the entry that the agent has now, or null.
    pub server_fields: fn(&Package, &str, &Value) -> Value,
}

/// What an unbundled skill is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SkillNames {
    /// `NAME-SKILL`.
    Prefixed,
    /// `NAME-SKILL`, and then this.
    Suffixed(&'static str),
    /// `SKILL`, as in a plugin of the agent's.
    Bare,
    /// `NAME:SKILL`, as in a plugin of the agent's. The link is `NAME-SKILL`.
    Qualified,
}

/// An entry in a project's files that switches the user's copy, or a skill of it, off there.
#[derive(PartialEq)]
pub(crate) struct Override {
    pub file: PathBuf,
    pub keys: Vec<String>,
    pub value: Value,
    /// Whether the file's folder is there only for this.
    pub owns_folder: bool,
}

impl Packaging {
    pub(crate) fn route(self) -> Option<Route> {
        match self {
            Self::Bundle(bundling) => Some(bundling.route),
            Self::Unbundled(_) => None,
        }
    }
}

impl Bundling {
    /// For an agent with one list of servers' names, which goes by a `plugin.json` at the top.
    pub(crate) const fn by(route: Route) -> Self {
        Self {
            route,
            rival_manifests: &["plugin.json"],
            server_names: ServerNames::Prefixed,
            always_own_dialect: false,
            data_folder: None,
            after_uninstall: None,
        }
    }
}

impl Unbundling {
    /// `NAME-SKILL` and `NAME--SERVER` in both scopes, so that the project's hide the user's.
    pub(crate) const PREFIXED: Self = Self {
        skill_names: SkillNames::Prefixed,
        server_prefix: None,
        overrides: |_, _, _| Ok(Vec::new()),
        loads_both: |_, _| false,
        server_fields: |_, _, _| Value::Null,
    };

    /// The package that has the server of this name.
    pub(crate) fn owner_of(self, server: &str) -> Option<&str> {
        let parts = match self.server_prefix {
            Some(prefix) => server.strip_prefix(prefix)?.split_once(':'),
            None => server.split_once("--"),
        };
        Some(parts?.0)
    }
}

impl Override {
    pub(crate) fn new(file: PathBuf, keys: &[&str], value: Value) -> Self {
        Self {
            file,
            keys: keys.iter().map(|&key| key.to_owned()).collect(),
            value,
            owns_folder: false,
        }
    }

    /// The id of the user's copy of the package `name`, in an agent that has it from a marketplace.
    pub(crate) fn users_id(name: &str) -> String {
        format!("{name}@amux-{name}")
    }
}
