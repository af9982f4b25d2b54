//! One crawler for each protocol.

mod catalog;
mod clawhub;
pub(crate) mod fields;
mod gemini_gallery;
mod hermes_plugins;
mod marketplace;
mod mcp;
pub(crate) mod npm;
mod open_vsx;
mod plugin_api;
mod repository;
mod server;
mod skills_index;
mod well_known;

use amux_config::{Kind, Registry, SERVER};

use crate::Crawler;

pub(crate) fn for_registry(registry: &Registry) -> &'static dyn Crawler {
    match registry.kind {
        _ if registry.name == SERVER => &server::Server,
        Kind::Catalog => &catalog::Catalog,
        Kind::Clawhub => &clawhub::Clawhub,
        Kind::GeminiGallery => &gemini_gallery::GeminiGallery,
        Kind::HermesPlugins => &hermes_plugins::HermesPlugins,
        Kind::Marketplace => &marketplace::GitMarketplace,
        Kind::Mcp => &mcp::Mcp,
        Kind::Npm => &npm::Npm,
        Kind::OpenVsx => &open_vsx::OpenVsx,
        Kind::PluginApi => &plugin_api::PluginApi,
        Kind::SkillsIndex => &skills_index::SkillsIndex,
        Kind::WellKnown => &well_known::WellKnown,
    }
}
