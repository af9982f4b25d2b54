//! Scores every row that has any of a plan's terms, and keeps the best.
//!
//! Rows are taken a window at a time, so the sums stay in the processor's cache and a query's
//! memory does not grow with the index.

use std::cmp::Ordering;

use amux_model::Result;
use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption::{Basic, WithFreqs};
use tantivy::{DocId, InvertedIndexReader};

use crate::filter::Filter;
use crate::index::damaged;
use crate::plan::{Clause, Exactness, NearName, Place, Plan};
use crate::weights::{Bm25, NAME_HOLDS_ALL, POPULARITY};
use crate::{Index, ScorePart};

const WINDOW: u32 = 4096;
/// What `--explain` shows for each degree of exactness, which ranks above any score.
const EXACTNESS_POINTS: f32 = 1000.0;

/// A matching row.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub row: DocId,
    pub exactness: Exactness,
    pub score: f32,
    /// The part of `score` that feedback added.
    pub drawn_up: f32,
    pub is_named_by_all_words: bool,
    rank: u32,
}

impl Candidate {
    pub fn best_first(&self, other: &Self) -> Ordering {
        let by_score =
            other.exactness.cmp(&self.exactness).then(other.score.total_cmp(&self.score));
        by_score.then(self.rank.cmp(&other.rank))
    }
}

/// A set of rows.
pub(crate) struct RowSet(Vec<u64>);

impl RowSet {
    pub fn new(rows: u32) -> Self {
        Self(vec![0; rows.next_multiple_of(WINDOW) as usize / 64])
    }

    #[inline]
    pub fn insert(&mut self, row: DocId) {
        self.0[row as usize / 64] |= 1 << (row % 64);
    }

    #[inline]
    pub fn contains(&self, row: DocId) -> bool {
        self.0[row as usize / 64] >> (row % 64) & 1 == 1
    }

    /// Calls `each` with the members from `start` up to `end`, both multiples of 64.
    #[inline]
    pub fn each_between(&self, start: DocId, end: DocId, mut each: impl FnMut(DocId)) {
        let words = self.0.iter().take(end as usize / 64).skip(start as usize / 64);
        for (first, mut bits) in (start..end).step_by(64).zip(words.copied()) {
            while bits != 0 {
                each(first + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
    }
}

/// Calls `each` with every row that has `term`.
pub(crate) fn each_row(
    field: &InvertedIndexReader,
    term: &TermInfo,
    mut each: impl FnMut(DocId),
) -> Result<()> {
    let mut postings = field.read_block_postings_from_terminfo(term, Basic).map_err(damaged)?;
    while !postings.docs().is_empty() {
        postings.docs().iter().copied().for_each(&mut each);
        postings.advance();
    }
    Ok(())
}

/// A clause's postings, read as far as the windows so far.
struct Cursor<'a> {
    index: &'a Index,
    clause: &'a Clause,
    bm25: Bm25,
    postings: BlockSegmentPostings,
    next: usize,
}

impl<'a> Cursor<'a> {
    fn open(index: &'a Index, plan: &Plan, clause: &'a Clause) -> Result<Self> {
        let (field, record) = match clause.place {
            Place::Words => (&index.words, WithFreqs),
            Place::NameWords => (&index.name_words, Basic),
        };
        let postings = field.read_block_postings_from_terminfo(&clause.term, record);
        Ok(Self { index, clause, bm25: plan.bm25, postings: postings.map_err(damaged)?, next: 0 })
    }

    fn row(&self) -> Option<DocId> {
        self.postings.docs().get(self.next).copied()
    }

    /// Calls `each` with the rows before `end` and their points.
    #[inline]
    fn read_until(&mut self, end: DocId, mut each: impl FnMut(DocId, f32)) {
        let (columns, bm25, points) = (&self.index.columns, self.bm25, self.clause.points);
        while self.row().is_some_and(|row| row < end) {
            let rest = &self.postings.docs()[self.next..];
            let rows = &rest[..rest.partition_point(|row| *row < end)];
            match self.clause.place {
                Place::Words => {
                    for (row, times) in rows.iter().zip(&self.postings.freqs()[self.next..]) {
                        each(*row, points * bm25.frequency(*times, columns.length.at(*row)));
                    }
                }
                Place::NameWords => {
                    for row in rows {
                        each(*row, points / f32::from(columns.name_length.at(*row)));
                    }
                }
            }
            self.next += rows.len();
            if rows.len() == rest.len() {
                self.postings.advance();
                self.next = 0;
            }
        }
    }
}

/// The best candidates so far.
struct Best {
    wanted: usize,
    kept: Vec<Candidate>,
    /// A row that is not named exactly needs at least this score to be kept.
    bar: f32,
}

impl Best {
    fn offer(&mut self, candidate: Candidate) {
        if candidate.score >= self.bar || candidate.exactness > Exactness::None {
            self.kept.push(candidate);
            if self.kept.len() >= self.wanted.saturating_mul(2) {
                let (_, last, _) =
                    self.kept.select_nth_unstable_by(self.wanted - 1, Candidate::best_first);
                self.bar = if last.exactness == Exactness::None { last.score } else { f32::MAX };
                self.kept.truncate(self.wanted);
            }
        }
    }
}

/// The best `wanted` rows that `filter` admits, best first, and all rows that match the text.
pub(crate) fn scan(
    index: &Index,
    plan: &Plan,
    filter: &Filter,
    wanted: usize,
) -> Result<(Vec<Candidate>, RowSet)> {
    let cursors = plan.clauses.iter().map(|clause| Cursor::open(index, plan, clause));
    let mut cursors = cursors.collect::<Result<Vec<_>>>()?;
    let mut matches = RowSet::new(index.rows());
    let mut best = Best { wanted, kept: Vec::new(), bar: f32::MIN_POSITIVE };
    let mut window = vec![Tally::default(); WINDOW as usize];
    let window = &mut window[..WINDOW as usize];
    let (mut exact, mut near) = (plan.exact.iter().peekable(), plan.near.iter().peekable());
    let slot = |row: DocId| (row % WINDOW) as usize;

    for start in (0..index.rows()).step_by(WINDOW as usize) {
        let end = start + WINDOW;
        for cursor in &mut cursors {
            let answers = cursor.clause.answers;
            cursor.read_until(end, |row, points| {
                window[slot(row)].points += points;
                window[slot(row)].answered |= answers;
                matches.insert(row);
            });
        }
        cursors.retain(|cursor| cursor.row().is_some());
        while let Some(near) = near.next_if(|near| near.row < end) {
            window[slot(near.row)].points += near.points;
            matches.insert(near.row);
        }

        // These go first and take their tallies with them, so that they are not offered twice.
        while let Some(&(row, exactness)) = exact.next_if(|(row, _)| *row < end) {
            let tally = std::mem::take(&mut window[slot(row)]);
            if filter.admits(row) {
                best.offer(plan.candidate(index, row, tally, exactness));
            }
            matches.insert(row);
        }
        matches.each_between(start, end, |row| {
            let tally = std::mem::take(&mut window[slot(row)]);
            if plan.points(tally) * (1.0 + POPULARITY) >= best.bar && filter.admits(row) {
                best.offer(plan.candidate(index, row, tally, Exactness::None));
            }
        });
    }
    best.kept.sort_unstable_by(Candidate::best_first);
    best.kept.truncate(wanted);
    Ok((best.kept, matches))
}

/// What one row has earned so far.
#[derive(Clone, Copy, Default)]
struct Tally {
    points: f32,
    /// The bits of the query's words that its name has.
    answered: u8,
}

impl Plan {
    #[inline]
    fn is_answered(&self, tally: Tally) -> bool {
        self.all_words != 0 && tally.answered == self.all_words
    }

    /// Most rows are turned down on these alone, so working them out must not branch.
    #[inline]
    fn points(&self, tally: Tally) -> f32 {
        tally.points + f32::from(self.is_answered(tally)) * (NAME_HOLDS_ALL * self.worth)
    }

    fn candidate(
        &self,
        index: &Index,
        row: DocId,
        tally: Tally,
        exactness: Exactness,
    ) -> Candidate {
        Candidate {
            row,
            exactness,
            score: self.points(tally) * index.columns.standing.at(row),
            drawn_up: 0.0,
            is_named_by_all_words: self.is_answered(tally),
            rank: index.columns.rank.at(row),
        }
    }
}

/// The parts of a candidate's score, largest first.
pub(crate) fn explain(index: &Index, plan: &Plan, candidate: &Candidate) -> Result<Vec<ScorePart>> {
    let mut parts = Vec::new();
    for clause in &plan.clauses {
        let mut cursor = Cursor::open(index, plan, clause)?;
        cursor.next = cursor.postings.seek(candidate.row);
        cursor.read_until(candidate.row + 1, |_, points| {
            let reason = match clause.place {
                Place::Words => format!("has '{}'", clause.label),
                Place::NameWords => format!("name has '{}'", clause.label),
            };
            parts.push(ScorePart { reason, points });
        });
    }
    for NearName { points, why, .. } in plan.near.iter().filter(|near| near.row == candidate.row) {
        parts.push(ScorePart { reason: format!("name is {why}"), points: *points });
    }
    if candidate.is_named_by_all_words {
        let reason = "name has every word".to_owned();
        parts.push(ScorePart { reason, points: NAME_HOLDS_ALL * plan.worth });
    }
    let standing = index.columns.standing.at(candidate.row);
    let text_points: f32 = parts.iter().map(|part| part.points).sum();
    let others = [
        (if standing < 1.0 { "deprecated" } else { "downloads" }, text_points * (standing - 1.0)),
        ("resembles better results", candidate.drawn_up),
        ("exact name", EXACTNESS_POINTS * f32::from(candidate.exactness as u8)),
    ];
    let others = others.into_iter().filter(|(_, points)| *points != 0.0);
    parts.extend(others.map(|(reason, points)| ScorePart { reason: reason.to_owned(), points }));
    parts.sort_by(|a, b| b.points.total_cmp(&a.points));
    Ok(parts)
}
