//! Finds a skill in a repository by its name alone, or by a hub's word.

use std::path::Path;

use amux_model::{Error, ErrorKind, GitSource, Result};
use serde_json::Value;
use walkdir::WalkDir;

use crate::json::text;
use crate::{SkillFile, repository_url};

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

/// The commit and folder that ClawHub names in the place of a download.
pub fn clawhub_pointer(pointer: &Value) -> Result<GitSource> {
    let url = pointer["repo"].as_str().and_then(repository_url);
    let (Some(url), commit @ Some(_)) = (url, text(&pointer["commit"])) else {
        return Err(Error::plugin("ClawHub answered with neither an archive nor a commit"));
    };
    Ok(GitSource { url, path: text(&pointer["path"]), reference: None, commit })
}

fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}
