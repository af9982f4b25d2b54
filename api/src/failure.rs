//! Failures as HTTP answers, in the same JSON that the command line prints.

use std::fmt::Display;

use amux_model::{Error, ErrorCode, ErrorKind};
use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

/// What a handler answers.
pub(crate) type Answer<T = Response> = Result<T, Failure>;

/// A request that failed.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct Failure {
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip)]
    is_brief: bool,
    /// Always `false`.
    ok: bool,
    pub error: Error,
}

impl Failure {
    pub fn new(status: StatusCode, error: Error) -> Self {
        Self { status, is_brief: false, ok: false, error }
    }

    /// The request itself is at fault.
    pub fn refused(status: StatusCode, message: impl Display) -> Self {
        Self::new(status, Error::validation(message))
    }

    /// The same request may succeed later, but nobody knows when.
    pub fn unavailable(message: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, Error::internal(message).recoverable())
    }

    /// The same request may succeed in a moment.
    pub fn busy(message: impl Display) -> Self {
        Self { is_brief: true, ..Self::unavailable(message) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.code {
            ErrorCode::ValidationError
            | ErrorCode::AgentNotFound
            | ErrorCode::AgentNotInstalled
            | ErrorCode::CapabilityError => StatusCode::BAD_REQUEST,
            ErrorCode::PluginError if error.kind == ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::PluginError => StatusCode::BAD_GATEWAY,
            ErrorCode::Timeout => StatusCode::GATEWAY_TIMEOUT,
            ErrorCode::Internal | ErrorCode::ConfigError => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        let mut say =
            |name, value| response.headers_mut().insert(name, HeaderValue::from_static(value));
        match self.status {
            StatusCode::UNAUTHORIZED => _ = say(header::WWW_AUTHENTICATE, "Bearer"),
            _ if self.is_brief => _ = say(header::RETRY_AFTER, "1"),
            StatusCode::INTERNAL_SERVER_ERROR => {
                tracing::error!(cause = self.error.message, "a request failed");
            }
            _ => {}
        }
        response
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
