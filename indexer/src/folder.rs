//! The data folder: where each thing is, and who may change it.
//!
//! ```text
//! current.json          the published index and each registry's health; replaced atomically
//! index/build-*/        the index that it names
//! index.lock            held while those two change
//! store/NAME.redb       one registry's records
//! store/NAME.lock       held while it is crawled
//! store/NAME.scratch/   that crawl's downloads
//! store/NAME.details/   what `info` has fetched
//! ```

use std::fs::TryLockError;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use fs_err::File;

#[derive(Clone, Copy)]
pub(crate) struct Folder<'a>(pub &'a Path);

impl Folder<'_> {
    pub fn manifest(self) -> PathBuf {
        self.0.join("current.json")
    }

    pub fn indexes(self) -> PathBuf {
        self.0.join("index")
    }

    pub fn marks(self) -> PathBuf {
        self.0.join("unavailable")
    }

    pub fn stores(self) -> PathBuf {
        self.0.join("store")
    }

    pub fn store(self, registry: &str) -> PathBuf {
        self.part(registry, "redb")
    }

    pub fn scratch(self, registry: &str) -> PathBuf {
        self.part(registry, "scratch")
    }

    pub fn details(self, registry: &str) -> PathBuf {
        self.part(registry, "details")
    }

    fn part(self, registry: &str, extension: &str) -> PathBuf {
        self.stores().join(format!("{registry}.{extension}"))
    }

    pub fn index_lock(self) -> Result<Lock> {
        self.lock(&self.0.join("index.lock"))
    }

    pub fn registry_lock(self, registry: &str) -> Result<Lock> {
        self.lock(&self.part(registry, "lock"))
    }

    fn lock(self, path: &Path) -> Result<Lock> {
        let file = fs_err::create_dir_all(self.stores())
            .and_then(|()| File::options().create(true).append(true).open(path));
        file.map(Lock).map_err(unwritable)
    }
}

pub(crate) fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::config(format!("Cannot write to the data folder: {cause}"))
}

/// The system releases a lock when its holder ends, however that happens.
pub(crate) struct Lock(File);

impl Lock {
    pub fn try_take(&self) -> Result<bool> {
        match self.0.file().try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(cause)) => Err(unwritable(cause)),
        }
    }

    pub fn take(&self) -> Result<()> {
        self.0.file().lock().map_err(unwritable)
    }
}

/// Removes a file or a folder, if it is there.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    let removed =
        if path.is_dir() { fs_err::remove_dir_all(path) } else { fs_err::remove_file(path) };
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Writes a file so that a reader, or a crash, finds the old content or all of the new.
pub(crate) fn replace<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let beside = path.parent().unwrap_or(Path::new("."));
    let mut new =
        tempfile::Builder::new().prefix(UNFINISHED).make_in(beside, |it| File::create_new(it))?;
    let written = write(new.as_file_mut())?;
    new.as_file().sync_all()?;
    let unplaced =
        |error: tempfile::PersistError<File>| Error::from(error.error).context(path.display());
    new.persist(path).map_err(unplaced)?;
    Ok(written)
}

/// How the name of a file that is still being written begins.
pub(crate) const UNFINISHED: &str = ".amux-unfinished-";
