//! An index on disk, and how it is opened.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use amux_model::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tantivy::directory::MmapDirectory;
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Directory, DocId, InvertedIndexReader, SegmentReader};

use crate::columns::{Columns, prefetch};
use crate::lexicon::Lexicon;
use crate::rows::Rows;
use crate::weights::Bm25;

/// The version of the index's files, analysis and word table. Any other version is built anew.
pub const FORMAT: u32 = 3;

pub(crate) const MANIFEST_FILE: &str = "amux.json";
pub(crate) const COLUMNS_FILE: &str = "columns";

/// The stems of all of a row's words, with their counts.
pub(crate) const WORDS: Field = Field::from_field_id(0);
/// The stems of its name's words.
pub(crate) const NAME_WORDS: Field = Field::from_field_id(1);
/// The keys of its tags, among which are its registry's own categories.
pub(crate) const TAG_KEYS: Field = Field::from_field_id(2);

/// The rows of one registry, as one configured registry delivered them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shelf {
    /// The configured registry that was crawled.
    pub feed: String,
    /// The registry that the rows name. A catalog may hold the rows of several.
    pub registry: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub shelves: Vec<Shelf>,
    pub rows_on_shelf: Vec<usize>,
    pub average_length: f32,
    pub column_sizes: Vec<usize>,
}

/// A finished index. Reading it takes no lock and needs no write access.
pub struct Index {
    manifest: Manifest,
    segment: SegmentReader,
    stored: Rows,
    pub(crate) is_shown: Vec<bool>,
    pub(crate) words: Arc<InvertedIndexReader>,
    pub(crate) name_words: Arc<InvertedIndexReader>,
    pub(crate) columns: Columns,
    pub(crate) spellings: Lexicon,
    pub(crate) names: Lexicon,
}

impl Index {
    /// Opens the index that a [`crate::Builder`] wrote to `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::read(Box::new(MmapDirectory::open(folder).map_err(damaged)?))
    }

    pub(crate) fn read(directory: Box<dyn Directory>) -> Result<Self> {
        let manifest = directory.atomic_read(Path::new(MANIFEST_FILE)).map_err(damaged)?;
        let manifest: Manifest = serde_json::from_slice(&manifest).map_err(damaged)?;
        if manifest.format != FORMAT {
            return Err(damaged(format!("it has format {}, not {FORMAT}", manifest.format)));
        }
        let columns = directory.open_read(Path::new(COLUMNS_FILE)).map_err(damaged)?;
        let columns = Columns::open(columns.read_bytes()?, &manifest.column_sizes)?;
        let stored = Rows::open(&*directory, &columns)?;
        // tantivy's own reader takes a lock file, against merges that never happen here.
        let segment = only_segment(&tantivy::Index::open(directory).map_err(damaged)?)?;
        Ok(Self {
            stored,
            is_shown: vec![true; manifest.shelves.len()],
            words: segment.inverted_index(WORDS).map_err(damaged)?,
            name_words: segment.inverted_index(NAME_WORDS).map_err(damaged)?,
            spellings: Lexicon::open(columns.spellings.bytes())?,
            names: Lexicon::open(columns.names.bytes())?,
            columns,
            segment,
            manifest,
        })
    }

    /// How many rows can be found, before duplicates are merged.
    pub fn len(&self) -> usize {
        let shelves = self.manifest.rows_on_shelf.iter().zip(&self.is_shown);
        shelves.filter(|(_, is_shown)| **is_shown).map(|(rows, _)| rows).sum()
    }

    /// Whether no row can be found.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The shelves that it was built with, in order of precedence.
    pub fn shelves(&self) -> &[Shelf] {
        &self.manifest.shelves
    }

    /// Hides the rows of every shelf that `keep` turns down.
    pub fn keep_shelves(&mut self, keep: impl FnMut(&Shelf) -> bool) {
        self.is_shown = self.manifest.shelves.iter().map(keep).collect();
    }

    /// How many rows there are, hidden ones too.
    pub(crate) fn rows(&self) -> u32 {
        self.segment.max_doc()
    }

    pub(crate) fn bm25(&self) -> Bm25 {
        Bm25::new(self.rows(), self.manifest.average_length)
    }

    pub(crate) fn tag_keys(&self) -> Result<Arc<InvertedIndexReader>> {
        self.segment.inverted_index(TAG_KEYS).map_err(damaged)
    }

    pub(crate) fn json(&self, row: DocId) -> Result<&str> {
        let json = self.stored.bytes(&self.columns, row);
        str::from_utf8(json.ok_or_else(|| damaged("a row is out of place"))?).map_err(damaged)
    }

    /// Makes [`Self::json`] of these rows quicker.
    pub(crate) fn prefetch_json(&self, rows: impl Iterator<Item = DocId>) {
        prefetch(rows.filter_map(|row| self.stored.bytes(&self.columns, row)));
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, row: DocId) -> Result<T> {
        serde_json::from_str(self.json(row)?).map_err(damaged)
    }
}

/// Terms reach tantivy already analysed, with spaces between them.
pub(crate) fn schema() -> Schema {
    let terms = |record| {
        let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
        let indexing = indexing.set_fieldnorms(false).set_index_option(record);
        TextOptions::default().set_indexing_options(indexing)
    };
    let mut schema = Schema::builder();
    let fields = [
        schema.add_text_field("words", terms(IndexRecordOption::WithFreqs)),
        schema.add_text_field("name_words", terms(IndexRecordOption::Basic)),
        schema.add_text_field("tag_keys", terms(IndexRecordOption::Basic)),
    ];
    debug_assert_eq!(fields, [WORDS, NAME_WORDS, TAG_KEYS]);
    schema.build()
}

pub(crate) fn only_segment(index: &tantivy::Index) -> Result<SegmentReader> {
    match index.searchable_segments().map_err(damaged)?.as_slice() {
        [segment] => SegmentReader::open(segment).map_err(damaged),
        _ => Err(damaged("it does not have exactly one segment")),
    }
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    Error::config(format!("The index cannot be read ({cause}); `amux refresh` builds it anew"))
}
