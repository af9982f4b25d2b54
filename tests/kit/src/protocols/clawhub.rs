//! ClawHub: cursors of raw JSON that restart when unreadable, short and empty pages before the
//! end, counts as floats, slugs that are unique only per owner, and no tombstones. A blocked skill
//! answers 404, and says why only on two routes. One with a git source has no version.

use amux_model::{Agent, Format, GitSource, Source};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256, Sha512};

use crate::{Protocol, Reply, Request, Row, Stock, sample, tarball};

const MALWARE: &str =
    "Blocked: this skill has been flagged as malicious by ClawScan and cannot be downloaded.";

pub(super) const PROTOCOL: Protocol = Protocol {
    kind: "clawhub",
    registry: "openclaw-registry",
    addresses: &[("url", "")],
    is_paged: true,
    sample: |n| {
        let format = if n % 10 == 9 { Format::NpmPackage } else { Format::SkillDirectory };
        sample(&format!("@ada/claw-{n}"), &[Agent::OpenClaw], format)
    },
    answer,
};

fn answer(request: &Request, stock: &Stock) -> Reply {
    let segments = request.segments();
    let ["api", "v1", route @ ..] = segments.as_slice() else { return Reply::not_found() };
    match route {
        ["plugins"] if request.param("sort") == Some("updated") => list(request, stock, false),
        ["packages"] if request.param("family") == Some("skill") => list(request, stock, true),
        ["download"] => skill(request, stock, request.param("slug").unwrap_or_default(), route),
        ["skills", slug, rest @ ..] => skill(request, stock, slug, rest),
        ["packages", scope, name, rest @ ..] if scope.starts_with('@') => {
            plugin(request, stock, &format!("{scope}/{name}"), rest)
        }
        ["packages", name, rest @ ..] => plugin(request, stock, name, rest),
        _ => Reply::not_found(),
    }
}

fn is_skill(row: &Row) -> bool {
    row.listing().formats.iter().any(|f| matches!(f, Format::SkillFile | Format::SkillDirectory))
}

fn on_github(row: &Row) -> Option<&GitSource> {
    match &row.listing().source {
        Some(Source::Git(git)) => Some(git),
        _ => None,
    }
}

/// A skill's files, or the commit that has them if no version is asked for.
fn download(request: &Request, row: &Row) -> Reply {
    let is_published = |version| row.versions().iter().any(|it| *it == version);
    match (on_github(row), request.param("version")) {
        (Some(git), None) => Reply::json(&json!({"sourceRef": "public-github", "repo": git.url,
            "commit": git.commit, "path": git.path})),
        (None, version) if version.is_none_or(is_published) => {
            let slug = owner_and_slug(row.id()).1;
            let text = format!("---\nname: {slug}\ndescription: A sample.\n---\nHello.\n");
            Reply::bytes("application/gzip", tarball(&[("SKILL.md", &text)]))
        }
        _ => Reply::text("Version not found").status(404),
    }
}

/// A plugin for OpenClaw, packed as npm does.
fn pack(row: &Row, version: &str) -> Vec<u8> {
    let id = owner_and_slug(row.id()).1;
    let package = json!({"name": row.id(), "version": version, "type": "module",
        "openclaw": {"extensions": ["./index.js"]}});
    let manifest = json!({"id": id, "configSchema": {"type": "object", "properties": {}}});
    tarball(&[
        ("package/package.json", &package.to_string()),
        ("package/openclaw.plugin.json", &manifest.to_string()),
        ("package/index.js", &format!("export default {{ id: '{id}', register() {{}} }};")),
    ])
}

fn artifact(row: &Row, version: &str) -> Value {
    let pack = pack(row, version);
    json!({"kind": "npm-pack", "sha256": hex::encode(Sha256::digest(&pack)), "size": pack.len(),
        "npmIntegrity": format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&pack)))})
}

fn owner_and_slug(id: &str) -> (Option<&str>, &str) {
    let scoped = id.strip_prefix('@').and_then(|id| id.split_once('/'));
    scoped.map_or((None, id), |(owner, slug)| (Some(owner), slug))
}

fn list(request: &Request, stock: &Stock, skills: bool) -> Reply {
    let cursor = request.param("cursor").and_then(|text| serde_json::from_str::<Value>(text).ok());
    let cursor = cursor.unwrap_or_default();
    let before = serde_json::from_value(cursor["key"].clone()).unwrap_or((i64::MAX, 0));
    let page = cursor["page"].as_u64().unwrap_or(0);
    // As if every row of the second page had been hidden after the page was cut.
    let limit = if page == 1 { 0 } else { request.number("limit").unwrap_or(25).min(100) };
    let rows = stock.before(before).filter(|row| is_skill(row) == skills);
    let mut rows: Vec<_> = rows.take(limit + 1).collect();
    let has_more = rows.len() > limit;
    rows.truncate(limit);
    let next = json!({"key": rows.last().map_or(before, |row| row.moment()), "page": page + 1,
        "index": "by_active_updated&+#"});
    let shown: Vec<_> =
        rows.into_iter().filter(|row| row.detail.verdict.is_none()).map(item).collect();
    Reply::json(&json!({"items": shown, "nextCursor": has_more.then(|| next.to_string())}))
}

fn stats(row: &Row) -> Value {
    let downloads = row.listing().total_downloads.unwrap_or(0) as f64;
    json!({"downloads": downloads, "installs": 0, "stars": 0, "versions": row.versions().len()})
}

fn item(row: &Row) -> Value {
    let listing = row.listing();
    let (owner, slug) = owner_and_slug(row.id());
    let (name, family) = match listing.formats.first() {
        _ if is_skill(row) => (slug, "skill"),
        Some(Format::AgentPlugin) => (row.id(), "bundle-plugin"),
        _ => (row.id(), "code-plugin"),
    };
    let channels = listing.formats.contains(&Format::ChannelPlugin).then_some("channels");
    let categories: Vec<_> = listing.category.as_deref().into_iter().chain(channels).collect();
    let is_official = listing.verified == Some(true);
    row.patched(json!({
        "name": name, "displayName": listing.name, "family": family, "runtimeId": null,
        "channel": if is_official { "official" } else { "community" }, "isOfficial": is_official,
        "summary": Some(&listing.description).filter(|text| !text.is_empty()),
        "ownerHandle": owner, "categories": categories, "topics": listing.tags,
        "createdAt": 1_700_000_000_000_u64, "updatedAt": row.updated.as_millisecond(),
        "latestVersion": on_github(row).is_none().then_some(&listing.latest_version),
        "verificationTier": null, "stats": stats(row),
    }))
}

fn release(row: &Row, version: &str) -> Value {
    let is_latest = version == row.listing().latest_version;
    let changelog = row.detail.changelog.as_deref().filter(|_| is_latest).unwrap_or_default();
    json!({"version": version, "createdAt": row.updated.as_millisecond(), "changelog": changelog})
}

/// The routes that skills and plugins share.
fn part(request: &Request, row: &Row, route: &[&str], readme: &str) -> Reply {
    match (route, &row.detail.readme) {
        (["versions"], _) => {
            let (versions, start) = (row.versions(), request.number("cursor").unwrap_or(0));
            let end = start + request.number("limit").unwrap_or(25).min(100);
            let page = versions.iter().take(end).skip(start).map(|version| release(row, version));
            let next = (end < versions.len()).then(|| end.to_string());
            Reply::json(&json!({"items": page.collect::<Vec<_>>(), "nextCursor": next}))
        }
        (["file"], Some(text)) if request.param("path") == Some(readme) => Reply::text(text),
        _ => Reply::not_found(),
    }
}

fn skill(request: &Request, stock: &Stock, slug: &str, route: &[&str]) -> Reply {
    let wanted = request.param("ownerHandle");
    let is_meant = |id: &str| {
        let (owner, own_slug) = owner_and_slug(id);
        own_slug == slug && (wanted.is_none() || wanted == owner)
    };
    let has_name = |row: &&Row| {
        is_meant(row.id()) || row.listing().former_ids.iter().any(|former| is_meant(former))
    };
    let row = match stock.rows().filter(|row| is_skill(row)).filter(has_name).collect::<Vec<_>>()[..]
    {
        [] => return Reply::text("Skill not found").status(404),
        [row] => row,
        ref several => {
            let choice = |row: &&Row| json!({"ownerHandle": owner_and_slug(row.id()).0, "slug": slug, "ref": row.id()});
            let matches: Vec<_> = several.iter().map(choice).collect();
            let body = json!({"code": "AMBIGUOUS_SKILL_SLUG", "slug": slug, "matches": matches});
            return Reply::json(&body).status(409);
        }
    };
    let is_blocked = row.detail.verdict.as_ref().is_some_and(|verdict| verdict.blocked);
    match route {
        ["scan"] | ["versions", _] if is_blocked => return Reply::text(MALWARE).status(403),
        _ if is_blocked => return Reply::text("Skill not found").status(404),
        ["download"] => return download(request, row),
        [] => {}
        _ => return part(request, row, route, "SKILL.md"),
    }
    let (listing, (owner, slug)) = (row.listing(), owner_and_slug(row.id()));
    let setup =
        row.detail.dependencies.iter().flatten().map(|key| json!({"key": key, "required": true}));
    let moderation = row.detail.verdict.as_ref().map(|verdict| {
        json!({"isSuspicious": true, "isMalwareBlocked": false, "verdict": "suspicious",
            "reasonCodes": [verdict.reason], "summary": null})
    });
    Reply::json(&json!({
        "skill": {"slug": slug, "displayName": listing.name, "summary": listing.description,
            "description": row.detail.readme, "topics": listing.tags, "stats": stats(row),
            "tags": {"latest": listing.latest_version}, "updatedAt": row.updated.as_millisecond()},
        "latestVersion": on_github(row).is_none().then(|| release(row, &listing.latest_version)),
        "metadata": {"setup": setup.collect::<Vec<_>>(), "os": null, "systems": null},
        "owner": owner.map(|handle| json!({"handle": handle, "displayName": listing.author})),
        "moderation": moderation,
    }))
}

fn plugin(request: &Request, stock: &Stock, name: &str, route: &[&str]) -> Reply {
    let Some(row) = stock.get(name) else { return Reply::text("Package not found").status(404) };
    let verdict = row.detail.verdict.as_ref();
    let scan = verdict.map_or("clean", |v| if v.blocked { "malicious" } else { "suspicious" });
    match route {
        [] => {
            let minimum = row.detail.agent_min_versions.as_ref();
            let skills = row.listing().provides.iter().map(|name| json!({"name": name}));
            let mut package = item(row);
            package["scanStatus"] = scan.into();
            package["compatibility"] =
                json!({"minGatewayVersion": minimum.and_then(|all| all.get(&Agent::OpenClaw))});
            package["pluginManifestSummary"] =
                json!({"bundledSkills": skills.collect::<Vec<_>>(), "mcpServers": []});
            Reply::json(&json!({"package": package, "owner": {"handle": owner_and_slug(name).0}}))
        }
        ["versions", version, "security"] => Reply::json(&json!({
            "package": item(row), "release": {"version": version},
            "overview": "Scanned.", "securityAuditUrl": format!("{}/audit", request.root),
            "trust": {"scanStatus": scan, "blockedFromDownload": scan == "malicious",
                "pending": false, "stale": false,
                "reasons": Vec::from_iter(verdict.map(|verdict| &verdict.reason))},
        })),
        ["versions", version] => {
            let release = json!({"version": version, "artifact": artifact(row, version)});
            Reply::json(&json!({"package": item(row), "version": release}))
        }
        ["versions", version, "artifact"] => Reply::json(
            &json!({"package": item(row), "version": version, "artifact": artifact(row, version)}),
        ),
        ["versions", version, "artifact", "download"] => {
            let sha256 = hex::encode(Sha256::digest(pack(row, version)));
            Reply::bytes("application/gzip", pack(row, version))
                .header("x-clawhub-artifact-sha256", &sha256)
        }
        _ => part(request, row, route, "README.md"),
    }
}
