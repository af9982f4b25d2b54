//! One crawler for each protocol.

mod gemini_gallery;
mod hermes_plugins;
mod marketplace;
mod mcp;
mod repository;
mod well_known;

use amux_config::Kind;
use amux_model::{Error, Result};

use crate::Crawler;

#[rustfmt::skip]
const CRAWLERS: &[(Kind, &dyn Crawler)] = &[
    (Kind::Mcp, &mcp::Mcp),
    (Kind::Marketplace, &marketplace::GitMarketplace),
    (Kind::GeminiGallery, &gemini_gallery::GeminiGallery),
    (Kind::HermesPlugins, &hermes_plugins::HermesPlugins),
    (Kind::WellKnown, &well_known::WellKnown),
];

pub(crate) fn for_kind(kind: Kind) -> Result<&'static dyn Crawler> {
    let found = CRAWLERS.iter().find(|(known, _)| *known == kind).map(|(_, crawler)| *crawler);
    found.ok_or_else(|| Error::internal(format!("There is no crawler for the kind `{kind}`")))
}
