//! Where a package's copy and its data are. Both follow from its name, so nothing is recorded.

use std::path::{Path, PathBuf};

use amux_model::{Format, Result, Scope};

use crate::files::{RECEIPT, short_digest};
use crate::source::Receipt;
use crate::target::{Bundling, Packaging, Route, Target};

/// The folders of one package, in one agent and scope.
#[derive(Clone, Debug)]
pub(crate) struct Places {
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
    pub(crate) fn of(target: &Target, name: &str, scope: Scope) -> Result<Self> {
        let packaging = target.adapter.packaging(scope);
        let route = packaging.route();
        let home = match route {
            // No skill's name has a dot, so this takes the place of none.
            Some(Route::AmongSkills) => target.skill_folder(scope)?.join(format!("{name}.plugin")),
            Some(Route::Found(folder) | Route::Registered(folder)) => {
                target.facts.root.join(folder).join(name)
            }
            Some(Route::Installer | Route::Marketplace) | None => copies(target, scope).join(name),
        };
        let root = if route == Some(Route::Marketplace) { home.join(name) } else { home.clone() };
        let project = if scope == Scope::Project { project_mark(target) } else { String::new() };
        let marketplace = format!("amux-{name}{project}");
        // Data may hold secrets, so it stays out of the project.
        let data = target.facts.root.join(match packaging {
            Packaging::Bundle(Bundling { data_folder: Some(folder), .. }) => {
                folder(name, &marketplace)
            }
            _ => format!("amux-data/{name}{project}"),
        });
        Ok(Self { home, root, data, marketplace })
    }
}

/// The name and the receipt of the package whose copy, any agent's, has the folder `skill`.
pub(crate) fn package_around(skill: &Path) -> Option<(&str, Receipt)> {
    let root = skill.ancestors().find(|above| above.join(RECEIPT).exists())?;
    let receipt = Receipt::of_copy(root).filter(|it| it.format == Format::AgentPlugin)?;
    Some((root.file_name()?.to_str()?, receipt))
}

/// Whether both folders are in copies of one package. Agents whose skill folders are linked to one
/// share a link for each of its skills, which leads to either's copy.
pub(crate) fn is_in_same_package(a: &Path, b: &Path) -> bool {
    package_around(a).zip(package_around(b)).is_some_and(|((name, a), (other_name, b))| {
        name == other_name && a.origin.is_same_place(&b.origin)
    })
}

/// What tells this project's names from the user's and from other projects'.
fn project_mark(target: &Target) -> String {
    format!("--{}", &short_digest(target.host.project.as_os_str().as_encoded_bytes())[..12])
}

/// The folder of the copies that have no place of the agent's own choosing.
pub(super) fn copies(target: &Target, scope: Scope) -> PathBuf {
    match scope {
        Scope::User => target.facts.root.join("amux-packages"),
        Scope::Project => target.host.project.join(".amux/packages").join(target.agent.as_str()),
    }
}
