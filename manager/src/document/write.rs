//! Puts an edit on disk all at once, and takes it back.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{Edit, at, parse, read_text, split_bom};
use crate::files;

/// An agent that is running may save the same file at any moment.
const ATTEMPTS: usize = 5;

/// An edit that is about to be made, with all that it takes to undo it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Written {
    pub file: PathBuf,
    keys: Vec<String>,
    before: Option<String>,
    after_digest: String,
}

impl Edit {
    /// Fails as [`Edit::write`] would, but changes nothing.
    pub(crate) fn rehearse(&self) -> Result<()> {
        self.edited(&read_text(&self.file)?.unwrap_or_default()).map(drop)
    }

    /// Edits the file, whose folder exists, after telling `announce` how to undo that.
    ///
    /// A file that `is_users` is private from the start, since agents go on to put secrets in it,
    /// and becomes private when it gets one.
    pub(crate) fn write(
        &self,
        is_users: bool,
        mut announce: impl FnMut(Written) -> Result<()>,
    ) -> Result<()> {
        let file = files::real_path(&self.file);
        // Agents share some files, so one agent's lock is not enough. Windows cannot lock a folder.
        let folder = file.parent().and_then(|folder| fs_err::File::open(folder).ok());
        let _lock = folder.inspect(|folder| drop(folder.lock()));
        for _ in 0..ATTEMPTS {
            let before = read_text(&file)?;
            let after = self.edited(before.as_deref().unwrap_or_default())?;
            if after == before.as_deref().unwrap_or_default() {
                return Ok(());
            }
            let is_private = is_users && (before.is_none() || self.may_write_secret());
            let (keys, after_digest) = (self.keys.clone(), files::short_digest(&after));
            announce(Written {
                file: self.file.clone(),
                keys,
                before: before.clone(),
                after_digest,
            })?;
            if replace(&file, before.as_deref(), &after, is_private)? {
                return Ok(());
            }
        }
        Err(Error::plugin(format!("{} keeps changing", file.display())).recoverable())
    }
}

impl Written {
    /// Restores the old text, or only the old entry if the file has changed since.
    pub(crate) fn undo(&self) -> Result<()> {
        let Self { file, keys, before, after_digest } = self;
        let real = files::real_path(file);
        files::clear(&draft_of(&real))?;
        let now = read_text(&real)?;
        let is_as_written =
            now.as_ref().is_some_and(|now| files::short_digest(now) == *after_digest);
        let is_restored = match before {
            _ if now == *before || now.is_none() => true,
            Some(before) if is_as_written => replace(&real, now.as_deref(), before, false)?,
            None if is_as_written => fs_err::remove_file(real).is_ok(),
            _ => false,
        };
        if is_restored {
            return Ok(());
        }
        let content = parse(file, split_bom(before.as_deref().unwrap_or_default()).1)?;
        let inverse = match at(&content, keys) {
            serde_json::Value::Null => Edit::remove(file, keys),
            old => Edit::set(file, keys, old.clone()),
        };
        inverse.write(false, |_| Ok(()))
    }
}

/// Under one fixed name, what a killed run left behind is cleared by the next.
fn draft_of(file: &Path) -> PathBuf {
    let mut name = OsString::from(".amux-new-");
    name.push(file.file_name().unwrap_or_default());
    file.with_file_name(name)
}

/// Swaps in `new`, unless the file no longer holds `old`.
fn replace(file: &Path, old: Option<&str>, new: &str, is_private: bool) -> Result<bool> {
    let metadata = fs_err::metadata(file).ok();
    if metadata.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
        return Err(Error::plugin(format!("{} is read-only", file.display())));
    }
    let draft = draft_of(file);
    files::clear(&draft)?;
    let swap = || {
        let mut out = files::create_file(&draft, is_private || metadata.is_some())?;
        out.write_all(new.as_bytes())?;
        if let Some(metadata) = &metadata {
            #[cfg(unix)]
            keep_owner(&out, metadata);
            if !is_private {
                out.set_permissions(metadata.permissions())?;
            }
        }
        out.sync_all()?;
        let is_unchanged = read_text(file)?.as_deref() == old;
        if is_unchanged {
            let is_hard_linked = metadata.as_ref().is_some_and(has_other_names);
            // A file that is mounted by itself, as in a dev container, cannot be renamed over.
            let is_mounted = |cause: &std::io::Error| cause.kind() == ErrorKind::ResourceBusy;
            match (!is_hard_linked).then(|| fs_err::rename(&draft, file)) {
                Some(renamed) if !renamed.as_ref().is_err_and(is_mounted) => renamed?,
                _ => overwrite(file, new, out.metadata()?.permissions())?,
            }
        }
        Ok(is_unchanged)
    };
    let swapped = swap();
    files::clear(&draft)?;
    swapped
}

/// Writes into the file itself. Empty lines cover the old text's end until that is cut off, so the
/// file is whole at each step.
fn overwrite(file: &Path, new: &str, permissions: std::fs::Permissions) -> Result<()> {
    let mut out = fs_err::OpenOptions::new().write(true).open(file)?;
    let old = out.metadata()?;
    if old.permissions() != permissions {
        out.set_permissions(permissions)?;
    }
    let padding = usize::try_from(old.len()).unwrap_or(0).saturating_sub(new.len());
    out.write_all(format!("{new}{}", "\n".repeat(padding)).as_bytes())?;
    out.set_len(new.len() as u64)?;
    Ok(out.sync_all()?)
}

#[cfg(unix)]
fn has_other_names(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &std::fs::Metadata) -> bool {
    false
}

/// Only root can give a file away, and only root needs to.
#[cfg(unix)]
fn keep_owner(file: &fs_err::File, old: &std::fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid()));
}
