//! What the fuzz targets share.

use std::path::{Component, Path, PathBuf};

use amux_model::PluginListing;
use amux_search::{Builder, Index, Shelf};

/// Splits an input into the one of `choices` that its first letter picks, `a` for the first, and
/// the rest.
pub fn choose<'a, T>(choices: &'a [T], input: &'a str) -> Option<(&'a T, &'a str)> {
    let choice = choices.get(usize::from(input.bytes().next()?.checked_sub(b'a')?))?;
    Some((choice, input.get(1..)?))
}

/// Writes a file under `root`, with its folders.
pub fn write(root: &Path, relative: &str, content: &str) -> PathBuf {
    let path = root.join(relative);
    fs_err::create_dir_all(path.parent().unwrap()).unwrap();
    fs_err::write(&path, content).unwrap();
    path
}

/// Whether joining `path` to a folder stays inside that folder.
pub fn is_contained(path: impl AsRef<Path>) -> bool {
    path.as_ref().components().all(|part| matches!(part, Component::Normal(_)))
}

/// An index of rows that have been normalised.
pub fn index(rows: impl IntoIterator<Item = PluginListing>) -> Index {
    let shelf = Shelf { feed: "ours".into(), registry: "ours".into() };
    let mut builder = Builder::in_memory(vec![shelf]).unwrap();
    for row in rows {
        builder.add(0, row).unwrap();
    }
    builder.finish().unwrap()
}
