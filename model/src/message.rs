//! Warnings about a change, and notices about an answer.

use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A sentence for people, with a kind for programs to match on. In JSON it is just the sentence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message<Kind> {
    /// What it is about.
    pub kind: Kind,
    /// The sentence.
    pub text: String,
}

/// Something to know before agreeing to a change.
pub type Warning = Message<WarningKind>;

/// Why the results of a search, or a plugin's details, may be old or incomplete.
pub type Notice = Message<NoticeKind>;

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum WarningKind {
    /// A registry could not be asked, so its last known answer holds.
    Unchecked,
    /// A registry suspects the plugin, or it does something that malware does.
    Suspicious,
    /// Its name is close to that of a far more popular plugin.
    Lookalike,
    /// Its publisher has deprecated it.
    Deprecated,
    /// It is not listed for this agent, or needs a newer version of it.
    Incompatible,
    /// The agent will not load it, or some part of it.
    NotLoaded,
    /// Another plugin has the same name.
    Namesake,
    /// Something of the user's is backed up first.
    Backup,
    /// Other agents read the same files.
    Shared,
    /// What happens to a secret.
    Secret,
    /// A file of the plugin is faulty, and was mended or left out.
    Content,
    /// Anything else.
    #[default]
    Other,
}

/// What a [`Notice`] is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum NoticeKind {
    /// Some registries are not indexed yet, or none is enabled.
    NotIndexed,
    /// The index is older than its settings allow.
    Stale,
    /// The last refresh of a registry failed.
    RefreshFailed,
    /// The index or a store was damaged.
    Damaged,
    /// A registry or the organisation's server could not be asked.
    Unreachable,
    /// The plugin is not in the index, or no longer in its registry.
    NotListed,
    /// Anything else.
    #[default]
    Other,
}

impl WarningKind {
    /// A warning of this kind.
    pub fn says(self, text: impl Display) -> Warning {
        Message { kind: self, text: text.to_string() }
    }
}

impl NoticeKind {
    /// A notice of this kind.
    pub fn says(self, text: impl Display) -> Notice {
        Message { kind: self, text: text.to_string() }
    }
}

impl<Kind> Display for Message<Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<Kind> Serialize for Message<Kind> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.text)
    }
}

impl<'de, Kind: Default> Deserialize<'de> for Message<Kind> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self { kind: Kind::default(), text: String::deserialize(from)? })
    }
}
