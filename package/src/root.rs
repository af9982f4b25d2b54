//! A package's folder. Every read goes through here, so none leaves it or its repository.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::file::read_text;
use crate::json::{self, json5_object};

/// The largest manifest, or file of servers or hooks.
pub const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub(crate) type Object = Map<String, Value>;
/// The error is a cause, which the caller turns into a warning or a rejection.
pub(crate) type Checked<T> = Result<T, String>;

/// Something wrong with a package that did not stop it from loading.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Warning {
    /// The file, relative to the package.
    pub file: String,
    /// What is wrong, and what came of it.
    pub cause: String,
}

impl Warning {
    /// Whether what came of it is that settings, such as a server's or a hook's, were not read.
    pub(crate) fn loses_settings(&self) -> bool {
        let outcomes = ["is skipped", "is loaded", "is ignored"];
        self.file.contains(".json") && outcomes.iter().any(|it| self.cause.ends_with(it))
    }

    /// The same warning, for a package that is in the relative folder `parent`.
    #[must_use]
    pub fn under(&self, parent: &str) -> Self {
        Self { file: child(parent, &self.file), cause: self.cause.clone() }
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.as_str() {
            "." => self.cause.fmt(f),
            file => write!(f, "{file}: {}", self.cause),
        }
    }
}

pub(crate) struct Root {
    pub path: PathBuf,
    pub warnings: Vec<Warning>,
    seen: HashSet<Warning>,
}

impl Root {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = fs_err::canonicalize(folder).ok().filter(|path| path.is_dir());
        let missing = || Error::validation(format!("{} is not a folder", folder.display()));
        Ok(Self { path: path.ok_or_else(missing)?, warnings: Vec::new(), seen: HashSet::new() })
    }

    /// One without any files: no system has a path with a NUL in it.
    pub fn empty() -> Self {
        Self { path: "\0".into(), warnings: Vec::new(), seen: HashSet::new() }
    }

    /// Layouts share files, so one fault may be met several times. It is told once.
    pub fn warn(&mut self, file: &str, cause: impl Display) {
        let warning = Warning { file: file.to_owned(), cause: cause.to_string() };
        if self.seen.insert(warning.clone()) {
            self.warnings.push(warning);
        }
    }

    /// The value, or nothing and a warning that ends with `outcome`.
    pub fn or_warn<T>(&mut self, file: &str, checked: Checked<T>, outcome: &str) -> Option<T> {
        checked.map_err(|cause| self.warn(file, format_args!("{cause}; {outcome}"))).ok()
    }

    /// Whether anything is at `relative`, even a broken link.
    pub fn has(&self, relative: &str) -> bool {
        self.path.join(relative).symlink_metadata().is_ok()
    }

    /// The real path of `relative`, which must exist.
    pub fn resolve(&self, relative: &str) -> Checked<PathBuf> {
        match fs_err::canonicalize(self.path.join(relative)) {
            Ok(real) if self.holds(&real) => Ok(real),
            Ok(_) => Err(OUTSIDE.to_owned()),
            Err(_) => Err("it does not exist".to_owned()),
        }
    }

    /// Checks that `relative`, which need not exist yet, cannot lead outside.
    pub fn contains(&self, relative: &str) -> Checked<()> {
        let path = self.path.join(relative);
        let nearest = path.ancestors().find(|path| path.symlink_metadata().is_ok());
        let real = nearest.and_then(|path| fs_err::canonicalize(path).ok());
        let is_inside = real.is_some_and(|real| self.holds(&real));
        if is_inside && tidy(relative).is_some() { Ok(()) } else { Err(OUTSIDE.to_owned()) }
    }

    /// Whether the real path `real` is in the package, or elsewhere in its git repository.
    fn holds(&self, real: &Path) -> bool {
        let is_in_repository = |top: PathBuf| {
            real.strip_prefix(top).is_ok_and(|inside| inside.iter().all(|part| part != ".git"))
        };
        real.starts_with(&self.path) || repository_of(&self.path).is_some_and(is_in_repository)
    }

    pub fn text(&self, relative: &str, max_bytes: u64) -> Checked<String> {
        read_text(&self.resolve(relative)?, max_bytes).map_err(|error| error.message)
    }

    pub fn object(&self, relative: &str) -> Checked<Object> {
        json::object(&self.text(relative, MAX_MANIFEST_BYTES)?)
    }

    /// Like [`Root::object`], but comments and trailing commas cost only a warning.
    pub fn lenient_object(&mut self, relative: &str) -> Checked<Object> {
        self.object(relative).or_else(|cause| {
            let mended = json5_object(&self.text(relative, MAX_MANIFEST_BYTES)?);
            let mended = mended.map_err(|_| cause.clone())?;
            self.warn(relative, format_args!("{cause}; it is read as JSON5"));
            Ok(mended)
        })
    }

    /// The names in the folder `relative`, in order.
    pub fn names(&self, relative: &str) -> Checked<Vec<String>> {
        let folder = self.resolve(relative)?;
        if !folder.is_dir() {
            return Err("it is not a folder".to_owned());
        }
        let entries = fs_err::read_dir(folder).map_err(|cause| cause.kind().to_string())?;
        let mut names: Vec<_> =
            entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
        names.sort();
        Ok(names)
    }

    pub fn folder_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// The top of the git repository that `folder` is in. A home folder that is kept in git is none,
/// since a link could then lead to any of the user's files.
pub fn repository_of(folder: &Path) -> Option<PathBuf> {
    let real = fs_err::canonicalize(folder).ok()?;
    let top = real.ancestors().find(|above| above.join(".git").exists())?;
    let home = std::env::home_dir().and_then(|home| fs_err::canonicalize(home).ok());
    (!home.is_some_and(|home| home.starts_with(top))).then(|| top.to_owned())
}

const OUTSIDE: &str = "it leads outside the package";

/// `path` without `.` and `..`, unless it is absolute or climbs above where it starts.
pub(crate) fn tidy(path: &str) -> Option<String> {
    if path.starts_with(['/', '\\']) || path.get(1..2) == Some(":") {
        return None;
    }
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// `name` under the relative folder `parent`, which is empty for the root.
pub(crate) fn child(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}/{name}") }
}
