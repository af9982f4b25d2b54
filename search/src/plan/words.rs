//! The query word by word.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use amux_model::Result;
use tantivy::postings::TermInfo;

use super::{Clause, FULL_COVERAGE, Place, Plan};
use crate::Index;
use crate::analysis::{self, Role, is_unspaced, stem};
use crate::index::damaged;
use crate::meaning::{Entry, Probe, Vector};
use crate::pairs::{self, Pairs};
use crate::weights::{self, CORRECTION, COURTESY, COVERS_SOME, NAME_WORD, NUMBER, PAIR, RELATIVE};
use crate::word_lists::{COURTESY_WORDS, STOP_WORDS, TASK_WORDS};

/// Up to this many words, a query is typed by hand and may be a name. More are a description.
const SHORT_QUERY: usize = 8;
/// From this many words, a query is a task with instructions.
const TASK_FROM: usize = 24;
/// In shorter words, one typo makes another word.
const TYPO_FROM: usize = 4;
/// The same for a description, whose unknown words are mostly no typos.
const TYPO_IN_DESCRIPTION_FROM: usize = 7;
/// How many words of one query are corrected, which bounds its cost.
const MAX_CORRECTED: usize = 8;
/// The shortest start of a word that is completed while it is typed, and when it is finished.
const COMPLETE_FROM: usize = 2;
const RELATIVES_FROM: usize = 4;
/// A word that goes on from a common one for more letters than this is seldom about the same thing.
const RELATIVES_LONGER_BY: usize = 4;
/// A word is taken for a slip if another reading of it is this many times commoner.
const FAR_COMMONER: u64 = 20;

/// A term of fewer rows is cheap to read whole.
const MINOR_FROM: u32 = 2000;

/// One of the query's different words.
#[derive(Default)]
struct Word {
    text: String,
    times: f32,
    parts: Vec<String>,
    /// The word before it and itself, run together.
    joined: Option<String>,
    is_last: bool,
}

/// A term that stands for some of the query's words.
struct Reading {
    weight: f32,
    /// A guess is never rarer than the word that it is a guess for.
    min_holders: u32,
    answers: u8,
    /// The worth of the word that it stands for.
    covers: f32,
}

struct Reader<'a> {
    index: &'a Index,
    readings: BTreeMap<String, Reading>,
    is_short: bool,
    corrections_left: usize,
    /// The worth of the word in hand.
    worth: f32,
}

impl Plan {
    /// Adds the words' clauses, and tells whether any word is unknown or looks like a slip.
    pub(super) fn add_words(&mut self, index: &Index, text: &str) -> Result<bool> {
        let (words, in_order) = different_words(text);
        (self.words, self.bm25) = (words.len(), index.bm25());
        let mut reader = Reader {
            index,
            readings: BTreeMap::new(),
            is_short: words.len() <= SHORT_QUERY,
            corrections_left: if self.exact.is_empty() { MAX_CORRECTED } else { 0 },
            worth: 0.0,
        };
        let (mut codes, mut understood, mut missed) = (Vec::new(), 0.0, 0.0);
        let (mut findable, mut in_pair) = (0.0, BTreeMap::new());
        let mut has_strange_word = false;
        for (place, (term, word)) in words.iter().enumerate() {
            let bit = if reader.is_short { 1 << place } else { 0 };
            let holders = term_in(&index.words, term)?.map_or(0, |found| found.doc_freq);
            let plain_weight = weight(&word.text, words.len());
            let weight = weights::emphasis(word.times) * plain_weight;
            reader.worth = weight * self.bm25.rarity(holders.max(1));
            self.worth += reader.worth;
            in_pair.insert(term, PAIR * plain_weight * self.bm25.rarity(holders.max(1)));
            findable += if holders > 0 { reader.worth } else { 0.0 };
            reader.add(term, weight, 0, bit);
            has_strange_word |= reader.add_guesses(word, holders, weight, bit);
            if let Some(entry) = Entry::of(term).filter(|_| !STOP_WORDS.contains(&*word.text)) {
                codes.push(entry.weighted(word.times * plain_weight));
                understood += reader.worth;
            } else if reader.is_short || !term.is_ascii() {
                // A description's other unknown words are mostly file names, and not its subject.
                missed += reader.worth;
            }
        }
        if understood > 0.0 {
            self.probe = Some(Probe::new(&Vector::sum(&codes)));
            self.understood = understood / (understood + missed);
        }
        let in_order: Vec<_> = in_order.iter().map(|it| (pairs::hash(it), in_pair[it])).collect();
        // A name that is typed as one word has found its rows, and more reading only slows it.
        if self.exact.is_empty() || text.trim().contains(char::is_whitespace) {
            self.pairs = Pairs::of(&in_order);
        }
        for (term, reading) in &reader.readings {
            self.add_reading(index, term, reading)?;
        }
        self.mark_minor_terms(findable / self.worth);
        Ok(has_strange_word)
    }

    /// Marks the commonest terms, as long as they cover too little together to make a row relevant.
    /// Most of a query's postings are theirs. `findable` is the share of the query that rows have.
    fn mark_minor_terms(&mut self, findable: f32) {
        let is_common = |it: &&Clause| it.place == Place::Words && it.term.doc_freq >= MINOR_FROM;
        let mut common: Vec<_> = self.clauses.iter().filter(is_common).collect();
        common.sort_by_key(|clause| Reverse(clause.term.doc_freq));
        let mut room = COVERS_SOME * findable * f32::from(FULL_COVERAGE);
        let minor = common.into_iter().take_while(|clause| {
            room -= f32::from(clause.coverage);
            room > 0.0
        });
        let minor: BTreeSet<_> = minor.map(|clause| clause.label.clone()).collect();
        for clause in &mut self.clauses {
            clause.is_minor = minor.contains(&clause.label);
        }
    }

    fn add_reading(&mut self, index: &Index, term: &str, reading: &Reading) -> Result<()> {
        let Some(anywhere) = term_in(&index.words, term)? else { return Ok(()) };
        let holders = anywhere.doc_freq.max(reading.min_holders);
        let points = reading.weight * self.bm25.rarity(holders);
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a share")]
        let coverage = (reading.covers / self.worth * f32::from(FULL_COVERAGE)).ceil() as u16;
        let clause = |place, found, points, answers| Clause {
            place,
            term: found,
            points,
            coverage: if place == Place::Words { coverage } else { 0 },
            answers,
            is_minor: false,
            label: term.to_owned(),
        };
        self.clauses.push(clause(Place::Words, anywhere, points, 0));
        if let Some(in_names) = term_in(&index.name_words, term)? {
            let points = points * NAME_WORD;
            self.clauses.push(clause(Place::NameWords, in_names, points, reading.answers));
        }
        self.all_words |= reading.answers;
        Ok(())
    }
}

impl Reader<'_> {
    fn add(&mut self, term: &str, weight: f32, min_holders: u32, answers: u8) {
        let new = Reading { weight, min_holders, answers, covers: self.worth };
        let reading = self.readings.entry(term.to_owned()).or_insert(new);
        reading.weight = reading.weight.max(weight);
        reading.min_holders = reading.min_holders.min(min_holders);
        reading.answers |= answers;
        reading.covers = reading.covers.max(self.worth);
    }

    /// Adds guesses, none of which counts as rarer than the commonest.
    fn add_all(&mut self, guesses: &[impl AsRef<str>], weight: f32, holders: u32, answers: u8) {
        let commonest = guesses.first().map_or(0, |first| self.index.sightings(first.as_ref()));
        let holders = holders.max(u32::try_from(commonest).unwrap_or(u32::MAX));
        for guess in guesses {
            self.add(&stem(guess.as_ref()), weight, holders.min(self.index.rows() / 2), answers);
        }
    }

    /// Adds what else `word` may stand for, and tells whether it is unknown or looks like a slip.
    fn add_guesses(&mut self, word: &Word, holders: u32, weight: f32, bit: u8) -> bool {
        let (index, text) = (self.index, word.text.as_str());
        let is_unknown = holders == 0;
        if text.starts_with(is_unspaced) || !text.contains(char::is_alphabetic) {
            return is_unknown;
        }
        let is_rare = holders <= 2 + index.rows() / 20_000;
        let is_likelier = |guess: &str| index.sightings(guess) >= FAR_COMMONER * u64::from(holders);
        let length = text.chars().count();
        let (guess_weight, guess_bit) = if is_unknown { (CORRECTION, bit) } else { (RELATIVE, 0) };

        if let Some(joined) = word.joined.as_ref().filter(|_| self.is_short) {
            self.add(&stem(joined), weight * CORRECTION, holders, 0);
        }
        if is_rare && !word.parts.is_empty() {
            word.parts.iter().for_each(|part| self.add(&stem(part), weight, 0, 0));
        } else if is_rare && let Some(halves) = index.halves(text).filter(|_| self.is_short) {
            for half in halves.iter().filter(|_| halves.iter().all(|half| is_likelier(half))) {
                self.add(&stem(half), weight * guess_weight, 0, 0);
            }
        }
        let is_being_typed = self.is_short && word.is_last && is_unknown;
        if is_being_typed && length >= COMPLETE_FROM {
            self.add_all(&index.completions(text, usize::MAX), weight * CORRECTION, 0, bit);
        } else if length >= RELATIVES_FROM {
            let room = if is_rare { usize::MAX } else { RELATIVES_LONGER_BY };
            self.add_all(&index.completions(text, room), weight * RELATIVE, holders, 0);
        }
        let typo_from = if self.is_short { TYPO_FROM } else { TYPO_IN_DESCRIPTION_FROM };
        if is_rare && length >= typo_from && self.corrections_left > 0 {
            self.corrections_left -= 1;
            let mut corrections = index.corrections(text);
            corrections.retain(|correction| is_likelier(correction));
            self.add_all(&corrections, weight * guess_weight, holders, guess_bit);
            return is_unknown || !corrections.is_empty();
        }
        is_unknown
    }
}

/// The words by stem, and the stems in the text's order. Stop words count only in a query that has
/// no others.
fn different_words(text: &str) -> (BTreeMap<String, Word>, Vec<String>) {
    let mut all = Vec::<Word>::new();
    analysis::words(text, |word, role| match (role, all.last_mut()) {
        (Role::Whole, before) => {
            let joined = before.map(|before| format!("{}{word}", before.text));
            all.push(Word { text: word.to_owned(), joined, ..Word::default() });
        }
        (Role::Part, Some(whole)) if !STOP_WORDS.contains(word) => {
            whole.parts.push(word.to_owned());
        }
        _ => {}
    });
    if let Some(last) = all.last_mut() {
        last.is_last = true;
    }
    let is_telling = |word: &Word| !STOP_WORDS.contains(word.text.as_str());
    if all.iter().any(is_telling) {
        all.retain(is_telling);
    }
    let in_order: Vec<_> = all.iter().map(|word| stem(&word.text).into_owned()).collect();
    let mut different = BTreeMap::new();
    for (stem, word) in in_order.iter().zip(all) {
        different.entry(stem.clone()).or_insert(word).times += 1.0;
    }
    (different, in_order)
}

fn weight(word: &str, words: usize) -> f32 {
    if words > 1 && COURTESY_WORDS.contains(word) || words >= TASK_FROM && TASK_WORDS.contains(word)
    {
        COURTESY
    } else if words > 1 && (word.len() == 1 || word.bytes().all(|byte| byte.is_ascii_digit())) {
        NUMBER
    } else {
        1.0
    }
}

fn term_in(field: &tantivy::InvertedIndexReader, term: &str) -> Result<Option<TermInfo>> {
    field.terms().get(term).map_err(damaged)
}
