//! One file for each protocol, and one line here.

mod catalog;
mod clawhub;
mod gemini_gallery;
mod hermes_plugins;
mod marketplace;
mod mcp;
mod npm;
mod open_vsx;
mod plugin_api;
mod skills_index;
mod well_known;

use amux_model::PluginDetail;

use crate::{Reply, Request, Stock};

/// Every protocol. The catalog is last, since it can serve any row.
pub const PROTOCOLS: &[&Protocol] = &[
    &npm::PROTOCOL,
    &clawhub::PROTOCOL,
    &skills_index::PROTOCOL,
    &open_vsx::PROTOCOL,
    &mcp::PROTOCOL,
    &gemini_gallery::PROTOCOL,
    &hermes_plugins::PROTOCOL,
    &well_known::PROTOCOL,
    &marketplace::PROTOCOL,
    &plugin_api::PROTOCOL,
    &catalog::PROTOCOL,
];

/// How one kind of registry answers.
pub struct Protocol {
    /// Its `kind` in the settings.
    pub kind: &'static str,
    /// The `registry` of the catalog rows that it serves, and its name in printed settings.
    pub registry: &'static str,
    /// The settings that hold its addresses, each with its path on the server.
    pub addresses: &'static [(&'static str, &'static str)],
    /// Whether a crawl takes a page for every few hundred rows, rather than one file.
    pub is_paged: bool,
    /// The nth invented row, under the id that the crawler gives it when the registry is named
    /// as [`Self::registry`] says.
    pub sample: fn(usize) -> PluginDetail,
    /// Answers one request.
    pub answer: fn(&Request, &Stock) -> Reply,
}

impl Protocol {
    /// The protocol of that `kind`.
    pub fn of(kind: &str) -> &'static Self {
        PROTOCOLS.iter().find(|known| known.kind == kind).expect("a kind with a local registry")
    }
}
