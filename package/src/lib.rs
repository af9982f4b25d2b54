//! Reads and validates plugin folders, manifests, skills and marketplaces.

mod marketplace;

pub use marketplace::{
    MARKETPLACE_MANIFESTS, Marketplace, MarketplacePlugin, PluginSource, SkippedEntry,
    repository_url,
};
