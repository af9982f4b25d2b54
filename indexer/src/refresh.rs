//! Crawls the registries side by side, and publishes what they bring.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use amux_config::{ModelSource, Registry, SERVER, Settings};
use amux_fetch::Client;
use amux_model::{Error, ErrorCode, Result};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::crawler::is_remote;
use crate::folder::{Folder, remove, unwritable};
use crate::publish::{announce, publish};
use crate::ranking_model::download;
use crate::starter::is_starter;
use crate::status::age;
use crate::store::{Fault, Meta, Snapshot, Writer};
use crate::{Crawl, Model, Origin, Status, crawlers};

/// How long a finished registry waits for others, so that one index serves them all.
const GATHER_FOR: Duration = Duration::from_secs(1);
/// Roughly twice the time that indexing a row takes.
const GATHER_PER_ROW: Duration = Duration::from_micros(25);
/// A timer that fires as often as a registry goes stale must not find it a moment too fresh.
const DUE_AFTER: f64 = 0.95;

/// What a refresh is to do.
#[derive(Clone, Debug, Default)]
pub struct RefreshOptions {
    /// The registries to crawl; all of them if empty.
    pub registries: Vec<String>,
    /// Whether to read every row, and not only the changes.
    pub full: bool,
    /// Whether to leave out the registries that are still fresh.
    pub if_stale: bool,
    /// Whether a registry may lose half of its rows.
    pub accept_shrink: bool,
}

impl RefreshOptions {
    pub(crate) fn chosen<'a>(&self, settings: &'a Settings) -> Result<Vec<&'a Registry>> {
        let named = self.registries.iter().map(|name| settings.registry(name));
        let named = named.collect::<Result<Vec<_>>>()?;
        let is_chosen =
            |it: &&Registry| !is_starter(it) && (named.is_empty() || named.contains(it));
        Ok(settings.registries.iter().filter(is_chosen).collect())
    }
}

/// What a refresh tells while it runs.
#[derive(Clone, Debug)]
pub enum Progress<'a> {
    /// News of the registry with this name.
    Registry(&'a str, Step),
    /// An index of this many rows is being built.
    Indexing(u64),
    /// The ranking model of this name was fetched, or could not be. Searches work without it.
    Model(&'a str, Result<()>),
}

/// How far one registry has come.
#[derive(Clone, Debug)]
pub enum Step {
    /// Another refresh is crawling it.
    Waiting,
    /// Its store was damaged, so it is crawled anew.
    Damaged,
    /// It is being read.
    Crawling {
        /// The rows so far.
        rows: u64,
        /// The rows in all, if the registry tells.
        expected: Option<u64>,
    },
    /// It was left out, being fresh.
    Fresh,
    /// It ended well.
    Done {
        /// The rows that it has now.
        rows: u64,
        /// The rows that could not be used.
        skipped: u64,
        /// Whether its rows differ from before.
        has_changed: bool,
        /// Why it could not reach every row.
        partial: Option<String>,
    },
    /// It failed, and keeps its old rows.
    Failed(Error),
}

/// How many registries are crawled side by side. Each keeps several files and pipes open.
const AT_ONCE: usize = 32;

type Tell = Arc<dyn Fn(Progress) + Send + Sync>;

/// Crawls, and publishes whatever succeeded. A registry's failure is no error: the status tells.
pub async fn refresh(
    settings: &Settings,
    options: &RefreshOptions,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<Status> {
    let refresh = Refresh {
        settings: settings.clone(),
        options: options.clone(),
        client: Client::new(settings),
        runtime: Handle::current(),
        tell: Arc::new(progress),
    };
    tokio::task::spawn_blocking(move || refresh.run()).await.map_err(Error::internal)?
}

struct Refresh {
    settings: Settings,
    options: RefreshOptions,
    client: Client,
    runtime: Handle,
    tell: Tell,
}

impl Refresh {
    fn folder(&self) -> Folder<'_> {
        Folder(&self.settings.data_dir)
    }

    fn run(&self) -> Result<Status> {
        let chosen = self.options.chosen(&self.settings)?;
        let mut rows = Status::new(&self.settings, &announce(&self.settings)?).listings;
        let (sender, ended) = mpsc::channel();
        let (mut failures, mut read) = (BTreeMap::new(), Vec::new());
        let turns = &Semaphore::new(AT_ONCE);
        std::thread::scope(|scope| {
            for registry in chosen.iter().copied() {
                let sender = sender.clone();
                scope.spawn(move || {
                    let _turn = self.runtime.block_on(turns.acquire());
                    let step = self.crawl(registry).unwrap_or_else(Step::Failed);
                    (self.tell)(Progress::Registry(&registry.name, step.clone()));
                    sender.send((registry, step))
                });
            }
            drop(sender);
            let mut publish_at = None::<Instant>;
            loop {
                let wait = publish_at.map(|at| at.saturating_duration_since(Instant::now()));
                let news = ended.recv_timeout(wait.unwrap_or(Duration::MAX));
                if let Ok((registry, Step::Done { .. })) = &news {
                    read.push(*registry);
                }
                match news {
                    Ok((_, Step::Done { has_changed: true, rows: its_rows, .. })) => {
                        rows = rows.max(its_rows);
                        let building = GATHER_PER_ROW * u32::try_from(rows).unwrap_or(u32::MAX);
                        publish_at.get_or_insert(Instant::now() + GATHER_FOR + building);
                    }
                    // A store records its registry's failures, but cannot record its own.
                    Ok((registry, Step::Failed(error))) if error.code == ErrorCode::ConfigError => {
                        failures.insert(registry.name.clone(), error.message);
                    }
                    Ok(_) => {}
                    Err(RecvTimeoutError::Timeout) => {
                        publish_at = None;
                        // Should this fail, the last one fails as well and reports it.
                        rows = self.publish(&failures).map_or(rows, |status| status.listings);
                    }
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        let status = self.publish(&failures)?;
        self.fetch_model(&read);
        Ok(Status { ranking_model: Model::new(&self.settings).status(), ..status })
    }

    /// `read` are the registries that this refresh has read.
    fn fetch_model(&self, read: &[&Registry]) {
        let Some(model) = self.settings.ranking_model.as_ref() else { return };
        let is_due = match model.source {
            ModelSource::Nowhere => false,
            ModelSource::Server => read.iter().any(|registry| registry.name == SERVER),
            ModelSource::Named => !self.options.if_stale || !read.is_empty(),
            // Whoever refreshes only their own registries expects no request to go elsewhere.
            ModelSource::Default => {
                self.options.registries.is_empty()
                    || read.iter().any(|it| it.is_at_default_address())
            }
        };
        if !is_due || self.settings.offline {
            return;
        }
        match self.runtime.block_on(download(&self.settings, model, &self.client)) {
            Ok(false) => {}
            outcome => (self.tell)(Progress::Model(&model.name, outcome.map(drop))),
        }
    }

    fn publish(&self, failures: &BTreeMap<String, String>) -> Result<Status> {
        let lock = self.folder().index_lock()?;
        lock.take()?;
        let tell = |rows| (self.tell)(Progress::Indexing(rows));
        Ok(Status::new(&self.settings, &publish(&self.settings, failures, tell)?))
    }

    fn crawl(&self, registry: &Registry) -> Result<Step> {
        let (name, tell) = (registry.name.clone(), self.tell.clone());
        let tell = move |step| tell(Progress::Registry(&name, step));
        let lock = self.folder().registry_lock(&registry.name)?;
        if !lock.try_take()? {
            tell(Step::Waiting);
            lock.take()?;
        }
        let path = self.folder().store(&registry.name);
        // Opening a store for writing changes it, so a newer amux's must be found out first.
        let before = match Snapshot::open(&path) {
            Ok(snapshot) => snapshot.map_or_default(|it| it.meta),
            Err(Fault::Damaged(_)) => Meta::default(),
            Err(fault) => return Err(fault.at(&path)),
        };
        let crawler = crawlers::for_registry(registry);
        let origin = Origin::new(&self.settings, registry, &self.client);
        let is_as_before = |it: &Origin| it.identity(crawler).is_ok_and(|it| it == before.identity);
        if self.options.if_stale
            && is_fresh(registry, &before)
            && origin.as_ref().is_ok_and(is_as_before)
        {
            return Ok(Step::Fresh);
        }
        // Being offline says nothing about the registry, so it is not recorded.
        if is_remote(registry) {
            self.client.ensure_online("it")?;
        }
        let store = Writer::open(&path).or_else(|fault| {
            let Fault::Damaged(_) = fault else { return Err(fault) };
            tell(Step::Damaged);
            remove(&path)?;
            Writer::open(&path)
        });
        let mut store = store.map_err(|fault| fault.at(&path))?;
        let scratch = self.folder().scratch(&registry.name);
        remove(&scratch).and_then(|()| fs_err::create_dir(&scratch)).map_err(unwritable)?;
        let origin = origin.inspect_err(|error| {
            store.meta.health.error = Some(error.message.clone());
            let _ = store.commit();
        })?;
        tell(Step::Crawling { rows: 0, expected: None });
        let advance = Box::new(move |rows, expected| tell(Step::Crawling { rows, expected }));
        let mut crawl = Crawl::new(origin, (store, path), &scratch, advance);
        crawl.accepts_shrink = self.options.accept_shrink;
        self.runtime.block_on(crawl.run(crawler, self.options.full))?;
        let meta = &crawl.work().store.meta;
        Ok(Step::Done {
            rows: meta.rows(),
            skipped: meta.health.skipped,
            has_changed: (meta.digest, &meta.shelves) != (before.digest, &before.shelves),
            partial: meta.health.partial.clone(),
        })
    }
}

fn is_fresh(registry: &Registry, meta: &Meta) -> bool {
    let is_recent = |at| age(at) < registry.refresh_every.mul_f64(DUE_AFTER);
    meta.health.last_success.is_some_and(is_recent)
        && meta.health.error.is_none()
        && meta.open_pass.is_none()
}
