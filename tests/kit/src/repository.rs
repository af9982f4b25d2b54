//! A real git repository, for marketplaces and plugins to live in.

use std::path::{Path, PathBuf};
use std::process::Command;

/// A repository in a folder that the test owns.
pub struct Repository {
    folder: PathBuf,
}

impl Repository {
    /// Makes an empty one.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let repository = Self { folder: folder.into() };
        fs_err::create_dir_all(&repository.folder).unwrap();
        repository.git(&["init", "--initial-branch=main"]);
        repository
    }

    /// Its work tree.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its `file://` address.
    pub fn url(&self) -> String {
        url::Url::from_file_path(&self.folder).unwrap().into()
    }

    /// Writes each `(path, text)`, commits everything, and returns the commit's hash.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        for (path, text) in files {
            let path = self.folder.join(path);
            fs_err::create_dir_all(path.parent().unwrap()).unwrap();
            fs_err::write(path, text).unwrap();
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// What a git command prints there, without the settings of the machine's user.
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&self.folder);
        let ran = git.args(["-c", "user.name=Ada", "-c", "user.email=ada@a.test"]).args(args);
        let ran = ran.output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
        String::from_utf8_lossy(&ran.stdout).trim().to_owned()
    }
}
