//! All that ClawHub says of one skill or plugin, with its security verdict.

use std::fmt::Write;

use amux_fetch::Request;
use amux_model::{Agent, Error, PluginDetail, PluginListing, Result, Source, Verdict};
use amux_package::{MAX_SKILL_BYTES, SkillFile};
use futures_util::join;
use serde::Deserialize;
use serde_json::{Value, json};

use super::item::Item;
use super::{get, page};
use crate::Origin;
use crate::crawlers::fields::Fields;
use crate::crawlers::npm::minimum_version;

const MAX_VERSION_PAGES: usize = 10;

#[derive(Deserialize)]
struct Package {
    package: Item,
    #[serde(default)]
    owner: Value,
}

#[derive(Deserialize)]
struct Skill {
    skill: Slug,
    #[serde(flatten)]
    around: Value,
}

#[derive(Deserialize)]
struct Slug {
    slug: String,
    #[serde(flatten)]
    fields: Value,
}

pub(super) async fn plugin(origin: &Origin, name: &str) -> Result<Option<PluginDetail>> {
    let route = |rest: &[&str]| get(origin, &[&["packages", name], rest].concat());
    // This route also answers for skills, and with 409 for a slug that several owners have.
    let reply = route(&[])?.accept(&[409]).send().await?.found().filter(|it| it.status != 409);
    let answer = reply.map(|reply| reply.json::<Package>()).transpose()?;
    let Some(Package { mut package, owner }) = answer.filter(|it| it.package.family != "skill")
    else {
        return Ok(None);
    };
    if let Some(handle) = owner.text("/handle") {
        package.fields["ownerHandle"] = handle.into();
    }
    let listing = package.listing(origin)?.map_err(Error::plugin)?;
    let security = async {
        let Some(version) = package.fields.text("/latestVersion") else { return Ok(None) };
        route(&["versions", &version, "security"])?.json::<Value>().await
    };
    let (security, readme, history) = join!(
        security,
        file(origin, route(&["file"])?, "README.md"),
        history(origin, || route(&["versions"]))
    );
    let scan = package.fields.text("/scanStatus");
    let verdict = match security {
        Ok(Some(security)) => {
            let trust = &security["trust"];
            let scan = trust.text("/scanStatus").or(scan);
            verdict(trust.is("/blockedFromDownload"), scan.as_deref(), &trust.texts("/reasons"))
        }
        // Silence is no clean bill, unless the package itself has said enough.
        Err(error) if scan.as_deref() != Some("malicious") => return Err(error),
        _ => verdict(scan.as_deref() == Some("malicious"), scan.as_deref(), &[]),
    };
    let minimum = ["/compatibility/minGatewayVersion", "/compatibility/pluginApiRange"]
        .iter()
        .find_map(|key| minimum_version(&package.fields.text(key)?));
    Ok(Some(PluginDetail {
        readme,
        verdict,
        agent_min_versions: minimum.map(|version| [(Agent::OpenClaw, version)].into()),
        ..with_history(listing, &history)
    }))
}

pub(super) async fn skill(origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
    let scoped = id.strip_prefix('@').and_then(|id| id.split_once('/'));
    let (wanted, slug) = scoped.map_or((None, id), |(owner, slug)| (Some(owner), slug));
    let route = |rest: &[&str]| {
        let request = get(origin, &[&["skills", slug], rest].concat())?;
        Ok(wanted.into_iter().fold(request, |request, owner| request.query("ownerHandle", owner)))
    };
    let Some(reply) = route(&[])?.accept(&[409]).send().await?.found() else {
        // A skill that is blocked as malware answers 404 too, and only its scan tells them apart.
        let scan = route(&["scan"])?.accept(&[403, 409, 423]).send().await?;
        let Ok(Some(reason)) = scan.block_reason() else { return Ok(None) };
        let fields = json!({"ownerHandle": wanted});
        let item = Item { name: slug.to_owned(), family: "skill".to_owned(), fields };
        let listing = item.listing(origin)?.map_err(Error::plugin)?;
        let verdict = Some(Verdict { blocked: true, reason });
        return Ok(Some(PluginDetail { verdict, ..listing.into() }));
    };
    if reply.status == 409 {
        return Err(ambiguous(slug, &reply.json().unwrap_or_default()));
    }
    let Skill { skill: Slug { slug, mut fields }, around } = reply.json()?;
    let owner = around.text("/owner/handle").or(wanted.map(str::to_owned));
    // A server may prefer another owner's skill of the same slug.
    if wanted.zip(owner.as_deref()).is_some_and(|(wanted, got)| !wanted.eq_ignore_ascii_case(got)) {
        return Ok(None);
    }
    fields["ownerHandle"] = owner.into();
    fields["latestVersion"] = around.text("/latestVersion/version").into();
    let whole_file = fields.text("/description");
    let item = Item { name: slug, family: "skill".to_owned(), fields };
    let mut listing = item.listing(origin)?.map_err(Error::plugin)?;
    listing.license = around.text("/latestVersion/license");
    if wanted.is_some() && !listing.plugin_id.eq_ignore_ascii_case(id) {
        listing.former_ids.push(id.to_owned());
    }
    let readme = async {
        match whole_file {
            None => file(origin, route(&["file"]).ok()?, "SKILL.md").await,
            text => text,
        }
    };
    let (readme, mut history) = join!(readme, history(origin, || route(&["versions"])));
    if history.is_empty() {
        history.push(around["latestVersion"].clone());
    }
    let readme = readme.map(|text| SkillFile::parse(&text));
    let programs = readme.iter().flat_map(required_programs);
    let setup = around.each("/metadata/setup").filter(|key| key["required"] != false);
    let needs: Vec<_> = programs.chain(setup.filter_map(|key| key.text("/key"))).collect();
    Ok(Some(PluginDetail {
        dependencies: (!needs.is_empty()).then_some(needs),
        readme: readme.map(|file| file.body),
        verdict: skill_verdict(&around["moderation"]),
        ..with_history(listing, &history)
    }))
}

/// Adds what only the lists say of the row that was asked for as `asked`.
pub(super) fn with_list_fields(
    mut fresh: PluginDetail,
    asked: &str,
    listed: &PluginListing,
) -> PluginDetail {
    let listing = &mut fresh.listing;
    let is_same = matches!(&listing.source, Some(Source::Clawhub { id, .. }) if id == asked);
    if is_same || !asked.starts_with('@') {
        listing.plugin_id.clone_from(&listed.plugin_id);
    }
    listing.formats.clone_from(&listed.formats);
    listing.tags.clone_from(&listed.tags);
    listing.category.clone_from(&listed.category);
    listing.verified = listed.verified;
    // Of a skill that it has blocked, ClawHub tells nothing else.
    if listing.updated_at.is_none() && fresh.verdict.is_some() {
        listing.clone_from(listed);
    }
    fresh
}

fn ambiguous(slug: &str, answer: &Value) -> Error {
    let owners = answer.each("/matches").filter_map(|choice| choice.text("/ownerHandle"));
    let mut ids: Vec<_> = owners.take(20).map(|owner| format!("@{owner}/{slug}")).collect();
    if ids.is_empty() {
        ids.push(format!("@OWNER/{slug}"));
    }
    Error::validation(format!("Several owners have a skill '{slug}'; name one: {}", ids.join(", ")))
}

async fn file(origin: &Origin, request: Request, path: &str) -> Option<String> {
    origin.optional(request.query("path", path).limit(MAX_SKILL_BYTES).text().await)
}

/// The releases, newest first, as far as they can be had: some packages answer 500 here.
async fn history(origin: &Origin, request: impl Fn() -> Result<Request>) -> Vec<Value> {
    let (mut releases, mut cursor) = (Vec::new(), None::<String>);
    for _ in 0..MAX_VERSION_PAGES {
        let next = async { page(request()?, cursor.as_deref()).await.map(Some) };
        let Some(page) = origin.optional(next.await) else { break };
        let new = page.items.iter().filter_map(|row| serde_json::from_str(row.get()).ok());
        let new: Vec<Value> = new.filter(|release| !releases.contains(release)).collect();
        releases.extend(new);
        if page.next_cursor.is_none() || page.next_cursor == cursor {
            break;
        }
        cursor = page.next_cursor;
    }
    releases
}

fn with_history(listing: PluginListing, releases: &[Value]) -> PluginDetail {
    let mut detail = PluginDetail::from(listing);
    for release in releases {
        let Some(version) = release.text("/version") else { continue };
        if let Some(changes) = release.text("/changelog") {
            let _ =
                write!(detail.changelog.get_or_insert_default(), "## {version}\n\n{changes}\n\n");
        }
        detail.versions.push(version);
    }
    let latest = &detail.listing.latest_version;
    if !latest.is_empty() && !detail.versions.contains(latest) {
        detail.versions.insert(0, latest.clone());
    }
    detail
}

/// OpenClaw has had three names, and skills declare their needs under any of them.
fn required_programs(file: &SkillFile) -> Vec<String> {
    let lists = ["openclaw", "clawdbot", "clawdis"].map(|name| format!("/{name}/requires/bins"));
    let metadata = file.fields.get("metadata");
    lists.iter().filter_map(|list| Some(metadata?.texts(list))).flatten().collect()
}

fn skill_verdict(moderation: &Value) -> Option<Verdict> {
    let said = moderation.text("/verdict");
    let is_blocked = moderation.is("/isMalwareBlocked") || said.as_deref() == Some("malicious");
    let scan = if moderation.is("/isSuspicious") { Some("suspicious") } else { said.as_deref() };
    let reasons = moderation.text("/summary").map(|summary| vec![summary]);
    verdict(is_blocked, scan, &reasons.unwrap_or_else(|| moderation.texts("/reasonCodes")))
}

fn verdict(blocked: bool, scan: Option<&str>, reasons: &[String]) -> Option<Verdict> {
    let finding = scan.filter(|scan| matches!(*scan, "suspicious" | "malicious"));
    (blocked || finding.is_some()).then(|| Verdict {
        blocked,
        reason: match reasons {
            [] => finding.unwrap_or("blocked by a moderator").to_owned(),
            _ => reasons.join(", "),
        },
    })
}
