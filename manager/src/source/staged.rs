//! A private copy of a plugin's files, which may be rewritten before it is installed.

use std::path::{Path, PathBuf};

use amux_fetch::archive;
use amux_model::{Error, Result, decode};
use amux_package::copy_contained;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::origin::FILE_ENDINGS;
use crate::files;

/// A plugin's files in a temporary folder, without links. It goes when this is dropped.
#[derive(Debug)]
pub(crate) struct Staged {
    pub folder: PathBuf,
    /// The version that its registry gives it.
    pub version: Option<String>,
    /// The commit that it was taken from.
    pub commit: Option<String>,
    /// Whether it came as one file, not as a folder or an archive.
    pub is_one_file: bool,
    /// What was left out, and why.
    pub skipped: Vec<String>,
    pub temporary: TempDir,
}

impl Staged {
    /// An empty folder. A plugin without a manifest is named after its folder.
    fn named(name: &str) -> Result<Self> {
        let temporary = tempfile::Builder::new().prefix("amux-").tempdir()?;
        let name = files::plain_name(name).unwrap_or_else(|_| "plugin".to_owned());
        let folder = temporary.path().join(name);
        fs_err::create_dir(&folder)?;
        Ok(Self {
            folder,
            version: None,
            commit: None,
            is_one_file: false,
            skipped: Vec::new(),
            temporary,
        })
    }

    /// A copy of `folder`, whose links may lead anywhere within `boundary`.
    pub(crate) fn copy_of(folder: &Path, boundary: &Path) -> Result<Self> {
        let mut staged = Self::named(&files::name_of(folder))?;
        staged.skipped = copy_contained(folder, boundary, &staged.folder)?;
        Ok(staged)
    }

    /// A copy of `folder` in the checkout at `root`, with what git has left out of it.
    pub(crate) fn of_commit(folder: &Path, root: &Path, commit: String) -> Result<Self> {
        let mut staged = Self { commit: Some(commit), ..Self::copy_of(folder, root)? };
        let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|it| it.file_name() != ".git").flatten() {
            let (path, kind) = (entry.path(), entry.file_type());
            let is_small = kind.is_file() && entry.metadata().is_ok_and(|it| it.len() < 200);
            // Git has no other empty folders.
            let what = if kind.is_dir() && fs_err::read_dir(path)?.next().is_none() {
                "it is a git submodule, which amux does not fetch"
            } else if is_small && fs_err::read(path)?.starts_with(b"version https://git-lfs") {
                "it is in Git LFS, and git-lfs has not fetched it"
            } else {
                continue;
            };
            let shown = path.strip_prefix(folder).unwrap_or(path).display();
            staged.skipped.push(format!("{shown}: missing, because {what}"));
        }
        Ok(staged)
    }

    /// Another copy, for another agent.
    pub(super) fn duplicate(&self) -> Result<Self> {
        Ok(Self {
            version: self.version.clone(),
            commit: self.commit.clone(),
            is_one_file: self.is_one_file,
            skipped: self.skipped.clone(),
            ..Self::copy_of(&self.folder, &self.folder)?
        })
    }

    /// An archive's content, or a folder that has `bytes` as its `SKILL.md`.
    pub(super) fn of_bytes(bytes: &[u8], path: &str) -> Result<Self> {
        let is_markdown = Path::new(path).extension().is_some_and(|e| e.eq_ignore_ascii_case("md"));
        let mut names = path.rsplit(['/', '\\']);
        let name = names.find(|name| !name.eq_ignore_ascii_case("SKILL.md")).unwrap_or_default();
        let name = FILE_ENDINGS.iter().fold(name, |name, end| name.trim_end_matches(end));
        let mut staged = Self::named(name)?;
        if archive::is_archive(bytes) {
            let unpacked = staged.temporary.path().join(".unpacked");
            let content = archive::unpack(bytes, &unpacked)?;
            staged.skipped = copy_contained(&content, &content, &staged.folder)?;
            return Ok(staged);
        }
        let text = decode(bytes);
        let text = text.trim();
        let is_page = ["<!doctype", "<html"]
            .iter()
            .any(|tag| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)));
        if text.is_empty() || is_page || !(is_markdown || text.starts_with("---")) {
            return Err(Error::plugin(format!("{path} is neither a skill's text nor an archive")));
        }
        fs_err::write(staged.folder.join("SKILL.md"), bytes)?;
        Ok(Self { is_one_file: true, ..staged })
    }
}
