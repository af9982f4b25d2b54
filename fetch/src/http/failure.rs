//! Why an attempt failed, and whether another is worth making.

use std::error::Error as StdError;
use std::time::Duration;

use amux_model::{Error, ErrorCode, plain_line};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};

use super::guard::PrivateHost;

pub(super) const NEEDS_TOKEN: &str = "it needs a valid token (`token-env`, or `server-token-env`)";

pub(super) struct Failure {
    pub error: Error,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Lasting,
    /// No connection, or no answer in time.
    Unreachable,
    /// A server error, or a broken connection.
    Passing,
    /// The server asked for a pause of at least this long.
    Throttled(Duration),
}

impl Failure {
    pub fn timeout(what: &str) -> Self {
        Self { error: Error::new(ErrorCode::Timeout, what), kind: Kind::Unreachable }
    }

    pub fn of_status(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let wait = retry_after(headers);
        let kind = match (status.as_u16(), wait) {
            (429, _) | (503, Some(_)) => Kind::Throttled(wait.unwrap_or_default()),
            (408 | 500 | 502.., _) => Kind::Passing,
            _ => Kind::Lasting,
        };
        let said = plain_line(&amux_model::decode(body));
        let more = match (status.as_u16(), wait) {
            // These bodies may repeat the token.
            (401 | 403, _) => format!("; {NEEDS_TOKEN}"),
            (_, Some(wait)) => format!("; it asks to wait {} s", wait.as_secs()),
            _ if said.is_empty() || said.starts_with('<') => String::new(),
            _ => format!(": {said:.200}"),
        };
        let error = Error::plugin(format!("answered {status}{more}"));
        Self {
            error: if matches!(kind, Kind::Lasting) { error } else { error.recoverable() },
            kind,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, kind: Kind::Lasting }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = root_cause(&error);
        if error.is_builder() || cause.is::<PrivateHost>() {
            return Error::plugin(cause).into();
        }
        let (message, kind) = if cause.to_string().contains("certificate") {
            (format!("{cause}; a private CA goes in the `ca-bundle` setting"), Kind::Lasting)
        } else if error.proxy_url().is_some() {
            (format!("cannot connect through the proxy: {cause}"), Kind::Unreachable)
        } else if error.is_timeout() {
            return Self::timeout("timed out while connecting; is the network up?");
        } else if error.is_dns() {
            ("cannot find the host; is the network up?".to_owned(), Kind::Unreachable)
        } else if error.is_connect() {
            (format!("cannot connect: {cause}"), Kind::Unreachable)
        } else {
            (format!("the answer broke off: {cause}"), Kind::Passing)
        };
        Self { error: Error::plugin(message).recoverable(), kind }
    }
}

/// The outer layers of an HTTP error say little more than "error sending request".
pub(super) fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    error.source().map_or(error, root_cause)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().ok().map(Duration::from_secs).or_else(|| {
        let until = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        Some(until.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    })
}
