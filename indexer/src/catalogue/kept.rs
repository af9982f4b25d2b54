//! What was fetched about a row, in files of their own: many processes write these, with no lock.

use std::io::Write;
use std::path::PathBuf;

use amux_model::{Behaviour, Error, PluginDetail, PluginListing, Result};
use amux_search::Found;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Catalogue;
use crate::folder::replace;
use crate::status::age;
use crate::whole_file::sha256;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Kept<T> {
    pub fetched_at: Timestamp,
    /// A hash of the listing that the index had then. It is empty if the answer may lack a part.
    pub indexed: String,
    pub detail: T,
}

/// A kind of thing that is kept.
pub(super) trait Keepable: Serialize + DeserializeOwned {
    const EXTENSION: &str;
}

impl Keepable for PluginDetail {
    const EXTENSION: &str = "json";
}

impl Keepable for Behaviour {
    const EXTENSION: &str = "runs.json";
}

impl<T> Kept<T> {
    pub fn new(found: &Found, detail: T) -> Self {
        Self { fetched_at: Timestamp::now(), indexed: version(found), detail }
    }

    /// Whether it is whole, and about the listing as it is now.
    pub fn is_about(&self, found: &Found) -> bool {
        self.indexed == version(found)
    }
}

impl Catalogue {
    pub(super) fn is_fresh<T>(&self, found: &Found, kept: &Kept<T>) -> bool {
        let lasts = self.source_of(found).map_or_default(|it| it.refresh_every);
        // Files can change while their listing stays the same, so a refresh ends its life too.
        let refreshed = self.manifest.feed(&found.feed).and_then(|it| it.health.last_success);
        kept.is_about(found) && age(kept.fetched_at) < lasts && Some(kept.fetched_at) > refreshed
    }

    pub(super) fn read_kept<T: Keepable>(&self, found: &Found) -> Option<Kept<T>> {
        serde_json::from_slice(&fs_err::read(self.kept_path::<T>(found).ok()?).ok()?).ok()
    }

    /// A data folder may be read-only, which costs only a later request.
    pub(super) fn keep<T: Keepable>(&self, found: &Found, kept: &Kept<T>) {
        let write = || {
            fs_err::create_dir_all(self.folder().details(&found.feed))?;
            let json = serde_json::to_vec(kept).map_err(Error::internal)?;
            replace(&self.kept_path::<T>(found)?, |file| Ok(file.write_all(&json)?))
        };
        if let Err(cause) = write() {
            tracing::debug!("the details were not kept: {cause}");
        }
    }

    fn kept_path<T: Keepable>(&self, found: &Found) -> Result<PathBuf> {
        let name = sha256(found.listing.reference().to_string().as_bytes())?;
        Ok(self.folder().details(&found.feed).join(name).with_extension(T::EXTENSION))
    }
}

fn version(found: &Found) -> String {
    let listing = PluginListing { also_in: Vec::new(), unavailable: None, ..found.listing.clone() };
    sha256(&*serde_json::to_vec(&listing).unwrap_or_default()).unwrap_or_default()
}
