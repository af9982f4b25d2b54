//! Warns where agents read one another's skills folders, and so list a package's skills again.
//!
//! Claude Code's copy is in its skills folder, where agents that search subfolders find it. An
//! unbundled package has links there, which every reader of the folder finds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use amux_model::{Scope, Warning, WarningKind};

use super::Translation;
use crate::files::real_path;
use crate::source::Receipt;
use crate::target::{Installed, Kind, Packaging, Route, Target};

/// The warnings for `translation`, whose agent has `all` so far.
pub(super) fn warnings(translation: &Translation, scope: Scope, all: &[Installed]) -> Vec<Warning> {
    if translation.package.skills.is_empty() {
        return Vec::new();
    }
    let warnings = [other_readers(translation, scope), other_copies(translation, scope, all)];
    warnings.into_iter().flatten().map(|it| WarningKind::Shared.says(it)).collect()
}

/// Names the other agents that will find the skills of this install.
fn other_readers(Translation { target, places, .. }: &Translation, scope: Scope) -> Option<String> {
    let links = link_folder(target, scope);
    let is_among_skills = target.adapter.packaging(scope).route() == Some(Route::AmongSkills);
    let place = links.clone().or_else(|| is_among_skills.then(|| real_path(&places.home)))?;
    let finds_them = |other: &Target| {
        let skills = &other.facts.skills;
        let reaches =
            |folder: PathBuf| folder == place || (skills.is_nested && place.starts_with(folder));
        // Agents that keep their links in one folder share each link.
        let shares_links = links.is_some() && link_folder(other, scope) == links;
        other.agent != target.agent
            && !shares_links
            && skills.all_folders().any(|(_, folder)| reaches(real_path(folder)))
    };
    let readers = Target::detect(&target.host).into_iter().filter(finds_them);
    let readers: Vec<_> = readers.map(|other| other.agent.as_str()).collect();
    (!readers.is_empty()).then(|| {
        format!(
            "{}'s skills folder is also searched by {}, where these skills show as well as those of any other copy",
            target.agent,
            readers.join(", ")
        )
    })
}

/// Names the other agents' copies of the package in which this agent finds skills already.
fn other_copies(
    Translation { target, name, .. }: &Translation,
    scope: Scope,
    all: &[Installed],
) -> Option<String> {
    let (links, bundle) = (link_folder(target, scope), format!("{name}.plugin"));
    let is_copy = |folder: &&Path| {
        (folder.ends_with(name) || folder.ends_with(&bundle)) && Receipt::of_copy(folder).is_some()
    };
    let copy_of = |skill: &Installed| {
        let is_shared_link = skill.path().parent().map(real_path) == links;
        let real = Some(real_path(skill.path())).filter(|_| !is_shared_link)?;
        Some(real.ancestors().skip(1).find(is_copy)?.display().to_string())
    };
    let skills = all.iter().filter(|it| matches!(it.kind, Kind::Skill));
    let copies = Vec::from_iter(skills.filter_map(copy_of).collect::<BTreeSet<_>>());
    (!copies.is_empty()).then(|| {
        format!(
            "{} will list its skills more than once, since it also finds those in {}",
            target.agent,
            copies.join(" and ")
        )
    })
}

/// The real folder that has the agent's links to a package's skills, if it gets links.
fn link_folder(target: &Target, scope: Scope) -> Option<PathBuf> {
    let Packaging::Unbundled(_) = target.adapter.packaging(scope) else { return None };
    let (_, own) = target.facts.skills.folders.iter().find(|(of, _)| *of == scope)?;
    Some(real_path(own))
}
