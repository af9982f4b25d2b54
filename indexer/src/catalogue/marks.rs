//! Rows that turned out to be blocked or gone when their registry was asked about them.
//!
//! The index never changes, and some registries tell of a block only when asked. So each such row
//! gets a small file, and results are marked from these. Usually there are none.

use std::collections::HashMap;
use std::io::Write;
use std::time::SystemTime;

use amux_model::{Error, PluginListing, PluginRef, Result, Unavailable};
use amux_search::{Found, Page};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Catalogue;
use crate::folder::{Folder, remove, replace};
use crate::manifest::Manifest;
use crate::whole_file::sha256;

#[derive(Serialize, Deserialize)]
struct Mark {
    feed: String,
    plugin: PluginRef,
    version: String,
    why: Unavailable,
    at: Timestamp,
}

/// The marks that there were at one moment, by their rows' ids.
#[derive(Default)]
pub(super) struct Marks {
    by_id: HashMap<String, Vec<Mark>>,
    changed_at: Option<SystemTime>,
}

impl Marks {
    /// That a row is gone holds until the next refresh, which drops the row or finds it again.
    pub fn read(folder: Folder, manifest: &Manifest) -> Self {
        let mut marks = Self { changed_at: changed_at(folder), ..Self::default() };
        let files = marks.changed_at.and_then(|_| fs_err::read_dir(folder.marks()).ok());
        for file in files.into_iter().flatten().flatten() {
            let json = fs_err::read(file.path()).unwrap_or_default();
            let Ok(mark) = serde_json::from_slice::<Mark>(&json) else { continue };
            let refreshed = manifest.feed(&mark.feed).and_then(|it| it.health.last_success);
            if mark.why == Unavailable::Blocked || Some(mark.at) > refreshed {
                marks.by_id.entry(mark.plugin.plugin_id.clone()).or_default().push(mark);
            }
        }
        marks
    }

    pub fn are_current(&self, folder: Folder) -> bool {
        self.changed_at == changed_at(folder)
    }

    /// A new version may be sound.
    pub fn of(&self, listing: &PluginListing) -> Option<Unavailable> {
        let is_its = |mark: &&Mark| {
            mark.plugin.registry == listing.registry && mark.version == listing.latest_version
        };
        self.by_id.get(&listing.plugin_id)?.iter().find(is_its).map(|mark| mark.why)
    }
}

fn changed_at(folder: Folder) -> Option<SystemTime> {
    std::fs::metadata(folder.marks()).and_then(|it| it.modified()).ok()
}

impl Catalogue {
    /// `page`, with `unavailable` on the rows that have proved so since they were indexed.
    pub fn marked(&self, mut page: Page) -> Result<Page> {
        for hit in page.results.iter_mut().filter(|_| !self.marks.by_id.is_empty()) {
            if hit.plugin_id().is_none_or(|id| self.marks.by_id.contains_key(id))
                && let listing @ PluginListing { unavailable: None, .. } = hit.listing()?
                && let Some(why) = self.marks.of(&listing)
            {
                hit.mark(why);
            }
        }
        Ok(page)
    }

    /// When [`Self::marked`] last changed its mind, if it ever has.
    pub fn marked_at(&self) -> Option<SystemTime> {
        self.marks.changed_at
    }

    /// Notes what the row's registry has just said: that it is unavailable, or that it is not.
    pub(super) fn note(&self, Found { feed, listing }: &Found, why: Option<Unavailable>) {
        let write = || {
            let plugin = listing.reference();
            let file = self.folder().marks().join(sha256(plugin.to_string().as_bytes())?);
            let Some(why) = why else { return Ok(remove(&file)?) };
            if self.marks.of(listing) == Some(why) && file.exists() {
                return Ok(());
            }
            let (feed, version) = (feed.clone(), listing.latest_version.clone());
            let mark = Mark { feed, plugin, version, why, at: Timestamp::now() };
            let json = serde_json::to_vec(&mark).map_err(Error::internal)?;
            fs_err::create_dir_all(self.folder().marks())?;
            replace(&file, |file| Ok(file.write_all(&json)?))
        };
        if let Err(cause) = write() {
            tracing::debug!("the mark was not kept: {cause}");
        }
    }
}
