//! Open VSX, which Cursor's gallery fronts: a walk by offset, then a feed of version changes.

use std::collections::{BTreeMap, HashMap};

use amux_fetch::Request;
use amux_model::{Agent, Deprecation, Error, Format, PluginDetail, PluginListing, Result, Source};
use async_trait::async_trait;
use futures_util::join;
use jiff::{SignedDuration, Timestamp};
use nodejs_semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::{Fields, classify};
use super::npm::is_confidential;
use crate::{Crawl, Crawler, Cursors, Origin, Outcome};

const REQUESTS_PER_SECOND: f64 = 3.0;
const PAGE_SIZE: usize = 100;
/// Past this many changed extensions, a whole walk is cheaper than a request for each.
const MAX_CHANGES: usize = 1000;
const MAX_VERSIONS: usize = 1000;
const MAX_FILE_BYTES: u64 = 4 << 20;
/// How far this machine's clock may be ahead of the server's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

pub(crate) struct OpenVsx;

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// How far the walk is, and how long the list was then.
    offset: usize,
    total: usize,
    began: Option<Timestamp>,
    newest: Option<Timestamp>,
    /// The place in the feed, once that has named one.
    after: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    total_size: usize,
    #[serde(default)]
    extensions: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feed {
    changes: Vec<Value>,
    next_cursor: Option<String>,
    #[serde(default)]
    has_more: bool,
}

#[derive(Deserialize)]
struct Extension {
    namespace: String,
    name: String,
    #[serde(flatten)]
    fields: Value,
}

#[async_trait]
impl Crawler for OpenVsx {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        if !crawl.is_full() {
            let mut state = crawl.state();
            if let Some(changed) = read_feed(crawl, &mut state).await? {
                apply(crawl, changed).await?;
                crawl.checkpoint(&state)?;
                return Ok(Outcome::Complete);
            }
            crawl.start_over();
        }
        walk(crawl).await
    }

    fn owns(&self, id: &str) -> bool {
        split(id).is_some()
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        if is_confidential(origin, id).await? {
            return Ok(None);
        }
        describe(origin, id).await
    }

    /// The readme and the changelog are on a host that an install does not need.
    async fn check(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        let extension = fetch(origin, &row.listing.plugin_id).await?;
        extension.map(|it| Ok(it.listing(origin)?.into())).transpose()
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        describe(origin, &row.listing.plugin_id).await
    }
}

fn get(origin: &Origin, route: &[&str]) -> Result<Request> {
    let url = origin.endpoint(&[&["api"], route].concat())?;
    Ok(origin.client.get(url).rate("api", REQUESTS_PER_SECOND))
}

fn split(id: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "-_+$~.".contains(c))
    };
    id.split_once('.').filter(|(namespace, name)| is_name(namespace) && is_name(name))
}

async fn walk(crawl: &Crawl) -> Result<Outcome> {
    let mut state: State = crawl.state();
    state.began.get_or_insert_with(Timestamp::now);
    let (mut cursors, mut best) = (Cursors::default(), HashMap::new());
    loop {
        let request = get(crawl, &["v2", "-", "query"])?.query("includeAllVersions", false);
        let request = request.query("size", PAGE_SIZE).query("offset", state.offset);
        let page: Page = request.expect_json().await?;
        // Rows that left have moved the others up, so some would slip between two pages.
        let lost =
            std::mem::replace(&mut state.total, page.total_size).saturating_sub(page.total_size);
        if lost > 0 {
            state.offset = state.offset.saturating_sub(lost);
            cursors.step(&state.total.to_string())?;
            continue;
        }
        let Some(first) = page.extensions.first() else {
            if state.offset < state.total {
                let State { offset, total, .. } = state;
                return Err(Error::plugin(format!("The list ends after {offset} of {total} rows")));
            }
            return Ok(Outcome::Complete);
        };
        cursors.step(&format!("{} {first}", state.total))?;
        crawl.expect(state.total as u64);
        for extension in page.extensions.iter().filter_map(|row| crawl.parse::<Extension>(row)) {
            let listing = extension.listing(crawl)?;
            state.newest = state.newest.max(listing.updated_at);
            take_best(crawl, listing, &mut best)?;
        }
        state.offset += page.extensions.len();
        crawl.checkpoint(&state)?;
        if state.offset >= state.total {
            return Ok(Outcome::Complete);
        }
    }
}

/// There is a row for each target platform. The newest version stands for all of them.
fn take_best(
    crawl: &Crawl,
    mut listing: PluginListing,
    best: &mut HashMap<String, (String, Option<Version>)>,
) -> Result<()> {
    if split(&listing.plugin_id).is_none() {
        crawl.skip(&listing.plugin_id, "it is not of the form `publisher.name`");
        return Ok(());
    }
    let (key, version) =
        (listing.plugin_id.to_lowercase(), Version::parse(&listing.latest_version).ok());
    match best.get(&key) {
        Some((id, known)) if version <= *known => return crawl.keep(id),
        Some((id, _)) => listing.plugin_id.clone_from(id),
        None => {}
    }
    best.insert(key, (listing.plugin_id.clone(), version));
    crawl.put(listing)
}

/// The ids that changed, by their lower case, or `None` if only a whole walk can tell.
async fn read_feed(crawl: &Crawl, state: &mut State) -> Result<Option<BTreeMap<String, String>>> {
    let Some(began) = state.began else { return Ok(None) };
    let just_after = |newest: Timestamp| newest.checked_add(SignedDuration::from_millis(1)).ok();
    let since = state.newest.and_then(just_after).unwrap_or(began).min(began - CLOCK_SKEW);
    let (mut cursors, mut changed) = (Cursors::default(), BTreeMap::new());
    while changed.len() <= MAX_CHANGES {
        let request = get(crawl, &["-", "version-changes"])?.query("size", 1000).accept(&[400]);
        let request = match &state.after {
            Some(cursor) => request.query("after", cursor),
            None => request.query("since", since),
        };
        // An older server has no feed, and takes its path for that of an extension.
        let reply = request.send().await?.found().filter(|reply| reply.status != 400);
        let Some(feed) = reply.map(|reply| reply.json::<Feed>()).transpose()? else { break };
        for change in &feed.changes {
            if let (Some(namespace), Some(name)) = (change.text("/namespace"), change.text("/name"))
            {
                let id = format!("{namespace}.{name}");
                changed.insert(id.to_lowercase(), id);
            }
        }
        state.after = feed.next_cursor.or(state.after.take());
        if !feed.has_more {
            return Ok(Some(changed).filter(|changed| changed.len() <= MAX_CHANGES));
        }
        cursors.step(state.after.as_deref().unwrap_or_default())?;
    }
    Ok(None)
}

/// A change is to one version, so only the extension itself says what is left.
async fn apply(crawl: &Crawl, mut changed: BTreeMap<String, String>) -> Result<()> {
    if changed.is_empty() {
        return Ok(());
    }
    let stored = crawl.ids()?;
    for id in &stored {
        changed.entry(id.to_lowercase()).and_modify(|spelling| spelling.clone_from(id));
    }
    crawl.expect(changed.len() as u64);
    let mut left = stored.len() as u64;
    for id in changed.into_values() {
        let was_stored = crawl.contains(&id)?;
        if let Some(extension) = fetch(crawl, &id).await? {
            left += u64::from(!was_stored);
            crawl.put(PluginListing { plugin_id: id, ..extension.listing(crawl)? })?;
        } else {
            left -= u64::from(was_stored);
            crawl.remove(&id)?;
        }
    }
    crawl.check_shrink(stored.len() as u64, left)
}

async fn fetch(origin: &Origin, id: &str) -> Result<Option<Extension>> {
    let Some((namespace, name)) = split(id) else { return Ok(None) };
    get(origin, &[namespace, name])?.json().await
}

async fn describe(origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
    let Some(extension) = fetch(origin, id).await? else { return Ok(None) };
    let file = async |pointer| {
        let request = origin.client.get(extension.fields.text(pointer)?);
        origin.optional(request.listed().limit(MAX_FILE_BYTES).text().await)
    };
    let (readme, changelog, versions) =
        join!(file("/files/readme"), file("/files/changelog"), extension.versions(origin));
    let listing = extension.listing(origin)?;
    Ok(Some(PluginDetail {
        readme,
        changelog,
        versions: origin.optional(versions).unwrap_or_else(|| vec![listing.latest_version.clone()]),
        dependencies: Some(extension.references("/dependencies")),
        // `engines.vscode` says nothing of Cursor's own versions, so there is no minimum.
        ..listing.into()
    }))
}

impl Extension {
    fn listing(&self, origin: &Origin) -> Result<PluginListing> {
        let Self { namespace, name, fields } = self;
        let id = format!("{namespace}.{name}");
        let mut keywords = fields.texts("/tags");
        keywords.retain(|tag| !tag.starts_with("__"));
        let (category, tags) = classify(&fields.texts("/categories"), &keywords);
        Ok(PluginListing {
            plugin_id: id.clone(),
            name: fields.text("/displayName").unwrap_or_else(|| name.clone()),
            latest_version: fields.text("/version").unwrap_or_default(),
            description: fields.text("/description").unwrap_or_default(),
            author: namespace.clone(),
            total_downloads: fields.count("/downloadCount"),
            agents: vec![Agent::Cursor],
            formats: vec![Format::ExtensionTs],
            url: origin.page(&["extension", namespace, name])?,
            updated_at: fields.text("/timestamp").and_then(|time| time.parse().ok()),
            repository: fields.text("/repository"),
            license: fields.text("/license"),
            verified: fields.is("/verified").then_some(true),
            deprecated: fields.is("/deprecated").then(|| {
                let successor = fields.text("/replacement/displayName");
                successor
                    .map_or(Deprecation::Flag(true), |it| Deprecation::Reason(format!("Use {it}")))
            }),
            provides: self.references("/bundledExtensions"),
            source: Some(Source::Extension { id }),
            tags,
            category,
            ..PluginListing::default()
        })
    }

    fn references(&self, pointer: &str) -> Vec<String> {
        let id =
            |it: &Value| Some(format!("{}.{}", it.text("/namespace")?, it.text("/extension")?));
        self.fields.each(pointer).filter_map(id).collect()
    }

    /// The extension's own `allVersions` stops at 100.
    async fn versions(&self, origin: &Origin) -> Result<Option<Vec<String>>> {
        let mut versions = Vec::new();
        while versions.len() < MAX_VERSIONS {
            let request = get(origin, &[&self.namespace, &self.name, "versions"])?;
            let request = request.query("size", PAGE_SIZE).query("offset", versions.len());
            let page: Value = request.expect_json().await?;
            let names = page["versions"].as_object().into_iter().flat_map(serde_json::Map::keys);
            let new: Vec<_> = names.filter(|name| !versions.contains(*name)).cloned().collect();
            versions.extend_from_slice(&new);
            if new.is_empty() || page.count("/totalSize") <= Some(versions.len() as u64) {
                break;
            }
        }
        Ok(Some(versions).filter(|versions| !versions.is_empty()))
    }
}
