//! What a word or a name that is misspelt, unfinished or run together may stand for.

use std::cmp::Reverse;

use tantivy::DocId;

use crate::Index;

/// How many words one word is expanded to.
const MAX_WORDS: usize = 3;
/// How many names the start of one is expanded to.
const MAX_NAMES: usize = 200;
/// A word this long may have two typos.
const TWO_TYPOS_FROM: usize = 9;
/// The shortest half of a word that was run together.
const MIN_HALF: usize = 3;

/// A name's key, as the place of its rows in the `named` column.
pub(crate) type Name = u64;

impl Index {
    /// How often `word` was seen, as written.
    pub(crate) fn sightings(&self, word: &str) -> u64 {
        self.spellings.get(word).unwrap_or(0)
    }

    /// The commonest words that go on from `start` for at most `room` more characters.
    pub(crate) fn completions(&self, start: &str, room: usize) -> Vec<String> {
        let mut best = Commonest::but(start);
        self.spellings.continuing(start, room, usize::MAX, |word, n| best.offer(word, n));
        best.words()
    }

    /// The commonest words that `word` may be a typo of.
    pub(crate) fn corrections(&self, word: &str) -> Vec<String> {
        let mut best = Commonest::but(word);
        self.spellings.near("", word, 1, |word, n| best.offer(word, n));
        if best.kept.is_empty() && word.chars().count() >= TWO_TYPOS_FROM {
            // People rarely miss the first letter, and trusting it spares most of the walk.
            let (first, rest) = word.split_at(word.ceil_char_boundary(1));
            self.spellings.near(first, rest, 2, |word, n| best.offer(word, n));
        }
        best.words()
    }

    /// The two known words that `word` most likely is, run together.
    pub(crate) fn halves<'w>(&self, word: &'w str) -> Option<[&'w str; 2]> {
        let seams = MIN_HALF..=word.len().saturating_sub(MIN_HALF);
        let splits = seams.filter_map(|seam| word.split_at_checked(seam));
        let rated = splits.map(|(a, b)| (self.sightings(a).min(self.sightings(b)), [a, b]));
        rated.filter(|(sightings, _)| *sightings > 0).max().map(|(_, halves)| halves)
    }

    /// The names that are at most one typo from `key`, after its first `trusted` characters.
    pub(crate) fn names_near(&self, key: &str, trusted: usize) -> Vec<Name> {
        let mut names = Vec::new();
        let (start, rest) = key.split_at(key.char_indices().nth(trusted).map_or(0, |(at, _)| at));
        self.names.near(start, rest, 1, |_, name| names.push(name));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The names that go on from `key` for at most `room` more characters.
    pub(crate) fn names_continuing(&self, key: &str, room: usize) -> Vec<Name> {
        let mut names = Vec::new();
        self.names.continuing(key, room, MAX_NAMES, |_, name| names.push(name));
        names
    }

    pub(crate) fn rows_named(&self, name: Name) -> impl Iterator<Item = DocId> {
        let start = DocId::try_from(name).unwrap_or(DocId::MAX);
        self.columns.named.range(start + 1..start + 1 + self.columns.named.at(start))
    }
}

/// The few words seen most often, of those that it is offered.
struct Commonest<'a> {
    but: &'a str,
    kept: Vec<(Reverse<u64>, Vec<u8>)>,
}

impl<'a> Commonest<'a> {
    fn but(but: &'a str) -> Self {
        Self { but, kept: Vec::new() }
    }

    fn offer(&mut self, word: &[u8], sightings: u64) {
        let offered = (Reverse(sightings), word);
        let place = self.kept.binary_search_by(|(n, kept)| (*n, kept.as_slice()).cmp(&offered));
        if let Err(place @ ..MAX_WORDS) = place
            && word != self.but.as_bytes()
        {
            self.kept.insert(place, (Reverse(sightings), word.to_vec()));
            self.kept.truncate(MAX_WORDS);
        }
    }

    fn words(self) -> Vec<String> {
        self.kept.into_iter().filter_map(|(_, word)| String::from_utf8(word).ok()).collect()
    }
}
