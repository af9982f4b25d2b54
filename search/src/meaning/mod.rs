//! Similarity of meaning, from a table of static word embeddings.
//!
//! A text's vector is the sum of its stems' vectors, each times the square root of its count.
//! Rows' vectors are stored in order of standing, so that a search can compare the rows that are
//! likeliest to win without reading the others. What is public here is for `amux-train`.

mod table;
mod vector;

use tantivy::DocId;

pub use self::table::{each_word, write_table};
pub use self::vector::{DIMENSIONS, Vector};

pub(crate) use self::table::Entry;
pub(crate) use self::vector::{CODE_BYTES, Code, Probe};
use crate::Index;
use crate::filter::Filter;
use crate::top::Top;

/// The vector of a text with these stems, which may repeat.
pub(crate) fn embed(stems: &mut [Entry]) -> Vector {
    stems.sort_unstable();
    let weighted = stems.chunk_by(Entry::eq).map(|same| same[0].weighted(same.len() as f32));
    Vector::sum(&weighted.collect::<Vec<_>>())
}

impl Index {
    /// The cosine of the row's vector and the query's.
    #[inline]
    pub(crate) fn similarity(&self, probe: &Probe, row: DocId) -> f32 {
        probe.similarity(self.code(row))
    }

    /// The weighted sum of some rows' vectors.
    pub(crate) fn centroid(&self, rows: impl Iterator<Item = (DocId, f32)>) -> Probe {
        let codes: Vec<_> = rows.map(|(row, weight)| (self.code(row), weight)).collect();
        Probe::new(&Vector::sum(&codes))
    }

    /// Compares the first `compared` rows by standing that `filter` admits, and offers those whose
    /// similarity reaches `floor`.
    pub(crate) fn offer_similar(
        &self,
        probe: &Probe,
        filter: &Filter,
        (compared, floor): (usize, f32),
        to: &mut Top,
    ) {
        let rows = self.columns.by_standing.iter().zip(self.codes());
        let mut floor = floor;
        for (row, code) in rows.filter(|(row, _)| filter.admits(*row)).take(compared) {
            if let Some(similarity) = probe.similarity_from(floor, code) {
                let standing = self.columns.standing.at(row);
                to.offer(self, row, similarity * standing);
                // No later row has a higher standing, so each must be at least this similar.
                floor = floor.max(to.bar() / standing);
            }
        }
    }

    #[inline]
    fn code(&self, row: DocId) -> &Code {
        &self.codes()[self.columns.standing_rank.at(row) as usize]
    }

    fn codes(&self) -> &[Code] {
        self.columns.vectors.as_slice().as_chunks().0
    }
}
