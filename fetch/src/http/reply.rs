//! What a server answered.

use amux_model::{Error, ErrorKind, Result, decode, plain_line};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::failure::NEEDS_TOKEN;
use crate::ValueCount;

/// An answer that is no failure: a success, "not modified", "not found" or an accepted status.
#[derive(Debug)]
pub struct Reply<Body = Vec<u8>> {
    /// Where it came from, after redirects.
    pub url: Url,
    /// The HTTP status.
    pub status: u16,
    /// What to send next time, to learn whether it has changed.
    pub validators: Validators,
    /// The body, without its transfer compression.
    pub body: Body,
}

/// Names one version of a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Validators {
    /// The `ETag` header.
    pub etag: Option<String>,
    /// The `Last-Modified` header.
    pub last_modified: Option<String>,
}

impl<Body> Reply<Body> {
    /// Whether the resource is still the version that the request named.
    pub fn is_unchanged(&self) -> bool {
        self.status == 304
    }

    /// Whether there is no such resource.
    pub fn is_missing(&self) -> bool {
        matches!(self.status, 404 | 410)
    }

    /// The reply, unless there is no such resource.
    pub fn found(self) -> Option<Self> {
        (!self.is_missing()).then_some(self)
    }

    /// The reply, where a missing resource is a failure.
    pub fn required(self) -> Result<Self> {
        if self.is_missing() {
            let message = format!("{}: answered {}, not found", shown(&self.url), self.status);
            return Err(Error::plugin(message).with_kind(ErrorKind::NotFound));
        }
        Ok(self)
    }
}

impl Reply {
    /// The reason in a 403 whose text starts with `Blocked:`, which is how ClawHub refuses malware.
    /// Any other 403 is an error. The request must have accepted that status.
    pub fn block_reason(&self) -> Result<Option<String>> {
        if self.status != 403 {
            return Ok(None);
        }
        match plain_line(&decode(&self.body)).strip_prefix("Blocked:") {
            Some(reason) => Ok(Some(format!("{:.200}", reason.trim().trim_end_matches('.')))),
            None => Err(Error::plugin(format!(
                "{}: answered 403 Forbidden; a moderator has hidden it, or {NEEDS_TOKEN}",
                shown(&self.url)
            ))),
        }
    }

    /// Reads the body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let text = decode(&self.body);
        let body = text.as_bytes();
        let answered = |fault| Error::plugin(format!("{}: answered {fault}", shown(&self.url)));
        ValueCount::check(body).map_err(|excess| answered(excess.to_string()))?;
        serde_json::from_str(&text).map_err(|error| {
            answered(match body.trim_ascii_start().first() {
                None => "nothing instead of JSON".to_owned(),
                Some(b'<') => "an HTML page instead of JSON".to_owned(),
                Some(_) if error.is_data() => format!("another shape: {:.200}", error.to_string()),
                Some(_) => format!("broken JSON: {error}"),
            })
            .with_source(error)
        })
    }
}

/// An address for messages and logs: without its user and its query, which may hold secrets.
pub fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}
