//! A project may be a stranger's, and is shared with others. So its links lead no change outside
//! it, and no secret goes into it.

use std::path::{Path, PathBuf};

use amux_model::{Error, ErrorKind, Result, Scope};
use walkdir::WalkDir;

use super::Draft;
use crate::files;
use crate::target::{Step, Target};

/// An agent's settings, packages and clones are at most this deep in its folder of a project.
const AGENTS_FILES_DEPTH: usize = 2;

pub(super) fn stay_in_project(target: &Target, draft: &Draft) -> Result<()> {
    if draft.goal.scope != Scope::Project {
        return Ok(());
    }
    let host = &target.host;
    let mut changed: Vec<_> = draft
        .steps
        .iter()
        .filter_map(Step::changed_path)
        .map(|(real, path)| (real, path.to_owned()))
        .collect();
    if draft.steps.iter().any(|step| matches!(step, Step::Run(_))) {
        changed
            .extend(agents_files(target).into_iter().map(|path| (files::real_path(&path), path)));
    }
    let leaves = |(real, path): &&(PathBuf, PathBuf)| host.is_projects(path) && !host.holds(real);
    if let Some((real, path)) = changed.iter().find(leaves) {
        return Err(unsafe_change(format!(
            "A link in the project leads {} out of it, to {}. amux changes nothing there for a project",
            path.display(),
            real.display()
        )));
    }
    let leak = draft.steps.iter().find_map(|step| match step {
        Step::Edit(edit) if edit.writes_given_secret() && host.is_projects(&edit.file) => {
            Some(&edit.file)
        }
        _ => None,
    });
    leak.map_or(Ok(()), |file| {
        Err(unsafe_change(format!("A secret would be written to {}", file.display())))
    })
}

/// What the agent's own commands may write to in the project.
fn agents_files(target: &Target) -> Vec<PathBuf> {
    let tables = target.facts.servers.iter().filter(|table| table.scope == Scope::Project);
    let mut paths: Vec<_> = tables.map(|table| table.file.clone()).collect();
    if let Ok(skills) = target.skill_folder(Scope::Project) {
        let folder = skills.parent().unwrap_or(Path::new(""));
        let walk = WalkDir::new(folder).max_depth(AGENTS_FILES_DEPTH).into_iter();
        let entries = walk.filter_entry(|entry| entry.path() != skills).flatten();
        paths.extend(entries.map(walkdir::DirEntry::into_path));
    }
    paths
}

fn unsafe_change(message: String) -> Error {
    Error::plugin(message).with_kind(ErrorKind::Unsafe)
}
