//! One crawler for each protocol.

mod clawhub;
mod fields;
mod gemini_gallery;
mod hermes_plugins;
mod marketplace;
mod mcp;
mod npm;
mod open_vsx;
mod repository;
mod skills_index;
mod well_known;

mod catalog;
mod plugin_api;
mod server;

use amux_config::{Kind, Registry, SERVER};
use amux_model::{Error, Result};

use crate::Crawler;

#[rustfmt::skip]
const CRAWLERS: &[(Kind, &dyn Crawler)] = &[
    (Kind::Catalog, &catalog::Catalog),
    (Kind::PluginApi, &plugin_api::PluginApi),
    (Kind::Npm, &npm::Npm),
    (Kind::Clawhub, &clawhub::Clawhub),
    (Kind::SkillsIndex, &skills_index::SkillsIndex),
    (Kind::OpenVsx, &open_vsx::OpenVsx),
    (Kind::Mcp, &mcp::Mcp),
    (Kind::Marketplace, &marketplace::GitMarketplace),
    (Kind::GeminiGallery, &gemini_gallery::GeminiGallery),
    (Kind::HermesPlugins, &hermes_plugins::HermesPlugins),
    (Kind::WellKnown, &well_known::WellKnown),
];

pub(crate) fn for_registry(registry: &Registry) -> Result<&'static dyn Crawler> {
    if registry.name == SERVER {
        return Ok(&server::Server);
    }
    let kind = registry.kind;
    let found = CRAWLERS.iter().find(|(known, _)| *known == kind).map(|(_, crawler)| *crawler);
    found.ok_or_else(|| Error::internal(format!("There is no crawler for the kind `{kind}`")))
}
