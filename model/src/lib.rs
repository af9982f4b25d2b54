//! The types, ids and errors that every part of amux shares.
//!
//! A [`PluginListing`] is something that *exists* in a registry, and its [`Source`] says what
//! installing it fetches. An [`InstalledPlugin`] is something that an [`Agent`] has right now.
//! All of them serialise to the JSON that the command line and the HTTP API print.

mod action;
mod agent;
mod aliases;
mod artefact;
mod candidate;
mod category;
mod detail;
mod error;
mod format;
mod id;
mod installed;
mod listing;
mod mcp;
mod message;
mod names;
mod official;
mod repository;
pub mod secret;
mod source;
mod text;
mod version;

pub use action::{Action, Behaviour, Need};
pub use agent::Agent;
pub use candidate::{Candidate, is_name};
pub use category::Category;
pub use detail::{PluginDetail, Verdict};
pub use error::{Error, ErrorCode, ErrorKind, Result};
pub use format::Format;
pub use id::{MAX_ID_BYTES, NpmSpec, check_id};
pub use installed::{InstalledPlugin, Scope};
pub use listing::{Deprecation, PluginListing, PluginRef, UNVERSIONED, Unavailable};
pub use mcp::{McpArgument, McpInput, McpPackage, McpRemote, McpServer};
pub use message::{Message, Notice, NoticeKind, Warning, WarningKind};
pub use names::{nearest, unknown_name};
pub use official::bare_name;
pub use repository::RepoUrl;
pub use source::{ClawhubItem, GitSource, MarketplaceEntry, Source};
pub use text::{decode, is_unprintable, plain_line, plain_text, quoted, try_decode};
pub use version::sort_newest_first;
