//! A set of words with a number each, searched by their start or with typos.
//!
//! It walks the transducer itself: once the typos are spent, only one way leads on from a node,
//! where an automaton would try them all. That is ten times faster.

use amux_model::Result;
use tantivy::directory::OwnedBytes;
use tantivy_fst::raw::{Fst, Node, Transition};

use crate::index::damaged;

pub(crate) struct Lexicon(Fst<OwnedBytes>);

/// A start that some words share.
#[derive(Clone, Copy)]
struct Fork<'a> {
    node: Node<'a>,
    number: u64,
    length: usize,
}

struct Walk<'a, Each> {
    words: &'a Fst<OwnedBytes>,
    /// Begins with the bytes that lead to the fork in hand.
    path: Vec<u8>,
    /// How many more words are wanted.
    wanted: usize,
    each: Each,
}

impl Lexicon {
    /// The bytes of a lexicon. `words` must be sorted and different.
    pub fn write<'w>(words: impl Iterator<Item = (&'w str, u64)>) -> tantivy_fst::Result<Vec<u8>> {
        let mut builder = tantivy_fst::MapBuilder::memory();
        builder.extend_iter(words)?;
        builder.into_inner()
    }

    pub fn open(bytes: OwnedBytes) -> Result<Self> {
        Fst::new(bytes).map(Self).map_err(damaged)
    }

    pub fn get(&self, word: &str) -> Option<u64> {
        self.0.get(word).map(tantivy_fst::raw::Output::value)
    }

    /// Gives the first `wanted` words that go on from `start` for 1 to `room` more characters.
    pub fn continuing(
        &self,
        start: &str,
        room: usize,
        wanted: usize,
        each: impl FnMut(&[u8], u64),
    ) {
        let (mut walk, root) = self.walk(wanted, each);
        if let Some(fork) = walk.follow(root, start) {
            walk.continue_from(fork, room);
        }
    }

    /// Gives the words that are `start` and then `rest`, but for up to `typos` typos in `rest`: a
    /// character added, missed, changed, or swapped with the next. A word may come more than once.
    pub fn near(&self, start: &str, rest: &str, typos: u8, each: impl FnMut(&[u8], u64)) {
        let (mut walk, root) = self.walk(usize::MAX, each);
        if let Some(fork) = walk.follow(root, start) {
            walk.stray_from(fork, rest, typos);
        }
    }

    fn walk<Each>(&self, wanted: usize, each: Each) -> (Walk<'_, Each>, Fork<'_>) {
        let walk = Walk { words: &self.0, path: Vec::with_capacity(128), wanted, each };
        (walk, Fork { node: self.0.root(), number: 0, length: 0 })
    }
}

impl<'a, Each: FnMut(&[u8], u64)> Walk<'a, Each> {
    #[inline]
    fn step(&mut self, from: &Fork<'a>, way: Transition) -> Fork<'a> {
        self.path.truncate(from.length);
        self.path.push(way.inp);
        let node = self.words.node(way.addr);
        Fork { node, number: from.number + way.out.value(), length: from.length + 1 }
    }

    #[inline]
    fn follow(&mut self, from: Fork<'a>, text: &str) -> Option<Fork<'a>> {
        text.bytes().try_fold(from, |fork, byte| {
            Some(self.step(&fork, fork.node.transition(fork.node.find_input(byte)?)))
        })
    }

    /// Calls `then` at each fork that is one whole character further.
    fn each_character(&mut self, from: &Fork<'a>, then: &mut impl FnMut(&mut Self, Fork<'a>)) {
        for way in from.node.transitions() {
            let next = self.step(from, way);
            let is_inside_a_character = !next.node.is_empty()
                && !way.inp.is_ascii()
                && next.node.transition(0).inp & 0xc0 == 0x80;
            if self.wanted == 0 {
                return;
            } else if is_inside_a_character {
                self.each_character(&next, then);
            } else {
                then(self, next);
            }
        }
    }

    fn report(&mut self, fork: &Fork) {
        if fork.node.is_final() {
            self.wanted -= 1;
            (self.each)(&self.path[..fork.length], fork.number + fork.node.final_output().value());
        }
    }

    fn continue_from(&mut self, fork: Fork<'a>, room: usize) {
        if room > 0 {
            self.each_character(&fork, &mut |walk, next| {
                walk.report(&next);
                walk.continue_from(next, room - 1);
            });
        }
    }

    fn stray_from(&mut self, fork: Fork<'a>, rest: &str, typos: u8) {
        if typos == 0 || rest.is_empty() {
            self.follow(fork, rest).inspect(|end| self.report(end));
        }
        let Some(left) = typos.checked_sub(1) else { return };
        let (first, after_first) = first_character(rest);
        self.each_character(&fork, &mut |walk, next| {
            let is_as_typed = walk.path[fork.length..next.length] == *first.as_bytes();
            walk.stray_from(next, rest, left);
            if !first.is_empty() {
                walk.stray_from(next, after_first, if is_as_typed { typos } else { left });
            }
        });
        if !first.is_empty() {
            self.stray_from(fork, after_first, left);
        }
        let (second, after_second) = first_character(after_first);
        if !second.is_empty()
            && let Some(swapped) = self.follow(fork, second).and_then(|it| self.follow(it, first))
        {
            self.stray_from(swapped, after_second, left);
        }
    }
}

fn first_character(text: &str) -> (&str, &str) {
    text.split_at(text.ceil_char_boundary(1))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_finds_what_comparing_with_every_word_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = || -> String {
            (0..random.usize(1..6))
                .map(|_| ['a', 'b', 'é', '公', '众'][random.usize(..5)])
                .collect()
        };
        let words = Vec::from_iter((0..400).map(|_| word()).collect::<BTreeSet<_>>());
        let bytes = Lexicon::write(words.iter().map(String::as_str).zip(0..)).unwrap();
        let lexicon = Lexicon::open(OwnedBytes::new(bytes)).unwrap();
        let those = |fits: &dyn Fn(&str) -> bool| -> Vec<_> {
            let numbered = words.iter().map(|word| word.clone().into_bytes()).zip(0..);
            numbered.filter(|(word, _)| fits(str::from_utf8(word).unwrap())).collect()
        };
        for typed in (0..100).map(|_| word()) {
            for typos in 0..3 {
                let mut found = BTreeSet::new();
                lexicon.near("", &typed, typos, |word, n| _ = found.insert((word.to_vec(), n)));
                let expected = those(&|word| strsim::osa_distance(word, &typed) <= typos.into());
                assert_eq!(Vec::from_iter(found), expected, "{typed} {typos}");
            }
            let mut found = Vec::new();
            lexicon.continuing(&typed, 2, 5, |word, n| found.push((word.to_vec(), n)));
            let more = |word: &str| word.strip_prefix(&typed).map_or(0, |it| it.chars().count());
            let expected = those(&|word| (1..=2).contains(&more(word)));
            assert_eq!(found, expected[..expected.len().min(5)], "{typed}");
        }
    }
}
