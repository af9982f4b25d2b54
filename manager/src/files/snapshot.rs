//! What a folder held when it was installed, so that the user's changes can be told from it.

use std::collections::BTreeMap;
use std::path::Path;

use amux_model::Result;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::{RECEIPT, is_executable, short_digest};

/// Tools make these by themselves, so their appearing is not the user's work.
const CACHES: &[&str] = &["node_modules", "__pycache__", ".DS_Store"];

/// A digest of each file and link in a folder, by relative path. A `.git` is one entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Snapshot(BTreeMap<String, String>);

/// How a folder differs from its snapshot.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Changes {
    /// The paths that the snapshot lacks.
    pub added: Vec<String>,
    /// Whether anything that the snapshot has is different or gone.
    pub is_edited: bool,
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        self.added.is_empty() && !self.is_edited
    }
}

impl Snapshot {
    /// Of a copy that amux has made, which is everything in it.
    pub(crate) fn of_copy(folder: &Path) -> Result<Self> {
        Self::of(folder, |_| true)
    }

    /// Of a folder that an agent has filled. `ignored` names the agent's own bookkeeping there.
    pub(crate) fn of_installed(folder: &Path, ignored: &[&str]) -> Result<Self> {
        Self::of(folder, |path| !is_generated(path, ignored))
    }

    /// The same without `paths`, which are the user's.
    pub(crate) fn without(mut self, paths: &[&String]) -> Self {
        self.0.retain(|path, _| !paths.contains(&path));
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What has become of `folder` since.
    pub(crate) fn changes(&self, folder: &Path, ignored: &[&str]) -> Result<Changes> {
        let is_known = |path: &str| {
            let inside = format!("{path}/");
            self.0.contains_key(path)
                || self
                    .0
                    .range(inside.clone()..)
                    .next()
                    .is_some_and(|(it, _)| it.starts_with(&inside))
        };
        let now = Self::of(folder, |path| !is_generated(path, ignored) || is_known(path))?.0;
        Ok(Changes {
            is_edited: self.0.iter().any(|(path, digest)| now.get(path) != Some(digest)),
            added: now.into_keys().filter(|path| !self.0.contains_key(path)).collect(),
        })
    }

    fn of(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut entries = BTreeMap::new();
        let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(std::io::Error::from)?;
            let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
            let path = parts.join("/");
            let is_wanted = path != RECEIPT && is_wanted(&path);
            if entry.file_type().is_dir() {
                if is_wanted && entry.file_name() != ".git" {
                    continue;
                }
                walk.skip_current_dir();
            }
            if is_wanted {
                entries.insert(path, digest_of(&entry)?);
            }
        }
        Ok(Self(entries))
    }
}

fn is_generated(path: &str, ignored: &[&str]) -> bool {
    ignored.contains(&path) || path.split('/').any(|part| CACHES.contains(&part))
}

fn digest_of(entry: &DirEntry) -> Result<String> {
    let (path, kind) = (entry.path(), entry.file_type());
    Ok(if kind.is_file() {
        short_digest(fs_err::read(path)?) + if is_executable(path) { "x" } else { "" }
    } else if kind.is_symlink() {
        short_digest(fs_err::read_link(path)?.as_os_str().as_encoded_bytes()) + "l"
    } else if kind.is_dir() {
        branches_digest(path)
    } else {
        "special".to_owned()
    })
}

/// A fetch changes much of a `.git`, but only the user's work changes its branches or its stash.
fn branches_digest(git: &Path) -> String {
    let walks = ["HEAD", "refs/heads", "refs/stash"].map(|name| WalkDir::new(git.join(name)));
    let files = walks.into_iter().flat_map(WalkDir::sort_by_file_name).flatten();
    short_digest(
        files.filter_map(|file| fs_err::read(file.path()).ok()).flatten().collect::<Vec<_>>(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes_after(change: impl Fn(&Path)) -> Changes {
        let folder = tempfile::tempdir().unwrap();
        for file in ["a.md", "node_modules/shipped.js"] {
            write(&folder.path().join(file));
        }
        let snapshot = Snapshot::of_copy(folder.path()).unwrap();
        change(folder.path());
        snapshot.changes(folder.path(), &[".in_use"]).unwrap()
    }

    fn write(file: &Path) {
        fs_err::create_dir_all(file.parent().unwrap()).unwrap();
        let old = fs_err::read_to_string(file).unwrap_or_default();
        fs_err::write(file, old + "text").unwrap();
    }

    #[test]
    fn the_users_files_count_and_generated_ones_do_not() {
        for file in [".amux.json", ".in_use/1", "node_modules/new/a.js", "b/__pycache__/a.pyc"] {
            assert!(changes_after(|top| write(&top.join(file))).is_empty(), "{file}");
        }
        for file in ["a.md", "node_modules/shipped.js"] {
            assert!(changes_after(|top| write(&top.join(file))).is_edited, "{file}");
        }
        for (file, added) in [(".env", ".env"), ("b/c", "b/c"), (".git/refs/heads/wip", ".git")] {
            assert_eq!(changes_after(|top| write(&top.join(file))).added, [added]);
        }
        assert!(changes_after(|top| fs_err::remove_file(top.join("a.md")).unwrap()).is_edited);
    }
}
