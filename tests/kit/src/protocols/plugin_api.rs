//! The JSON API of the agent-mux plugin spec, with the offsets and the version that amux adds.

use serde_json::json;

use crate::{Protocol, Reply, Request, Stock};

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "plugin-api",
    registry: "spec-api",
    addresses: &[("url", "/api/v1")],
    is_paged: true,
    sample: |n| super::catalog::package(&format!("api-kit-{n}")),
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    match &request.segments()[..] {
        ["api", "v1", "browse"] => {
            let rows = stock.rows().skip(request.number("offset").unwrap_or(0));
            let rows = rows.take(request.number("limit").unwrap_or(25).min(200));
            let results: Vec<_> = rows.map(|row| row.patched(json!(row.listing()))).collect();
            let index = json!({"builtAt": stock.sequence().to_string()});
            Reply::json(&json!({"results": results, "index": index}))
        }
        ["api", "v1", "plugins", id @ ..] => stock
            .get(&id.join("/"))
            .map_or_else(Reply::not_found, |row| Reply::json(&json!(row.detail))),
        _ => Reply::not_found(),
    }
}
