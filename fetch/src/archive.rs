//! Unpacks a stranger's zip, tar or tar.gz, within limits and never outside its target.

use std::io::{Cursor, Read};
use std::path::{Component, Path, PathBuf};

use amux_model::{Error, Result};
use base64::Engine;
use sha2::{Digest, Sha256, Sha512};

/// The most that an archive may unpack to.
pub const MAX_BYTES: u64 = 512 << 20;
/// The most files, folders and links in an archive.
pub const MAX_ENTRIES: usize = 50_000;
/// The most folders that a path may pass through.
pub const MAX_DEPTH: usize = 32;
const MAX_LINK_BYTES: u64 = 4096;
/// Tar reads a long name into memory whole, so headers have a budget of their own.
const MAX_HEADER_BYTES: u64 = 1 << 20;

const ZIP: &[u8] = b"PK";
const GZIP: &[u8] = b"\x1f\x8b";

/// What a desktop adds to the folders that it shows or compresses.
const LITTER: [&str; 4] = ["__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"];

/// The ending by which `name` is an archive's, in lower case.
pub fn ending_of(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    [".zip", ".tgz", ".tar.gz", ".tar", ".skill", ".vsix"].into_iter().find(|it| name.ends_with(it))
}

/// Whether `bytes` begin like a zip, a tar or a gzip file.
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(GZIP) || is_tar(bytes)
}

fn is_tar(bytes: &[u8]) -> bool {
    bytes.get(257..262) == Some(b"ustar")
}

/// Checks `bytes` against `sha256:HEX`, bare hex, or npm's `sha512-BASE64` or `sha256-BASE64`.
pub fn check_digest(bytes: &[u8], digest: &str) -> Result<()> {
    let digest = digest.trim();
    let (algorithm, expected) = digest.split_once([':', '-']).unwrap_or(("sha256", digest));
    let actual = match algorithm.to_ascii_lowercase().as_str() {
        "sha256" => Sha256::digest(bytes).to_vec(),
        "sha512" => Sha512::digest(bytes).to_vec(),
        _ => return Err(Error::plugin(format!("cannot check a digest of kind '{algorithm}'"))),
    };
    let hex = hex::encode(&actual);
    let base64 = base64::engine::general_purpose::STANDARD.encode(&actual);
    if expected.eq_ignore_ascii_case(&hex) || expected == base64 {
        return Ok(());
    }
    Err(Error::plugin(format!("the download has digest {algorithm}:{hex}, not {digest}")))
}

/// Unpacks `bytes` into `target`, which must not exist yet, and is not made if they are refused.
///
/// Gives the folder with the content: `target`, or the one folder that wraps everything, such as
/// npm's `package/`.
pub fn unpack(bytes: &[u8], target: &Path) -> Result<PathBuf> {
    fs_err::create_dir(target)?;
    let mut tree =
        Tree { root: fs_err::canonicalize(target)?, bytes: 0, entries: 0, links: Vec::new() };
    let filled = if is_tar(bytes) {
        tree.add_tar(bytes)
    } else if bytes.starts_with(ZIP) {
        tree.add_zip(bytes)
    } else if bytes.starts_with(GZIP) {
        tree.add_tar(flate2::read::MultiGzDecoder::new(bytes))
    } else {
        Err(Error::plugin("it is neither a zip nor a tar.gz"))
    };
    if let Err(error) = filled.and_then(|()| tree.make_links()) {
        fs_err::remove_dir_all(target)?;
        return Err(Error::plugin(error).context("archive refused"));
    }
    let top = fs_err::read_dir(target)?.take(2).collect::<Result<Vec<_>, _>>()?;
    match top.as_slice() {
        [only] if only.file_type()?.is_dir() => Ok(only.path()),
        _ => Ok(target.to_owned()),
    }
}

enum Kind {
    Folder,
    File { mode: u32 },
    Link(PathBuf),
    HardLink(String),
}

struct Tree {
    root: PathBuf,
    bytes: u64,
    entries: usize,
    /// Links are made last, so that nothing is ever written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Tree {
    fn add_zip(&mut self, bytes: &[u8]) -> Result<()> {
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(Error::plugin)?;
        for place in 0..zip.len() {
            let mut entry = zip.by_index(place).map_err(Error::plugin)?;
            let name = entry.name().map_err(Error::plugin)?.into_owned();
            let kind = if entry.is_dir() {
                Kind::Folder
            } else if entry.is_symlink() {
                Kind::Link(std::io::read_to_string((&mut entry).take(MAX_LINK_BYTES))?.into())
            } else {
                Kind::File { mode: entry.unix_mode().unwrap_or(0) }
            };
            self.add(&name, kind, entry.size(), &mut entry)?;
        }
        Ok(())
    }

    fn add_tar(&mut self, bytes: impl Read) -> Result<()> {
        let allowance = std::cell::Cell::new(MAX_HEADER_BYTES);
        let mut tar = tar::Archive::new(Rationed(bytes, &allowance));
        for entry in tar.entries()? {
            let mut entry = entry?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let link = entry.link_name()?.unwrap_or_default().into_owned();
            let kind = match entry.header().entry_type() {
                tar::EntryType::Directory => Kind::Folder,
                tar::EntryType::Symlink => Kind::Link(link),
                tar::EntryType::Link => Kind::HardLink(link.to_string_lossy().into_owned()),
                tar::EntryType::Regular => Kind::File { mode: entry.header().mode().unwrap_or(0) },
                tar::EntryType::XGlobalHeader => continue,
                _ => return Err(Error::plugin(format!("'{name}' is not a file, folder or link"))),
            };
            allowance.set(entry.size().min(MAX_BYTES) + MAX_HEADER_BYTES);
            self.add(&name, kind, entry.size(), &mut entry)?;
            allowance.set(MAX_HEADER_BYTES);
        }
        Ok(())
    }

    fn add(&mut self, name: &str, kind: Kind, size: u64, content: &mut dyn Read) -> Result<()> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(Error::plugin(format!("it has more than {MAX_ENTRIES} entries")));
        }
        let path = self.place(name)?;
        // macOS's tar keeps the attributes of each file in another, called `._NAME`.
        let is_litter = |part: &str| LITTER.contains(&part) || part.starts_with("._");
        if path == self.root || name.split(['/', '\\']).any(is_litter) {
            return Ok(());
        }
        fs_err::create_dir_all(path.parent().unwrap_or(&self.root))?;
        match kind {
            Kind::Folder => fs_err::create_dir_all(path)?,
            // A Python environment links to its maker's interpreter, and works nowhere else.
            Kind::Link(_) if name.split('/').any(|part| matches!(part, ".venv" | "venv")) => {}
            Kind::Link(to) => self.links.push((path, to)),
            Kind::HardLink(to) => {
                let original = self.place(&to)?;
                self.spend(fs_err::metadata(&original)?.len())?;
                fs_err::copy(original, path)?;
            }
            Kind::File { mode } => {
                self.spend(size)?;
                std::io::copy(&mut content.take(size), &mut create(&path, mode)?)?;
                if content.read(&mut [0])? > 0 {
                    return Err(Error::plugin(format!("'{name}' is larger than it claims")));
                }
            }
        }
        Ok(())
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            return Err(Error::plugin(format!("it unpacks to more than {} MiB", MAX_BYTES >> 20)));
        }
        Ok(())
    }

    fn place(&self, name: &str) -> Result<PathBuf> {
        let relative = relative_path(name)?;
        if relative.components().count() > MAX_DEPTH {
            return Err(Error::plugin(format!("'{name}' is more than {MAX_DEPTH} folders deep")));
        }
        Ok(self.root.join(relative))
    }

    fn make_links(&self) -> Result<()> {
        let escapes = |path: &Path| {
            let name = path.strip_prefix(&self.root).unwrap_or(path).display();
            Error::plugin(format!("the link '{name}' leads outside it"))
        };
        for (path, to) in &self.links {
            let depth = path.components().count() - self.root.components().count() - 1;
            let stays = to.components().try_fold(depth, |depth, part| match part {
                Component::Normal(_) => Some(depth + 1),
                Component::CurDir => Some(depth),
                Component::ParentDir => depth.checked_sub(1),
                Component::RootDir | Component::Prefix(_) => None,
            });
            stays.ok_or_else(|| escapes(path))?;
            #[cfg(unix)]
            fs_err::os::unix::fs::symlink(to, path)?;
            #[cfg(not(unix))]
            fs_err::copy(path.with_file_name(to), path)?;
        }
        // Links that each look harmless can lead out through one another.
        for (path, _) in &self.links {
            match fs_err::canonicalize(path) {
                Ok(real) if real.starts_with(&self.root) => {}
                Ok(_) => return Err(escapes(path)),
                Err(_) => fs_err::remove_file(path)?,
            }
        }
        Ok(())
    }
}

/// A stranger's relative path, with either kind of slash. `..` and absolute paths are refused.
pub fn relative_path(name: &str) -> Result<PathBuf> {
    let has_drive = matches!(name.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if name.starts_with(['/', '\\']) || has_drive {
        return Err(Error::validation(format!("'{name}' is an absolute path")));
    }
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    if parts.clone().any(|part| part == ".." || (cfg!(windows) && part.contains(':'))) {
        return Err(Error::validation(format!("'{name}' leads outside its folder")));
    }
    Ok(parts.collect())
}

/// Only the executable bit of `mode` is kept.
fn create(path: &Path, mode: u32) -> std::io::Result<fs_err::File> {
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if mode & 0o111 == 0 { 0o644 } else { 0o755 },
    );
    options.write(true).create(true).truncate(true).open(path)
}

/// A reader that fails once it has given its allowance.
struct Rationed<'a, R>(R, &'a std::cell::Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        let count = self.0.read(into)?;
        let left = self.1.get().checked_sub(count as u64);
        self.1.set(left.ok_or_else(|| std::io::Error::other("an entry's header is too large"))?);
        Ok(count)
    }
}
