//! The columns that compare rows with each other: sort orders and duplicates.

use std::cmp::Reverse;
use std::ops::Range;

use amux_model::{Format, PluginListing};
use tantivy::DocId;

use super::place;
use crate::columns::{NewColumns, Subject, fingerprint};
use crate::duplicates::{Identity, families};

/// Names that agree this far sort by id.
const NAME_CHARACTERS: usize = 64;

/// What rows are compared by. All text shares one buffer, which halves the memory.
#[derive(Default)]
pub(super) struct SortKeys {
    text: String,
    rows: Vec<Keys>,
}

struct Keys {
    id: Range<usize>,
    name_end: usize,
    shelf: u32,
    popularity: u64,
    updated: i64,
    kind: Option<Format>,
    source: Option<u64>,
    artefact: Option<u64>,
    is_vouched: bool,
}

impl SortKeys {
    pub fn add(&mut self, shelf: usize, listing: &PluginListing) {
        let id = self.text.len()..self.text.len() + listing.plugin_id.len();
        self.text.push_str(&listing.plugin_id);
        self.text.extend(listing.name.chars().take(NAME_CHARACTERS).flat_map(char::to_lowercase));
        let artefact = listing.artefact().map(|key| fingerprint(Subject::Source, &key));
        let as_written =
            |source| Some(fingerprint(Subject::Source, &serde_json::to_string(source).ok()?));
        self.rows.push(Keys {
            id,
            name_end: self.text.len(),
            shelf: place(shelf),
            popularity: listing.popularity(),
            updated: listing.updated_at.map_or(i64::MIN, jiff::Timestamp::as_millisecond),
            kind: listing.kind(),
            source: artefact.or_else(|| listing.source.as_ref().and_then(as_written)),
            artefact,
            is_vouched: listing.official || listing.private,
        });
    }

    /// Every order ends in name, id and shelf, so none depends on the order in which rows came.
    pub fn fill(self, columns: &mut NewColumns) {
        let rows = place(self.rows.len());
        let keys = |row: DocId| &self.rows[row as usize];
        let id = |row| &self.text[keys(row).id.clone()];
        let name = |row| &self.text[keys(row).id.end..keys(row).name_end];

        let mut by_name: Vec<_> = (0..rows).map(|row| (head(name(row)), row)).collect();
        let rest = |row| (name(row), id(row), keys(row).shelf);
        by_name.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| rest(a.1).cmp(&rest(b.1))));
        columns.by_name = by_name.into_iter().map(|(_, row)| row).collect();
        columns.by_downloads.clone_from(&columns.by_name);
        columns
            .by_downloads
            .sort_by_cached_key(|row| (Reverse(keys(*row).popularity), keys(*row).shelf));
        columns.by_updated.clone_from(&columns.by_downloads);
        columns.by_updated.sort_by_cached_key(|row| Reverse(keys(*row).updated));
        columns.rank = vec![0; self.rows.len()];
        for (rank, row) in (0..).zip(&columns.by_downloads) {
            columns.rank[*row as usize] = rank;
        }
        (columns.family, columns.families) = families(
            rows,
            |row| {
                let Keys { kind, source, artefact, is_vouched, .. } = *keys(row);
                Identity { id: id(row), kind, source, artefact, is_vouched }
            },
            |row| (!keys(row).is_vouched, keys(row).shelf, Reverse(keys(row).updated), id(row)),
        );
    }
}

/// The first bytes of a name as a number, which settles most comparisons without reading it.
pub(super) fn head(name: &str) -> u64 {
    let mut bytes = [0; 8];
    bytes.iter_mut().zip(name.bytes()).for_each(|(slot, byte)| *slot = byte);
    u64::from_be_bytes(bytes)
}
