//! What a registry protocol has to implement, and what it is given to do so.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::OnceLock;

use amux_config::{Registry, Settings};
use amux_fetch::git::{Checkouts, Git, Reach};
use amux_fetch::{Client, Validators};
use amux_model::{Error, PluginDetail, Result};
use async_trait::async_trait;
use url::Url;

use crate::Crawl;

const MAX_PAGES: usize = 100_000;

/// One registry protocol. Only [`Crawler::crawl`] is required.
#[async_trait]
pub trait Crawler: Send + Sync {
    /// Brings the stored rows up to date. After an error, only what was checkpointed is kept.
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome>;

    /// Whatever besides the registry's settings shapes its rows. A change forces a full pass.
    fn depends_on(&self, _origin: &Origin) -> String {
        String::new()
    }

    /// Whether `id` has the form of this protocol's ids, so that a live lookup is worth a request.
    fn owns(&self, _id: &str) -> bool {
        false
    }

    /// Asks the registry for an id that the index lacks.
    async fn lookup(&self, _origin: &Origin, _id: &str) -> Result<Option<PluginDetail>> {
        Ok(None)
    }

    /// All that the registry says now of a stored row, or `None` if it is gone.
    async fn detail(&self, _origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        Ok(Some(row.clone()))
    }

    /// Like [`Crawler::detail`], but past any cache between amux and the registry.
    async fn check(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        self.detail(origin, row).await
    }
}

/// How a crawl ended, short of an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It is up to date. After a full pass, the rows that were neither put nor kept are removed.
    Complete,
    /// It could not reach every row, for this reason. Nothing is removed for being absent.
    Partial(String),
    /// The registry is as it was last time.
    Unchanged,
}

/// A configured registry, and the means to talk to it.
pub struct Origin {
    /// Its settings.
    pub registry: Registry,
    /// A client with its token and its rate.
    pub client: Client,
    /// All other settings.
    pub settings: Settings,
    /// The repositories that an install has fetched, and will go on to use.
    pub checkouts: Option<Checkouts>,
    /// The version of the registry's one file that the row in question was crawled from.
    pub(crate) crawled: Validators,
    /// The first passing failure that has cost an answer one of its parts.
    pub(crate) outage: OnceLock<Error>,
}

impl Origin {
    /// Prepares `client` for `registry`.
    pub fn new(settings: &Settings, registry: &Registry, client: &Client) -> Result<Self> {
        let client = client.for_registry(registry)?;
        Ok(Self {
            registry: registry.clone(),
            client,
            settings: settings.clone(),
            checkouts: None,
            crawled: Validators::default(),
            outage: OnceLock::new(),
        })
    }

    /// A part that an answer can do without, such as a readme. If it is missing for a passing
    /// reason, that is noted, so that the answer is not kept as the whole truth.
    pub(crate) fn optional<T>(&self, part: Result<Option<T>>) -> Option<T> {
        part.unwrap_or_else(|error| {
            tracing::debug!("{error}");
            if error.recoverable {
                self.outage.get_or_init(|| error);
            }
            None
        })
    }

    /// The user's git, for addresses within `reach`.
    pub fn git(&self, reach: Reach) -> Git {
        Git::new(&self.settings, reach).sharing(self.checkouts.clone())
    }

    /// The registry's address.
    pub fn url(&self) -> Result<Url> {
        let url = Url::parse(self.registry.url.as_deref().unwrap_or_default());
        url.map_err(|error| Error::config(format!("`url` is no address: {error}")))
    }

    /// The registry's address with `segments` added to its path, each of them encoded.
    pub fn endpoint(&self, segments: &[&str]) -> Result<Url> {
        under(&self.url()?, segments)
    }

    /// Whether the registry is anywhere but in this machine's files.
    pub fn is_remote(&self) -> bool {
        is_remote(&self.registry)
    }
}

/// `root` with `segments` added to its path, each of them encoded.
pub(crate) fn under(root: &Url, segments: &[&str]) -> Result<Url> {
    let mut url = root.clone();
    let no_path = |()| Error::config("its address is no web address");
    url.path_segments_mut().map_err(no_path)?.pop_if_empty().extend(segments);
    Ok(url)
}

pub(crate) fn is_remote(registry: &Registry) -> bool {
    let is_local = |url: &str| Path::new(url).is_absolute() || url.starts_with("file://");
    !registry.url.as_deref().is_some_and(is_local)
}

/// Notices a walk through pages that will never end.
#[derive(Default)]
pub struct Cursors {
    hasher: RandomState,
    seen: HashSet<u64>,
}

impl Cursors {
    /// Refuses a cursor that came before.
    pub fn step(&mut self, cursor: &str) -> Result<()> {
        if !self.seen.insert(self.hasher.hash_one(cursor)) {
            return Err(Error::plugin("The registry's pages go round in a loop"));
        }
        if self.seen.len() > MAX_PAGES {
            return Err(Error::plugin(format!("The registry has more than {MAX_PAGES} pages")));
        }
        Ok(())
    }
}
