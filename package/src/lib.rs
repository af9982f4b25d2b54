//! Reads and validates plugin folders, manifests, skills, marketplaces and MCP servers' listings.
//!
//! [`Package::load`] reads one plugin in any [`Layout`], and [`discover`] finds all those in a
//! repository. Nothing is run, and nothing outside the folder is read, except
//! through links within its git repository. A fault costs as little as
//! it can: one entry, one kind of component, or, for a bad manifest only, the package.

pub mod behaviour;
mod collection;
mod copy;
mod discover;
mod file;
mod json;
pub mod launch;
mod layout;
mod manifest;
mod marketplace;
mod named_skill;
mod package;
mod root;
mod server;
mod skill;
mod skills;
mod standard;
mod support;
pub mod variables;
mod vendor;

pub use collection::{is_offered, lone_skills};
pub use copy::{copy_contained, copy_tracked};
pub use discover::{Content, Discovery, Entry, Offer, discover, discover_from};
pub use file::{is_executable, read_text};
pub use layout::{Layout, has_manifest, manifest_files};
pub use manifest::Manifest;
pub use marketplace::{
    MARKETPLACE_MANIFESTS, Marketplace, MarketplacePlugin, PluginSource, SkippedEntry,
    repository_url,
};
pub use named_skill::{clawhub_pointer, find_named_skill};
pub use package::{Listed, Package};
pub use root::{MAX_MANIFEST_BYTES, Warning, repository_of};
pub use server::{DATA, Endpoint, Program, ROOT, Server, Transport, expand};
pub use skill::{MAX_SKILL_BYTES, SkillFile};
pub use skills::Skill;
pub use standard::{MCP_SCHEMA, PLUGIN_SCHEMA, portable_name};
pub use support::Support;
pub use vendor::{Hook, LanguageServer, Prompt, with_standard_placeholders};
