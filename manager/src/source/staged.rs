//! A private copy of a plugin's files, which may be rewritten before it is installed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use amux_fetch::archive;
use amux_model::{Error, ErrorKind, Result, Source, decode};
use amux_package::copy_tracked;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::origin::file_ending;
use crate::files;

/// How the file begins that git keeps in the place of one in LFS.
const LFS_POINTER: &[u8] = b"version https://git-lfs";
/// The temporary folder that has an archive as it was packed.
const UNPACKED: &str = ".unpacked";

/// A plugin's files in a temporary folder, without links. It goes when this is dropped.
#[derive(Debug)]
pub(crate) struct Staged {
    pub folder: PathBuf,
    /// The version that its registry gives it.
    pub version: Option<String>,
    /// The commit that it was taken from.
    pub commit: Option<String>,
    /// The repository's folder that its registry pointed to, in place of a download.
    pub pointed_to: Option<Box<Source>>,
    /// Whether it is the built archive of a repository's release.
    pub is_release: bool,
    /// Whether it came as one file, not as a folder or an archive.
    pub is_one_file: bool,
    /// What was left out, and why.
    pub skipped: Vec<String>,
    /// Where it and its skills are in its repository, once links are followed.
    pub real_folders: Vec<String>,
    pub temporary: TempDir,
}

impl Staged {
    /// An empty folder. A plugin without a manifest is named after its folder.
    pub(crate) fn named(name: &str) -> Result<Self> {
        let temporary = tempfile::Builder::new().prefix("amux-").tempdir()?;
        let name = files::plain_name(name).unwrap_or_else(|_| "plugin".to_owned());
        let folder = temporary.path().join(name);
        fs_err::create_dir(&folder)?;
        Ok(Self {
            folder,
            version: None,
            commit: None,
            pointed_to: None,
            is_release: false,
            is_one_file: false,
            skipped: Vec::new(),
            real_folders: Vec::new(),
            temporary,
        })
    }

    /// A copy of `folder`, whose links may lead anywhere within `boundary`.
    pub(crate) fn copy_of(folder: &Path, boundary: &Path) -> Result<Self> {
        let mut staged = Self::named(&files::name_of(folder))?;
        staged.fill(folder, boundary, None)?;
        Ok(staged)
    }

    /// A copy of `folder` in the working tree at `top`, which tracks these files.
    pub(super) fn of_working_tree(
        folder: &Path,
        top: &Path,
        tracked: &BTreeSet<PathBuf>,
    ) -> Result<Self> {
        let mut staged = Self::named(&files::name_of(folder))?;
        staged.fill(folder, top, Some(tracked))?;
        Ok(staged)
    }

    /// A copy of `folder` in the checkout at `root`.
    pub(crate) fn of_commit(folder: &Path, root: &Path, commit: String) -> Result<Self> {
        let mut staged = Self { commit: Some(commit), ..Self::named(&files::name_of(folder))? };
        staged.fill(folder, root, None)?;
        let skills = files::contents(&staged.folder)
            .into_iter()
            .filter(|it| files::name_of(it).eq_ignore_ascii_case("SKILL.md"));
        let skills = skills
            .filter_map(|file| Some(files::real_path(&folder.join(file)).parent()?.to_owned()));
        let root = files::real_path(root);
        let in_repository =
            |real: PathBuf| Some(real.strip_prefix(&root).ok()?.to_str()?.replace('\\', "/"));
        staged.real_folders =
            skills.chain([files::real_path(folder)]).filter_map(in_repository).collect();
        Ok(staged)
    }

    /// Another copy, for another agent: of all of it, or of the folder `inside` it.
    pub(super) fn duplicate(&self, inside: &Path) -> Result<Self> {
        let relative = archive::relative_path(&inside.to_string_lossy())?;
        // An archive's only folder is dropped as its wrapper, but may be the one that is asked for.
        let unpacked = self.temporary.path().join(UNPACKED);
        let top = if self.folder.join(&relative).is_dir() { &self.folder } else { &unpacked };
        let folder = top.join(relative);
        if !folder.is_dir() {
            let message = format!("The archive has no folder '{}'", inside.display());
            return Err(Error::plugin(message).with_kind(ErrorKind::NotFound));
        }
        let prefix = inside.to_string_lossy();
        Ok(Self {
            version: self.version.clone(),
            commit: self.commit.clone(),
            pointed_to: self.pointed_to.clone(),
            real_folders: self.real_folders.clone(),
            is_one_file: self.is_one_file,
            skipped: self.skipped.iter().filter(|it| it.starts_with(&*prefix)).cloned().collect(),
            ..Self::copy_of(&folder, top)?
        })
    }

    /// `error` with what was left out of the copy, which may be why it cannot be used.
    pub(crate) fn explain(&self, error: Error) -> Error {
        explain(error, &self.skipped)
    }

    fn fill(
        &mut self,
        folder: &Path,
        boundary: &Path,
        tracked: Option<&BTreeSet<PathBuf>>,
    ) -> Result<()> {
        self.skipped = copy_tracked(folder, boundary, tracked, &self.folder)?;
        let has_submodules = self.commit.is_some()
            || [boundary, folder].iter().any(|top| top.join(".gitmodules").exists());
        self.skipped.extend(left_out_by_git(&self.folder, folder, has_submodules));
        Ok(())
    }

    /// An archive's content, or a folder that has `bytes` as its `SKILL.md`.
    pub(super) fn of_bytes(bytes: &[u8], path: &str) -> Result<Self> {
        let is_markdown = Path::new(path).extension().is_some_and(|e| e.eq_ignore_ascii_case("md"));
        let plain = files::without_download_number(path);
        let mut names = plain.rsplit(['/', '\\']);
        let name = names.find(|name| !name.eq_ignore_ascii_case("SKILL.md")).unwrap_or_default();
        let name = &name[..name.len() - file_ending(name).map_or(0, str::len)];
        let mut staged = Self::named(name)?;
        if archive::is_archive(bytes) {
            let unpacked = staged.temporary.path().join(UNPACKED);
            let content = archive::unpack(bytes, &unpacked)?;
            staged.fill(&content, &unpacked, None)?;
            return Ok(staged);
        }
        let text = decode(bytes);
        let text = text.trim();
        let is_page = ["<!doctype", "<html"]
            .iter()
            .any(|tag| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)));
        if text.is_empty() || is_page || !(is_markdown || text.starts_with("---")) {
            let archive = "a zip, tar or tar.gz archive";
            return Err(Error::plugin(format!("{path} is neither a skill's text nor {archive}")));
        }
        fs_err::write(staged.folder.join("SKILL.md"), bytes)?;
        Ok(Self { is_one_file: true, ..staged })
    }
}

/// `error` with the first few lines of what is `missing`.
pub(super) fn explain(error: Error, missing: &[String]) -> Error {
    let lines = missing.iter().take(10).map(|line| format!("\n  {line}"));
    let lines = lines.collect::<Vec<_>>().concat();
    error.reworded(|message| format!("{message}{lines}"))
}

/// A line for each submodule and each LFS file that is missing from `copy`, a copy of `original`.
pub(super) fn left_out_by_git(copy: &Path, original: &Path, has_submodules: bool) -> Vec<String> {
    let entries = WalkDir::new(copy).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != ".git").flatten();
    let missing = |entry: walkdir::DirEntry| {
        let relative = entry.path().strip_prefix(copy).ok()?;
        let is_small = entry.file_type().is_file() && entry.metadata().ok()?.len() < 200;
        // Git has no other empty folders.
        let why = if entry.file_type().is_dir() && has_submodules {
            let is_empty = fs_err::read_dir(original.join(relative)).ok()?.next().is_none();
            is_empty.then_some("it is a git submodule, which amux does not fetch")?
        } else if is_small && fs_err::read(entry.path()).ok()?.starts_with(LFS_POINTER) {
            "it is in Git LFS, and git-lfs has not fetched it"
        } else {
            return None;
        };
        let shown = if entry.depth() == 0 { Path::new(entry.file_name()) } else { relative };
        Some(format!("{}: missing, because {why}", shown.display()))
    };
    entries.filter_map(missing).collect()
}
