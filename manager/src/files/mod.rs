//! Small things about files and folders.

mod snapshot;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
pub(crate) use amux_package::is_executable;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

pub(crate) use self::snapshot::{Changes, Snapshot};

/// The file in a copy that says where it came from.
pub(crate) const RECEIPT: &str = ".amux.json";

/// Whether anything has that name, even a link that leads nowhere.
pub(crate) fn is_taken(path: &Path) -> bool {
    fs_err::symlink_metadata(path).is_ok()
}

/// Where `path` really is, with the links in as much of it as exists followed. A link that leads
/// nowhere is followed too, since writing to it would create its target.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some(existing) = path.ancestors().find(|above| is_taken(above)) else { break };
        let rest = path.strip_prefix(existing).unwrap_or(Path::new("")).to_owned();
        match (fs_err::canonicalize(existing), fs_err::read_link(existing)) {
            (Ok(real), _) => return real.join(rest).components().collect(),
            (_, Ok(target)) => path = existing.with_file_name("").join(target).join(rest),
            _ => break,
        }
    }
    path
}

/// Like [`real_path`], but if `path` is itself a link, it is that link.
pub(crate) fn real_entry(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => real_path(folder).join(name),
        None => path.to_owned(),
    }
}

/// Makes a folder that only the user can enter, and any above it as usual.
pub(crate) fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    fs_err::create_dir_all(folder.parent().unwrap_or(folder))?;
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let named = |cause: std::io::Error| {
        std::io::Error::new(cause.kind(), format!("failed to create {}: {cause}", folder.display()))
    };
    builder.recursive(true).create(folder).map_err(named)
}

/// Creates a file that does not exist yet. A private one is the user's alone.
pub(crate) fn create_file(file: &Path, is_private: bool) -> std::io::Result<fs_err::File> {
    let mut options = fs_err::OpenOptions::new();
    options.write(true).create_new(true);
    if is_private {
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options.open(file)
}

/// Makes a symbolic link to a folder.
pub(crate) fn link(target: &Path, link: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return fs_err::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return fs_err::os::windows::fs::symlink_dir(target, link);
}

/// Copies a file or a folder just as it is: with its `.git`, and with links as links.
pub(crate) fn copy_whole(from: &Path, to: &Path) -> std::io::Result<()> {
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let relative = entry.path().strip_prefix(from).unwrap_or(entry.path());
        let copy: PathBuf = to.join(relative).components().collect();
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(copy)?;
        } else if entry.file_type().is_symlink() {
            link(&fs_err::read_link(entry.path())?, &copy)?;
        } else if entry.file_type().is_file() {
            fs_err::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// Deletes what is at `path`, if anything. Of a link, only the link goes.
pub(crate) fn clear(path: &Path) -> std::io::Result<()> {
    match fs_err::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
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
        _ => Err(Error::plugin(
            "The plugin has no usable name; give it one with `amux install --name`",
        )),
    }
}

/// `path` without the ` (1)` that a browser puts before the ending of a second download.
pub(crate) fn without_download_number(path: &str) -> String {
    let plain = path.rsplit_once(" (").and_then(|(stem, rest)| {
        let (number, ending) = rest.split_once(").")?;
        number.parse::<u8>().is_ok().then(|| format!("{stem}.{ending}"))
    });
    plain.unwrap_or_else(|| path.to_owned())
}

/// The files under `folder`, relative to it and in order, without a receipt, or git's or npm's.
pub(crate) fn contents(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let is_ours = |name: &std::ffi::OsStr| name != ".git" && name != "node_modules";
    let entries = walk.filter_entry(|entry| is_ours(entry.file_name())).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != RECEIPT);
    files.filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_owned())).collect()
}

/// A digest of the names and bytes of a folder's files, and after a `+` of which are executable, if
/// any is. Receipts hold it, so it must not change.
pub(crate) fn digest(folder: &Path) -> Result<String> {
    let (mut all, mut executables) = (Sha256::new(), Vec::new());
    for file in contents(folder) {
        let (name, file) = (file.to_string_lossy().replace('\\', "/"), folder.join(&file));
        all.update(&name);
        all.update(Sha256::digest(fs_err::read(&file)?));
        executables.extend(is_executable(&file).then_some(name));
    }
    let bytes = hex::encode(all.finalize());
    Ok(if executables.is_empty() {
        bytes
    } else {
        format!("{bytes}+{}", short_digest(executables.join("\n")))
    })
}

/// 128 bits of the SHA-256 of `bytes`, in hex.
pub(crate) fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

/// Whether every file of `original` is in `copy` with the same bytes and mode. Agents add files of
/// their own.
pub(crate) fn is_copied(original: &Path, copy: &Path) -> bool {
    let read = |file: PathBuf| (is_executable(&file), fs_err::read(file).ok());
    contents(original).iter().all(|file| read(original.join(file)) == read(copy.join(file)))
}
