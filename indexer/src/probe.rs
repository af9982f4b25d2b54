//! Tries live registries with a few requests each, and stores nothing.

use amux_config::{Registry, Settings};
use amux_fetch::{Client, Patience};
use amux_model::{Error, Result};
use serde::Serialize;
use tokio::runtime::Handle;

use crate::store::Writer;
use crate::{Crawl, Origin, RefreshOptions, crawlers};

const MAX_REQUESTS: u32 = 8;

/// How one registry answered.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    /// Its configured name.
    pub name: String,
    /// The rows that were read.
    pub listings: u64,
    /// The rows that could not be used.
    pub skipped: u64,
    /// What went wrong, if anything did.
    pub error: Option<String>,
}

/// Runs each chosen registry's real crawler as far as its first rows.
pub async fn probe(settings: &Settings, options: &RefreshOptions) -> Result<Vec<Probe>> {
    let client = Client::new(settings).with_patience(Patience { retries: 0, ..Patience::CRAWL });
    let probes = options.chosen(settings)?.into_iter().map(|registry| {
        let (settings, registry) = (settings.clone(), registry.clone());
        let client = client.with_budget(MAX_REQUESTS);
        tokio::task::spawn_blocking(move || {
            let name = registry.name.clone();
            let mut probe = Probe { name, listings: 0, skipped: 0, error: None };
            probe.error = probe.run(&settings, &registry, &client).err().map(|it| it.message);
            probe
        })
    });
    futures_util::future::try_join_all(probes).await.map_err(Error::internal)
}

impl Probe {
    fn run(&mut self, settings: &Settings, registry: &Registry, client: &Client) -> Result<()> {
        let (crawler, scratch) = (crawlers::for_registry(registry), tempfile::tempdir()?);
        let path = scratch.path().to_owned();
        let store = Writer::in_memory().map_err(|fault| fault.at(&path))?;
        let origin = Origin::new(settings, registry, client)?;
        let crawl = Crawl::new(origin, (store, path), scratch.path(), Box::new(|_, _| ()));
        crawl.work().is_probe = true;
        crawl.begin(crawler, true)?;
        let outcome = Handle::current().block_on(crawler.crawl(&crawl));
        let work = crawl.work();
        (self.listings, self.skipped) = (work.store.meta.rows(), work.store.meta.health.skipped);
        match outcome {
            Err(error) if !work.has_probed_enough && !client.is_spent() => Err(error),
            _ if self.listings == 0 => work.store.meta.health.ensure_none_skipped(),
            _ => Ok(()),
        }
    }
}
