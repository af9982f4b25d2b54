//! Downloads and stars that a registry does not give itself, laid on its rows after each crawl.
//!
//! A source that cannot be read fails no crawl, and the counts from before stay.

mod servers;

use std::collections::HashMap;

use amux_config::Kind;
use amux_fetch::{Client, Patience};
use amux_model::{PluginListing, Result, Source};
use serde_json::Value;

use crate::Crawl;
use crate::crawlers::fields::{Fields, optional};

/// One count for each of some plugins, by id.
type ById = HashMap<String, u64>;

/// Each kind of count; `None` where it was not asked for, or could not be had.
#[derive(Default)]
pub(crate) struct Counts {
    weekly: Option<ById>,
    total: Option<ById>,
    stars: Option<ById>,
}

impl Counts {
    /// The stored counts, which a crawl is about to write over. `None` if it has no other source.
    pub fn before(crawl: &Crawl) -> Result<Option<Self>> {
        let registry = &crawl.registry;
        let has_sources = match registry.kind {
            Kind::Marketplace => registry.downloads_url.is_some(),
            Kind::Mcp => registry.downloads_url.is_some() || registry.stars_url.is_some(),
            Kind::HermesPlugins => true,
            _ => false,
        };
        if !has_sources {
            return Ok(None);
        }
        let rows = crawl.listings()?;
        let all = |count: fn(&PluginListing) -> Option<u64>| {
            Some(rows.iter().filter_map(|row| Some((row.plugin_id.clone(), count(row)?))).collect())
        };
        Ok(Some(Self {
            weekly: all(|row| row.weekly_downloads),
            total: all(|row| row.total_downloads),
            stars: all(|row| row.stars),
        }))
    }

    /// Gives the stored rows new counts, or else these. `was_full` is whether all rows were read.
    pub async fn update(self, crawl: &Crawl, was_full: bool) -> Result<()> {
        let rows = crawl.listings()?;
        let client = crawl.client.with_patience(Patience { retries: 1, ..Patience::INTERACTIVE });
        let new = match crawl.registry.kind {
            Kind::Marketplace => {
                Self { total: optional(installs(crawl, &client).await), ..Self::default() }
            }
            Kind::HermesPlugins if was_full => Self {
                stars: optional(hermes_stars(crawl, &client, &rows).await),
                ..Self::default()
            },
            Kind::Mcp => Self {
                stars: optional(servers::github_stars(crawl, &client).await),
                total: optional(servers::docker_pulls(crawl, &client, &rows).await),
                weekly: optional(servers::npm_downloads(crawl, &client, &rows, was_full).await),
            },
            _ => Self::default(),
        };
        let [weekly, total, stars] =
            [(new.weekly, self.weekly), (new.total, self.total), (new.stars, self.stars)]
                .map(|(new, old)| new.filter(|new| !new.is_empty()).or(old).unwrap_or_default());
        for row in rows {
            let counts = [&weekly, &total, &stars].map(|all| all.get(&row.plugin_id).copied());
            if counts != [row.weekly_downloads, row.total_downloads, row.stars]
                && let Some(mut detail) = crawl.get(&row.plugin_id)?
            {
                let listing = &mut detail.listing;
                [listing.weekly_downloads, listing.total_downloads, listing.stars] = counts;
                crawl.put(detail)?;
            }
        }
        crawl.explain(crawl.work().store.finish())
    }
}

/// Claude Code's lifetime installs, which go by the same ids as amux's rows.
async fn installs(crawl: &Crawl, client: &Client) -> Result<Option<ById>> {
    let Some(url) = &crawl.registry.downloads_url else { return Ok(None) };
    let file: Value = client.get(url).expect_json().await?;
    let count = |it: &Value| it.text("/plugin").zip(it.count("/unique_installs"));
    Ok(Some(file.each("/plugins").filter_map(count).collect()))
}

/// The stars in the file beside Hermes's catalogue.
async fn hermes_stars(
    crawl: &Crawl,
    client: &Client,
    rows: &[PluginListing],
) -> Result<Option<ById>> {
    let Ok(url) = crawl.url()?.join("plugins.json") else { return Ok(None) };
    let file: Value = client.get(url).expect_json().await?;
    let mut stars: ById =
        file.each("").filter_map(|it| it.text("/name").zip(it.count("/stars"))).collect();
    // A plugin in one folder of a famous repository has not earned that repository's stars.
    for row in rows {
        if matches!(&row.source, Some(Source::Git(git)) if git.path.is_some()) {
            stars.remove(&row.plugin_id);
        }
    }
    Ok(Some(stars))
}
