//! What a package is called in an agent, and what else there has that name.

use std::path::Path;

use amux_model::{Error, ErrorKind, Result, Scope, Source, Warning, WarningKind};
use amux_package::{Package, portable_name};

use crate::files;
use crate::plan::Planner;
use crate::source::{Origin, Receipt};
use crate::state::Places;
use crate::target::{Installed, Kind, Packaging, Target};

impl Planner<'_> {
    /// The name of `package` in the agent, and its earlier install among `all`.
    ///
    /// A package without a manifest is named after its folder, and many are called `skills`. So
    /// where it shares a name with another, the second to be installed is `OWNER-NAME`. Two that
    /// both declare a name are more likely a plugin and its fork, and stay a conflict.
    pub(super) fn name_package(
        &self,
        package: &Package,
        all: &[Installed],
    ) -> Result<(String, Option<Installed>)> {
        let origin = &self.resolved.provenance.origin;
        let usual = self.updates.map_or(&self.resolved.name, |old| &old.plugin.plugin_id);
        let place = |name: &str| {
            let portable = name_in_agent(name);
            if portable.is_empty() {
                return Err(Error::plugin(format!(
                    "The name '{name}' has no Latin letter or digit"
                )));
            }
            self.earlier_package(&portable, all).map(|earlier| (portable, earlier))
        };
        let owner = owner_of(origin).filter(|_| self.updates.is_none());
        let may_rename = || {
            (package.manifests.is_empty() && origin.entry().is_none())
                || self.is_folder_name(&name_in_agent(usual))
        };
        match (place(usual), owner.map(|owner| place(&format!("{owner}-{usual}")))) {
            (Err(_) | Ok((_, None)), Some(Ok(owned @ (_, Some(_))))) => Ok(owned),
            (Err(_), Some(Ok(owned))) if may_rename() => Ok(owned),
            (usual, _) => usual,
        }
    }

    /// Whether the package that is installed as `name` is only named after its folder. amux may
    /// have written a manifest into its copy, but that has no description.
    fn is_folder_name(&self, name: &str) -> bool {
        let Ok(Places { root, .. }) = Places::of(self.target, name, self.scope) else {
            return false;
        };
        let is_plain = |it: Receipt| it.version.is_none() && it.origin.entry().is_none();
        Receipt::of_copy(&root).is_some_and(is_plain)
            && Package::describe(&root).is_ok_and(|it| it.description.is_none())
    }

    /// The earlier install of the same package as `name`. Nothing else is ever replaced.
    fn earlier_package(&self, name: &str, all: &[Installed]) -> Result<Option<Installed>> {
        let places = Places::of(self.target, name, self.scope)?;
        let taken = |what: String| {
            let agent = self.target.agent;
            Err(Error::plugin(format!(
                "{agent} already has another {name}, {what}; uninstall that first"
            ))
            .with_kind(ErrorKind::Conflict))
        };
        let mut namesakes =
            all.iter().filter(|it| it.plugin.scope == self.scope && it.is_called(name));
        let earlier = namesakes.clone().find(|it| matches!(it.kind, Kind::Package(_)));
        match (Receipt::of_copy(&places.root), earlier, namesakes.find(|it| it.is_whole())) {
            (Some(old), Some(_), _) if !self.is_reinstall_of(&old) => {
                taken(format!("from {}", old.origin))
            }
            (None, ..) if files::is_taken(&places.home) => {
                taken(format!("at {}", places.home.display()))
            }
            (_, None, Some(other)) => taken(format!("at {}", other.path().display())),
            _ => Ok(earlier.cloned()),
        }
    }
}

/// The standard allows dots, which most agents refuse or replace.
fn name_in_agent(name: &str) -> String {
    portable_name(&name.replace('.', "-"))
}

/// The account that has the repository, or the folder that has the folder.
fn owner_of(origin: &Origin) -> Option<String> {
    let place = match (origin, origin.content()) {
        (Origin::Path(path), _) => path.to_string_lossy().into_owned(),
        (_, Some(Source::Git(source))) => {
            amux_model::RepoUrl::key_of(&amux_fetch::git::expand(&source.url))
        }
        _ => return None,
    };
    Some(files::name_of(Path::new(&place).parent()?))
}

/// A warning if the package is in the other scope too, and the project's does not hide the user's.
pub(super) fn doubled(
    target: &Target,
    name: &str,
    scope: Scope,
    package: &Package,
    all: &[Installed],
) -> Option<Warning> {
    let Packaging::Unbundled(unbundling) = target.adapter.packaging(Scope::Project) else {
        return None;
    };
    let is_other = |it: &Installed| {
        matches!(it.kind, Kind::Package(_))
            && it.plugin.plugin_id == name
            && it.plugin.scope != scope
    };
    (all.iter().any(is_other) && (unbundling.loads_both)(target, package)).then(|| {
        let agent = target.agent;
        WarningKind::Namesake.says(format!(
            "{agent} may load both the user's {name} and this project's; disable one in it"
        ))
    })
}
