//! Puts the skills of a package's copy where, and as, every agent can read them.

use std::collections::HashSet;

use amux_model::Result;
use amux_package::{Package, Skill, SkillFile, copy_contained};

use crate::files;

const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Rewrites each skill that a strict agent would skip.
pub(super) fn mend(package: &Package) -> Result<()> {
    for skill in package.skills.iter().filter(|skill| !skill.conforms) {
        rename(package, skill, &name_in_bundle(skill))?;
    }
    Ok(())
}

/// What `skill` is called in a copy that an agent loads whole.
pub(super) fn name_in_bundle(skill: &Skill) -> String {
    let folder = skill.path.rsplit('/').next().filter(|folder| !folder.is_empty());
    skill_name(folder.unwrap_or(&skill.name))
}

/// Gives each of the package's skills a folder in `skills/`.
pub(super) fn gather(package: &mut Package) -> Result<()> {
    let home = package.root.join("skills");
    if home.is_file() {
        files::clear(&home)?;
    }
    let is_in_place = |skill: &Skill| {
        skill.path.strip_prefix("skills/").is_some_and(|name| name == skill_name(name))
    };
    let mut taken: HashSet<_> = files::children(&home).iter().map(|c| files::name_of(c)).collect();
    for skill in package.skills.iter_mut().filter(|skill| !is_in_place(skill)) {
        let name = free_name(&skill.name, |name| !taken.insert(name.to_owned()));
        let from = package.root.join(&skill.path);
        copy_contained(&from, &package.root, &home.join(&name))?;
        (skill.path, skill.conforms) = (format!("skills/{name}"), false);
    }
    mend(package)
}

/// Writes the `SKILL.md` of `skill` anew, with `name` and a description that every agent accepts.
pub(super) fn rename(package: &Package, skill: &Skill, name: &str) -> Result<()> {
    let folder = package.root.join(&skill.path);
    let Some(old) = SkillFile::find(&folder) else { return Ok(()) };
    let mut file = SkillFile::read(&old)?;
    let mut lines = file.body.lines().map(|line| line.trim_matches(['#', ' ']));
    let description = file.description.as_deref().or(lines.find(|line| !line.is_empty()));
    let description: String =
        description.unwrap_or(name).chars().take(MAX_DESCRIPTION_CHARS).collect();
    file.fields.insert("description".to_owned(), description.into());
    files::clear(&old)?;
    Ok(fs_err::write(folder.join("SKILL.md"), file.renamed(name))?)
}

/// The first of `wanted`, `wanted-2` and so on that is not taken, as a valid skill's name.
pub(super) fn free_name(wanted: &str, mut is_taken: impl FnMut(&str) -> bool) -> String {
    let mut name = skill_name(wanted);
    let stem: String = name.chars().take(MAX_NAME_CHARS - 7).collect();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = skill_name(&format!("{stem}-{number}"));
    }
    name
}

fn skill_name(text: &str) -> String {
    let text = text.to_lowercase();
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let name: String = words.join("-").chars().take(MAX_NAME_CHARS).collect();
    Some(name.trim_end_matches('-')).filter(|name| !name.is_empty()).unwrap_or("skill").to_owned()
}
