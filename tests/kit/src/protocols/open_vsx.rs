//! Open VSX: one row for each target platform, generated tags, files behind redirects, and a feed
//! of version changes. A version that ends in a date is a pre-release, and `latest` may be one.

use amux_model::{Agent, Format};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::{Protocol, Reply, Request, Row, Stock, sample};

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "open-vsx",
    registry: "cursor-extensions",
    addresses: &[("url", "")],
    is_paged: true,
    sample: |n| sample(&format!("ada.editor-{n}"), &[Agent::Cursor], Format::ExtensionTs),
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    let find = |namespace, name| {
        let id = format!("{namespace}.{name}");
        stock.rows().find(|row| row.id().eq_ignore_ascii_case(&id))
    };
    let reply = match request.segments()[..] {
        ["api", "v2", "-", "query"] => Some(query(request, stock)),
        ["api", "-", "version-changes"] => Some(changes(request, stock)),
        ["api", namespace, name] => find(namespace, name)
            .map(|row| Reply::json(&extension(request, row, "universal")).with_etag(request)),
        ["api", namespace, name, "versions"] => {
            find(namespace, name).map(|row| versions(request, row))
        }
        ["api", namespace, name, _, "file", file] => {
            Some(Reply::redirect(&format!("{}/cdn/{namespace}/{name}/{file}", request.root)))
        }
        ["cdn", namespace, name, file] => find(namespace, name).and_then(|row| {
            let text = if file == "README.md" { &row.detail.readme } else { &row.detail.changelog };
            text.as_deref().map(Reply::text)
        }),
        _ => None,
    };
    reply.unwrap_or_else(|| error(404, "Extension not found"))
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(&json!({"error": message})).status(status)
}

fn query(request: &Request, stock: &Stock) -> Reply {
    let (offset, size) = (request.number("offset").unwrap_or(0), request.number("size"));
    if size > Some(1000) {
        return error(400, "The parameter 'size' must not exceed 1000");
    }
    if let Some(id) = request.param("extensionId") {
        let count =
            if request.param("includeAllVersions") == Some("true") { usize::MAX } else { 1 };
        let all = stock.get(id).into_iter().flat_map(|row| {
            row.versions().into_iter().take(count).map(move |version| {
                let mut wire = extension(request, row, "universal");
                (wire["version"], wire["preRelease"]) =
                    (json!(version), json!(is_nightly(version)));
                wire
            })
        });
        let page: Vec<_> = all.skip(offset).take(size.unwrap_or(100)).collect();
        return Reply::json(&json!({"offset": offset, "extensions": page}));
    }
    let mut rows = Vec::new();
    for row in stock.rows() {
        rows.push((row, "universal"));
        if row.id().ends_with('7') {
            rows.extend([(row, "linux-x64"), (row, "darwin-arm64")]);
        }
    }
    let page = rows.iter().skip(offset).take(size.unwrap_or(100));
    let page: Vec<_> = page.map(|(row, platform)| extension(request, row, platform)).collect();
    Reply::json(&json!({"offset": offset, "totalSize": rows.len(), "extensions": page}))
}

fn is_nightly(version: &str) -> bool {
    version.rsplit('.').next().is_some_and(|patch| patch.len() >= 8)
}

fn split(id: &str) -> (&str, &str) {
    id.split_once('.').unwrap_or((id, ""))
}

fn extension(request: &Request, row: &Row, platform: &str) -> Value {
    let (listing, (namespace, name)) = (row.listing(), split(row.id()));
    let version = &listing.latest_version;
    let file = |text: &Option<String>, file| {
        text.as_ref()
            .map(|_| format!("{}/api/{namespace}/{name}/{version}/file/{file}", request.root))
    };
    let needs = row.detail.dependencies.iter().flatten().map(|id| split(id));
    let needs: Vec<_> =
        needs.map(|(namespace, name)| json!({"namespace": namespace, "extension": name})).collect();
    row.patched(json!({
        "namespace": namespace, "name": name, "version": version, "targetPlatform": platform,
        "displayName": listing.name, "description": listing.description, "timestamp": row.updated,
        "preRelease": is_nightly(version), "verified": listing.verified.unwrap_or(false),
        "deprecated": listing.deprecated.is_some(), "downloadCount": listing.total_downloads,
        "categories": Vec::from_iter(&listing.category),
        "tags": ([listing.tags.clone(), vec!["__web_extension".to_owned()]].concat()),
        "engines": {"vscode": "^1.90.0"}, "license": listing.license,
        "repository": listing.repository, "publishedBy": {"loginName": listing.author},
        "dependencies": needs, "bundledExtensions": [],
        "files": {"readme": file(&row.detail.readme, "README.md"),
            "changelog": file(&row.detail.changelog, "CHANGELOG.md")},
    }))
}

fn versions(request: &Request, row: &Row) -> Reply {
    let (all, offset) = (row.versions(), request.number("offset").unwrap_or(0));
    let page = all.iter().skip(offset).take(request.number("size").unwrap_or(18).min(100));
    let page: Map<_, _> = page.map(|version| ((*version).clone(), json!(request.root))).collect();
    Reply::json(&json!({"offset": offset, "totalSize": all.len(), "versions": page}))
}

fn changes(request: &Request, stock: &Stock) -> Reply {
    let since = request.param("since").and_then(|time| time.parse::<Timestamp>().ok());
    let after = request.number("after");
    if since.is_some() && after.is_some() {
        return error(400, "'since' and 'after' exclude each other");
    }
    let mut rows = stock.changes();
    rows.retain(|row| Some(row.sequence) > after && Some(row.updated) >= since);
    let size = request.number("size").unwrap_or(100).min(1000);
    let has_more = rows.len() > size;
    rows.truncate(size);
    let change = |row: &&Row| {
        let (namespace, name) = split(row.id());
        json!({"namespace": namespace, "name": name, "version": row.listing().latest_version,
            "targetPlatform": "universal", "timestamp": row.updated, "lastUpdated": row.updated,
            "state": if row.removed { "REMOVED" } else { "ACTIVE" }})
    };
    Reply::json(&json!({"changes": rows.iter().map(change).collect::<Vec<_>>(),
        "nextCursor": rows.last().map(|row| row.sequence.to_string()), "hasMore": has_more}))
}
