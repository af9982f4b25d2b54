//! The single skills of a repository, wherever in it they are.

use std::collections::HashSet;
use std::path::Path;

use walkdir::WalkDir;

use crate::{Content, Offer, Package};

const MAX_DEPTH: usize = 9;
pub(crate) const NOT_SEARCHED: [&str; 3] = [".git", "node_modules", "target"];
/// Folders whose skills are for the repository's own tests.
const FIXTURES: [&str; 7] =
    ["test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "evals"];
/// Folders that have a `SKILL.md` to show how one is written.
pub(crate) const SAMPLES: [&str; 4] = ["template", "templates", "example", "examples"];

/// Whether a skill at the relative `path` is meant for users. A test's fixture is not, and neither
/// is a copy in an agent's hidden folder, such as `.cursor/skills`.
pub fn is_offered(path: &str) -> bool {
    let mut above = path.split(['/', '\\']).rev().skip(1);
    !path.starts_with('.') && !above.any(|folder| FIXTURES.contains(&folder))
}

/// Each skill in `folder` as an offer of its own. Of several with one name, those that are not
/// [meant for users](is_offered) are left out if any is.
pub fn lone_skills(folder: &Path) -> Vec<Offer> {
    let walk = WalkDir::new(folder).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name)
    };
    let files = walk.filter_entry(is_searched).flatten();
    let offer = |file: walkdir::DirEntry| {
        let home = file.path().parent()?;
        let path = home.strip_prefix(folder).ok()?.to_str()?.replace('\\', "/");
        let package = Box::new(Package::load(home).ok()?);
        Some(Offer {
            name: package.name.clone(),
            aliases: Vec::new(),
            content: Content::Here { path, package },
            entry: None,
        })
    };
    let skills = files.filter(|file| file.file_name().eq_ignore_ascii_case("SKILL.md"));
    let (mut offered, others): (Vec<_>, Vec<_>) =
        skills.filter_map(offer).partition(|offer| offer.path().is_some_and(is_offered));
    let names: HashSet<_> = offered.iter().map(|it| it.name.clone()).collect();
    offered.extend(others.into_iter().filter(|other| !names.contains(&other.name)));
    offered
}
