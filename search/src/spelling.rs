//! What a word or a name that is misspelt, unfinished or run together may stand for.

use std::cmp::Reverse;
use std::sync::LazyLock;

use amux_model::Result;
use levenshtein_automata::{DFA, Distance, LevenshteinAutomatonBuilder, SINK_STATE};
use tantivy::postings::TermInfo;
use tantivy_fst::{Automaton, IntoStreamer, Streamer};

use crate::Index;
use crate::index::damaged;

/// How many words one word is expanded to.
const MAX_WORDS: usize = 3;
/// How many names one query is expanded to.
const MAX_NAMES: usize = 200;
/// A word this long may have two typos.
const TWO_TYPOS_FROM: usize = 9;
/// The shortest half of a word that was run together.
const MIN_HALF: usize = 3;

static ONE_TYPO: LazyLock<LevenshteinAutomatonBuilder> =
    LazyLock::new(|| LevenshteinAutomatonBuilder::new(1, true));
static TWO_TYPOS: LazyLock<LevenshteinAutomatonBuilder> =
    LazyLock::new(|| LevenshteinAutomatonBuilder::new(2, true));

impl Index {
    /// How often `word` was seen, as written.
    pub(crate) fn sightings(&self, word: &str) -> u64 {
        self.spellings.get(word).unwrap_or(0)
    }

    /// The commonest words that start with `start`.
    pub(crate) fn completions(&self, start: &str) -> Vec<String> {
        self.commonest(Continues { start: start.as_bytes(), room: usize::MAX / 2 }, start)
    }

    /// The commonest words that `word` may be a typo of.
    pub(crate) fn corrections(&self, word: &str) -> Vec<String> {
        let near = self.commonest(Typos(ONE_TYPO.build_dfa(word)), word);
        if !near.is_empty() || word.chars().count() < TWO_TYPOS_FROM {
            return near;
        }
        // People rarely miss the first letter, and trusting it spares most of the walk.
        let first = Continues { start: &word.as_bytes()[..1], room: usize::MAX / 2 };
        self.commonest(first.intersection(Typos(TWO_TYPOS.build_dfa(word))), word)
    }

    /// The two known words that `word` most likely is, run together.
    pub(crate) fn halves<'w>(&self, word: &'w str) -> Option<[&'w str; 2]> {
        let seams = MIN_HALF..=word.len().saturating_sub(MIN_HALF);
        let splits = seams.filter_map(|seam| word.split_at_checked(seam));
        let rated = splits.map(|(a, b)| (self.sightings(a).min(self.sightings(b)), [a, b]));
        rated.filter(|(sightings, _)| *sightings > 0).max().map(|(_, halves)| halves)
    }

    /// The other names that are one typo from `key`.
    pub(crate) fn names_near(&self, key: &str) -> Result<Vec<TermInfo>> {
        self.names(Typos(ONE_TYPO.build_dfa(key)), key)
    }

    /// The names that go on from `key` for at most `room` more characters.
    pub(crate) fn names_continuing(&self, key: &str, room: usize) -> Result<Vec<TermInfo>> {
        self.names(Continues { start: key.as_bytes(), room }, key)
    }

    fn names(&self, pattern: impl Automaton<State: Clone>, but: &str) -> Result<Vec<TermInfo>> {
        let mut names = self.name_keys.terms().search(pattern).into_stream().map_err(damaged)?;
        let mut found = Vec::new();
        while found.len() < MAX_NAMES && names.advance() {
            if names.key() != but.as_bytes() {
                found.push(names.value().clone());
            }
        }
        Ok(found)
    }

    fn commonest(&self, pattern: impl Automaton, but: &str) -> Vec<String> {
        let mut words = self.spellings.search(pattern).into_stream();
        let mut best: Vec<(Reverse<u64>, String)> = Vec::new();
        while let Some((word, sightings)) = words.next() {
            let place = best.partition_point(|(better, _)| better.0 >= sightings);
            if place < MAX_WORDS && word != but.as_bytes() {
                best.insert(place, (Reverse(sightings), String::from_utf8_lossy(word).into()));
                best.truncate(MAX_WORDS);
            }
        }
        best.into_iter().map(|(_, word)| word).collect()
    }
}

struct Typos(DFA);

impl Automaton for Typos {
    type State = u32;

    fn start(&self) -> u32 {
        self.0.initial_state()
    }

    fn is_match(&self, state: &u32) -> bool {
        matches!(self.0.distance(*state), Distance::Exact(_))
    }

    fn can_match(&self, state: &u32) -> bool {
        *state != SINK_STATE
    }

    fn accept(&self, state: &u32, byte: u8) -> u32 {
        self.0.transition(*state, byte)
    }
}

/// Accepts `start` and up to `room` more characters.
struct Continues<'a> {
    start: &'a [u8],
    room: usize,
}

impl Automaton for Continues<'_> {
    /// The bytes of `start` and then the characters read so far; none after a mismatch.
    type State = Option<usize>;

    fn start(&self) -> Self::State {
        Some(0)
    }

    fn is_match(&self, state: &Self::State) -> bool {
        state.is_some_and(|read| read >= self.start.len())
    }

    fn can_match(&self, state: &Self::State) -> bool {
        state.is_some()
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        let read = (*state)?;
        if let Some(expected) = self.start.get(read) {
            return (byte == *expected).then_some(read + 1);
        }
        let starts_character = byte & 0xc0 != 0x80;
        Some(read + usize::from(starts_character)).filter(|n| *n <= self.start.len() + self.room)
    }
}
