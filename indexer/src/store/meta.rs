//! All that a store knows besides its rows.

use std::collections::BTreeSet;

use amux_fetch::Validators;
use amux_model::{Error, plain_line};
use jiff::Timestamp;
use redb::{ReadTransaction, ReadableTable, WriteTransaction};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{FORMAT, Fault, META};

/// How many skipped rows are kept with their reasons. The rest are only counted.
const MAX_SKIPPED_ROWS: usize = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Meta {
    /// A hash of the settings that the rows were crawled with.
    pub identity: String,
    /// The registries that the rows name, in precedence.
    pub shelves: Vec<ShelfCount>,
    /// The sum of the rows' hashes, which is equal for equal rows however they came.
    pub digest: u64,
    /// Whether any row has had more than a listing.
    pub has_details: bool,
    /// The number of the latest full pass. A row carries that of the last pass that saw it.
    pub pass: u32,
    pub open_pass: Option<OpenPass>,
    pub last_full: Option<Timestamp>,
    /// The crawler's own cursors.
    pub state: Option<Box<RawValue>>,
    pub file: Option<FileVersion>,
    pub health: Health,
    /// What the registry has withdrawn, which has no rows but stays blocked.
    pub withdrawn: BTreeSet<Withdrawn>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Withdrawn {
    /// The registry that withdrew it, which a catalog only passes on.
    #[serde(default)]
    pub registry: String,
    pub id: String,
    /// The alias of its repository or folder.
    pub alias: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ShelfCount {
    pub name: String,
    pub rows: u64,
}

/// A full pass that has not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OpenPass {
    pub began: Timestamp,
    pub rows_before: u64,
}

/// The version of a one-file registry that the rows came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileVersion {
    pub validators: Validators,
    pub sha256: String,
}

/// How the latest crawls went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Health {
    pub last_success: Option<Timestamp>,
    pub error: Option<String>,
    pub partial: Option<String>,
    pub skipped: u64,
    pub skipped_rows: Vec<SkippedRow>,
}

/// A row that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SkippedRow {
    /// Its id, or whatever else tells which it is.
    pub id: String,
    /// What is wrong with it.
    pub reason: String,
}

impl Health {
    /// For a crawl that found no row: if it skipped some, the registry is not just empty.
    pub fn ensure_none_skipped(&self) -> amux_model::Result<()> {
        let Some(SkippedRow { id, reason }) = self.skipped_rows.first() else { return Ok(()) };
        Err(Error::plugin(format!("No row can be used; the first, '{id}': {reason}")))
    }

    pub fn skip(&mut self, id: &str, reason: &str) {
        let short = |text: &str| plain_line(&format!("{text:.300}"));
        let row = SkippedRow { id: short(id), reason: short(reason) };
        // Incremental passes overlap, and so meet the same bad row again.
        if self.skipped_rows.contains(&row) && !id.is_empty() {
            return;
        }
        self.skipped += 1;
        if self.skipped_rows.len() < MAX_SKIPPED_ROWS {
            self.skipped_rows.push(row);
        }
    }
}

impl Meta {
    pub fn rows(&self) -> u64 {
        self.shelves.iter().map(|shelf| shelf.rows).sum()
    }

    pub(super) fn read(transaction: &ReadTransaction) -> Result<Self, Fault> {
        let table = transaction.open_table(META)?;
        let value = |key| table.get(key)?.ok_or_else(|| Fault::damaged(format!("no {key}")));
        let format: u32 =
            serde_json::from_slice(value("format")?.value()).map_err(Fault::damaged)?;
        if format > FORMAT {
            return Err(Fault::Newer);
        }
        serde_json::from_slice(value("registry")?.value()).map_err(Fault::damaged)
    }

    pub(super) fn write(&self, transaction: &WriteTransaction) -> Result<(), Fault> {
        let mut table = transaction.open_table(META)?;
        table.insert("format", FORMAT.to_string().as_bytes())?;
        table.insert("registry", serde_json::to_vec(self).map_err(Fault::damaged)?.as_slice())?;
        Ok(())
    }
}
