//! OpenClaw's `$include`, by which any table of its settings may come from other files.

use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use serde_json::Value;

use crate::document::{self, items};

const INCLUDE: &str = "$include";
/// OpenClaw's own limit, which also ends a circle.
const MAX_DEPTH: usize = 10;

/// A file, and the keys of a table in it.
pub(super) type Place = (PathBuf, Vec<String>);

/// The places that OpenClaw merges into the table at `keys` of `file`, the one that wins first.
/// That is where new entries go, and it need not exist yet.
pub(super) fn places(file: &Path, keys: &[&str]) -> Result<Vec<Place>> {
    let mut found = Vec::new();
    collect(file, keys, 0, &mut found)?;
    // Entries go beside the existing ones, since OpenClaw stops editing a table that is split.
    found.sort_by_key(|(_, exists)| !exists);
    Ok(found.into_iter().map(|(place, _)| place).collect())
}

fn collect(file: &Path, keys: &[&str], depth: usize, found: &mut Vec<(Place, bool)>) -> Result<()> {
    if depth > MAX_DEPTH {
        let file = file.display();
        return Err(Error::plugin(format!("{file} is included more than {MAX_DEPTH} levels deep")));
    }
    let content = document::read_value(file)?;
    let owned: Vec<_> = keys.iter().map(|key| (*key).to_owned()).collect();
    let table = |level: usize| document::at(&content, &owned[..level]);
    let has_entries = document::members(table(keys.len())).any(|(key, _)| key != INCLUDE);
    let before = found.len();
    // A table's own keys win over its includes, and a later include over an earlier one.
    for level in (0..=keys.len()).rev() {
        let named = &table(level)[INCLUDE];
        let paths: Vec<_> = items(named).chain([named]).filter_map(Value::as_str).collect();
        for path in paths.into_iter().rev() {
            let included: PathBuf = file.with_file_name("").join(path).components().collect();
            if !included.is_file() {
                let (file, included) = (file.display(), included.display());
                return Err(Error::plugin(format!("{file} includes {included}, which is no file")));
            }
            collect(&included, &keys[level..], depth + 1, found)?;
        }
    }
    if has_entries || found.len() == before {
        found.insert(before, ((file.to_owned(), owned), has_entries));
    }
    Ok(())
}
