//! The skills index that Hermes searches: one file with an ETag.

use amux_model::{Agent, Format};
use serde_json::{Value, json};

use crate::{Protocol, Reply, Request, Row, Stock, sample};

const FILE: &str = "/docs/api/skills-index.json";

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "skills-index",
    registry: "agentskills-hub",
    addresses: &[("url", FILE)],
    is_paged: false,
    sample: |n| {
        sample(&format!("official/tools/kit-{n}"), &[Agent::Hermes], Format::SkillDirectory)
    },
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    if request.path != FILE {
        return Reply::not_found();
    }
    let skills: Vec<_> = stock.rows().map(skill).collect();
    let index = json!({"version": 1, "generated_at": "2026-10-31T19:00:00.000000+00:00",
        "skill_count": skills.len(), "skills": skills});
    Reply::json(&index).with_etag(request)
}

fn skill(row: &Row) -> Value {
    let listing = row.listing();
    let parts: Vec<_> = row.id().split('/').collect();
    let (source, repo, path) = match parts.as_slice() {
        [source @ ("official" | "lobehub" | "browse-sh"), path @ ..] => (*source, &[][..], path),
        ["skills-sh", rest @ ..] if rest.len() > 2 => ("skills.sh", &rest[..2], &rest[2..]),
        [_, _, path @ ..] => ("github", &parts[..2], path),
        _ => ("clawhub", &[][..], &[][..]),
    };
    let repo = repo.join("/");
    let description = match source {
        "skills.sh" => format!("Indexed by skills.sh from {repo}"),
        _ => listing.description.clone(),
    };
    row.patched(json!({
        "name": listing.name, "description": description, "source": source,
        "identifier": row.id(), "repo": repo, "path": path.join("/"), "tags": listing.tags,
        "trust_level": if source == "official" { "builtin" } else { "community" },
        "extra": listing.total_downloads.map_or(json!({}), |count| json!({"installs": count})),
    }))
}
