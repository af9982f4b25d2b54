//! The one error type, and the table from its codes to exit codes and HTTP statuses.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The result of anything that amux does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure, for programs to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    /// A fault in amux, or in the machine under it.
    Internal,
    /// The caller's input is not acceptable.
    ValidationError,
    /// amux knows no agent of that name.
    AgentNotFound,
    /// The agent is known, but is not on this machine.
    AgentNotInstalled,
    /// The agent takes no plugins.
    CapabilityError,
    /// The settings or the data folder cannot be used.
    ConfigError,
    /// A plugin, a registry or an agent's command failed.
    PluginError,
    /// Something took longer than its limit.
    Timeout,
}

impl ErrorCode {
    /// The exit code of the `amux` process.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Internal => 1,
            Self::ValidationError => 2,
            Self::AgentNotFound => 3,
            Self::AgentNotInstalled => 4,
            Self::CapabilityError => 6,
            Self::ConfigError => 7,
            Self::PluginError => 10,
            Self::Timeout => 11,
        }
    }
}

/// Why something failed, in more detail than the public [`ErrorCode`]. It is not part of the JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such plugin, version or file.
    NotFound,
    /// A registry or another source could not be asked.
    Unreachable,
    /// A registry has blocked the plugin.
    Blocked,
    /// The id could mean several things.
    Ambiguous,
    /// The agent cannot take such a plugin, or cannot do that with it.
    Unsupported,
    /// Something else has that name, or the files changed after the plan was made.
    Conflict,
    /// The user has not agreed to the change.
    NeedsConsent,
    /// The change would leak a secret, leave the project, or take something from another agent.
    Unsafe,
    /// The program was asked to stop while a command was running.
    Interrupted,
    /// Anything else.
    #[default]
    Other,
}

/// A failure, with a message that names its cause.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Error {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What went wrong, for people.
    pub message: String,
    /// Whether the same call may succeed later.
    pub recoverable: bool,
    /// Why it failed.
    #[serde(skip)]
    pub kind: ErrorKind,
    #[serde(skip)]
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// A failure that trying again will not mend, unless it is a timeout.
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        let (message, recoverable) = (message.to_string(), code == ErrorCode::Timeout);
        Self { code, message, recoverable, kind: ErrorKind::Other, source: None }
    }

    /// An `INTERNAL` failure.
    pub fn internal(message: impl Display) -> Self {
        Self::new(ErrorCode::Internal, message)
    }

    /// A `VALIDATION_ERROR`.
    pub fn validation(message: impl Display) -> Self {
        Self::new(ErrorCode::ValidationError, message)
    }

    /// A `CONFIG_ERROR`.
    pub fn config(message: impl Display) -> Self {
        Self::new(ErrorCode::ConfigError, message)
    }

    /// A `PLUGIN_ERROR`.
    pub fn plugin(message: impl Display) -> Self {
        Self::new(ErrorCode::PluginError, message)
    }

    /// Marks the failure as one that may pass, such as a registry being down.
    #[must_use]
    pub fn recoverable(self) -> Self {
        let kind = if self.kind == ErrorKind::Other { ErrorKind::Unreachable } else { self.kind };
        Self { recoverable: true, kind, ..self }
    }

    /// Says why it failed.
    #[must_use]
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Keeps `cause` as the error's [source](std::error::Error::source).
    #[must_use]
    pub fn with_source(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(cause)), ..self }
    }

    /// The same failure under another public code.
    #[must_use]
    pub fn with_code(self, code: ErrorCode) -> Self {
        Self { code, ..self }
    }

    /// The same failure in other words.
    #[must_use]
    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: reword(&self.message), ..self }
    }

    /// Puts what was being done in front of the cause.
    #[must_use]
    pub fn context(self, doing: impl Display) -> Self {
        self.reworded(|cause| format!("{doing}: {cause}"))
    }

    /// The JSON that the command line and the HTTP API answer a failure with.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "ok": false, "error": self })
    }
}

/// File errors come through `fs-err`, so their messages already name the path.
impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::internal(&cause).with_source(cause)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

/// Errors are equal if their JSON is.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.code, &self.message, self.recoverable)
            == (other.code, &other.message, other.recoverable)
    }
}

impl Eq for Error {}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn the_kind_and_the_source_survive_context_and_stay_out_of_the_json() {
        let error = Error::from(std::io::Error::other("disk full")).recoverable().context("Saving");
        assert_eq!(error.kind, ErrorKind::Unreachable);
        assert!(error.source().unwrap().is::<std::io::Error>());
        let expected = serde_json::json!({
            "code": "INTERNAL", "message": "Saving: disk full", "recoverable": true,
        });
        assert_eq!(error.to_json()["error"], expected);
    }
}
