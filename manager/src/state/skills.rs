//! Skills: folders with a `SKILL.md`, in the places that an agent reads.

use std::collections::BTreeSet;
use std::path::Path;

use amux_model::{Format, Result, Scope};
use amux_package::SkillFile;

use crate::files;
use crate::target::{About, Installed, Kind, Target};

/// How deep agents that sort skills into categories are followed.
const MAX_NESTING: usize = 4;

pub(crate) fn skills(target: &Target) -> Result<Vec<Installed>> {
    let facts = &target.facts.skills;
    let mut found = Vec::new();
    let mut seen = BTreeSet::new();
    let depth = if facts.is_nested { MAX_NESTING } else { 0 };
    for (scope, folder) in facts.all_folders() {
        // One folder may be a link to another, or the project may be the home folder.
        if fs_err::canonicalize(folder).is_ok_and(|real| seen.insert(real)) {
            collect(target, folder, scope, depth, &mut found);
        }
    }
    let single = facts.single_files.iter().flat_map(|folder| files::children(folder));
    found.extend(
        single.filter(|it| it.is_file()).map(|file| skill(target, &file, &file, Scope::User)),
    );
    if found.is_empty() {
        return Ok(found);
    }
    target.adapter.disabled(target)?.apply_to(&mut found);
    facts.refine.map(|refine| refine(target, &mut found)).transpose()?;
    Ok(found)
}

fn collect(target: &Target, folder: &Path, scope: Scope, depth: usize, found: &mut Vec<Installed>) {
    for child in files::children(folder) {
        match SkillFile::find(&child) {
            // One in the agent's own folder is still listed, so that it can be removed.
            Some(file)
                if target.facts.skills.needs_names && depth < MAX_NESTING && !has_name(&file) => {}
            Some(file) => found.push(skill(target, &child, &file, scope)),
            None if depth > 0 && !child.ends_with("node_modules") => {
                collect(target, &child, scope, depth - 1, found);
            }
            None => {}
        }
    }
}

fn has_name(file: &Path) -> bool {
    SkillFile::read(file).is_ok_and(|skill| skill.name.is_some())
}

/// The skill at `path`, which is its folder or its only file.
fn skill(target: &Target, path: &Path, file: &Path, scope: Scope) -> Installed {
    let SkillFile { name: declared, version, description, .. } =
        SkillFile::read(file).unwrap_or_default();
    let (name, format) = if path == file {
        (files::name_of(&path.with_extension("")), Format::SkillFile)
    } else {
        (files::name_of(path), Format::SkillDirectory)
    };
    let mut skill = Installed::new(target, &name, format, scope, path)
        .described_by(&About { name: None, version, description })
        .held_as(Kind::Skill)
        .with_copys_receipt();
    skill.plugin.name = declared.unwrap_or(name);
    let Some(copy) = skill.copy.as_ref().filter(|copy| copy.format.is_akin_to(format)) else {
        return skill;
    };
    skill.plugin.format = copy.format;
    let version = copy.version.clone();
    skill.at_version(version.as_deref())
}
