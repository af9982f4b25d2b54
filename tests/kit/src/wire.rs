//! Requests and replies as plain values, so that a protocol is one ordinary function.

use std::collections::BTreeMap;

use axum::http::request::Parts;
use flate2::Compression;
use flate2::write::GzEncoder;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// What a client asked.
#[derive(Clone, Debug)]
pub struct Request {
    /// The server's own address, without a closing slash.
    pub root: String,
    /// The path, percent-decoded.
    pub path: String,
    /// The query's parameters, decoded.
    pub query: BTreeMap<String, String>,
    /// The headers, by their lower-case names.
    pub headers: BTreeMap<String, String>,
    /// The status that it was answered with, or 0 before then.
    pub status: u16,
}

impl Request {
    pub(crate) fn read(root: &str, parts: &Parts) -> Self {
        let query = parts.uri.query().unwrap_or_default();
        let headers = parts.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        Self {
            root: root.to_owned(),
            path: percent_decode_str(parts.uri.path()).decode_utf8_lossy().into_owned(),
            query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers: headers.collect(),
            status: 0,
        }
    }

    /// The parts of the path between its slashes.
    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').filter(|segment| !segment.is_empty()).collect()
    }

    /// A parameter of the query.
    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    /// A parameter of the query that is a number.
    pub fn number(&self, name: &str) -> Option<usize> {
        self.param(name)?.parse().ok()
    }

    /// A header, by its lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

/// What the server answers.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Vec<u8>,
}

impl Reply {
    /// A 200 with any body.
    pub fn bytes(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let headers = vec![("content-type", content_type.to_owned())];
        Self { status: 200, headers, body: body.into() }
    }

    /// A 200 with JSON.
    pub fn json(value: &Value) -> Self {
        Self::bytes("application/json", value.to_string())
    }

    /// A 200 with plain text.
    pub fn text(text: &str) -> Self {
        Self::bytes("text/plain; charset=utf-8", text)
    }

    /// A 404 in plain text.
    pub fn not_found() -> Self {
        Self::text("Not found").status(404)
    }

    /// A 302 to `address`.
    pub fn redirect(address: &str) -> Self {
        Self::text("").status(302).header("location", address)
    }

    /// The same reply with another status.
    #[must_use]
    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// The same reply with one more header.
    #[must_use]
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// The same reply with an ETag, or a 304 if `request` already has that one.
    #[must_use]
    pub fn with_etag(self, request: &Request) -> Self {
        let digest = Sha256::digest(&self.body);
        let etag =
            format!("\"{:x}\"", digest.iter().take(8).fold(0, |n, b| n << 8 | u64::from(*b)));
        let is_current = request.header("if-none-match") == Some(&etag);
        if is_current { Self::text("").status(304) } else { self }.header("etag", &etag)
    }
}

/// A `.tar.gz` of each `(path, text)`.
pub fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
