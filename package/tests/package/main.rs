//! Packages on disk, as their authors write them.

mod behaviour;
mod copy;
mod corpus;
mod discover;
mod launch;
mod layouts;
mod marketplace;
mod skill;
mod standard;

use std::path::{Path, PathBuf};

use amux_package::Package;
use proptest::test_runner::{Config, RngSeed};

fn seeded(seed: u64) -> Config {
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

fn skill(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Does {name}.\n---\n")
}

/// A package in a throw-away folder, with room beside it for what lies outside.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs_err::create_dir(folder.root()).unwrap();
        for (path, text) in files {
            folder.write(path, text);
        }
        folder
    }

    fn root(&self) -> PathBuf {
        self.0.path().join("demo")
    }

    #[track_caller]
    fn load(&self) -> Package {
        Package::load(&self.root()).unwrap()
    }

    fn place(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.root().join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, path: &str, text: &str) {
        fs_err::write(self.place(path), text).unwrap();
    }

    #[cfg(unix)]
    fn link(&self, path: &str, to: &str) {
        fs_err::os::unix::fs::symlink(to, self.place(path)).unwrap();
    }
}
