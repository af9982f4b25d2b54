//! How a crawl begins and ends: when it is a full pass, and what it may remove.

use amux_model::{Error, Result};
use jiff::{SignedDuration, Timestamp};

use crate::counts::Counts;
use crate::crawl::Work;
use crate::whole_file::sha256;
use crate::{Crawl, Crawler, Origin, Outcome};

/// Incremental passes miss new download counts, and some removals.
const FULL_PASS_EVERY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A registry with more rows than this does not lose half of them unless something is wrong.
const SHRINK_GUARD_ROWS: u64 = 100;

impl Origin {
    /// A hash of the settings that shape its rows.
    pub(crate) fn identity(&self, crawler: &dyn Crawler) -> Result<String> {
        let it = &self.registry;
        let others =
            [&it.replication_url, &it.downloads_url].map(|url| url.as_ref().map(url::Url::as_str));
        let settings = (it.kind, &it.url, others, &it.conventions, crawler.depends_on(self));
        Ok(sha256(&*serde_json::to_vec(&settings).map_err(Error::internal)?)?)
    }
}

impl Crawl {
    /// Runs `crawler`, and records how it went.
    pub(crate) async fn run(&self, crawler: &dyn Crawler, is_forced: bool) -> Result<()> {
        let counts = Counts::before(self)?;
        self.begin(crawler, is_forced)?;
        let outcome = crawler.crawl(self).await;
        let was_full = self.is_full();
        self.record(outcome)?;
        match counts {
            Some(counts) => counts.update(self, was_full).await,
            None => Ok(()),
        }
    }

    fn record(&self, outcome: Result<Outcome>) -> Result<()> {
        let work = &mut *self.work();
        let ended = outcome.and_then(|outcome| self.end(work, outcome));
        if let Err(error) = &ended {
            let skipped = work.store.meta.health.clone();
            // If the store takes no more writes, the first error is the one to report.
            if work.store.roll_back().is_ok() {
                let meta = &mut work.store.meta;
                meta.health.error = Some(error.message.clone());
                if meta.rows() == 0 {
                    (meta.health.skipped, meta.health.skipped_rows) =
                        (skipped.skipped, skipped.skipped_rows);
                }
                // The cursor may be the very cause, so only a passing failure is resumed.
                if !error.recoverable && meta.open_pass.take().is_some() {
                    meta.last_full = None;
                }
                let _ = work.store.commit();
            }
        }
        ended
    }

    pub(crate) fn begin(&self, crawler: &dyn Crawler, is_forced: bool) -> Result<()> {
        let identity = self.identity(crawler)?;
        let is_due = {
            let meta = &mut self.work().store.meta;
            let is_new = is_forced || meta.identity != identity;
            if is_new {
                (meta.identity, meta.file) = (identity, None);
            }
            let began = meta.open_pass.as_ref().map(|open| open.began).or(meta.last_full);
            is_new || began.is_none_or(|at| Timestamp::now().duration_since(at) > FULL_PASS_EVERY)
        };
        if is_due {
            self.start_over();
        }
        Ok(())
    }

    fn end(&self, work: &mut Work, outcome: Outcome) -> Result<()> {
        let open_pass = work.store.meta.open_pass.take();
        if let (Some(open), Outcome::Complete) = (&open_pass, &outcome) {
            self.prune(work, open.rows_before)?;
        }
        let (meta, now) = (&mut work.store.meta, Timestamp::now());
        if open_pass.is_some() {
            meta.last_full = Some(now);
        }
        match outcome {
            Outcome::Complete => meta.health.partial = None,
            Outcome::Partial(reason) => {
                (meta.health.partial, work.file, meta.file) = (Some(reason), None, None);
            }
            Outcome::Unchanged => {}
        }
        meta.file = work.file.take().or(meta.file.take());
        (meta.health.last_success, meta.health.error) = (Some(now), None);
        self.explain(work.store.finish())
    }

    /// Refuses to go from `before` rows to `after`, if a remote registry would lose half of them.
    ///
    /// A complete full pass is checked anyway. This is for crawlers that remove rows themselves.
    pub fn check_shrink(&self, before: u64, after: u64) -> Result<()> {
        if before <= SHRINK_GUARD_ROWS
            || after * 2 > before
            || self.accepts_shrink
            || !self.is_remote()
        {
            return Ok(());
        }
        Err(Error::plugin(format!(
            "It shrank from {before} rows to {after}, so the old rows are kept; \
             if that is right, run `amux refresh --accept-shrink`"
        )))
    }

    fn prune(&self, work: &mut Work, rows_before: u64) -> Result<()> {
        let unseen = self.explain(work.store.unseen())?;
        let meta = &work.store.meta;
        let seen = meta.rows() - unseen.len() as u64;
        if seen == 0 {
            meta.health.ensure_none_skipped()?;
        }
        self.check_shrink(rows_before, seen)?;
        self.explain(unseen.iter().try_for_each(|key| work.store.remove(key)))?;
        let order = &work.shelves;
        let shelves = &mut work.store.meta.shelves;
        shelves.sort_by_cached_key(|shelf| order.iter().position(|name| *name == shelf.name));
        Ok(())
    }
}
