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
    let (mut unread, mut others): (Vec<_>, Vec<_>) =
        all.iter().map(PathBuf::as_path).partition(|it| is_wanted(it) || prompts.contains(it));
    let mut used = Vec::new();
    while let Some(file) = unread.pop().filter(|_| !unused.is_empty()) {
        let text = read_text(&root.join(file), MAX_SKILL_BYTES).unwrap_or_default();
        let is_prose = file.extension().is_some_and(|end| end == "md");
        let names = folder_names(&text, is_prose);
        let is_named = |path: &Path| names.contains(&*files::name_of(path));
        used.extend(unused.extract_if(.., |folder| is_named(folder)));
        // What a named script or a used folder needs is needed too.
        let is_script = |it: &Path| it.extension().is_none_or(|end| end != "md" && end != "json");
        unread.extend(others.extract_if(.., |it| {
            is_script(it) && is_named(it) || used.iter().any(|folder| it.starts_with(folder))
        }));
    }
    let used: Vec<_> = used.iter().map(|folder| folder.display().to_string()).collect();
    let lost = (!used.is_empty()).then(|| {
        WarningKind::Content.says(format!(
            "It refers to folders whose SKILL.md is left out, since agents would load it as a skill: {}",
            some_names(&used)
        ))
    });
    for path in strays.iter().map(|file| file.as_path()).chain(unused) {
        files::clear(&root.join(path))?;
    }
    let nested =
        package.skills.iter().map(|skill| tidy_skill(&root.join(&skill.path), &skill.name));
    nested.filter_map(Result::transpose).chain(lost.map(Ok)).collect()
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
