//! The note of where a plugin came from, and of what amux wrote for it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use amux_model::{Error, Format, Result, Source};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Listed, Origin, Provenance};
use crate::files::{self, RECEIPT, Snapshot};

/// Room for a line about each file of the largest copy.
const MAX_BYTES: u64 = 64 << 20;

/// Where a plugin came from. It never decides whether something is installed, and has no secret.
///
/// A copy has one inside it, and the agent's folder has one for each install that amux made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<Listed>,
    /// What it was installed as.
    pub format: Format,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Whether the files are from a repository's release, and not from a commit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_release: bool,
    /// A digest of the files as they were fetched; empty if the agent fetched them.
    pub digest: String,
    /// The files as they were installed.
    #[serde(default, skip_serializing_if = "Snapshot::is_empty")]
    pub files: Snapshot,
    /// The servers' entries as they were written, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, WrittenServer>,
    /// What the agent must still have for this receipt to count. Empty in a copy's own.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject: String,
}

/// A server's entry as amux wrote it, in digests, since the entry itself may hold secrets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct WrittenServer {
    /// Of the whole entry.
    pub digest: String,
    /// The entry with a digest in the place of each value that the publisher chose.
    pub published: Value,
}

impl Receipt {
    /// The one inside the copy in `folder`.
    pub(crate) fn of_copy(folder: &Path) -> Option<Self> {
        Self::read(&folder.join(RECEIPT))
    }

    pub(crate) fn read(file: &Path) -> Option<Self> {
        serde_json::from_str(&amux_package::read_text(file, MAX_BYTES).ok()?)
            .ok()
            .map(Self::migrated)
    }

    /// Format 1, which has neither `files` nor `subject`, kept the branch of `add --ref` only in
    /// the entry's content.
    fn migrated(mut self) -> Self {
        if self.files.is_empty()
            && self.subject.is_empty()
            && self.listed.is_none()
            && let Origin::Source(Source::Marketplace(entry)) = &mut self.origin
            && let Source::Git(content) = &*entry.content
            && content.url == entry.location
        {
            entry.branch = entry.branch.take().or(content.reference.clone());
        }
        self
    }

    /// Writes it into a finished copy, with that copy's files, over any that the plugin brought.
    pub(crate) fn write_into(&self, folder: &Path) -> Result<()> {
        let files = Snapshot::of_copy(folder)?;
        Self { files, servers: BTreeMap::new(), ..self.clone() }.write(&folder.join(RECEIPT))
    }

    pub(crate) fn write(&self, file: &Path) -> Result<()> {
        let public = Self { origin: self.origin.redacted(), ..self.clone() };
        let text = serde_json::to_string_pretty(&public).map_err(Error::internal)? + "\n";
        files::clear(file)?;
        Ok(files::create_file(file, false)?.write_all(text.as_bytes())?)
    }

    /// Whether its files had `digest`. Format 1 lists no files, and its digest leaves modes out.
    pub(crate) fn has_digest(&self, digest: &str) -> bool {
        self.digest == digest
            || (self.files.is_empty() && digest.split('+').next() == Some(&self.digest))
    }

    pub(crate) fn provenance(&self) -> Provenance {
        Provenance { listed: self.listed.clone(), ..Provenance::typed(self.origin.clone()) }
    }
}

impl WrittenServer {
    /// `published` is `entry` without the values that the user gave.
    pub(crate) fn new(entry: &Value, published: &Value) -> Self {
        Self { digest: Self::digest_of(entry), published: digests(published) }
    }

    /// Agents that rewrite a file may sort its keys, which is no change.
    pub(crate) fn digest_of(value: &Value) -> String {
        let mut sorted = value.clone();
        sorted.sort_all_objects();
        files::short_digest(sorted.to_string())
    }
}

fn digests(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(WrittenServer::digest_of).collect(),
        Value::Object(members) => members.iter().map(|(key, it)| (key, digests(it))).collect(),
        other => WrittenServer::digest_of(other).into(),
    }
}
