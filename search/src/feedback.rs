//! Draws results up towards better ones that they resemble.
//!
//! A plugin that shares its other words with the best results is likely to be about the same
//! subject, while one that does not probably matched by chance. No row is added, and none passes
//! the result that draws it.
//!
//! In the `terms` column, each row is a unit vector: sorted entries of a term's number in the
//! upper 24 bits, and its weight in the lower 8.

use amux_model::Result;
use tantivy::{DocId, InvertedIndexReader};

use crate::Index;
use crate::index::damaged;
use crate::scan::{Candidate, each_row};
use crate::weights::{FEEDBACK_HALFWAY, FEEDBACK_LEADERS, FEEDBACK_WINDOW};

/// The number under which the vectors hold the term with this ordinal.
pub(crate) fn term_number(ordinal: u64) -> u32 {
    (ordinal & 0xff_ffff) as u32
}

/// The `terms_start` and `terms` columns, from the finished postings.
pub(crate) fn vectors(words: &InvertedIndexReader, rows: u32) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut sizes = vec![(0, 0.0); rows as usize];
    each_entry(words, rows, |row, _, weight| {
        let (entries, square) = &mut sizes[row as usize];
        *entries += 1;
        *square += weight * weight;
    })?;
    let mut starts = vec![0];
    for (entries, size) in &mut sizes {
        let start = starts[starts.len() - 1];
        starts.push(start + *entries);
        (*entries, *size) = (start, 255.0 / f32::sqrt(*size));
    }
    let mut terms = vec![0; starts[rows as usize] as usize];
    each_entry(words, rows, |row, number, weight| {
        let (next, scale) = &mut sizes[row as usize];
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "0 to 255")]
        let weight = (weight * *scale + 0.5) as u8;
        terms[*next as usize] = number << 8 | u32::from(weight);
        *next += 1;
    })?;
    Ok((starts, terms))
}

/// A term of one row links it to none, and one of every fifth row says nothing.
fn each_entry(
    words: &InvertedIndexReader,
    rows: u32,
    mut each: impl FnMut(DocId, u32, f32),
) -> Result<()> {
    let mut terms = words.terms().stream().map_err(damaged)?;
    while terms.advance() {
        let (number, term) = (term_number(terms.term_ord()), terms.value());
        if (2..=rows / 5).contains(&term.doc_freq) {
            let weight = (rows as f32 / term.doc_freq as f32).ln();
            each_row(words, term, |row| each(row, number, weight))?;
        }
    }
    Ok(())
}

/// Reorders the best of `ranked`. `asked` are the sorted numbers of the query's own terms.
pub(crate) fn apply(index: &Index, ranked: &mut [Candidate], asked: &[u32]) {
    let window = ranked.len().min(FEEDBACK_WINDOW);
    let ranked = &mut ranked[..window];
    let vector = |row| {
        let start = &index.columns.terms_start;
        index.columns.terms.range(start.at(row)..start.at(row + 1))
    };
    for place in 0..window.min(FEEDBACK_LEADERS) {
        let leader = ranked[place];
        let goal = leader.score - leader.drawn_up;
        let is_unasked = |entry: &u32| asked.binary_search(&(entry >> 8)).is_err();
        let others: Vec<_> = vector(leader.row).filter(is_unasked).collect();
        for follower in &mut ranked[place + 1..] {
            let is_deprecated = index.columns.standing.at(follower.row) < 1.0;
            if follower.score < goal && !is_deprecated {
                let similarity = dot(&others, vector(follower.row));
                let gain = (goal - follower.score) * similarity / (similarity + FEEDBACK_HALFWAY);
                follower.score += gain;
                follower.drawn_up += gain;
            }
        }
    }
    ranked.sort_unstable_by(Candidate::best_first);
}

fn dot(mut ours: &[u32], theirs: impl Iterator<Item = u32>) -> f32 {
    let mut sum = 0;
    for their in theirs {
        while let [our, rest @ ..] = ours
            && our >> 8 <= their >> 8
        {
            sum += if our >> 8 == their >> 8 { (our & 0xff) * (their & 0xff) } else { 0 };
            ours = rest;
        }
    }
    sum as f32 / (255.0 * 255.0)
}
