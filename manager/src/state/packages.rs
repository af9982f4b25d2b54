//! Folds what an agent has of a translated package into one plugin.

use std::collections::BTreeMap;

use amux_model::Format;
use amux_package::Package;

use super::places::{self, Places};
use crate::files::{self, RECEIPT};
use crate::source::Receipt;
use crate::target::{About, Installed, Kind, Packaging, Route, Target};

/// `parts`, with one plugin for each package in place of its members.
///
/// A copy that the agent has no member of is not installed, whatever its receipt says.
pub(super) fn gather(target: &Target, parts: Vec<Installed>) -> Vec<Installed> {
    let (mut found, mut packages) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for part in parts {
        match owner(target, &part) {
            Some((name, places)) => {
                packages.entry((name, part.plugin.scope, places.root)).or_default().push(part);
            }
            None => found.push(part),
        }
    }
    for ((name, scope, root), members) in packages {
        let copy = Receipt::of_copy(&root);
        let Package { name: declared, description, .. } =
            Package::describe(&root).unwrap_or_default();
        let version = copy.as_ref().and_then(|receipt| receipt.version.clone());
        let mut package = Installed::new(target, &name, Format::AgentPlugin, scope, &root)
            .described_by(&About { name: None, version, description })
            .enabled(members.iter().any(|member| member.plugin.enabled));
        if members[0].is_whole() {
            package.handle.clone_from(&members[0].handle);
        }
        if !declared.is_empty() {
            package.plugin.name = declared;
        }
        found.push(Installed { copy, ..package.held_as(Kind::Package(members)) });
    }
    found
}

/// The package that `part` is a member of, by its name or its link.
fn owner(target: &Target, part: &Installed) -> Option<(String, Places)> {
    let scope = part.plugin.scope;
    let packaging = target.adapter.packaging(scope);
    let name = match (&part.kind, packaging) {
        (Kind::Skill, Packaging::Unbundled(_)) => {
            let link = fs_err::read_link(part.path()).ok()?;
            let copies = places::copies(target, scope);
            if let Ok(inside) = link.strip_prefix(&copies) {
                inside.iter().next()?.to_str()?.to_owned()
            } else {
                let (name, _) = places::package_around(&link)?;
                let is_shared = part.path().parent() == target.skill_folder(scope).ok()
                    && places::is_in_same_package(&link, &copies.join(name));
                is_shared.then(|| name.to_owned())?
            }
        }
        (Kind::Server { .. }, Packaging::Unbundled(unbundling)) => {
            unbundling.owner_of(&part.handle)?.to_owned()
        }
        (Kind::Native | Kind::Files, Packaging::Bundle(_))
            if part.plugin.format == Format::AgentPlugin =>
        {
            part.plugin.plugin_id.split('@').next()?.to_owned()
        }
        _ => return None,
    };
    // The name comes from the agent's files, and is about to be part of a path.
    let is_name = !name.is_empty() && amux_package::portable_name(&name) == name;
    let places = Places::of(target, &name, scope).ok().filter(|_| is_name)?;
    let is_ours = match packaging.route() {
        Some(Route::Marketplace) => {
            part.plugin.plugin_id == format!("{name}@{}", places.marketplace)
        }
        Some(_) => part.copy.is_some(),
        None => true,
    };
    (is_ours && files::is_taken(&places.root.join(RECEIPT))).then_some((name, places))
}
