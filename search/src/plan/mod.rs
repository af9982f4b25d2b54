//! Turns a query's text into the postings to read and the points that each gives.

mod names;
mod words;

use amux_model::Result;
use tantivy::DocId;
use tantivy::postings::TermInfo;

use crate::Index;
use crate::weights::Bm25;

pub(crate) use names::{Exactness, NearName};

/// Where a clause's term is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Words,
    NameWords,
}

/// One term, and what a row earns by having it.
pub(crate) struct Clause {
    pub place: Place,
    pub term: TermInfo,
    pub points: f32,
    /// The bits of the query's words that a name answers by having the term.
    pub answers: u8,
    /// The term.
    pub label: String,
}

/// All that scoring needs to know of a query.
#[derive(Default)]
pub(crate) struct Plan {
    pub clauses: Vec<Clause>,
    /// The rows that the query names, sorted.
    pub exact: Vec<(DocId, Exactness)>,
    /// The rows that it nearly names, sorted.
    pub near: Vec<NearName>,
    /// The bits that a name must answer to hold every word; 0 if none can.
    pub all_words: u8,
    /// The sum of the words' rarities.
    pub worth: f32,
    /// The sorted numbers of the words' terms.
    pub asked: Vec<u32>,
    /// How many different words count.
    pub words: usize,
    pub bm25: Bm25,
}

impl Plan {
    pub fn new(index: &Index, text: &str) -> Result<Self> {
        let mut plan = Self::default();
        let key = crate::analysis::key(text);
        plan.add_exact_names(index, text, &key);
        let has_strange_word = plan.add_words(index, text)?;
        plan.add_near_names(index, text, &key, has_strange_word);
        Ok(plan)
    }
}
