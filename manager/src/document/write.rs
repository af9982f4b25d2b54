//! Puts an edit on disk all at once, and takes it back.

use std::io::Write;
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};

use super::{Edit, at, parse, read_text};

/// An agent that is running may save the same file at any moment.
const ATTEMPTS: usize = 5;

/// An edit that has been made.
pub(crate) struct Written {
    edit: Edit,
    before: Option<String>,
    after: String,
}

impl Edit {
    /// Fails as [`Edit::write`] would, but changes nothing.
    pub(crate) fn rehearse(&self) -> Result<()> {
        self.edited(&read_text(&self.file)?.unwrap_or_default()).map(drop)
    }

    /// Edits the file, whose folder exists.
    pub(crate) fn write(&self) -> Result<Written> {
        let file = behind_links(&self.file);
        // Agents share some files, so one agent's lock is not enough. Windows cannot lock a folder.
        let folder = file.parent().and_then(|folder| fs_err::File::open(folder).ok());
        let _lock = folder.inspect(|folder| drop(folder.lock()));
        for _ in 0..ATTEMPTS {
            let before = read_text(&file)?;
            let old = before.as_deref().unwrap_or_default();
            let after = self.edited(old)?;
            if after == old || replace(&file, before.as_deref(), &after, !self.secrets.is_empty())?
            {
                return Ok(Written { edit: self.clone(), before, after });
            }
        }
        Err(Error::plugin(format!("{} keeps changing", file.display())).recoverable())
    }
}

impl Written {
    /// Restores the old text, or only the old entry if the file has changed since.
    pub(crate) fn undo(&self) -> Result<()> {
        let Edit { file, keys, .. } = &self.edit;
        let real = behind_links(file);
        let is_restored = match &self.before {
            Some(before) => replace(&real, Some(&self.after), before, false)?,
            None if read_text(&real)?.as_ref() == Some(&self.after) => {
                fs_err::remove_file(real).is_ok()
            }
            None => false,
        };
        if !is_restored {
            let text = self.before.as_deref().unwrap_or_default();
            match at(&parse(file, text.trim_start_matches(super::BOM))?, keys) {
                serde_json::Value::Null => Edit::remove(file, keys).write()?,
                old => Edit::set(file, keys, old.clone()).write()?,
            };
        }
        Ok(())
    }
}

/// The file that a link leads to, even if that does not exist yet.
fn behind_links(file: &Path) -> PathBuf {
    fs_err::canonicalize(file).unwrap_or_else(|_| match fs_err::read_link(file) {
        Ok(target) => file.with_file_name("").join(target),
        Err(_) => file.to_owned(),
    })
}

/// Swaps in `new`, unless the file no longer holds `old`.
fn replace(file: &Path, old: Option<&str>, new: &str, is_private: bool) -> Result<bool> {
    let metadata = fs_err::metadata(file).ok();
    if metadata.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
        return Err(Error::plugin(format!("{} is read-only", file.display())));
    }
    // Under one fixed name, what a killed run left behind is cleared by the next.
    let draft = crate::files::beside(file, "new");
    crate::files::clear(&draft)?;
    let swap = || {
        let mut out = create(&draft, is_private || metadata.is_some())?;
        out.write_all(new.as_bytes())?;
        if let Some(metadata) = &metadata {
            #[cfg(unix)]
            keep_owner(&out, metadata);
            out.set_permissions(metadata.permissions())?;
        }
        out.sync_all()?;
        let is_unchanged = read_text(file)?.as_deref() == old;
        if is_unchanged {
            fs_err::rename(&draft, file)?;
        }
        Ok(is_unchanged)
    };
    let swapped = swap();
    crate::files::clear(&draft)?;
    swapped
}

fn create(file: &Path, is_private: bool) -> std::io::Result<fs_err::File> {
    let mut options = fs_err::OpenOptions::new();
    options.write(true).create_new(true);
    if is_private {
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options.open(file)
}

/// Only root can give a file away, and only root needs to.
#[cfg(unix)]
fn keep_owner(file: &fs_err::File, old: &std::fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid()));
}
