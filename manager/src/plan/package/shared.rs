//! Deals with agents that read one another's skills folders, and so find a package's skills again.
//!
//! Claude Code's copy is in its skills folder, where agents that search subfolders find it. An
//! unbundled package has links there, which every reader of the folder finds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use amux_model::{Result, Scope, Warning, WarningKind};
use amux_package::{MAX_SKILL_BYTES, SkillFile, read_text};
use regex::Regex;

use super::Translation;
use crate::files::{self, real_path};
use crate::source::Receipt;
use crate::target::{Installed, Kind, Packaging, Route, Target};

static NAME_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^name:.*\n").expect("it is valid"));

/// Hides the skills of a copy among the agent's skills from the other agents that need names.
///
/// The copy's own agent calls a skill after its folder, so the name can go where it says the same.
pub(super) fn hide_skills(translation: &Translation, scope: Scope) -> Result<()> {
    if !readers(translation, scope).iter().any(|it| is_hidden_from(it, translation.target, scope)) {
        return Ok(());
    }
    for skill in &translation.package.skills {
        let folder = translation.package.root.join(&skill.path);
        let Some(file) = SkillFile::find(&folder) else { continue };
        let text = read_text(&file, MAX_SKILL_BYTES)?;
        let (old, unnamed) = (SkillFile::parse(&text), NAME_LINE.replace(&text, ""));
        let new = SkillFile::parse(&unnamed);
        let is_only_change = new.name.is_none() && new.fields.len() + 1 == old.fields.len();
        if is_only_change && old.name == Some(files::name_of(&folder)) {
            // The file may be read-only.
            files::clear(&file)?;
            fs_err::write(file, &*unnamed)?;
        }
    }
    Ok(())
}

fn is_hidden_from(reader: &Target, owner: &Target, scope: Scope) -> bool {
    reader.facts.skills.needs_names
        && owner.adapter.packaging(scope).route() == Some(Route::AmongSkills)
}

/// The warnings for `translation`, whose agent has `all` so far.
pub(super) fn warnings(translation: &Translation, scope: Scope, all: &[Installed]) -> Vec<Warning> {
    if translation.package.skills.is_empty() {
        return Vec::new();
    }
    let warnings = [other_readers(translation, scope), other_copies(translation, scope, all)];
    warnings.into_iter().flatten().map(|it| WarningKind::Shared.says(it)).collect()
}

/// The other agents that search the place of this install's skills.
fn readers(Translation { target, places, .. }: &Translation, scope: Scope) -> Vec<Target> {
    let links = link_folder(target, scope);
    let is_among_skills = target.adapter.packaging(scope).route() == Some(Route::AmongSkills);
    let place = links.clone().or_else(|| is_among_skills.then(|| real_path(&places.home)));
    let Some(place) = place else { return Vec::new() };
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
    Target::detect(&target.host).into_iter().filter(finds_them).collect()
}

/// Names the other agents that will list the skills of this install.
fn other_readers(translation: &Translation, scope: Scope) -> Option<String> {
    let (target, readers) = (translation.target, readers(translation, scope));
    let readers = readers.iter().filter(|reader| !is_hidden_from(reader, target, scope));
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
        let real = (!is_shared_link).then(|| real_path(skill.path()))?;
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
