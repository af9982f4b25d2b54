//! The terms under which a row is found.

use std::hash::BuildHasher;

use amux_model::{PluginListing, Result, Source};
use compact_str::CompactString;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tantivy::TantivyDocument;

use super::standings::Sketch;
use super::unwritten;
use crate::analysis::{self, Role, is_unspaced};
use crate::index::{NAME_WORDS, TAG_KEYS, WORDS};
use crate::lexicon::Lexicon;
use crate::meaning::{self, Code, Entry};
use crate::pairs;
use crate::word_lists::STOP_WORDS;

/// A row is found by this many words at most, so that stuffing one gains and costs little.
const MAX_WORDS: usize = 1000;
const MAX_NAME_WORDS: usize = 64;

/// A row as tantivy takes it, and what ranking needs of it.
pub(super) struct Analysed {
    pub document: TantivyDocument,
    pub length: u8,
    pub name_length: u8,
    pub sketch: Sketch,
    pub code: Code,
}

/// Analyses rows, and remembers each word so that it is stemmed once.
#[derive(Default)]
pub(super) struct Analyser {
    /// Short words are held inline, since looking them up is mostly waiting for memory.
    vocabulary: FxHashMap<CompactString, Spelling>,
    /// The word table's entries for the row in hand.
    entries: Vec<Entry>,
}

struct Spelling {
    stem: CompactString,
    is_stop_word: bool,
    sightings: u32,
    entry: Option<Entry>,
    /// The stem's hash, unless it has digits, by which copies often differ.
    hash: u32,
    /// Its hash in [`pairs`].
    short_hash: u16,
}

impl Spelling {
    fn of(word: &str) -> Self {
        let (stem, is_stop_word) = (analysis::stem(word), STOP_WORDS.contains(word));
        let has_digits = word.contains(|c: char| c.is_ascii_digit());
        Self {
            entry: Entry::of(&stem).filter(|_| !is_stop_word),
            hash: if has_digits { u32::MAX } else { (FxBuildHasher.hash_one(&*stem) >> 32) as u32 },
            short_hash: pairs::hash(&stem),
            stem: stem.into(),
            is_stop_word,
            sightings: 1,
        }
    }
}

/// Terms with spaces between them.
#[derive(Default)]
struct Terms {
    text: String,
    count: usize,
    /// How many of them are whole words.
    words: usize,
}

impl Terms {
    fn push(&mut self, term: &str, role: Role) {
        if self.count < MAX_WORDS {
            self.text.push_str(term);
            self.text.push(' ');
            self.count += 1;
            self.words += usize::from(role == Role::Whole);
        }
    }

    fn has(&self, term: &str) -> bool {
        self.text.as_bytes().split(|byte| *byte == b' ').any(|known| known == term.as_bytes())
    }
}

impl Analyser {
    /// Also adds the row's first words to the `stems` column.
    pub fn analyse(&mut self, listing: &PluginListing, stems: &mut Vec<u16>) -> Analysed {
        let stems_limit = stems.len() + pairs::MAX_WORDS;
        let slug = listing.slug();
        let mut name = Terms::default();
        let mut entries = std::mem::take(&mut self.entries);
        entries.clear();
        // The slug mostly repeats the name, and a name's stop words count: "To Do".
        for text in [&listing.name, slug].into_iter().take(1 + usize::from(slug != listing.name)) {
            analysis::words(text, |word, role| {
                self.see(word, |Spelling { stem, entry, short_hash, is_stop_word, .. }| {
                    if name.count < MAX_NAME_WORDS && !name.has(stem) {
                        name.push(stem, role);
                        entries.extend(entry);
                        stems.extend((!is_stop_word).then_some(short_hash));
                    }
                });
            });
        }
        let mut all =
            Terms { text: String::with_capacity(listing.description.len() + 256), ..name };
        all.text.push_str(&name.text);
        let mut sketch = Sketch::default();
        self.add_words(prose(&listing.description), &mut all, |word| {
            sketch.add(word.hash);
            entries.extend(word.entry);
            stems.push(word.short_hash);
            true
        });
        stems.truncate(stems_limit);
        let code = meaning::embed(&mut entries).code();
        self.entries = entries;
        for text in listing.tags.iter().chain(&listing.provides) {
            self.add_words(text, &mut all, |_| true);
        }
        let length = all.words;
        for text in origins(listing) {
            self.add_words(text, &mut all, |word| !name.has(&word.stem));
        }

        let mut document = TantivyDocument::with_capacity(2 * all.text.len());
        document.add_text(WORDS, &all.text);
        document.add_text(NAME_WORDS, &name.text);
        listing.tags.iter().for_each(|tag| document.add_text(TAG_KEYS, analysis::key(tag)));
        let byte = |count: usize| u8::try_from(count.max(1)).unwrap_or(u8::MAX);
        Analysed { document, length: byte(length), name_length: byte(name.words), sketch, code }
    }

    /// The `spellings` column. Scripts without spaces need none, since any pair is a term.
    pub fn into_spellings(self) -> Result<Vec<u8>> {
        let is_word =
            |word: &str| !word.starts_with(is_unspaced) && word.contains(char::is_alphabetic);
        let words = self
            .vocabulary
            .into_iter()
            .filter(|(word, known)| is_word(word) && !known.is_stop_word);
        let mut words: Vec<_> = words.map(|(word, known)| (word, known.sightings)).collect();
        words.sort_unstable();
        let words = words.iter().map(|(word, sightings)| (&**word, u64::from(*sightings)));
        Lexicon::write(words).map_err(unwritten)
    }

    fn add_words(
        &mut self,
        text: &str,
        to: &mut Terms,
        mut is_wanted: impl FnMut(&Spelling) -> bool,
    ) {
        analysis::words(text, |word, role| {
            if word.starts_with(is_unspaced) {
                to.push(word, role);
            } else if to.count < MAX_WORDS {
                self.see(word, |known| {
                    if !known.is_stop_word && is_wanted(known) {
                        to.push(&known.stem, role);
                    }
                });
            }
        });
    }

    /// Counts a sighting of `word`, and calls `then` with what is known of it.
    #[inline]
    fn see(&mut self, word: &str, then: impl FnOnce(&Spelling)) {
        if let Some(known) = self.vocabulary.get_mut(word) {
            known.sightings = known.sightings.saturating_add(1);
            then(known);
        } else {
            then(self.vocabulary.entry(word.into()).or_insert(Spelling::of(word)));
        }
    }
}

/// npm fills in a missing description from the readme's first line, which is often a banner.
fn prose(description: &str) -> &str {
    let is_banner = description.starts_with(['!', '[', '<'])
        && (description.contains("![") || description.contains("<img "));
    if is_banner { "" } else { description }
}

/// The author, an npm or ClawHub scope that differs from it, and the repository's name.
fn origins(listing: &PluginListing) -> impl Iterator<Item = &str> {
    // MCP servers are named after their publisher's account, but are not about GitHub.
    let author = listing.author.trim_start_matches("io.github.");
    let scope = listing.plugin_id.strip_prefix('@').and_then(|id| id.split('/').next());
    let cloned = match &listing.source {
        Some(Source::Git(git)) => Some(git.url.as_str()),
        _ => None,
    };
    let repository = (listing.repository.as_deref().or(cloned))
        .and_then(|url| url.trim_end_matches('/').trim_end_matches(".git").rsplit('/').next());
    [Some(author), scope.filter(|scope| *scope != author), repository].into_iter().flatten()
}
