//! Copies a stranger's folder without following a link out of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};

/// The most that a copy may hold. Links can make a small folder copy to a vast one.
pub const MAX_COPY_BYTES: u64 = 1 << 30;
/// The most files and folders in a copy.
pub const MAX_COPY_ENTRIES: usize = 200_000;
const MAX_DEPTH: usize = 64;

/// Copies the folder `from` to `to`, leaving out `.git`, and gives a warning for each thing skipped.
///
/// A link that resolves inside `boundary` becomes a copy of what it leads to, so the result has no
/// links. Any other link is skipped, and so is anything that is neither file nor folder.
pub fn copy_contained(from: &Path, boundary: &Path, to: &Path) -> Result<Vec<String>> {
    copy_tracked(from, boundary, None, to)
}

/// The same, in a working tree. Of the files outside `from`, links reach only the `tracked` ones,
/// whose paths are relative to `boundary`, since others may be the user's secrets.
pub fn copy_tracked(
    from: &Path,
    boundary: &Path,
    tracked: Option<&BTreeSet<PathBuf>>,
    to: &Path,
) -> Result<Vec<String>> {
    let (from, boundary) = (fs_err::canonicalize(from)?, fs_err::canonicalize(boundary)?);
    if !from.starts_with(&boundary) {
        return Err(Error::validation(format!("{} is outside the package", from.display())));
    }
    fs_err::create_dir_all(to)?;
    let target = fs_err::canonicalize(to)?;
    let mut copy = Copy {
        boundary,
        tracked,
        target,
        open: Vec::new(),
        bytes: 0,
        entries: 0,
        warnings: Vec::new(),
    };
    copy.folder(from, Path::new(""))?;
    Ok(copy.warnings)
}

struct Copy<'a> {
    boundary: PathBuf,
    tracked: Option<&'a BTreeSet<PathBuf>>,
    target: PathBuf,
    /// The real folders that are being copied, outermost first.
    open: Vec<PathBuf>,
    bytes: u64,
    entries: usize,
    warnings: Vec<String>,
}

impl Copy<'_> {
    fn folder(&mut self, real: PathBuf, relative: &Path) -> Result<()> {
        if self.open.len() >= MAX_DEPTH {
            return Err(too_much(format_args!("{MAX_DEPTH} levels of folders")));
        }
        let entries = fs_err::read_dir(&real)?.collect::<Result<Vec<_>, _>>()?;
        self.open.push(real);
        for entry in entries {
            let relative = relative.join(entry.file_name());
            let real = if entry.file_type()?.is_symlink() {
                fs_err::canonicalize(entry.path()).ok()
            } else {
                Some(entry.path())
            };
            if let Some(why) = self.entry(real, &relative)? {
                self.warnings.push(format!("{}: left out, because {why}", relative.display()));
            }
        }
        self.open.pop();
        Ok(())
    }

    /// Copies one entry, or says why not.
    fn entry(&mut self, real: Option<PathBuf>, relative: &Path) -> Result<Option<&'static str>> {
        let Some(real) = real else { return Ok(Some("the link leads nowhere")) };
        let Ok(inside) = real.strip_prefix(&self.boundary) else {
            return Ok(Some("the link leads outside the package"));
        };
        // A clone's settings may hold credentials, and the copy may be inside the original.
        if inside.iter().any(|part| part == ".git") || real.starts_with(&self.target) {
            return Ok(None);
        }
        let metadata = fs_err::metadata(&real)?;
        self.entries += 1;
        if self.entries > MAX_COPY_ENTRIES {
            return Err(too_much(format_args!("{MAX_COPY_ENTRIES} files")));
        }
        let is_untracked = self.tracked.is_some_and(|tracked| !tracked.contains(inside));
        if metadata.is_file() && is_untracked && !real.starts_with(&self.open[0]) {
            return Ok(Some("the link leads to a file that git does not track"));
        } else if metadata.is_file() {
            self.bytes += metadata.len();
            if self.bytes > MAX_COPY_BYTES {
                return Err(too_much(format_args!("{} MiB", MAX_COPY_BYTES >> 20)));
            }
            fs_err::copy(real, self.target.join(relative))?;
        } else if !metadata.is_dir() {
            return Ok(Some("it is neither a file nor a folder"));
        } else if self.open.iter().any(|open| open.starts_with(&real)) {
            return Ok(Some("the link leads round in a circle"));
        } else {
            fs_err::create_dir_all(self.target.join(relative))?;
            self.folder(real, relative)?;
        }
        Ok(None)
    }
}

fn too_much(limit: std::fmt::Arguments) -> Error {
    Error::validation(format!("the package has more than {limit}"))
}
