//! Where a package's copy and its data are. Both follow from its name, so nothing is recorded.

use std::path::PathBuf;

use amux_model::{Agent, Result, Scope};
use sha2::{Digest, Sha256};

use super::support::{Route, Support};
use crate::Target;

/// The folders of one package, in one agent and scope.
#[derive(Clone, Debug)]
pub(super) struct Places {
    /// What is put there and taken away as a whole: the copy, or a marketplace around it.
    pub home: PathBuf,
    /// The copy, which is the package's `PLUGIN_ROOT`.
    pub root: PathBuf,
    /// Its `PLUGIN_DATA`.
    pub data: PathBuf,
}

impl Places {
    pub(super) fn of(at: &Target, name: &str, scope: Scope) -> Result<Self> {
        let route = Support::of(at.agent, scope).map(|support| support.route);
        let home = match route {
            // No skill's name has a dot, so this takes the place of none.
            Some(Route::AmongSkills) => at.skill_folder(scope)?.join(format!("{name}.plugin")),
            Some(Route::DropIn(folder)) => at.facts.root.join(folder).join(name),
            _ => copies(at, scope).join(name),
        };
        let root = if route == Some(Route::Marketplace) { home.join(name) } else { home.clone() };
        let data = match scope {
            // Claude Code hands this folder to the package's hooks, which may fill it for its servers.
            Scope::User if at.agent == Agent::Claude => {
                format!("plugins/data/{}-skills-dir", name.replace('.', "-"))
            }
            Scope::User => format!("amux-data/{name}"),
            // Data may hold secrets, so it stays out of the project.
            Scope::Project => {
                let hash = Sha256::digest(at.host.project.as_os_str().as_encoded_bytes());
                let project =
                    hash[..6].iter().fold(0, |number, byte| number << 8 | u64::from(*byte));
                format!("amux-data/{name}@{project:012x}")
            }
        };
        Ok(Self { home, root, data: at.facts.root.join(data) })
    }
}

/// The folder of the copies that have no place of the agent's own choosing.
pub(super) fn copies(at: &Target, scope: Scope) -> PathBuf {
    match scope {
        Scope::User => at.facts.root.join("amux-packages"),
        Scope::Project => at.host.project.join(".amux/packages").join(at.agent.as_str()),
    }
}

/// The name of the marketplace that holds just the package `name`.
pub(super) fn marketplace(name: &str) -> String {
    format!("amux-{}", name.replace('.', "_"))
}

/// What the names of the package's loose servers begin with. No package's name has `--` or `_`.
pub(super) fn server_prefix(name: &str) -> String {
    format!("{}--", name.replace('.', "_"))
}
