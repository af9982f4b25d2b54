//! A marketplace in a real git repository, served as plain files.

use amux_model::{Agent, Format};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Protocol, Reply, Repository, Request, Row, Stock, sample};

const NAME: &str = "sample-market";
const MANIFEST: &str = ".claude-plugin/marketplace.json";

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "marketplace",
    registry: NAME,
    addresses: &[("url", "/market.git")],
    is_paged: false,
    sample: |n| sample(&format!("kit-{n}@{NAME}"), &[Agent::Claude], Format::AgentPlugin),
    answer,
};

thread_local! {
    // Each server has a thread of its own.
    static REPOSITORY: (Repository, TempDir) = {
        let folder = tempfile::tempdir().unwrap();
        (Repository::new(folder.path()), folder)
    };
}

fn answer(request: &Request, stock: &Stock) -> Reply {
    let path = request.path.strip_prefix("/market.git/").filter(|path| !path.contains(".."));
    let Some(path) = path else { return Reply::not_found() };
    REPOSITORY.with(|(repository, _)| {
        if path == "info/refs" {
            publish(repository, request, stock);
        }
        let file = fs_err::read(format!("{}/.git/{path}", repository.folder().display()));
        file.map_or_else(|_| Reply::not_found(), |file| Reply::bytes("text/plain", file))
    })
}

fn publish(repository: &Repository, request: &Request, stock: &Stock) {
    let plugins: Vec<_> = stock.rows().map(|row| entry(request, row)).collect();
    let manifest = json!({"name": NAME, "owner": {"name": "Ada"}, "plugins": plugins}).to_string();
    let published = fs_err::read_to_string(repository.folder().join(MANIFEST));
    if !published.is_ok_and(|published| published == manifest) {
        repository.commit(&[(MANIFEST, &manifest)]);
        repository.git(&["update-server-info"]);
    }
}

fn entry(request: &Request, row: &Row) -> Value {
    let (listing, name) = (row.listing(), row.listing().slug());
    let skills: Vec<_> = listing.provides.iter().map(|it| format!("./skills/{it}")).collect();
    row.patched(json!({
        "name": name, "description": listing.description, "version": listing.latest_version,
        "source": {"source": "url", "url": format!("{}/ada/{name}.git", request.root)},
        "author": {"name": listing.author}, "keywords": listing.tags, "skills": skills,
    }))
}
