//! Takes the skills that are no part of a package out of its copy: a test's fixtures, retired
//! skills, those of the repository's other plugins. Some agents load a `SKILL.md` at any depth, even
//! from another agent's folder.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use amux_model::{Result, Warning, WarningKind};
use amux_package::{MAX_SKILL_BYTES, Package, is_offered, read_text};

use super::missed::some_names;
use crate::files;

/// Removes each `SKILL.md` outside the package's skills, and the rest of its folder if nothing may
/// use that.
pub(super) fn remove(package: &Package) -> Result<Vec<Warning>> {
    let (root, all) = (&package.root, files::contents(&package.root));
    let wanted: HashSet<_> = package.skills.iter().map(|skill| Path::new(&skill.path)).collect();
    let is_wanted = |file: &Path| file.ancestors().any(|folder| wanted.contains(folder));
    let strays: Vec<_> =
        all.iter().filter(|file| is_skill_file(file) && !is_wanted(file)).collect();
    let prompts = [&package.agents, &package.commands, &package.rules].into_iter().flatten();
    let prompts: Vec<_> = prompts.map(|prompt| Path::new(&prompt.path)).collect();
    let holders: HashSet<_> = wanted.iter().chain(&prompts).flat_map(|it| it.ancestors()).collect();
    // What a program reads cannot be told from its text.
    let runs_programs =
        !(package.hooks.is_empty() && package.servers.is_empty() && package.lsp_servers.is_empty());
    let folders = strays.iter().filter_map(|file| file.parent());
    let mut unused: BTreeSet<_> = folders
        .filter(|it| !runs_programs && it.parent().is_some() && !holders.contains(it))
        .collect();
    let mut unread: Vec<_> =
        all.iter().map(PathBuf::as_path).filter(|it| is_wanted(it)).chain(prompts).collect();
    while let Some(file) = unread.pop().filter(|_| !unused.is_empty()) {
        let text = read_text(&root.join(file), MAX_SKILL_BYTES).unwrap_or_default();
        let names = folder_names(&text, file.extension().is_some_and(|end| end == "md"));
        for used in unused.extract_if(.., |folder| names.contains(&*files::name_of(folder))) {
            unread.extend(all.iter().map(PathBuf::as_path).filter(|it| it.starts_with(used)));
        }
    }
    for path in strays.iter().map(|file| file.as_path()).chain(unused) {
        files::clear(&root.join(path))?;
    }
    let nested =
        package.skills.iter().map(|skill| tidy_skill(&root.join(&skill.path), &skill.name));
    nested.filter_map(Result::transpose).collect()
}

/// Removes the fixtures and other agents' copies from the skill in `folder`. It may need any other
/// `SKILL.md` inside it, so those stay, and the warning names them.
pub(crate) fn tidy_skill(folder: &Path, name: &str) -> Result<Option<Warning>> {
    let mut inner = Vec::new();
    for file in files::contents(folder).iter().filter(|file| is_skill_file(file)) {
        match file.parent().map(Path::to_string_lossy).as_deref() {
            None | Some("") => {}
            Some(path) if is_offered(path) => inner.push(path.to_owned()),
            Some(_) => files::clear(&folder.join(file))?,
        }
    }
    Ok((!inner.is_empty()).then(|| {
        WarningKind::NotLoaded.says(format!(
            "{name} has more skills inside it, which only some agents load, and which `amux add --plugin` takes singly: {}",
            some_names(&inner)
        ))
    }))
}

/// Each word of `text` that may name a folder. Prose spells a path out, but code may join one.
fn folder_names(text: &str, is_prose: bool) -> HashSet<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_./\\".contains(c));
    let paths = words.filter(|word| !is_prose || word.contains(['/', '\\']));
    paths.flat_map(|path| path.trim_end_matches('.').split(['/', '\\'])).collect()
}

fn is_skill_file(path: &Path) -> bool {
    files::name_of(path).eq_ignore_ascii_case("SKILL.md")
}
