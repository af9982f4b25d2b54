//! The MCP Registry: a row for each version, paged by name, with deletions only on request.

use amux_model::{Agent, Format, Source};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Protocol, Reply, Request, Row, Stock, sample};

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "mcp",
    registry: "mcp-registry",
    addresses: &[("url", "")],
    is_paged: true,
    sample: |n| sample(&format!("io.github.ada/kit-{n}"), &[Agent::Claude], Format::McpServer),
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    let (owner, name, version) = match request.segments().as_slice() {
        ["v0.1", "servers"] => return list(request, stock),
        ["v0.1", "servers", owner, name, "versions", version @ ..] => {
            (*owner, *name, version.first().copied())
        }
        _ => return problem(404, "No such route"),
    };
    let Some(row) = stock.get(&format!("{owner}/{name}")) else {
        return problem(404, "Server not found");
    };
    let all = row.versions().into_iter().map(|version| wire(row, version));
    match version {
        None => Reply::json(&json!({"servers": all.collect::<Vec<_>>(), "metadata": {}})),
        Some("latest") => Reply::json(&wire(row, &row.listing().latest_version)),
        Some(version) if row.versions().iter().any(|known| *known == version) => {
            Reply::json(&wire(row, version))
        }
        Some(_) => problem(404, "Version not found"),
    }
}

fn list(request: &Request, stock: &Stock) -> Reply {
    let Ok(since) = request.param("updated_since").map(str::parse::<Timestamp>).transpose() else {
        return problem(400, "Invalid updated_since");
    };
    let limit = request.number("limit").unwrap_or(30);
    if limit > 100 {
        return problem(422, "expected number <= 100");
    }
    let is_listed = |row: &&Row| since.map_or(!row.removed, |since| row.updated > since);
    let only_latest = request.param("version") == Some("latest");
    let after = request.param("cursor").and_then(|cursor| cursor.split_once(':'));
    let rows = stock.by_id(after.map_or("", |(name, _)| name)).filter(is_listed);
    let versions = rows.flat_map(|row| {
        let mut own = row.versions();
        own.truncate(if only_latest { 1 } else { usize::MAX });
        own.sort();
        own.into_iter().map(move |version| ((row.id(), version.as_str()), row))
    });
    let versions: Vec<_> = versions.filter(|(key, _)| Some(*key) > after).take(limit).collect();
    let servers: Vec<_> = versions.iter().map(|((_, version), row)| wire(row, version)).collect();
    let mut metadata = json!({"count": servers.len()});
    if let Some(((name, version), _)) = versions.last().filter(|_| versions.len() == limit) {
        metadata["nextCursor"] = json!(format!("{name}:{version}"));
    }
    Reply::json(&json!({"servers": servers, "metadata": metadata}))
}

fn wire(row: &Row, version: &str) -> Value {
    let listing = row.listing();
    let mut server = match &listing.source {
        Some(Source::Mcp(ways)) => json!(ways),
        _ => json!({"packages": [{"registryType": "npm", "version": version,
            "identifier": format!("@{}", row.id().to_lowercase()), "transport": {"type": "stdio"}}]}),
    };
    server["name"] = json!(row.id());
    server["title"] = json!(listing.name);
    server["description"] = json!(listing.description);
    server["version"] = json!(version);
    server["repository"] = listing.repository.as_ref().map_or(json!({}), |url| json!({"url": url}));
    let tools: Vec<_> = listing.provides.iter().map(|name| json!({"name": name})).collect();
    server["_meta"] =
        json!({"io.modelcontextprotocol.registry/publisher-provided": {"tools": tools}});
    let status = match &listing.deprecated {
        _ if row.removed => "deleted",
        Some(_) => "deprecated",
        None => "active",
    };
    json!({"server": row.patched(server), "_meta": {"io.modelcontextprotocol.registry/official": {
        "status": status, "isLatest": version == listing.latest_version && !row.removed,
        "publishedAt": row.updated, "updatedAt": row.updated}}})
}

fn problem(status: u16, detail: &str) -> Reply {
    Reply::json(&json!({"title": "Error", "status": status, "detail": detail})).status(status)
}
