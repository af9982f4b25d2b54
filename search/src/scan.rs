//! Adds up what each row earns by a plan's terms.
//!
//! Rows are taken a window at a time, so that the sums stay in the processor's cache.

use amux_model::Result;
use multiversion::multiversion;
use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption::{Basic, WithFreqs};
use tantivy::{DocId, InvertedIndexReader};

use crate::Index;
use crate::filter::Filter;
use crate::index::damaged;
use crate::plan::{Clause, Place, Plan};
use crate::weights::Bm25;

/// See [`take_slots`].
const UNROLLED: usize = 4;
const WINDOW: u32 = 2048;
type Window = [Tally; WINDOW as usize];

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

    /// Passes over the rows before `start`.
    fn seek(&mut self, start: DocId) {
        if self.row().is_some_and(|row| row < start) {
            self.next = self.postings.seek(start);
        }
    }

    /// Adds the points of the rows before `end` to their tallies, for each row that `wants` accepts.
    #[inline]
    fn read_until(
        &mut self,
        end: DocId,
        window: &mut Window,
        mut wants: impl FnMut(DocId) -> bool,
    ) {
        let Clause { place, points, coverage, answers, .. } = *self.clause;
        let (columns, bm25) = (&self.index.columns, self.bm25);
        let (lengths, name_lengths) = (columns.length.as_slice(), columns.name_length.as_slice());
        while self.row().is_some_and(|row| row < end) {
            let rest = &self.postings.docs()[self.next..];
            let rows = &rest[..rest.partition_point(|row| *row < end)];
            match place {
                Place::Words => {
                    for (row, times) in rows.iter().zip(&self.postings.freqs()[self.next..]) {
                        if wants(*row) {
                            let tally = &mut window[slot(*row)];
                            tally.points += points * bm25.frequency(*times, lengths[*row as usize]);
                            tally.coverage = tally.coverage.saturating_add(coverage);
                        }
                    }
                }
                Place::NameWords => {
                    for row in rows.iter().filter(|row| wants(**row)) {
                        let tally = &mut window[slot(*row)];
                        tally.points += points / f32::from(name_lengths[*row as usize]);
                        tally.answered |= answers;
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

/// The rows that `filter` admits and that have any term but a minor one, in order. The sorted
/// `pinned` rows are among them, whatever terms they have.
pub(crate) fn scan(
    index: &Index,
    plan: &Plan,
    filter: &Filter,
    mut pinned: &[DocId],
) -> Result<Vec<Match>> {
    let open = |is_minor| {
        let clauses = plan.clauses.iter().filter(|clause| clause.is_minor == is_minor);
        clauses.map(|clause| Cursor::open(index, plan, clause)).collect::<Result<Vec<_>>>()
    };
    let (mut major, mut minor) = (open(false)?, open(true)?);
    let mut matches = Vec::with_capacity(pinned.len() + plan.holders().min(index.rows() as usize));
    let mut window: Window = [Tally::default(); _];
    let mut touched = [0_u64; WINDOW as usize / 64];
    let mut slots = [0; WINDOW as usize + UNROLLED];

    while let Some(first) =
        major.iter().filter_map(Cursor::row).chain(pinned.first().copied()).min()
    {
        let start = first - first % WINDOW;
        let end = start + WINDOW;
        let mut touch = |row| {
            touched[slot(row) / 64] |= 1 << (row % 64);
            true
        };
        let here;
        (here, pinned) = pinned.split_at(pinned.partition_point(|row| *row < end));
        for row in here {
            touch(*row);
        }
        for cursor in &mut major {
            cursor.read_until(end, &mut window, &mut touch);
        }
        for cursor in &mut minor {
            cursor.seek(start);
            cursor
                .read_until(end, &mut window, |row| touched[slot(row) / 64] >> (row % 64) & 1 == 1);
        }
        let count = take_slots(&mut touched, &mut slots);
        matches.extend(slots[..count].iter().map(|slot| {
            let row = start + u32::from(*slot);
            Match { row, tally: std::mem::take(&mut window[self::slot(row)]) }
        }));
    }
    if !filter.is_open {
        matches.retain(|it| filter.admits(it.row));
    }
    Ok(matches)
}

/// Writes the places of the set bits to `slots`, clears them, and gives their number.
///
/// It writes a fixed number of places at a time, some in vain, since a loop that stopped at the last
/// bit of each word would be mispredicted for most words.
#[multiversion(targets("x86_64+popcnt+bmi1"))]
#[expect(clippy::cast_possible_truncation, reason = "at most 64")]
fn take_slots(touched: &mut [u64], slots: &mut [u16]) -> usize {
    let mut count = 0;
    for (first, bits) in (0..).step_by(64).zip(touched) {
        let (mut bits, mut next) = (std::mem::take(bits), count);
        count += bits.count_ones() as usize;
        loop {
            for slot in &mut slots[next..next + UNROLLED] {
                *slot = first + bits.trailing_zeros() as u16;
                bits &= bits.wrapping_sub(1);
            }
            next += UNROLLED;
            if bits == 0 {
                break;
            }
        }
    }
    count
}

#[inline]
fn slot(row: DocId) -> usize {
    (row % WINDOW) as usize
}

/// What `row` earns by one clause.
pub(crate) fn points_of(index: &Index, plan: &Plan, clause: &Clause, row: DocId) -> Result<f32> {
    let (mut cursor, mut window) = (Cursor::open(index, plan, clause)?, [Tally::default(); _]);
    cursor.seek(row);
    cursor.read_until(row + 1, &mut window, |_| true);
    Ok(window[slot(row)].points)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_set_bit_gives_its_slot() {
        let mut random = fastrand::Rng::with_seed(1);
        for density in [0.0, 0.02, 0.5, 1.0] {
            let expected: Vec<_> = (0..256_u16).filter(|_| random.f32() < density).collect();
            let (mut touched, mut slots) = ([0; 4], [0; 256 + super::UNROLLED]);
            for slot in &expected {
                touched[usize::from(slot / 64)] |= 1 << (slot % 64);
            }
            let count = super::take_slots(&mut touched, &mut slots);
            assert_eq!((&slots[..count], touched), (&*expected, [0; 4]));
        }
    }
}
