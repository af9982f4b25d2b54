//! The index that requests are answered from, and the swap to a newer one.

use std::sync::Arc;
use std::time::Duration;

use amux_config::Settings;
use amux_indexer::{Catalogue, Model, Status};
use amux_model::{Agent, Error, Result};
use amux_search::{Page, Query, Reranker};
use arc_swap::ArcSwap;
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::etag::ETag;
use crate::failure::{Answer, Failure};

const POLL: Duration = Duration::from_millis(250);

/// One published index. A request keeps the snapshot that it began with.
pub(crate) struct Snapshot {
    pub catalogue: Catalogue,
    /// Stands for every search's answer, since an ETag belongs to one address.
    pub tag: ETag,
    pub built_at: Option<jiff::Timestamp>,
}

pub(crate) struct Live {
    pub settings: Settings,
    current: ArcSwap<Snapshot>,
    /// Keeps an older snapshot from being stored over a newer one.
    opening: std::sync::Mutex<()>,
}

/// The model takes a hundred times as long as a search, so other requests move off its thread.
struct Blocking<'a>(&'a Model);

impl Reranker for Blocking<'_> {
    fn is_available(&self) -> bool {
        self.0.is_available()
    }

    fn similarities(&self, query: &str, texts: &[String]) -> Option<Vec<f32>> {
        let run = || self.0.similarities(query, texts);
        match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
            Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(run),
            _ => run(),
        }
    }
}

impl Snapshot {
    fn open(settings: &Settings) -> Result<Self> {
        let catalogue = Catalogue::open(settings)?;
        if let Some(repair) = catalogue.repair() {
            tracing::warn!(repair, "repaired the index");
        }
        let Status { built_at, listings, ranking_model, .. } = catalogue.status();
        let shelves = catalogue.index().shelves();
        let identity = (
            env!("CARGO_PKG_VERSION"),
            built_at,
            listings,
            shelves,
            ranking_model,
            &settings.default_agents,
            catalogue.marked_at(),
        );
        let tag = ETag::of(serde_json::to_vec(&identity).map_err(Error::internal)?);
        Ok(Self { catalogue, tag, built_at })
    }

    pub fn search(&self, query: &Query) -> Result<Page> {
        self.catalogue.check_registry(query.registry.as_deref())?;
        let model = Blocking(self.catalogue.model());
        self.catalogue.marked(self.catalogue.index().search_with(query, Some(&model))?)
    }

    /// Fails while the index is empty only because some registry has never been read.
    pub fn if_ready(&self) -> Answer<&Self> {
        let status = self.catalogue.status();
        match status.registries.iter().find(|registry| registry.last_success.is_none()) {
            Some(unread) if self.catalogue.index().is_empty() => Err(Failure::unavailable(
                format!("There is nothing to serve yet: '{}' has not been read", unread.name),
            )),
            _ => Ok(self),
        }
    }
}

impl Live {
    pub fn open(settings: Settings) -> Result<Self> {
        let current = ArcSwap::from_pointee(Snapshot::open(&settings)?);
        Ok(Self { settings, current, opening: std::sync::Mutex::default() })
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.current.load_full()
    }

    /// The agents that a search prefers unless it names any.
    pub fn default_agents(&self) -> Vec<Agent> {
        self.settings.default_agents.clone().unwrap_or_default()
    }

    /// Swaps in the newest index. If that cannot be opened, the old one stays.
    pub fn catch_up(&self) -> Result<()> {
        let _alone = self.opening.lock();
        let old = self.snapshot();
        if !old.catalogue.is_current() {
            let new = Snapshot::open(&self.settings)?;
            if new.built_at != old.built_at {
                tracing::info!(listings = new.catalogue.index().len(), "serving a new index");
            }
            self.current.store(Arc::new(new));
        }
        Ok(())
    }

    /// Catches up for ever, whichever process publishes.
    pub async fn follow(self: &Arc<Self>) {
        let mut reported = None;
        loop {
            tokio::time::sleep(POLL).await;
            // Opening waits for the disk, and repairs an index that it finds damaged.
            let live = Arc::clone(self);
            let outcome = tokio::task::spawn_blocking(move || live.catch_up()).await;
            let fault = outcome.map_err(Error::internal).flatten().err();
            if let Some(cause) = fault.as_ref().filter(|_| fault != reported) {
                tracing::warn!(cause = cause.message, "keeping the old index");
            }
            reported = fault;
        }
    }
}
