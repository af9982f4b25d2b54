//! Reads the documents of packages that may be plugins, and their download counts.

use amux_model::{Error, Result};
use futures_util::{StreamExt, stream};

use super::package::Package;
use super::pass::Pass;

/// Two seconds' worth, which is what a search takes.
const BATCH_SIZE: usize = 40;
const AT_ONCE: usize = 8;
/// So many failures in a row are the registry's, not the packages'.
const MAX_FAILURES_IN_A_ROW: usize = 8;
/// The most names in one request for counts. A scoped name takes a request of its own.
const BULK_SIZE: usize = 128;
/// Five minutes' worth. The names that are left wait for the next pass.
const MAX_COUNT_REQUESTS: usize = 120;
const COUNTS: &str = "downloads service";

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

    pub fn take_documents(&mut self, fetched: Vec<Fetched>) -> Result<()> {
        for (name, package) in fetched {
            let weekly = self.state.unread.remove(&name).flatten();
            let package = match package {
                Ok(package) => package,
                Err(error) => {
                    self.take_failure(name, error)?;
                    continue;
                }
            };
            self.failures_in_a_row = 0;
            let agents = package.as_ref().map_or_default(|it| self.conventions.proven(it));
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
                self.state.uncounted.insert(name);
            }
            self.crawl.put(listing)?;
        }
        Ok(())
    }

    fn take_failure(&mut self, name: String, error: Error) -> Result<()> {
        if self.services.registry_for(&name) == self.services.registry() {
            self.failures_in_a_row += 1;
        }
        if self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW || self.crawl.client.is_spent() {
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

    /// Asks for the counts that are due, as far as one pass may. Rows stand without them, so a
    /// failure only leaves the rest for the next pass.
    pub async fn add_counts(&mut self) -> Result<()> {
        self.state.gaps.remove(COUNTS);
        let due: Vec<_> = self.state.uncounted.iter().cloned().collect();
        let (scoped, bare): (Vec<_>, Vec<_>) =
            due.iter().map(String::as_str).partition(|name| name.starts_with('@'));
        for names in bare.chunks(BULK_SIZE).chain(scoped.chunks(1)).take(MAX_COUNT_REQUESTS) {
            let counts = match self.services.weekly(names).await {
                Ok(counts) => counts,
                Err(error) => {
                    let left = self.state.uncounted.len();
                    let gap =
                        format!("the downloads of {left} packages could not be read: {error}");
                    self.state.gaps.insert(COUNTS.to_owned(), gap);
                    // A name that the service refuses must not hold up the others for ever.
                    if !error.recoverable {
                        self.state.uncounted.retain(|name| !names.contains(&name.as_str()));
                    }
                    break;
                }
            };
            for name in names {
                self.state.uncounted.remove(*name);
                if let Some((mut row, count)) = self.crawl.get(name)?.zip(counts.get(*name)) {
                    row.listing.weekly_downloads = Some(*count);
                    self.crawl.put(row)?;
                }
            }
        }
        Ok(())
    }
}
