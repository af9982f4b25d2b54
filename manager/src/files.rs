//! Small things about files and folders.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::receipt::RECEIPT;

/// A hidden neighbour of `path`, for its next or last content.
pub(crate) fn beside(path: &Path, role: &str) -> PathBuf {
    let mut name = OsString::from(format!(".amux-{role}-"));
    name.push(path.file_name().unwrap_or_default());
    path.with_file_name(name)
}

/// Where `path` waits while it is being replaced. Agents would load even a hidden neighbour, so
/// this is one folder further down.
pub(crate) fn aside(path: &Path) -> PathBuf {
    beside(path, "old").join("content")
}

/// Whether anything has that name, even a link that leads nowhere.
pub(crate) fn is_taken(path: &Path) -> bool {
    fs_err::symlink_metadata(path).is_ok()
}

/// Whether other users of this machine can reach and read `file`.
pub(crate) fn is_public(file: &Path) -> bool {
    #[cfg(unix)]
    let allows = |path: &Path, bit: u32| {
        use std::os::unix::fs::MetadataExt;
        fs_err::metadata(path).is_ok_and(|metadata| metadata.mode() & bit != 0)
    };
    #[cfg(not(unix))]
    let allows = |_: &Path, _: u32| false;
    allows(file, 0o004) && file.ancestors().skip(1).all(|folder| allows(folder, 0o001))
}

/// Deletes what is at `path`, if anything. Of a link, only the link goes.
pub(crate) fn clear(path: &Path) -> std::io::Result<()> {
    match fs_err::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(metadata) if metadata.is_dir() || (cfg!(windows) && path.is_dir()) => {
            fs_err::remove_dir_all(path)
        }
        found => found.and_then(|_| fs_err::remove_file(path)),
    }
}

/// What a folder holds, in order, without hidden entries. Nothing if it cannot be read.
pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| !name_of(path).starts_with('.'));
    paths.sort();
    paths
}

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// When `path` came to be, or last changed where the file system does not tell.
pub(crate) fn created_at(path: &Path) -> Timestamp {
    let metadata = fs_err::symlink_metadata(path);
    let time = metadata.and_then(|metadata| metadata.created().or_else(|_| metadata.modified()));
    time.ok().and_then(|time| time.try_into().ok()).unwrap_or_default()
}

/// A stranger's name as the name of one folder or one settings entry.
pub(crate) fn plain_name(name: &str) -> Result<String> {
    let words = name.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match joined.trim_matches(['-', '.']) {
        plain if (1..=128).contains(&plain.len()) => Ok(plain.to_owned()),
        _ => Err(Error::plugin("The plugin has no usable name; give it one with `--name`")),
    }
}

/// The files under `folder`, relative to it and in order, without a receipt, or git's or npm's.
pub(crate) fn contents(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let is_ours = |name: &std::ffi::OsStr| name != ".git" && name != "node_modules";
    let entries = walk.filter_entry(|entry| is_ours(entry.file_name())).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != RECEIPT);
    files.filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_owned())).collect()
}

/// A digest of the names and bytes of a folder's files.
pub(crate) fn digest(folder: &Path) -> Result<String> {
    let mut all = Sha256::new();
    for file in contents(folder) {
        all.update(file.to_string_lossy().replace('\\', "/"));
        all.update(Sha256::digest(fs_err::read(folder.join(file))?));
    }
    Ok(all.finalize().iter().fold(String::new(), |hex, byte| format!("{hex}{byte:02x}")))
}

/// Whether every file of `original` is in `copy` with the same bytes. Agents add files of their own.
pub(crate) fn is_copied(original: &Path, copy: &Path) -> bool {
    let read = |folder: &Path, file| fs_err::read(folder.join(file)).ok();
    contents(original).iter().all(|file| read(original, file) == read(copy, file))
}
