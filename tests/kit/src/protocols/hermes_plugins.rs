//! Hermes's plugin catalogue: one file with an ETag, which names what has been taken out of it.

use amux_model::{Agent, Format};
use serde_json::{Value, json};

use crate::{Protocol, Reply, Request, Row, Stock, sample};

const FILE: &str = "/docs/api/plugin-catalog.json";

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "hermes-plugins",
    registry: "hermes-plugins",
    addresses: &[("url", FILE)],
    is_paged: false,
    sample: |n| sample(&format!("hermes-kit-{n}"), &[Agent::Hermes], Format::AgentPlugin),
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    if request.path != FILE {
        return Reply::not_found();
    }
    let removal = |row: &Row| json!({"name": row.id(), "repo": repository(request, row), "reason": "Unsafe", "date": "2026-10-01"});
    let entries: Vec<_> = stock.rows().map(|row| entry(request, row)).collect();
    let removed: Vec<_> = stock.changes().into_iter().filter(|r| r.removed).map(removal).collect();
    Reply::json(&json!({"entries": entries, "removed": removed})).with_etag(request)
}

fn entry(request: &Request, row: &Row) -> Value {
    let listing = row.listing();
    row.patched(json!({
        "name": row.id(), "repo": repository(request, row), "sha": format!("{:040x}", row.sequence),
        "description": listing.description, "maintainer": listing.author, "tier": "community",
        "category": listing.category, "version": listing.latest_version, "subdir": "",
        "requires_hermes": ">=0.19", "docs_url": "", "platforms": [],
        "capabilities": {"provides_tools": listing.provides, "provides_hooks": [],
            "provides_middleware": [], "requires_env": []},
    }))
}

fn repository(request: &Request, row: &Row) -> String {
    format!("{}/ada/{}", request.root, row.id())
}
