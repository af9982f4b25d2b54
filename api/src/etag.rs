//! Conditional requests.

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

pub(crate) const JSON: &str = "application/json";

/// A weak validator, since the same answer is sent in several encodings.
#[derive(Clone, Debug)]
pub(crate) struct ETag(HeaderValue);

impl ETag {
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        Self::of_hashed(Sha256::new_with_prefix(content))
    }

    pub fn of_hashed(content: Sha256) -> Self {
        let tag = format!("W/\"{}\"", hex::encode(&content.finalize()[..16]));
        Self(tag.try_into().expect("hex digits make a valid header"))
    }

    /// The 304 answer, if the caller already has this version.
    pub fn unchanged(&self, request: &HeaderMap) -> Option<Response> {
        let ours = &self.0.as_bytes()["W/".len()..];
        let lists = request.get_all(header::IF_NONE_MATCH).into_iter();
        let mut theirs =
            lists.filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(','));
        theirs
            .any(|tag| tag.trim() == "*" || tag.trim().trim_start_matches("W/").as_bytes() == ours)
            .then(|| self.mark(StatusCode::NOT_MODIFIED))
    }

    /// `body` as this version of a resource.
    pub fn attach(&self, media_type: &'static str, body: impl IntoResponse) -> Response {
        self.mark(([(header::CONTENT_TYPE, HeaderValue::from_static(media_type))], body))
    }

    fn mark(&self, response: impl IntoResponse) -> Response {
        let revalidate = HeaderValue::from_static("private, no-cache");
        ([(header::ETAG, self.0.clone()), (header::CACHE_CONTROL, revalidate)], response)
            .into_response()
    }
}

/// Answers with `body`, or with 304 if the caller has these very bytes.
pub(crate) fn by_content(
    request: &HeaderMap,
    media_type: &'static str,
    body: impl AsRef<[u8]> + IntoResponse,
) -> Response {
    let tag = ETag::of(&body);
    tag.unchanged(request).unwrap_or_else(|| tag.attach(media_type, body))
}
