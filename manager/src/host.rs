//! The machine, as far as agents care.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use amux_config::Settings;
use amux_fetch::process::Command;
use amux_model::{Error, Result, Scope};

use crate::files::real_path;

/// Where agents are looked for, and where they keep their files.
#[derive(Clone, Debug)]
pub struct Host {
    /// The user's home folder.
    pub home: PathBuf,
    /// The folder that a project install is for.
    pub project: PathBuf,
    /// The environment, whose `PATH` finds agents and whose other variables move their folders.
    pub variables: BTreeMap<OsString, OsString>,
    /// amux's own settings.
    pub settings: Settings,
}

impl Host {
    /// This process's home, current folder and environment.
    pub fn current(settings: Settings) -> Result<Self> {
        Ok(Self {
            home: etcetera::home_dir().map_err(Error::config)?,
            project: std::env::current_dir()?,
            variables: std::env::vars_os().collect(),
            settings,
        })
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        let is_named =
            |known: &OsString| known == name || (cfg!(windows) && known.eq_ignore_ascii_case(name));
        let found = self.variables.iter().find(|(known, _)| is_named(known));
        found.map(|(_, value)| value.as_os_str()).filter(|value| !value.is_empty())
    }

    /// The folder that `variable` names, or else `default` under the home folder.
    pub(crate) fn folder(&self, variable: &str, default: &str) -> PathBuf {
        match self.variable(variable) {
            Some(path) => self.resolve(Path::new(path), &self.project),
            None => self.home.join(default),
        }
    }

    /// `path` as a whole path, where it begins with `~` or is relative to `base`.
    pub(crate) fn resolve(&self, path: &Path, base: &Path) -> PathBuf {
        let whole = path.strip_prefix("~").map_or_else(|_| base.join(path), |p| self.home.join(p));
        let mut tidy = PathBuf::new();
        for part in whole.components() {
            if part == std::path::Component::ParentDir {
                tidy.pop();
            } else {
                tidy.push(part);
            }
        }
        tidy
    }

    /// Where `program` is. Windows shims such as `codex.cmd` are found too.
    pub(crate) fn find(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        which::which_in(program, self.variable("PATH"), &self.project).ok()
    }

    /// `program`, to run in `folder` with this home and environment. They need not be this
    /// process's, and an agent must change the very files that amux reads.
    pub(crate) fn command(&self, program: &Path, folder: &Path) -> Command {
        let command = Command::new(program).current_dir(folder);
        let bare = std::env::vars_os().fold(command, |command, (name, _)| command.env_remove(name));
        let command = self.variables.iter().fold(bare, |command, (k, v)| command.env(k, v));
        command.env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, &self.home)
    }

    /// Whether the current folder can be a project. In the home folder, a project's files would be
    /// the user's own.
    pub(crate) fn has_project(&self) -> bool {
        real_path(&self.project) != real_path(&self.home)
    }

    /// The top of the git repository that the project is in. A home folder that is kept in git
    /// does not make one project of all that is in it.
    pub(crate) fn git_top(&self) -> Option<&Path> {
        let home = real_path(&self.home);
        let mut folders = self.project.ancestors().take_while(|it| *it != home && *it != self.home);
        folders.find(|folder| folder.join(".git").exists())
    }

    /// The top of the project's git repository, or else the project.
    pub(crate) fn repository(&self) -> &Path {
        self.git_top().unwrap_or(&self.project)
    }

    /// Whether `path`, as it is written, is one of the project's files and not one of the user's.
    pub(crate) fn is_projects(&self, path: &Path) -> bool {
        is_within(path, self.repository(), &self.home)
    }

    /// Whether `path` is in the project once its links are followed.
    pub(crate) fn is_really_in_project(&self, path: &Path) -> bool {
        self.holds(&real_path(path))
    }

    /// Whether the project holds `real`, a path with no link on the way to it.
    pub(crate) fn holds(&self, real: &Path) -> bool {
        is_within(real, &real_path(self.repository()), &real_path(&self.home))
    }

    /// `paths` in the project.
    pub(crate) fn in_project(&self, paths: &[&str]) -> Vec<(Scope, PathBuf)> {
        paths.iter().map(|path| (Scope::Project, self.project.join(path))).collect()
    }

    /// `paths` in the project, then in each folder above it that is in the same git repository.
    pub(crate) fn in_repository(&self, paths: &[&str]) -> Vec<(Scope, PathBuf)> {
        let top = self.repository();
        let folders = self.project.ancestors().take_while(|folder| folder.starts_with(top));
        folders.flat_map(|folder| paths.iter().map(|p| (Scope::Project, folder.join(p)))).collect()
    }
}

/// Whether `path` is in the project at `top`. Even a project that is around the home folder does
/// not own that.
fn is_within(path: &Path, top: &Path, home: &Path) -> bool {
    path.starts_with(top) && !(home.starts_with(top) && path.starts_with(home))
}
