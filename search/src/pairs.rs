//! Rewards a row for having two of the query's words side by side, as the query has them.
//!
//! Word positions in tantivy would slow indexing, and are needed for the shortlist only. So a column
//! holds the start of each row as a sequence of 16-bit hashes of its stems.

use tantivy::DocId;

use crate::Index;
use crate::columns::prefetch;

/// How many of a row's first words are in the column.
pub(crate) const MAX_WORDS: usize = 96;

/// A stem's hash. It is stored, so it must be the same on every system: this is FNV-1a.
pub(crate) fn hash(stem: &str) -> u16 {
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    (stem.bytes().fold(0x811c_9dc5, step) >> 16) as u16
}

/// The query's pairs of neighbouring words, sorted, with the points of each.
#[derive(Default)]
pub(crate) struct Pairs(Vec<([u16; 2], f32)>);

impl Pairs {
    /// `words` are the hash and the points of each of the query's words, in its order.
    pub fn of(words: &[(u16, f32)]) -> Self {
        let pairs =
            words.array_windows().map(|[(a, first), (b, second)]| ([*a, *b], first + second));
        let mut pairs: Vec<_> = pairs.filter(|([a, b], _)| a != b).collect();
        pairs.sort_by_key(|(pair, _)| *pair);
        pairs.dedup_by_key(|(pair, _)| *pair);
        Self(pairs)
    }

    /// Makes [`Self::points`] of these rows quicker.
    pub fn prefetch(&self, index: &Index, rows: &[DocId]) {
        if !self.0.is_empty() {
            prefetch(rows.iter().map(|row| stems(index, *row).as_flattened()));
        }
    }

    /// What `row` earns. A pair counts once, however often the row has it.
    pub fn points(&self, index: &Index, row: DocId) -> f32 {
        if self.0.is_empty() {
            return 0.0;
        }
        let place = |pair: &[[u8; 2]; 2]| {
            self.0.binary_search_by_key(&pair.map(u16::from_le_bytes), |(pair, _)| *pair).ok()
        };
        let mut found: Vec<_> = stems(index, row).array_windows().filter_map(place).collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|place| self.0[place].1).sum()
    }
}

fn stems(index: &Index, row: DocId) -> &[[u8; 2]] {
    let end = |row| index.columns.stems_end.at(row) as usize;
    &index.columns.stems.cells()[row.checked_sub(1).map_or(0, end)..end(row)]
}
