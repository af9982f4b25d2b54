//! Gemini CLI's gallery: one bare array with an ETag.

use amux_model::{Agent, Format};
use serde_json::{Value, json};

use crate::{Protocol, Reply, Request, Row, Stock, sample};

const FILE: &str = "/extensions.json";

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "gemini-gallery",
    registry: "gemini-extensions",
    addresses: &[("url", FILE)],
    is_paged: false,
    sample: |n| sample(&format!("ada/kit-{n}"), &[Agent::Gemini], Format::AgentPlugin),
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    if request.path != FILE {
        return Reply::not_found();
    }
    Reply::json(&stock.rows().map(|row| extension(request, row)).collect()).with_etag(request)
}

fn extension(request: &Request, row: &Row) -> Value {
    let listing = row.listing();
    row.patched(json!({
        "id": row.id().replace('/', "-"), "fullName": row.id(), "rank": row.sequence, "stars": 3,
        "url": format!("{}/{}", request.root, row.id()), "lastUpdated": row.updated,
        "extensionName": listing.name, "extensionVersion": listing.latest_version,
        "extensionDescription": listing.description, "repoDescription": "", "avatarUrl": "",
        "licenseKey": listing.license, "hasMCP": true, "hasContext": true, "hasHooks": false,
        "hasSkills": false, "hasCustomCommands": false, "isGoogleOwned": false,
    }))
}
