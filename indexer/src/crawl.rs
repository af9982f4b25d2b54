//! The handle through which a crawler reads and changes its registry's rows.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use amux_model::{Error, PluginDetail, PluginListing, Result};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Origin;
use crate::store::{Fault, FileVersion, Key, OpenPass, Row, Writer};

const MAX_ROWS: u64 = 5_000_000;
const MAX_SHELVES: usize = 1000;
/// What has this many more unusable rows than usable ones is no registry.
const MAX_EXCESS_SKIPS: u64 = 100_000;
/// A registry that sends this many pages in a row with nothing on them is not going to stop.
const MAX_IDLE_CHECKPOINTS: u32 = 1000;

/// Is told how many rows have been read, and how many are expected.
pub(crate) type Advance = Box<dyn Fn(u64, Option<u64>) + Send + Sync>;

/// One crawl of one registry. It has a thread of its own, so it may block.
pub struct Crawl {
    origin: Origin,
    store_path: PathBuf,
    scratch: PathBuf,
    advance: Advance,
    pub(crate) accepts_shrink: bool,
    work: Mutex<Work>,
}

pub(crate) struct Work {
    pub store: Writer,
    /// The rows that were put or kept.
    pub rows: u64,
    /// The registries that the rows name, as they first came.
    pub shelves: Vec<String>,
    /// The file that is being read, which counts as read only at the end.
    pub file: Option<FileVersion>,
    /// Whether to stop at the first page that has rows.
    pub is_probe: bool,
    pub has_probed_enough: bool,
    /// Pages overlap, and a bad row counts once.
    skipped: HashSet<Key>,
    skips: u64,
    expected: Option<u64>,
    idle_checkpoints: u32,
}

impl std::ops::Deref for Crawl {
    type Target = Origin;

    fn deref(&self) -> &Origin {
        &self.origin
    }
}

impl Crawl {
    pub(crate) fn new(
        origin: Origin,
        (store, store_path): (Writer, PathBuf),
        scratch: &Path,
        advance: Advance,
    ) -> Self {
        let work = Work {
            store,
            rows: 0,
            shelves: Vec::new(),
            file: None,
            is_probe: false,
            has_probed_enough: false,
            skipped: HashSet::new(),
            skips: 0,
            expected: None,
            idle_checkpoints: 0,
        };
        Self {
            origin,
            store_path,
            scratch: scratch.to_owned(),
            advance,
            accepts_shrink: false,
            work: work.into(),
        }
    }

    /// Whether this pass must put or keep every row, and not only those that changed.
    pub fn is_full(&self) -> bool {
        self.work().store.meta.open_pass.is_some()
    }

    /// Makes this a full pass from the beginning, as when the registry no longer knows a cursor.
    pub fn start_over(&self) {
        let work = &mut *self.work();
        work.skipped.clear();
        let meta = &mut work.store.meta;
        let rows_before = meta.open_pass.as_ref().map_or(meta.rows(), |open| open.rows_before);
        meta.open_pass = Some(OpenPass { began: Timestamp::now(), rows_before });
        meta.pass += 1;
        meta.state = None;
        meta.health.skipped = 0;
        meta.health.skipped_rows.clear();
    }

    /// The state at the last checkpoint, or the default at the beginning of a full pass.
    pub fn state<State: DeserializeOwned + Default>(&self) -> State {
        let saved = self.work().store.meta.state.clone();
        saved.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
    }

    /// Keeps the rows so far together with `state`, from which an interrupted crawl goes on.
    pub fn checkpoint(&self, state: &impl Serialize) -> Result<()> {
        self.ensure_mostly_usable()?;
        let mut work = self.work();
        if work.is_probe && work.rows > 0 {
            work.has_probed_enough = true;
            return Err(Error::plugin("The first page is enough"));
        }
        work.idle_checkpoints += 1;
        if work.idle_checkpoints > MAX_IDLE_CHECKPOINTS {
            return Err(Error::plugin("The registry sends page after page with no rows"));
        }
        let state = serde_json::value::to_raw_value(state).map_err(Error::internal)?;
        work.store.meta.state = Some(state);
        (self.advance)(work.rows, work.expected);
        self.explain(work.store.commit())
    }

    /// Adds or replaces a row. One that is unfit is skipped; only the store's failure is an error.
    pub fn put(&self, row: impl Into<PluginDetail>) -> Result<()> {
        match self.prepare(row.into()) {
            Ok(row) => self.put_row(&row),
            Err((id, reason)) => {
                self.skip(&id, reason);
                Ok(())
            }
        }
    }

    /// Puts a row, or skips `id` for the reason why there is none.
    pub fn put_or_skip(
        &self,
        id: &str,
        row: Result<impl Into<PluginDetail>, String>,
    ) -> Result<()> {
        row.map_err(|reason| self.skip(id, reason)).map_or(Ok(()), |row| self.put(row))
    }

    /// The part of [`Self::put`] that takes no lock. It fails with the id and the reason.
    pub(crate) fn prepare(&self, mut detail: PluginDetail) -> Result<Row, (String, Error)> {
        let id = detail.listing.plugin_id.clone();
        Row::vet(&mut detail, &self.registry.name, self.is_remote())
            .and_then(|()| Row::new(detail))
            .map_err(|reason| (id, reason))
    }

    pub(crate) fn put_row(&self, row: &Row) -> Result<()> {
        let mut work = self.work();
        if !work.shelves.iter().rev().any(|registry| *registry == row.registry) {
            work.shelves.push(row.registry.clone());
        }
        if work.rows >= MAX_ROWS || work.shelves.len() > MAX_SHELVES {
            let limits = format!("{MAX_ROWS} rows, or of {MAX_SHELVES} registry names");
            return Err(Error::plugin(format!("The registry is past the limit of {limits}")));
        }
        self.explain(work.store.put(row))?;
        self.count(&mut work);
        Ok(())
    }

    /// Says that a stored row is still there, and has not changed.
    pub fn keep(&self, id: &str) -> Result<()> {
        let mut work = self.work();
        self.count(&mut work);
        self.explain(work.store.keep(&Row::key(&self.registry.name, id)))
    }

    /// Removes a row that the registry says is deleted.
    pub fn remove(&self, id: &str) -> Result<()> {
        let mut work = self.work();
        work.idle_checkpoints = 0;
        self.explain(work.store.remove(&Row::key(&self.registry.name, id)))
    }

    /// Counts a row that cannot be used, for `amux status` to show with its reason.
    pub fn skip(&self, id: &str, reason: impl Display) {
        let reason = reason.to_string();
        tracing::debug!("{}: skipped {id:?}: {reason:?}", self.registry.name);
        let mut work = self.work();
        work.skips += 1;
        if work.skipped.insert(Row::key("", id)) || id.is_empty() {
            work.store.meta.health.skip(id, &reason);
        }
    }

    /// Ends a crawl that does little but skip, which no limit on rows would.
    pub(crate) fn ensure_mostly_usable(&self) -> Result<()> {
        let work = self.work();
        if work.skips > work.rows + MAX_EXCESS_SKIPS {
            return Err(Error::plugin(format!("Over {MAX_EXCESS_SKIPS} rows cannot be used")));
        }
        Ok(())
    }

    /// Reads one row of a page, so that a bad one is skipped and the others are not lost.
    pub fn parse<'a, T: Deserialize<'a>>(&self, row: &'a RawValue) -> Option<T> {
        let skip = |error| self.skip(&crate::rows::label(row.get()), crate::rows::reason(&error));
        serde_json::from_str(row.get()).map_err(skip).ok()
    }

    /// The stored row of that id.
    pub fn get(&self, id: &str) -> Result<Option<PluginDetail>> {
        self.explain(self.work().store.get(&Row::key(&self.registry.name, id)))
    }

    /// Whether a row of that id is stored.
    pub fn contains(&self, id: &str) -> Result<bool> {
        Ok(self.explain(self.work().store.pass_of(&Row::key(&self.registry.name, id)))?.is_some())
    }

    /// Whether this full pass has put or kept that id, also before an interruption.
    pub fn has_seen(&self, id: &str) -> Result<bool> {
        self.has_seen_key(&Row::key(&self.registry.name, id))
    }

    pub(crate) fn has_seen_key(&self, key: &Key) -> Result<bool> {
        let store = &mut self.work().store;
        Ok(self.explain(store.pass_of(key))? == Some(store.meta.pass))
    }

    /// The ids of all stored rows.
    pub fn ids(&self) -> Result<Vec<String>> {
        self.explain(self.work().store.ids())
    }

    pub(crate) fn listings(&self) -> Result<Vec<PluginListing>> {
        self.explain(self.work().store.all())
    }

    /// Says how many rows this pass expects, for the progress bar.
    pub fn expect(&self, total: u64) {
        let mut work = self.work();
        work.expected = Some(total);
        (self.advance)(work.rows, work.expected);
    }

    /// An empty folder, which is removed after the crawl.
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    fn count(&self, work: &mut Work) {
        work.rows += 1;
        work.idle_checkpoints = 0;
        if work.rows.is_multiple_of(1000) {
            (self.advance)(work.rows, work.expected);
        }
    }

    pub(crate) fn work(&self) -> MutexGuard<'_, Work> {
        self.work.lock().unwrap()
    }

    pub(crate) fn explain<T>(&self, outcome: Result<T, Fault>) -> Result<T> {
        outcome.map_err(|fault| fault.at(&self.store_path))
    }
}
