//! Adds up what each row earns by a plan's terms.
//!
//! Rows are taken a window at a time, so that the sums stay in the processor's cache.

use amux_model::Result;
use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption::{Basic, WithFreqs};
use tantivy::{DocId, InvertedIndexReader};

use crate::Index;
use crate::filter::{Filter, RowSet};
use crate::index::damaged;
use crate::plan::{Clause, Place, Plan};
use crate::weights::Bm25;

const WINDOW: u32 = 2048;

/// What one row has earned by words.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub points: f32,
    /// The sum of its clauses' coverage.
    pub coverage: u16,
    /// The bits of the query's words that its name has.
    answered: u8,
}

/// A row that has some of the query's words.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub row: DocId,
    pub tally: Tally,
}

impl Plan {
    /// Whether the row's name holds every word.
    #[inline]
    pub fn is_answered(&self, tally: Tally) -> bool {
        self.all_words != 0 && tally.answered == self.all_words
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

/// The rows that have any of the plan's terms and that `filter` admits, in order.
pub(crate) fn scan(index: &Index, plan: &Plan, filter: &Filter) -> Result<Vec<Match>> {
    let cursors = plan.clauses.iter().map(|clause| Cursor::open(index, plan, clause));
    let mut cursors = cursors.collect::<Result<Vec<_>>>()?;
    let postings: usize = plan.clauses.iter().map(|clause| clause.term.doc_freq as usize).sum();
    let mut matches = Vec::with_capacity(postings.min(index.rows() as usize));
    let (mut window, mut touched) = ([Tally::default(); WINDOW as usize], RowSet::new(WINDOW));

    while let Some(start) = cursors.iter().filter_map(Cursor::row).min() {
        let start = start - start % WINDOW;
        for cursor in &mut cursors {
            let Clause { coverage, answers, .. } = *cursor.clause;
            cursor.read_until(start + WINDOW, |row, points| {
                let tally = &mut window[(row % WINDOW) as usize];
                tally.points += points;
                tally.coverage = tally.coverage.saturating_add(coverage);
                tally.answered |= answers;
                touched.insert(row % WINDOW);
            });
        }
        touched.drain(|slot| {
            let tally = std::mem::take(&mut window[(slot % WINDOW) as usize]);
            if filter.admits(start + slot) {
                matches.push(Match { row: start + slot, tally });
            }
        });
    }
    Ok(matches)
}

/// What `row` earns by one clause.
pub(crate) fn points_of(index: &Index, plan: &Plan, clause: &Clause, row: DocId) -> Result<f32> {
    let (mut cursor, mut earned) = (Cursor::open(index, plan, clause)?, 0.0);
    cursor.next = cursor.postings.seek(row);
    cursor.read_until(row + 1, |_, points| earned = points);
    Ok(earned)
}
