//! Similarity of meaning, from a table of static word embeddings.
//!
//! A text's vector is the sum of its stems' vectors, each times the square root of its count.
//! Rows' vectors are stored in order of standing, so that a search can compare the rows that are
//! likeliest to win without reading the others. What is public here is for `amux-train`.

mod table;
mod vector;

use multiversion::multiversion;
use tantivy::DocId;

pub use self::table::{each_word, write_table};
pub use self::vector::{DIMENSIONS, Vector};

pub(crate) use self::table::Entry;
pub(crate) use self::vector::{CODE_BYTES, Code, Probe};
use crate::Index;
use crate::filter::Filter;
use crate::top::Top;
use crate::word_lists::COURTESY_WORDS;

/// How many of a query's sentences get a vector of their own, and how many words one needs for it.
const MAX_SENTENCES: usize = 32;
const MIN_SENTENCE: usize = 2;

/// The vector of a text with these stems, which may repeat.
pub(crate) fn embed(stems: &mut [Entry]) -> Vector {
    stems.sort_unstable();
    let weighted = stems.chunk_by(Entry::eq).map(|same| same[0].weighted(same.len() as f32));
    Vector::sum(&weighted.collect::<Vec<_>>())
}

/// The vector of each sentence of `text`, or none if it has just one. A long request often asks for
/// several things, and a plugin that does one of them resembles the whole only faintly.
pub(crate) fn sentences(text: &str) -> Vec<Probe> {
    let sentences = text.lines().flat_map(|line| line.split_inclusive(['?', '!']));
    let sentences: Vec<_> = sentences.flat_map(|it| it.split(". ")).collect();
    if sentences.len() < 2 {
        return Vec::new();
    }
    let probe = |sentence| {
        let mut stems = Vec::new();
        each_word(sentence, |word, stem| {
            stems.extend(Entry::of(stem).filter(|_| !COURTESY_WORDS.contains(word)));
        });
        (stems.len() >= MIN_SENTENCE).then(|| Probe::new(&embed(&mut stems)))
    };
    sentences.into_iter().filter_map(probe).take(MAX_SENTENCES).collect()
}

impl Index {
    /// The cosine of the row's vector and the query's.
    #[inline]
    pub(crate) fn similarity(&self, probe: &Probe, row: DocId) -> f32 {
        probe.similarity(self.code(row))
    }

    #[inline]
    pub(crate) fn code(&self, row: DocId) -> &Code {
        &self.codes()[self.columns.standing_rank.at(row) as usize]
    }

    fn codes(&self) -> &[Code] {
        self.columns.vectors.as_slice().as_chunks().0
    }
}

/// Compares the first `compared` rows by standing that `filter` admits, and offers those whose
/// similarity reaches `floor`.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn offer_similar(
    index: &Index,
    probe: &Probe,
    filter: &Filter,
    compared: usize,
    mut floor: f32,
    to: &mut Top,
) {
    let rows = index.columns.by_standing.iter().zip(index.codes());
    for (row, code) in rows.filter(|(row, _)| filter.admits(*row)).take(compared) {
        if let Some(similarity) = probe.similarity_from(floor, code) {
            let standing = index.columns.standing.at(row);
            to.offer(index, row, similarity * standing);
            // No later row has a higher standing, so each must be at least this similar.
            floor = floor.max(to.bar() / standing);
        }
    }
}
