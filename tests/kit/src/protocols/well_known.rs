//! A site that publishes its skills under `/.well-known/agent-skills/`.

use std::fmt::Write;

use amux_model::{Agent, Format};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Protocol, Reply, Request, Row, Stock, sample};

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "well-known",
    registry: "site-skills",
    addresses: &[("url", "")],
    is_paged: false,
    sample: |n| sample(&format!("site-kit-{n}"), &[Agent::Claude], Format::SkillFile),
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    match request.segments().as_slice() {
        [".well-known", "agent-skills", "index.json"] => {
            let schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
            let skills: Vec<_> = stock.rows().map(entry).collect();
            Reply::json(&json!({"$schema": schema, "skills": skills})).with_etag(request)
        }
        [".well-known", "agent-skills", name, "SKILL.md"] => {
            stock.get(name).map_or_else(Reply::not_found, |row| Reply::text(&skill_file(row)))
        }
        _ => Reply::not_found(),
    }
}

fn entry(row: &Row) -> Value {
    let mut digest = "sha256:".to_owned();
    for byte in Sha256::digest(skill_file(row)) {
        write!(digest, "{byte:02x}").unwrap();
    }
    row.patched(json!({"name": row.id(), "type": "skill-md", "digest": digest,
        "description": row.listing().description, "url": format!("{}/SKILL.md", row.id())}))
}

fn skill_file(row: &Row) -> String {
    let (description, body) = (json!(row.listing().description), row.detail.readme.as_deref());
    format!("---\nname: {}\ndescription: {description}\n---\n{}", row.id(), body.unwrap_or(""))
}
