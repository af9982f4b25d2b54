//! Locks that make changes to one agent take turns.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use amux_model::{Error, ErrorCode, Result};
use same_file::Handle;
use serde_json::json;

use crate::files;
use crate::target::{LockKind, Target};

const POLL: Duration = Duration::from_millis(20);
const AGENTS_LOCK_TIMEOUT: Duration = Duration::from_secs(45);

/// amux's lock on one agent's files. It leaves nothing behind when it is dropped.
pub(super) struct Lock {
    /// The agent's commands hold this too, so the lock outlasts a killed amux for as long as they do.
    pub file: Arc<std::fs::File>,
    path: PathBuf,
    /// The folders that were made for it, the innermost first.
    made: Vec<PathBuf>,
}

impl Lock {
    /// Waits for the lock, for at most `timeout`.
    pub(super) async fn take(target: &Target, timeout: Duration) -> Result<Self> {
        let folder = target.state_folder();
        let above = folder.ancestors().skip(1).take_while(|above| !above.exists());
        let made: Vec<_> =
            [folder.as_path()].into_iter().chain(above).map(Path::to_owned).collect();
        let (path, start) = (folder.join("lock"), Instant::now());
        loop {
            match try_lock(&folder, &path) {
                Ok(Some(file)) => return Ok(Self { file: file.into(), path, made }),
                // Whoever had the lock has just removed the folder.
                Err(cause)
                    if cause.kind() == std::io::ErrorKind::NotFound
                        && start.elapsed() < timeout => {}
                Err(cause) => return Err(Error::plugin(&cause).with_source(cause)),
                Ok(None) if start.elapsed() < timeout => {}
                Ok(None) => {
                    return Err(Error::new(
                        ErrorCode::Timeout,
                        format!("Another amux is still changing {}", target.agent),
                    ));
                }
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A folder that has something in it by now stays.
        let _ = fs_err::remove_file(&self.path);
        let _ = self.made.iter().try_for_each(fs_err::remove_dir);
    }
}

fn try_lock(folder: &Path, path: &Path) -> std::io::Result<Option<std::fs::File>> {
    files::create_private_folder(folder)?;
    let file =
        fs_err::OpenOptions::new().read(true).write(true).create(true).open(path)?.into_file();
    match file.try_lock() {
        Err(std::fs::TryLockError::WouldBlock) => return Ok(None),
        locked => locked.map_err(std::io::Error::from)?,
    }
    // The last holder deletes the file, and a lock on a deleted file keeps nobody out.
    let is_current = Handle::from_path(path).ok() == Some(Handle::from_file(file.try_clone()?)?);
    Ok(is_current.then_some(file))
}

/// The agent's own lock on one of its files.
pub(super) struct AgentsLock(PathBuf);

impl AgentsLock {
    /// Waits for the lock, if the agent locks `file`.
    pub(super) async fn take(target: &Target, file: &Path) -> Result<Option<Self>> {
        let Some((_, kind)) = target.facts.locks.iter().find(|(locked, _)| locked == file) else {
            return Ok(None);
        };
        let (path, start) = (file.with_added_extension("lock"), Instant::now());
        loop {
            match kind.create(&path) {
                Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {}
                made => return Ok(made.map(|()| Some(Self(path)))?),
            }
            tracing::debug!("waiting for {}", path.display());
            let touched = fs_err::metadata(&path).and_then(|it| it.modified());
            if touched.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > kind.stale_after())) {
                // Another process may be clearing it too.
                let _ = files::clear(&path);
            }
            if start.elapsed() > AGENTS_LOCK_TIMEOUT {
                let message = format!("{} still holds {}", target.agent, path.display());
                return Err(Error::new(ErrorCode::Timeout, message));
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

impl Drop for AgentsLock {
    fn drop(&mut self) {
        // At worst it goes stale.
        let _ = files::clear(&self.0);
    }
}

impl LockKind {
    fn create(self, path: &Path) -> std::io::Result<()> {
        match self {
            Self::Folder => fs_err::create_dir(path),
            Self::PidFile => {
                let holder =
                    json!({"pid": std::process::id(), "createdAt": jiff::Timestamp::now()});
                write!(fs_err::File::create_new(path)?, "{holder}")
            }
        }
    }

    /// The age at which the agents themselves take it for abandoned.
    fn stale_after(self) -> Duration {
        Duration::from_secs(match self {
            Self::Folder => 10,
            Self::PidFile => 30,
        })
    }
}
