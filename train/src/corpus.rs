//! The stems that get a vector, and the texts to learn them from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use amux_search::meaning::each_word;
use fastrand::Rng;

/// A stem that fewer rows have is mostly a name or a typo, unless the model knows it too.
const MIN_ROWS: usize = 3;
/// How many runs of words are cut from each row. They stand in for queries.
const RUNS_PER_ROW: usize = 3;
const MAX_RUN: usize = 12;

pub struct Word {
    pub stem: String,
    /// Its commonest form.
    pub spelling: String,
    /// Its share of all words in the catalog.
    pub share: f32,
}

pub struct Vocabulary {
    pub words: Vec<Word>,
    places: HashMap<String, usize>,
}

impl Vocabulary {
    /// The catalog's common stems, and then those of the model's `general` words, up to `size`.
    pub fn new(rows: &[String], general: &[String], size: usize) -> Self {
        let mut spellings = BTreeMap::<String, BTreeMap<String, usize>>::new();
        for row in rows {
            let mut seen = BTreeSet::new();
            each_word(row, |word, stem| _ = seen.insert((stem.to_owned(), word.to_owned())));
            for (stem, word) in seen {
                *spellings.entry(stem).or_default().entry(word).or_default() += 1;
            }
        }
        let total: usize = spellings.values().flat_map(BTreeMap::values).sum();
        let mut words = Vec::new();
        for (stem, forms) in spellings {
            let count: usize = forms.values().sum();
            let commonest = forms.into_iter().max_by_key(|(_, count)| *count);
            if let Some((spelling, _)) = commonest.filter(|_| count >= MIN_ROWS) {
                words.push(Word { stem, spelling, share: count as f32 / total as f32 });
            }
        }
        words.sort_by_key(|word| Reverse(word.share.to_bits()));
        each_word(&general.join(" "), |word, stem| {
            words.push(Word { stem: stem.to_owned(), spelling: word.to_owned(), share: 0.0 });
        });
        let mut seen = BTreeSet::new();
        words.retain(|word| word.stem.is_ascii() && seen.insert(word.stem.clone()));
        words.truncate(size);
        let places = words.iter().map(|word| word.stem.clone()).zip(0..).collect();
        Self { words, places }
    }

    /// The places of the stems in `text`, each with the square root of its count.
    pub fn counts(&self, text: &str) -> Vec<(usize, f32)> {
        let mut counts = BTreeMap::<usize, f32>::new();
        each_word(text, |_, stem| {
            if let Some(place) = self.places.get(stem) {
                *counts.entry(*place).or_default() += 1.0;
            }
        });
        counts.into_iter().map(|(place, count)| (place, count.sqrt())).collect()
    }
}

/// First each word alone, in the vocabulary's order. Then the rows, runs of their words, and each
/// word beside such a run, from which a word that no row has learns how much it weighs.
pub fn texts(rows: &[String], vocabulary: &Vocabulary, random: &mut Rng) -> Vec<String> {
    // The table has no vectors for other scripts, so it could not account for such a row.
    let is_latin = |row: &&String| row.len() * 10 < row.chars().count() * 11;
    let rows: Vec<_> = rows.iter().filter(is_latin).collect();
    let mut run = |longest: usize| {
        let words: Vec<_> = random.choice(&rows)?.split_whitespace().collect();
        let length = random.usize(1..=longest).min(words.len().max(1));
        Some(random.choice(words.windows(length))?.join(" "))
    };
    let words = || vocabulary.words.iter().map(|word| word.spelling.clone());
    let mut texts: Vec<_> = words().chain(rows.iter().copied().cloned()).collect();
    texts.extend((0..rows.len() * RUNS_PER_ROW).filter_map(|_| run(MAX_RUN)));
    texts.extend(words().filter_map(|word| Some(format!("{} {word}", run(MAX_RUN / 3)?))));
    texts.extend(words().filter_map(|word| Some(format!("{word} {}", run(MAX_RUN / 2)?))));
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_stems_come_before_the_models_words() {
        let rows = ["edits images", "the images", "an image", "zyx"].map(String::from);
        let vocabulary = Vocabulary::new(&rows, &["image", "picture", "the"].map(String::from), 9);
        let spellings: Vec<_> = vocabulary.words.iter().map(|word| &word.spelling).collect();
        assert_eq!(spellings, ["images", "picture"]);
        assert_eq!(vocabulary.counts("image image images Image, zyx"), [(0, 2.0)]);
    }
}
