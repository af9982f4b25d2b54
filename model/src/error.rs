//! The one error type, and the table from its codes to exit codes and HTTP statuses.

use std::fmt::Display;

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

/// A failure, with a message that names its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What went wrong, for people.
    pub message: String,
    /// Whether the same call may succeed later.
    pub recoverable: bool,
}

impl Error {
    /// A failure that trying again will not mend, unless it is a timeout.
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        Self { code, message: message.to_string(), recoverable: code == ErrorCode::Timeout }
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
        Self { recoverable: true, ..self }
    }

    /// Puts what was being done in front of the cause.
    #[must_use]
    pub fn context(self, doing: impl Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }

    /// The JSON that the command line and the HTTP API answer a failure with.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "ok": false, "error": self })
    }
}

/// File errors come through `fs-err`, so their messages already name the path.
impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::internal(cause)
    }
}
