//! The ways in which a store can be unusable.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::Path;

use amux_model::Error;

#[derive(Debug)]
pub(crate) enum Fault {
    Damaged(String),
    Newer,
    /// The file may be sound: the disk is full, say.
    Failed(String),
}

impl Fault {
    pub fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub fn at(self, path: &Path) -> Error {
        let file = path.display();
        match self {
            Self::Damaged(cause) => Error::config(format!(
                "The store {file} is damaged ({cause}); `amux refresh` crawls that registry anew"
            )),
            Self::Newer => from_newer_amux(path),
            Self::Failed(cause) => Error::config(format!("Cannot use the store {file}: {cause}")),
        }
    }
}

pub(crate) fn from_newer_amux(path: &Path) -> Error {
    Error::config(format!(
        "{} was written by a newer amux, and is left untouched; upgrade, or use another `--data-dir`",
        path.display()
    ))
}

impl<Cause: Into<redb::Error>> From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        match cause.into() {
            redb::Error::Io(cause) => match cause.kind() {
                ErrorKind::InvalidData | ErrorKind::UnexpectedEof => Self::damaged(cause),
                _ => Self::Failed(cause.to_string()),
            },
            redb::Error::Corrupted(cause) => Self::Damaged(cause),
            cause @ (redb::Error::TableDoesNotExist(_)
            | redb::Error::TableTypeMismatch(_)
            | redb::Error::UpgradeRequired(_)) => Self::damaged(cause),
            redb::Error::LockProtocolMismatch => Self::Newer,
            cause => Self::Failed(cause.to_string()),
        }
    }
}
