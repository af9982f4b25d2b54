//! Reads the documents of packages that may be plugins, and their download counts.

use amux_model::{Error, PluginListing, Result};
use futures_util::{StreamExt, stream};

use super::package::Package;
use super::pass::Pass;

/// Two seconds' worth, which is what a search takes.
const BATCH_SIZE: usize = 40;
const AT_ONCE: usize = 8;
/// So many failures in a row are the registry's, not the packages'.
const MAX_FAILURES_IN_A_ROW: usize = 8;
/// A scoped name takes a request of its own for its count. Past these, `info` fetches it.
const MAX_SCOPED_COUNTS: usize = 400;

/// What a pass has spent on documents and counts.
#[derive(Default)]
pub(super) struct Reading {
    failures_in_a_row: usize,
    scoped_counts: usize,
    has_lost_counts: bool,
}

/// A name, and its newest version unless it has none.
type Fetched = (String, Result<Option<Package>>);

impl Pass<'_> {
    pub async fn fetch_unread(&self) -> Vec<Fetched> {
        let names: Vec<_> = self.state.unread.keys().take(BATCH_SIZE).cloned().collect();
        let fetch = |name: String| async move {
            let document = self.services.document(self.services.registry_for(&name), &name).await;
            let package = document.map(|document| document?.latest(&name));
            (name, package)
        };
        let mut answers = stream::iter(names).map(fetch).buffer_unordered(AT_ONCE);
        let (mut fetched, mut failures) = (Vec::new(), 0);
        while failures < MAX_FAILURES_IN_A_ROW
            && let Some(answer) = answers.next().await
        {
            failures += usize::from(answer.1.is_err());
            fetched.push(answer);
        }
        fetched
    }

    pub async fn take_documents(&mut self, fetched: Vec<Fetched>) -> Result<()> {
        let mut uncounted = Vec::new();
        for (name, package) in fetched {
            let weekly = self.state.unread.remove(&name).flatten();
            let package = match package {
                Ok(package) => package,
                Err(error) => {
                    self.take_failure(name, error)?;
                    continue;
                }
            };
            self.reading.failures_in_a_row = 0;
            let agents = package.as_ref().map(|it| self.conventions.proven(it)).unwrap_or_default();
            let known = self.crawl.get(&name)?;
            let Some(package) = package.filter(|_| !agents.is_empty()) else {
                self.state.gone.extend(known.map(|_| name));
                continue;
            };
            self.state.gone.remove(&name);
            let registry = self.services.registry_for(&name);
            let mut listing = package.listing(&agents, registry);
            listing.weekly_downloads =
                weekly.or(known.and_then(|row| row.listing.weekly_downloads));
            let is_due =
                listing.weekly_downloads.is_none() || weekly.is_none() && self.crawl.is_full();
            let is_due = is_due && self.services.is_counted(registry);
            // Search has counted its own hits, and leaves deprecated packages out of its totals.
            if weekly.is_none() && listing.deprecated.is_none() && !self.crawl.has_seen(&name)? {
                self.count_keywords(&package);
            }
            if is_due {
                uncounted.push(listing);
            } else {
                self.crawl.put(listing)?;
            }
        }
        self.add_counts(&mut uncounted).await;
        uncounted.into_iter().try_for_each(|listing| self.crawl.put(listing))
    }

    fn take_failure(&mut self, name: String, error: Error) -> Result<()> {
        if self.services.registry_for(&name) == self.services.registry() {
            self.reading.failures_in_a_row += 1;
        }
        if self.reading.failures_in_a_row >= MAX_FAILURES_IN_A_ROW || self.crawl.client.is_spent() {
            return Err(error);
        }
        if !error.recoverable && !self.crawl.contains(&name)? {
            self.crawl.skip(&name, error);
            return Ok(());
        }
        self.crawl.keep(&name)?;
        self.state.failed.insert(name, error.message);
        Ok(())
    }

    /// Rows stand without counts, so a failure only ends the asking.
    async fn add_counts(&mut self, listings: &mut [PluginListing]) {
        let names: Vec<_> = listings.iter().map(|listing| listing.plugin_id.clone()).collect();
        let (mut scoped, bare): (Vec<_>, Vec<_>) =
            names.iter().map(String::as_str).partition(|name| name.starts_with('@'));
        scoped.truncate(MAX_SCOPED_COUNTS - self.reading.scoped_counts);
        self.reading.scoped_counts += scoped.len();
        for names in bare.chunks(BATCH_SIZE).chain(scoped.chunks(1)) {
            if self.reading.has_lost_counts {
                return;
            }
            let counts = self.services.weekly(names).await;
            self.reading.has_lost_counts = counts.is_err();
            let counts = counts.unwrap_or_default();
            for listing in &mut *listings {
                listing.weekly_downloads =
                    counts.get(&listing.plugin_id).copied().or(listing.weekly_downloads);
            }
        }
    }
}
