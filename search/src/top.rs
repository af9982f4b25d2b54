//! Keeps the rows with the highest scores.

use std::cmp::Reverse;

use tantivy::DocId;

use crate::Index;

pub(crate) struct Top {
    wanted: usize,
    /// Each row's score, its place by standing, which settles ties, and the row.
    kept: Vec<(Reverse<u32>, u32, DocId)>,
    bar: f32,
}

impl Top {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, kept: Vec::with_capacity(2 * wanted), bar: 0.0 }
    }

    /// The score that a row needs to be kept.
    #[inline]
    pub fn bar(&self) -> f32 {
        self.bar
    }

    /// `score` must not be negative, so that scores are in the order of their bits.
    #[inline]
    pub fn offer(&mut self, index: &Index, row: DocId, score: f32) {
        if score >= self.bar {
            self.kept.push((Reverse(score.to_bits()), index.columns.standing_rank.at(row), row));
            if self.kept.len() == 2 * self.wanted {
                self.cut();
            }
        }
    }

    /// The best rows, in no order.
    pub fn rows(mut self) -> impl Iterator<Item = DocId> {
        self.cut();
        self.kept.into_iter().map(|(.., row)| row)
    }

    fn cut(&mut self) {
        if self.kept.len() > self.wanted {
            let (_, (Reverse(last), ..), _) = self.kept.select_nth_unstable(self.wanted - 1);
            self.bar = f32::from_bits(*last);
            self.kept.truncate(self.wanted);
        }
    }
}
