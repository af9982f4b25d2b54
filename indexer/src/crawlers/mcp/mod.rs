//! The MCP Registry, and the sub-registries that speak its API.

mod row;

use std::collections::BTreeSet;

use amux_model::{PluginDetail, Result};
use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::row::Row;
use crate::{Crawl, Crawler, Cursors, Origin, Outcome};

const PAGE_SIZE: usize = 100;
/// Its gateway allows 600 lists a minute, and 180 other requests.
const LISTS_PER_SECOND: f64 = 8.0;
const DETAILS_PER_SECOND: f64 = 2.5;
/// Lists are cached, and clocks differ.
const OVERLAP: SignedDuration = SignedDuration::from_mins(10);

pub(crate) struct Mcp;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// Every change up to here is stored.
    since: Option<Timestamp>,
    /// Where an interrupted full pass goes on.
    cursor: Option<String>,
    /// When the unfinished pass began, and the newest change that it has met.
    began: Option<Timestamp>,
    newest: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Page {
    /// It is `null` on some empty pages, but never absent.
    #[serde(deserialize_with = "Option::deserialize")]
    servers: Option<Vec<Box<RawValue>>>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    next_cursor: Option<String>,
}

#[async_trait]
impl Crawler for Mcp {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let mut state: State = crawl.state();
        // A sub-registry that dates no rows cannot say what changed.
        if state.since.is_none() && !crawl.is_full() {
            crawl.start_over();
        }
        let began = *state.began.get_or_insert_with(Timestamp::now);
        let mut cursor = state.cursor.clone();
        let (mut cursors, mut gone) = (Cursors::default(), BTreeSet::new());
        loop {
            let page = list(crawl, state.since, cursor.as_deref()).await?;
            let rows = page.servers.iter().flatten().filter_map(|row| crawl.parse::<Row>(row));
            let rows: Vec<_> = rows.collect();
            state.newest = rows.iter().map(Row::updated_at).fold(state.newest, Option::max);
            store(crawl, rows, &mut gone).await?;
            cursor = page.metadata.and_then(|it| it.next_cursor).filter(|next| !next.is_empty());
            let Some(next) = &cursor else { break };
            cursors.step(next)?;
            state.cursor = cursor.clone().filter(|_| crawl.is_full());
            crawl.checkpoint(&state)?;
        }
        remove(crawl, &gone)?;
        // Pages are in order of name, not of time, so only a whole pass moves the mark.
        let since = state.newest.map(|newest| newest.min(began - OVERLAP)).max(state.since);
        crawl.checkpoint(&State { since, newest: state.newest, ..State::default() })?;
        Ok(Outcome::Complete)
    }

    fn owns(&self, id: &str) -> bool {
        id.split_once('/').is_some_and(|(namespace, name)| {
            namespace.contains('.') && !namespace.starts_with(['.', '@']) && !name.contains('/')
        })
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        let latest = latest(origin, id).await?;
        let Some(Ok(listing)) = latest.map(|row| row.listing(origin)) else { return Ok(None) };
        let url = origin.endpoint(&["v0.1", "servers", id, "versions"])?;
        let page = origin.client.get(url).rate("detail", DETAILS_PER_SECOND).json::<Page>().await?;
        let rows = page.and_then(|page| page.servers).unwrap_or_default();
        let rows = rows.iter().filter_map(|row| serde_json::from_str::<Row>(row.get()).ok());
        let versions = rows.filter(|row| !row.is_deleted()).map(Row::into_version).collect();
        Ok(Some(PluginDetail { versions, ..listing.into() }))
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        self.lookup(origin, &row.listing.plugin_id).await
    }
}

async fn list(origin: &Origin, since: Option<Timestamp>, cursor: Option<&str>) -> Result<Page> {
    let request = origin.client.get(origin.endpoint(&["v0.1", "servers"])?);
    let request = request.rate("list", LISTS_PER_SECOND).query("limit", PAGE_SIZE);
    // A deleted version is no longer the latest, so changes are asked for among all versions.
    let request = match since {
        Some(since) => request.query("updated_since", since),
        None => request.query("version", "latest"),
    };
    cursor.into_iter().fold(request, |it, cursor| it.query("cursor", cursor)).expect_json().await
}

async fn latest(origin: &Origin, name: &str) -> Result<Option<Row>> {
    let url = origin.endpoint(&["v0.1", "servers", name, "versions", "latest"])?;
    let row = origin.client.get(url).rate("detail", DETAILS_PER_SECOND).json::<Row>().await?;
    Ok(row.filter(|row| !row.is_deleted()))
}

/// Stores a page, and notes in `gone` the stored servers that are now deleted or unusable.
async fn store(crawl: &Crawl, rows: Vec<Row>, gone: &mut BTreeSet<String>) -> Result<()> {
    let (deleted, live): (Vec<_>, Vec<_>) = rows.into_iter().partition(Row::is_deleted);
    let mut current: Vec<_> = live.into_iter().filter(Row::is_latest).collect();
    // Deleting the latest version promotes an older one, if any is left.
    for name in deleted.iter().map(Row::name).collect::<BTreeSet<_>>() {
        if crawl.contains(name)? && !gone.contains(name) {
            match latest(crawl, name).await? {
                Some(row) => current.push(row),
                None => _ = gone.insert(name.to_owned()),
            }
        }
    }
    for row in current {
        let name = row.name().to_owned();
        match row.listing(crawl) {
            Ok(listing) => {
                gone.remove(&name);
                crawl.put(listing)?;
            }
            Err(reason) => {
                crawl.skip(&name, reason);
                gone.extend(crawl.contains(&name)?.then_some(name));
            }
        }
    }
    Ok(())
}

fn remove(crawl: &Crawl, gone: &BTreeSet<String>) -> Result<()> {
    // A full pass drops by itself whatever it has not put.
    if gone.is_empty() || crawl.is_full() {
        return Ok(());
    }
    let before = crawl.ids()?.len();
    crawl.check_shrink(before as u64, (before - gone.len()) as u64)?;
    gone.iter().try_for_each(|name| crawl.remove(name))
}
