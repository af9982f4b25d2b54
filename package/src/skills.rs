//! Finds the skills of a package.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde::Serialize;

use crate::root::{Checked, Root, child};
use crate::skill::{MAX_SKILL_BYTES, SkillFile};

/// How far under a folder of skills they may be sorted into categories, outside the standard.
pub(crate) const MAX_DEPTH: usize = 4;

/// A skill in a package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skill {
    /// The name that it declares, or else its folder's.
    pub name: String,
    /// What it is for; empty if it does not say.
    pub description: String,
    /// Its folder, relative to the package; empty for the root.
    pub path: String,
    /// Whether it keeps every rule of Agent Skills. Strict clients skip it otherwise.
    pub conforms: bool,
}

/// The skills at or under each of `folders`, each to its own depth.
///
/// The standard looks only at a folder's children, for exactly `SKILL.md`, and needs a name and a
/// description. Other layouts make everything optional.
pub(crate) fn find(root: &mut Root, folders: &[(String, usize)], is_standard: bool) -> Vec<Skill> {
    let mut finder = Finder { root, is_standard, visited: HashSet::new(), skills: Vec::new() };
    for (folder, max_depth) in folders {
        finder.visit(folder, 0, *max_depth);
    }
    let Finder { skills, .. } = finder;
    let mut first_paths = HashMap::new();
    for skill in &skills {
        if let Some(first) = first_paths.insert(&skill.name, &skill.path) {
            let cause = format_args!("the skill in {first} has the same name, '{}'", skill.name);
            root.warn(&child(&skill.path, "SKILL.md"), cause);
        }
    }
    skills
}

struct Finder<'a> {
    root: &'a mut Root,
    is_standard: bool,
    visited: HashSet<PathBuf>,
    skills: Vec<Skill>,
}

impl Finder<'_> {
    fn visit(&mut self, folder: &str, depth: usize, max_depth: usize) {
        let real = self.root.resolve(folder);
        let is_stray_file = depth > 0 && real.as_ref().is_ok_and(|real| !real.is_dir());
        if is_stray_file || real.is_ok_and(|real| !self.visited.insert(real)) {
            return;
        }
        let outcome = if depth == 0 { "no skill is loaded from it" } else { "it is skipped" };
        let Some(names) = self.root.or_warn(folder, self.root.names(folder), outcome) else {
            return;
        };
        let file = names.iter().find(|name| name.eq_ignore_ascii_case("SKILL.md"));
        match file {
            Some(file) if depth > 0 || !self.is_standard => {
                let skill = self.read(folder, file);
                let skill = self.root.or_warn(&child(folder, file), skill, "the skill is skipped");
                self.skills.extend(skill);
            }
            _ if depth < max_depth => {
                for name in names.iter().filter(|name| *name != "node_modules" && *name != ".git") {
                    self.visit(&child(folder, name), depth + 1, max_depth);
                }
            }
            _ if self.is_standard => self.root.warn(folder, "it has no SKILL.md; it is skipped"),
            _ => {}
        }
    }

    fn read(&mut self, folder: &str, name: &str) -> Checked<Skill> {
        let path = child(folder, name);
        let file = SkillFile::parse(&self.root.text(&path, MAX_SKILL_BYTES)?);
        let folder_name = match folder.rsplit('/').next() {
            Some("") | None => file.name.clone().unwrap_or_else(|| self.root.folder_name()),
            Some(last) => last.to_owned(),
        };
        let mut violations = file.violations(&folder_name);
        if name != "SKILL.md" {
            violations.push("the file must be called SKILL.md".to_owned());
        }
        let is_complete = name == "SKILL.md" && file.name.is_some() && file.description.is_some();
        if self.is_standard && !is_complete {
            return Err(violations.join(", and "));
        }
        let outcome = if self.is_standard { "; strict clients skip the skill" } else { "" };
        for violation in &violations {
            self.root.warn(&path, format_args!("{violation}{outcome}"));
        }
        Ok(Skill {
            name: file.name.unwrap_or(folder_name),
            description: file.description.unwrap_or_default(),
            path: folder.to_owned(),
            conforms: violations.is_empty(),
        })
    }
}
