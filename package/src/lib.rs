//! Reads and validates plugin folders, manifests, skills and marketplaces.

mod copy;
mod file;
mod marketplace;
mod skill;

pub use copy::copy_contained;
pub use file::read_text;
pub use marketplace::{
    MARKETPLACE_MANIFESTS, Marketplace, MarketplacePlugin, PluginSource, SkippedEntry,
    repository_url,
};
pub use skill::{MAX_SKILL_BYTES, SkillFile};
