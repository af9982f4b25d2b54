//! OpenClaw's `$include`, by which any table of its settings may come from other files.

use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use serde_json::Value;

use crate::document::{self, items};
use crate::files::real_path;
use crate::host::Host;

const INCLUDE: &str = "$include";
const ROOTS: &str = "OPENCLAW_INCLUDE_ROOTS";
/// OpenClaw's own limit, which also ends a circle.
const MAX_DEPTH: usize = 10;

/// A file, and the keys of a table in it.
pub(super) type Place = (PathBuf, Vec<String>);

/// The folders that OpenClaw takes included files from.
struct Bounds<'a> {
    host: &'a Host,
    roots: Vec<PathBuf>,
}

impl<'a> Bounds<'a> {
    fn new(host: &'a Host, config: &Path) -> Self {
        let named = host.variable(ROOTS).into_iter().flat_map(std::env::split_paths);
        let named = named.filter(|root| !root.as_os_str().is_empty());
        let roots = named.chain([config.with_file_name("")]);
        Self { host, roots: roots.map(|root| host.resolve(&root, &host.project)).collect() }
    }

    /// The file that `file` includes as `path`. It must be in bounds both as it is written and
    /// with its links followed.
    fn locate(&self, file: &Path, path: &str) -> Result<PathBuf> {
        let included = self.host.resolve(&file.with_file_name("").join(path), &self.host.project);
        let real = real_path(&included);
        let is_inside = self.roots.iter().any(|root| included.starts_with(root))
            && self.roots.iter().any(|root| real.starts_with(real_path(root)));
        let fault = match (is_inside, included.is_file()) {
            (true, true) => return Ok(included),
            (true, false) => "is no file".to_owned(),
            (false, _) => {
                format!("OpenClaw refuses: it leads outside the settings' folder and {ROOTS}")
            }
        };
        let (file, included) = (file.display(), included.display());
        Err(Error::plugin(format!("{file} includes {included}, which {fault}")))
    }
}

/// The places that OpenClaw merges into the table at `keys` of `file`, the one that wins first.
/// That is where new entries go, and it need not exist yet.
pub(super) fn places(host: &Host, file: &Path, keys: &[&str]) -> Result<Vec<Place>> {
    let mut found = Vec::new();
    collect(&Bounds::new(host, file), file, keys, 0, &mut found)?;
    // Entries go beside the existing ones, since OpenClaw stops editing a table that is split.
    found.sort_by_key(|(_, exists)| !exists);
    Ok(found.into_iter().map(|(place, _)| place).collect())
}

fn collect(
    bounds: &Bounds,
    file: &Path,
    keys: &[&str],
    depth: usize,
    found: &mut Vec<(Place, bool)>,
) -> Result<()> {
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
            let included = bounds.locate(file, path)?;
            collect(bounds, &included, &keys[level..], depth + 1, found)?;
        }
    }
    if has_entries || found.len() == before {
        found.insert(before, ((file.to_owned(), owned), has_entries));
    }
    Ok(())
}
