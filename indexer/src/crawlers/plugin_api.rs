//! The JSON API of the agent-mux plugin spec, which `amux serve` speaks too.

use amux_fetch::Reply;
use amux_model::{Error, PluginDetail, Result};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Crawl, Crawler, Origin, Outcome};

const PAGE_SIZE: usize = 100;

pub(super) struct PluginApi;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    offset: usize,
    /// The version of the server's index, where it tells.
    built_at: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    results: Vec<Box<RawValue>>,
    total: Option<usize>,
    index: Option<IndexVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IndexVersion {
    built_at: Option<String>,
}

#[async_trait]
impl Crawler for PluginApi {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let known: State = crawl.state();
        let mut offset = if crawl.is_full() { known.offset } else { 0 };
        let (mut version, mut has_restarted) = (known.built_at, false);
        let no_paging = |offset| {
            Outcome::Partial(format!(
                "The server ignores `offset`, so only {offset} rows are reached"
            ))
        };
        loop {
            let Some(page) = fetch_page(crawl, offset).await? else { return Ok(no_paging(offset)) };
            let built_at = page.index.and_then(|index| index.built_at);
            if !crawl.is_full() {
                // The API tells of no changes or removals, so any change means a full pass.
                if built_at.is_some() && built_at == version {
                    return Ok(Outcome::Unchanged);
                }
                crawl.start_over();
            } else if offset > 0 && built_at != version {
                // Rows have moved between the pages.
                if std::mem::replace(&mut has_restarted, true) {
                    return Ok(Outcome::Partial("The server's index keeps changing".to_owned()));
                }
                crawl.start_over();
                offset = 0;
                continue;
            }
            version = built_at;
            if put_page(crawl, &page.results)? == Rows::AllSeenBefore {
                return Ok(no_paging(offset));
            }
            offset += page.results.len();
            crawl.checkpoint(&State { offset, built_at: version.clone() })?;
            if page.results.is_empty()
                || page.total == Some(offset) && page.results.len() < PAGE_SIZE
            {
                return Ok(Outcome::Complete);
            }
        }
    }

    fn owns(&self, _id: &str) -> bool {
        true
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        fetch_detail(origin, id, None).await
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        let named = Some(&*row.listing.registry).filter(|name| *name != origin.registry.name);
        fetch_detail(origin, &row.listing.plugin_id, named).await
    }
}

/// `None` if the server refuses the offset.
async fn fetch_page(origin: &Origin, offset: usize) -> Result<Option<Page>> {
    let request = origin.client.get(origin.endpoint(&["browse"])?);
    let mut request = request.query("sort", "name").query("limit", PAGE_SIZE);
    if offset > 0 {
        request = request.query("offset", offset).accept(&[400, 422]);
    }
    let reply: Reply = request.send().await?.required()?;
    if reply.status >= 400 {
        Ok(None)
    } else if reply.body.trim_ascii_start().starts_with(b"[") {
        Ok(Some(Page { results: reply.json()?, total: None, index: None }))
    } else {
        reply.json().map(Some)
    }
}

#[derive(PartialEq)]
enum Rows {
    AllSeenBefore,
    Other,
}

fn put_page(crawl: &Crawl, page: &[Box<RawValue>]) -> Result<Rows> {
    let (mut new, mut seen) = (0, 0);
    for detail in page.iter().filter_map(|row| crawl.parse::<PluginDetail>(row)) {
        match crawl.prepare(detail) {
            Ok(row) if crawl.has_seen_key(&row.key)? => seen += 1,
            Ok(row) => {
                new += 1;
                crawl.put_row(&row)?;
            }
            Err((id, reason)) => crawl.skip(&id, reason),
        }
    }
    if let (0, Some(first)) = (crawl.work().store.meta.rows(), page.first()) {
        return Err(Error::plugin(format!("Its rows have another shape: {:.200}", first.get())));
    }
    Ok(if new == 0 && seen > 0 { Rows::AllSeenBefore } else { Rows::Other })
}

/// The spec's plugin registry and its skill registry differ only in this one route.
async fn fetch_detail(
    origin: &Origin,
    id: &str,
    registry: Option<&str>,
) -> Result<Option<PluginDetail>> {
    for route in ["plugins", "skills"] {
        let mut request = origin.client.get(origin.endpoint(&[route, id])?);
        if let Some(registry) = registry {
            request = request.query("registry", registry);
        }
        if let Some(detail) = request.json().await? {
            return Ok(Some(detail));
        }
    }
    Ok(None)
}
