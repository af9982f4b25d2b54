//! npm's three services on one port: a search that ends at 5,250 results and hides deprecated
//! packages, documents that outlive their packages, replication, and download counts.
//!
//! A row's tags are its keywords and its agents decide its manifest, so a row with neither is a
//! package that is no plugin.

use std::cmp::Reverse;

use amux_model::{Agent, Format};
use serde_json::{Map, Value, json};

use crate::{Protocol, Reply, Request, Row, Stock, sample};

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "npm",
    registry: "npm",
    addresses: &[("url", ""), ("replication-url", "/-/replica"), ("downloads-url", "/-/counts")],
    is_paged: true,
    sample: |n| {
        let mut row = sample(&format!("pi-tool-{n}"), &[Agent::Pi, Agent::Omp], Format::NpmPackage);
        row.listing.tags.push("pi-package".to_owned());
        row.listing.weekly_downloads = Some(70);
        row
    },
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    match &request.segments()[..] {
        ["-", "v1", "search"] => search(request, stock),
        ["-", "replica"] => Reply::json(&json!({"update_seq": stock.sequence()})),
        ["-", "replica", _] if request.number("limit") > Some(10_000) => error(400, "bad limit"),
        ["-", "replica", "_all_docs"] => names(request, stock),
        ["-", "replica", "_changes"] => changes(request, stock),
        ["-", "counts", "downloads", "point", "last-week", names @ ..] => {
            counts(&names.join("/"), stock)
        }
        [name @ .., "-", "package.tgz"] => {
            stock.get(&name.join("/")).map_or(error(404, "Not found"), tarball)
        }
        name => stock.ever(&name.join("/")).map_or(error(404, "Not found"), |row| {
            Reply::json(&document(request, row)).with_etag(request)
        }),
    }
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(&json!({"error": message})).status(status)
}

fn search(request: &Request, stock: &Stock) -> Reply {
    let text = request.param("text").unwrap_or_default();
    if !(2..=64).contains(&text.len()) {
        return error(400, "ERR_TEXT_LENGTH");
    }
    let matches = |row: &&Row| {
        let listing = row.listing();
        text.split(' ').all(|term| match term.split_once(':') {
            Some(("keywords", all)) => all.split(',').all(|k| listing.tags.iter().any(|t| t == k)),
            Some(("maintainer", name)) => listing.author == name,
            Some(_) => true,
            None => row.id().contains(term) || listing.description.contains(term),
        })
    };
    let mut hits: Vec<_> =
        stock.rows().filter(|row| row.listing().deprecated.is_none()).filter(matches).collect();
    hits.sort_by_key(|row| Reverse(row.listing().weekly_downloads));
    let from = request.number("from").filter(|from| *from <= 5000).unwrap_or(0);
    let page = hits.iter().skip(from).take(request.number("size").unwrap_or(20).min(250));
    let objects: Vec<_> = page.map(|row| hit(row)).collect();
    Reply::json(&json!({"objects": objects, "total": hits.len()}))
}

fn hit(row: &Row) -> Value {
    let listing = row.listing();
    let package = json!({
        "name": row.id(), "version": listing.latest_version, "description": listing.description,
        "keywords": listing.tags, "license": listing.license, "date": row.updated,
        "publisher": {"username": "GitHub Actions"}, "maintainers": [{"username": listing.author}],
        "links": {"homepage": listing.url, "repository": repository(row)},
    });
    json!({"downloads": {"weekly": listing.weekly_downloads.unwrap_or(0)}, "dependents": "0",
        "package": row.patched(package)})
}

fn repository(row: &Row) -> Option<String> {
    row.listing().repository.as_ref().map(|address| format!("git+{address}.git"))
}

fn document(request: &Request, row: &Row) -> Value {
    if row.removed {
        return json!({"name": row.id(), "time": {"unpublished": {"time": row.updated}}});
    }
    let latest = &row.listing().latest_version;
    let versions: Map<_, _> = row
        .versions()
        .into_iter()
        .map(|version| (version.clone(), manifest(request, row, version)))
        .collect();
    json!({
        "name": row.id(), "dist-tags": {"latest": latest}, "versions": versions,
        "time": {"modified": row.updated, latest: row.updated},
        "maintainers": [{"name": row.listing().author}],
        "readme": row.detail.readme.as_deref().unwrap_or("ERROR: No README data found!"),
    })
}

fn manifest(request: &Request, row: &Row, version: &str) -> Value {
    let listing = row.listing();
    let needs = row.detail.dependencies.iter().flatten().map(|name| (name.clone(), json!("*")));
    let mut manifest = json!({
        "name": row.id(), "version": version, "description": listing.description,
        "keywords": listing.tags, "homepage": listing.url, "license": listing.license,
        "repository": {"type": "git", "url": repository(row)}, "deprecated": listing.deprecated,
        "dependencies": needs.collect::<Map<_, _>>(),
        "dist": {"tarball": format!("{}/{}/-/package.tgz", request.root, row.id())},
    });
    for agent in &listing.agents {
        let minimum = row.detail.agent_min_versions.as_ref().and_then(|all| all.get(agent));
        let range = minimum.map_or("*".to_owned(), |minimum| format!(">={minimum}"));
        match agent {
            Agent::Pi => {
                let skills: Vec<_> =
                    listing.provides.iter().map(|name| format!("./skills/{name}")).collect();
                manifest["pi"] = json!({"extensions": ["./index.ts"], "skills": skills});
                manifest["peerDependencies"] = json!({"@earendil-works/pi-coding-agent": range});
            }
            Agent::Omp => manifest["omp"] = json!({"extensions": ["./index.ts"]}),
            Agent::OpenCode => {
                manifest["exports"] = json!({"./server": "./index.js"});
                manifest["engines"] = json!({"opencode": range});
            }
            Agent::OpenClaw => {
                let channel = listing.formats.contains(&Format::ChannelPlugin);
                manifest["openclaw"] = json!({"extensions": ["./index.ts"],
                    "channel": channel.then(|| json!({"id": listing.name})),
                    "install": {"minHostVersion": range}});
            }
            _ => {}
        }
    }
    row.patched(manifest)
}

fn tarball(row: &Row) -> Reply {
    let changelog = row.detail.changelog.as_deref().map(|text| ("package/CHANGELOG.md", text));
    Reply::bytes("application/octet-stream", crate::tarball(changelog.as_slice()))
}

fn names(request: &Request, stock: &Stock) -> Reply {
    let key = |name| serde_json::from_str::<String>(request.param(name)?).ok();
    let (start, end) = (key("startkey").unwrap_or_default(), key("endkey"));
    let ids = stock.by_id(&start).filter(|row| !row.removed).map(Row::id);
    let ids = ids.take_while(|id| end.as_deref().is_none_or(|end| *id <= end));
    let ids = ids.take(request.number("limit").unwrap_or(1000));
    let rows: Vec<_> = ids.map(|id| json!({"id": id, "key": id})).collect();
    Reply::json(&json!({"total_rows": stock.rows().count(), "rows": rows}))
}

fn changes(request: &Request, stock: &Stock) -> Reply {
    let Some(since) = request.number("since") else { return error(400, "bad since") };
    let mut rows = stock.changes();
    rows.retain(|row| row.sequence > since);
    rows.truncate(request.number("limit").unwrap_or(1000));
    let change = |row: &&Row| {
        let mut change = json!({"seq": row.sequence, "id": row.id(), "changes": [{"rev": "1-a"}]});
        if row.removed {
            change["deleted"] = true.into();
        }
        change
    };
    Reply::json(&json!({"results": rows.iter().map(change).collect::<Vec<_>>(),
        "last_seq": rows.last().map_or(since, |row| row.sequence)}))
}

fn counts(names: &str, stock: &Stock) -> Reply {
    let count = |name: &str| {
        let downloads = stock.get(name)?.listing().weekly_downloads.unwrap_or(0);
        Some(json!({"downloads": downloads, "package": name}))
    };
    match names.split(',').collect::<Vec<_>>()[..] {
        [name] => count(name).map_or(error(404, "package not found"), |one| Reply::json(&one)),
        ref many if many.len() > 128 || names.contains('@') => error(400, "bad bulk query"),
        ref many => Reply::json(&many.iter().map(|name| (*name, count(name))).collect()),
    }
}
