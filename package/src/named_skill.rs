//! Finds a skill in a repository by its name alone.

use std::path::Path;

use amux_model::{Error, ErrorKind, Result};
use walkdir::WalkDir;

use crate::SkillFile;

const MAX_DEPTH: usize = 8;

/// The folder, relative to `root`, of the skill whose `SKILL.md` declares `name`, or else whose
/// folder has that name. Letter case and punctuation do not count, since directories make slugs.
///
/// Repositories often keep a copy in each agent's hidden folder, so a visible one comes first, and
/// then the one nearest the top.
pub fn find_named_skill(root: &Path, name: &str) -> Result<String> {
    let wanted = slug(name);
    let entries = WalkDir::new(root).max_depth(MAX_DEPTH).into_iter();
    let files = entries
        .filter_entry(|it| it.file_name() != ".git" && it.file_name() != "node_modules")
        .flatten()
        .filter(|it| it.file_type().is_file() && it.file_name().eq_ignore_ascii_case("SKILL.md"));
    let candidates = files.filter_map(|file| {
        let folder = file.path().parent()?.strip_prefix(root).ok()?;
        let parts: Vec<_> = folder.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
        let is_declared =
            SkillFile::read(file.path()).ok()?.name.is_some_and(|it| slug(&it) == wanted);
        let is_hidden = parts.iter().any(|part| part.starts_with('.'));
        (is_declared || parts.last().is_some_and(|last| slug(last) == wanted))
            .then(|| (!is_declared, is_hidden, parts.len(), parts.join("/")))
    });
    let missing = || Error::plugin(format!("has no skill '{name}'")).with_kind(ErrorKind::NotFound);
    candidates.min().map(|(.., folder)| folder).ok_or_else(missing)
}

fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}
