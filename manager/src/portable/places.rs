//! Where a package's copy and its data are. Both follow from its name, so nothing is recorded.

use std::path::PathBuf;

use amux_model::{Agent, Result, Scope};
use sha2::{Digest, Sha256};

use super::route::Route;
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
    /// The name of the marketplace that holds just this copy, where the agent needs one.
    pub marketplace: String,
}

impl Places {
    pub(super) fn of(at: &Target, name: &str, scope: Scope) -> Result<Self> {
        let route = Route::of(at.agent, scope);
        let home = match route {
            // No skill's name has a dot, so this takes the place of none.
            Some(Route::AmongSkills) => at.skill_folder(scope)?.join(format!("{name}.plugin")),
            Some(Route::DropIn(folder)) => at.facts.root.join(folder).join(name),
            _ => copies(at, scope).join(name),
        };
        let root = if route == Some(Route::Marketplace) { home.join(name) } else { home.clone() };
        let project = if scope == Scope::Project { project_mark(at) } else { String::new() };
        let marketplace = format!("amux-{name}{project}");
        // Data may hold secrets, so it stays out of the project.
        let data = at.facts.root.join(if at.agent == Agent::Claude {
            // Claude Code hands this folder to the package's hooks, which may fill it for its servers.
            let source =
                if route == Some(Route::Marketplace) { &marketplace } else { "skills-dir" };
            format!("plugins/data/{name}-{source}")
        } else {
            format!("amux-data/{name}{project}")
        });
        Ok(Self { home, root, data, marketplace })
    }
}

/// What tells this project's names from the user's and from other projects'.
fn project_mark(at: &Target) -> String {
    let hash = Sha256::digest(at.host.project.as_os_str().as_encoded_bytes());
    format!("--{:012x}", hash[..6].iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// The folder of the copies that have no place of the agent's own choosing.
pub(super) fn copies(at: &Target, scope: Scope) -> PathBuf {
    match scope {
        Scope::User => at.facts.root.join("amux-packages"),
        Scope::Project => at.host.project.join(".amux/packages").join(at.agent.as_str()),
    }
}

/// Names for the package's `servers` that show whose they are. No package's name has `--`.
pub(super) fn server_names(package: &str, servers: impl Iterator<Item = String>) -> Vec<String> {
    let is_odd = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let mut names = Vec::new();
    for server in servers {
        let mut name = format!("{package}--{}", server.replace(is_odd, "-"));
        while names.contains(&name) {
            name.push('_');
        }
        names.push(name);
    }
    names
}
