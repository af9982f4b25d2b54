//! A catalog on the web: JSON Lines with an ETag.

use amux_model::{Agent, Format, PluginDetail, Source};
use serde_json::json;

use crate::{Protocol, Reply, Request, Stock, sample};

const FILE: &str = "/catalog.jsonl";

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "catalog",
    registry: "other-listings",
    addresses: &[("url", FILE)],
    is_paged: false,
    sample: |n| package(&format!("listed-kit-{n}")),
    answer,
};

/// An invented row that says by itself what it installs.
pub(super) fn package(name: &str) -> PluginDetail {
    let mut row = sample(name, &[Agent::OpenCode], Format::NpmPackage);
    row.listing.source = Some(Source::Npm { package: name.into(), version: None, registry: None });
    row
}

fn answer(request: &Request, stock: &Stock) -> Reply {
    if request.path != FILE {
        return Reply::not_found();
    }
    let lines = stock.rows().map(|row| row.patched(json!(row.detail)).to_string() + "\n");
    Reply::bytes("application/jsonl", lines.collect::<String>()).with_etag(request)
}
