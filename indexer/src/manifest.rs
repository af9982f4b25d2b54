//! The one small file that says which index is current, and how each registry is doing.
//!
//! A search reads nothing else, so it needs no lock and never opens a store.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};

use amux_model::{Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::folder::{Folder, replace};
use crate::store::{FORMAT, Health, ShelfCount, Withdrawn, from_newer_amux};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    pub format: u32,
    /// None until a registry has been crawled.
    pub index: Option<BuiltIndex>,
    /// The configured registries, in precedence.
    pub feeds: Vec<Feed>,
    /// The registries that have records but are not configured, and since when.
    pub dropped: BTreeMap<String, Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BuiltIndex {
    pub folder: String,
    pub format: u32,
    pub checksum: String,
    pub built_at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Feed {
    pub name: String,
    pub digest: u64,
    pub shelves: Vec<ShelfCount>,
    pub has_details: bool,
    pub health: Health,
    /// Copied from the store, so that an install need not open every store.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub withdrawn: BTreeSet<Withdrawn>,
}

impl Feed {
    pub fn rows(&self) -> u64 {
        self.shelves.iter().map(|shelf| shelf.rows).sum()
    }
}

impl Manifest {
    /// A manifest that is missing or damaged reads as none, since the stores can make another.
    pub fn read(folder: Folder) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = folder.manifest();
        let json = match fs_err::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            json => json.map_err(Error::config)?,
        };
        let manifest = serde_json::from_slice::<Self>(&json).ok();
        let is_newer = match &manifest {
            Some(Self { format, index, .. }) => {
                *format > FORMAT || index.as_ref().is_some_and(|it| it.format > amux_search::FORMAT)
            }
            None => serde_json::from_slice::<Version>(&json).is_ok_and(|it| it.format > FORMAT),
        };
        if is_newer { Err(from_newer_amux(folder.0)) } else { Ok(manifest) }
    }

    pub fn write(&self, folder: Folder) -> Result<()> {
        let json = serde_json::to_vec(self).map_err(Error::internal)?;
        replace(&folder.manifest(), |file| Ok(file.write_all(&json)?))
    }

    pub fn feed(&self, name: &str) -> Option<&Feed> {
        self.feeds.iter().find(|feed| feed.name == name)
    }

    /// Whether an index of these feeds holds the same rows as one of the `others`. Withdrawals count
    /// too, since a server exports its catalog once for each index.
    pub fn has_rows_of(&self, others: &[Feed]) -> bool {
        fn rows(feeds: &[Feed]) -> impl Iterator<Item = (&str, u64, &[ShelfCount])> {
            let filled = feeds.iter().filter(|feed| !feed.shelves.is_empty());
            filled.map(|feed| (&*feed.name, feed.digest, &*feed.shelves))
        }
        let [ours, theirs] =
            [&self.feeds[..], others].map(|all| all.iter().flat_map(|it| &it.withdrawn));
        rows(&self.feeds).eq(rows(others)) && ours.eq(theirs)
    }
}
