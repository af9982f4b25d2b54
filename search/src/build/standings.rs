//! The columns that follow from standing: its final value, and the vectors in its order.

use std::cmp::Reverse;

use amux_model::PluginListing;
use rustc_hash::FxHashMap;
use tantivy::DocId;

use super::place;
use crate::columns::NewColumns;
use crate::meaning::{CODE_BYTES, Code};
use crate::standing;
use crate::weights::{CROWD_FROM, NEAR_COPY};

/// A `MinHash` of a description: the smallest hashes of its stems, which near-copies share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sketch([u32; 6]);

impl Default for Sketch {
    fn default() -> Self {
        Self([u32::MAX; 6])
    }
}

impl Sketch {
    #[inline]
    pub fn add(&mut self, hash: u32) {
        if hash < self.0[5]
            && let Err(place) = self.0.binary_search(&hash)
        {
            self.0[place..].rotate_right(1);
            self.0[place] = hash;
        }
    }

    /// Shorter descriptions agree by chance.
    fn is_full(self) -> bool {
        self.0[5] != u32::MAX
    }
}

#[derive(Default)]
pub(super) struct Standings {
    values: Vec<f32>,
    /// Each row's sketch, and whether it may sink as a copy.
    sketches: Vec<(Sketch, bool)>,
    codes: Vec<Code>,
}

impl Standings {
    pub fn add(&mut self, listing: &PluginListing, sketch: Sketch, code: &Code) {
        self.values.push(standing::of(listing));
        self.sketches.push((sketch, !listing.official && !listing.private));
        self.codes.push(*code);
    }

    /// `columns.by_downloads` must be filled, since it settles ties.
    pub fn fill(mut self, columns: &mut NewColumns) {
        let mut order = columns.by_downloads.clone();
        self.sort(&mut order);
        self.sink_copies(&order);
        self.sort(&mut order);
        columns.standing_rank = vec![0; order.len()];
        for (rank, row) in order.iter().enumerate() {
            columns.standing_rank[*row as usize] = place(rank);
        }
        columns.vectors = Vec::with_capacity(order.len() * CODE_BYTES);
        for row in &order {
            columns.vectors.extend(&self.codes[*row as usize]);
        }
        (columns.standing, columns.by_standing) = (self.values, order);
    }

    fn sort(&self, rows: &mut [DocId]) {
        // Positive floats are in the order of their bits.
        rows.sort_by_key(|row| Reverse(self.values[*row as usize].to_bits()));
    }

    /// Of a crowd with nearly one description, only the first in `order` keeps its standing.
    fn sink_copies(&mut self, order: &[DocId]) {
        let mut crowds = FxHashMap::<Sketch, (DocId, u32)>::default();
        for row in order {
            let (sketch, _) = self.sketches[*row as usize];
            if sketch.is_full() {
                crowds.entry(sketch).or_insert((*row, 0)).1 += 1;
            }
        }
        crowds.retain(|_, (_, size)| *size >= CROWD_FROM);
        for (row, (sketch, may_sink)) in (0..).zip(&self.sketches) {
            if *may_sink && crowds.get(sketch).is_some_and(|(first, _)| *first != row) {
                self.values[row as usize] *= NEAR_COPY;
            }
        }
    }
}
