//! Turns a query's text into the postings to read, the names that it matches, and its vector.

mod names;
mod words;

use amux_model::Result;
use tantivy::DocId;
use tantivy::postings::TermInfo;

use self::names::NameMatch;
use crate::Index;
use crate::meaning::{self, Probe};
use crate::pairs::Pairs;
use crate::weights::{Bm25, COMMON_IN_NAMES, NAME_HOLDS_ALL, NAME_HOLDS_PHRASE};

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
    /// How much of the query a row covers by having the term, out of [`FULL_COVERAGE`].
    pub coverage: u16,
    /// The bits of the query's words that a name answers by having the term.
    pub answers: u8,
    /// Whether the term is too common to make a row a match. It still adds to other matches.
    pub is_minor: bool,
    /// The term.
    pub label: String,
}

/// The coverage of a row that has every word of the query.
pub(crate) const FULL_COVERAGE: u16 = 16_384;

/// All that scoring needs to know of a query.
#[derive(Default)]
pub(crate) struct Plan {
    pub clauses: Vec<Clause>,
    pub pairs: Pairs,
    /// The rows whose name or id is the query, but for case, spaces and punctuation; sorted.
    pub exact: Vec<DocId>,
    /// Those of them that are shown under their own id, and not as one of their duplicates; sorted.
    pub shown_as_named: Vec<DocId>,
    /// The rows that come first whatever their score: a qualified id's, or a unique name's.
    pub leaders: Vec<DocId>,
    /// What rows earn by the query as a whole, sorted by row.
    pub names: Vec<NameMatch>,
    /// The bits that a name must answer to hold every word; 0 if none can.
    pub all_words: u8,
    /// What it earns by that.
    pub whole_name_points: f32,
    /// The sum of the words' rarities.
    pub worth: f32,
    /// How many different words count.
    pub words: usize,
    pub bm25: Bm25,
    /// The query's vector, if the word table has any of its words.
    pub probe: Option<Probe>,
    /// The vector of each of its sentences, if it has several.
    pub sentences: Vec<Probe>,
    /// The share of `worth` that is in such words.
    pub understood: f32,
    /// Whether the query is a row's name, or nearly.
    pub is_name: bool,
    /// Whether it is several words and the table knows any of them.
    pub is_phrase: bool,
    /// Whether it is a single word that rows have.
    pub is_one_known_word: bool,
}

impl Plan {
    pub fn new(index: &Index, text: &str) -> Result<Self> {
        let mut plan = Self::default();
        let key = crate::analysis::key(text);
        plan.add_exact_names(index, text, &key);
        let has_strange_word = plan.add_words(index, text)?;
        plan.add_near_names(index, text, &key, has_strange_word);
        plan.names.sort_by_key(|it| it.row);
        plan.is_phrase = plan.probe.is_some() && text.trim().contains(char::is_whitespace);
        plan.sentences = meaning::sentences(text);
        plan.whole_name_points = plan.weigh_whole_name();
        Ok(plan)
    }

    /// An upper bound on how many rows have any of its words.
    pub fn holders(&self) -> usize {
        let anywhere = self.clauses.iter().filter(|clause| clause.place == Place::Words);
        anywhere.map(|clause| clause.term.doc_freq as usize).sum()
    }

    /// Whether the word table knows enough of the query to judge what is relevant.
    pub fn is_understood(&self) -> bool {
        self.understood >= 0.5
    }

    /// Whether the query describes what a plugin should do, and names none.
    pub fn is_need(&self) -> bool {
        self.is_phrase && !self.is_name
    }

    fn weigh_whole_name(&self) -> f32 {
        let answering = self.clauses.iter().filter(|clause| clause.answers != 0);
        let names = answering.map(|clause| clause.term.doc_freq).min().unwrap_or(0) as f32;
        let of_word = NAME_HOLDS_ALL / (1.0 + names / COMMON_IN_NAMES);
        self.worth * if self.is_phrase { NAME_HOLDS_PHRASE } else { of_word }
    }
}
