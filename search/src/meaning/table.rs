//! The word table: a vector for each of some 18,000 stems, compiled in.
//!
//! `amux-train` distils it from all-MiniLM-L6-v2. The file holds the number of stems, then each
//! one's length and [`Code`], then a lexicon of the stems with the place of each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use amux_model::{Error, Result};
use tantivy::directory::OwnedBytes;

use super::vector::{CODE_BYTES, Code, Vector};
use crate::analysis::{self, is_unspaced};
use crate::lexicon::Lexicon;
use crate::word_lists::STOP_WORDS;

const ENTRY_BYTES: usize = size_of::<f32>() + CODE_BYTES;

static FILE: &[u8] = include_bytes!("words.bin");
static TABLE: LazyLock<Table> = LazyLock::new(|| Table::open(FILE).expect("a tested table"));

struct Table {
    entries: &'static [[u8; ENTRY_BYTES]],
    stems: Lexicon,
}

impl Table {
    fn open(file: &'static [u8]) -> Option<Self> {
        let (count, rest) = file.split_first_chunk()?;
        let (entries, stems) =
            rest.split_at_checked(u32::from_le_bytes(*count) as usize * ENTRY_BYTES)?;
        let stems = Lexicon::open(OwnedBytes::new(stems)).ok()?;
        Some(Self { entries: entries.as_chunks().0, stems })
    }
}

/// A stem's place in the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry(u16);

impl Entry {
    pub fn of(stem: &str) -> Option<Self> {
        TABLE.stems.get(stem)?.try_into().ok().map(Self)
    }

    /// The direction of the stem's vector, and its weight in a text that has it so many `times`.
    #[inline]
    pub fn weighted(self, times: f32) -> (&'static Code, f32) {
        let (length, code) =
            TABLE.entries[usize::from(self.0)].split_first_chunk().expect("an entry");
        (&code.as_chunks().0[0], f32::from_le_bytes(*length) * times.sqrt())
    }
}

/// Calls `each` with every word of `text` that a table could have a vector for, and its stem.
pub fn each_word(text: &str, mut each: impl FnMut(&str, &str)) {
    analysis::words(text, |word, _| {
        let is_word = word.contains(char::is_alphabetic) && !word.starts_with(is_unspaced);
        if is_word && !STOP_WORDS.contains(word) {
            each(word, &analysis::stem(word));
        }
    });
}

/// The file of a table with these vectors, by stem.
pub fn write_table(vectors: &BTreeMap<String, Vector>) -> Result<Vec<u8>> {
    let count = u16::try_from(vectors.len()).map_err(Error::internal)?;
    let mut file = u32::from(count).to_le_bytes().to_vec();
    for vector in vectors.values() {
        let code: Code = vector.code();
        file.extend(vector.length().to_le_bytes());
        file.extend(code);
    }
    let stems = vectors.keys().map(String::as_str).zip(0..);
    file.extend(Lexicon::write(stems).map_err(Error::internal)?);
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::super::vector::Probe;
    use super::*;

    fn similarity(words: [&str; 2]) -> f32 {
        let [a, b] = words.map(|word| Entry::of(&analysis::stem(word)).unwrap().weighted(1.0));
        Probe::new(&Vector::sum(&[a])).similarity(b.0)
    }

    #[test]
    fn the_table_is_small_and_knows_synonyms() {
        assert!(FILE.len() <= 5_000_000);
        assert!(similarity(["picture", "image"]) > 0.5);
        assert!(similarity(["picture", "database"]) < 0.2);
    }
}
