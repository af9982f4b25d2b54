//! Writes an index.

mod document;
mod names;
mod orders;
mod standings;

use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use amux_model::{Error, PluginListing, Result};
use tantivy::directory::{MmapDirectory, RamDirectory, TerminatingWrite};
use tantivy::{Directory, IndexSettings, TantivyDocument};

use self::document::Analyser;
use self::names::Names;
use self::orders::SortKeys;
use self::standings::Standings;
use crate::columns::NewColumns;
use crate::filter::Traits;
use crate::index::{COLUMNS_FILE, MANIFEST_FILE, Manifest, schema};
use crate::rows::RowWriter;
use crate::{FORMAT, Index, Shelf};

/// Rows travel to tantivy's thread this many at a time.
const BATCH: usize = 256;
/// tantivy sizes its first hash table from this, and grows it as needed.
const INITIAL_BUDGET: usize = 1 << 20;
/// Places in the columns are 32 bits, and a row takes up to a few hundred.
const MAX_ROWS: usize = 10_000_000;

/// Takes rows in any order, and makes an [`Index`] of them.
pub struct Builder {
    directory: Box<dyn Directory>,
    manifest: Manifest,
    rows: RowWriter,
    analyser: Analyser,
    columns: NewColumns,
    names: Names,
    sort_keys: SortKeys,
    standings: Standings,
    batch: Vec<TantivyDocument>,
    to_writer: SyncSender<Vec<TantivyDocument>>,
    writer: JoinHandle<tantivy::Result<tantivy::Index>>,
}

impl Builder {
    /// Builds in `folder`, which must be empty. `shelves` are in order of precedence.
    pub fn in_folder(folder: &Path, shelves: Vec<Shelf>) -> Result<Self> {
        fs_err::create_dir_all(folder)?;
        Self::new(Box::new(MmapDirectory::open(folder).map_err(unwritten)?), shelves)
    }

    /// Builds an index that is never written to disk.
    pub fn in_memory(shelves: Vec<Shelf>) -> Result<Self> {
        Self::new(Box::new(RamDirectory::create()), shelves)
    }

    fn new(directory: Box<dyn Directory>, shelves: Vec<Shelf>) -> Result<Self> {
        if shelves.len() > Traits::MAX_SHELVES {
            return Err(unwritten("its rows name over a million registries"));
        }
        let settings =
            IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        let index = tantivy::Index::builder().schema(schema()).settings(settings);
        let mut writer = index
            .single_segment_index_writer(directory.clone(), INITIAL_BUDGET)
            .map_err(unwritten)?;
        let (to_writer, batches) = sync_channel::<Vec<TantivyDocument>>(4);
        let writer = std::thread::spawn(move || {
            batches.iter().flatten().try_for_each(|document| writer.add_document(document))?;
            writer.finalize()
        });
        let manifest = Manifest {
            format: FORMAT,
            rows_on_shelf: vec![0; shelves.len()],
            shelves,
            average_length: 0.0,
            column_sizes: Vec::new(),
        };
        Ok(Self {
            rows: RowWriter::create(&*directory).map_err(unwritten)?,
            directory,
            manifest,
            analyser: Analyser::default(),
            columns: NewColumns::default(),
            names: Names::default(),
            sort_keys: SortKeys::default(),
            standings: Standings::default(),
            batch: Vec::new(),
            to_writer,
            writer,
        })
    }

    /// Adds a row to the shelf at that place.
    pub fn add(&mut self, shelf: usize, mut listing: PluginListing) -> Result<()> {
        let columns = &mut self.columns;
        if columns.length.len() == MAX_ROWS {
            return Err(unwritten(format_args!("it would hold over {MAX_ROWS} rows")));
        }
        let row = place(columns.length.len());
        listing.also_in.clear();
        // Rows that an older amux stored are not marked.
        listing.mark_official();
        let analysed = self.analyser.analyse(&listing, &mut columns.stems);
        columns.stems_end.push(place(columns.stems.len()));
        columns.row_end.push(self.rows.add(&listing).map_err(unwritten)?);
        columns.length.push(analysed.length);
        columns.name_length.push(analysed.name_length);
        columns.traits.push(Traits::of(shelf, &listing).0);
        self.standings.add(&listing, analysed.sketch, &analysed.code);
        self.names.add(row, &listing);
        self.sort_keys.add(shelf, &listing);
        self.manifest.rows_on_shelf[shelf] += 1;
        self.batch.push(analysed.document);
        if self.batch.len() == BATCH {
            // If the writer has stopped, `finish` tells why.
            let _ = self.to_writer.send(std::mem::take(&mut self.batch));
        }
        Ok(())
    }

    /// Writes all that is left, and opens the result.
    pub fn finish(self) -> Result<Index> {
        let Self { directory, mut manifest, mut columns, .. } = self;
        let _ = self.to_writer.send(self.batch);
        drop(self.to_writer);

        let rows = place(columns.length.len());
        let words: u64 = columns.length.iter().copied().map(u64::from).sum();
        manifest.average_length = words as f32 / rows.max(1) as f32;
        // This mostly waits for the disk.
        let stored = std::thread::spawn(move || self.rows.finish());
        // The lexicons and the orders need nothing of each other.
        let (analyser, names) = (self.analyser, self.names);
        let lexicons = std::thread::spawn(move || {
            let mut columns =
                NewColumns { spellings: analyser.into_spellings()?, ..Default::default() };
            names.fill(&mut columns).map(|()| columns)
        });
        self.sort_keys.fill(&mut columns);
        self.standings.fill(&mut columns);
        let crashed = |_| unwritten("its writer crashed");
        let NewColumns { spellings, names, named, fingerprints, fingerprinted, buckets, .. } =
            lexicons.join().map_err(crashed)??;
        let columns =
            NewColumns { fingerprints, fingerprinted, buckets, spellings, names, named, ..columns };
        let mut file = directory.open_write(Path::new(COLUMNS_FILE)).map_err(unwritten)?;
        manifest.column_sizes = columns.write(&mut file).map_err(unwritten)?;
        file.terminate().map_err(unwritten)?;
        stored.join().map_err(crashed)?.map_err(unwritten)?;
        self.writer.join().map_err(crashed)?.map_err(unwritten)?;

        let manifest = serde_json::to_vec(&manifest).map_err(unwritten)?;
        directory.atomic_write(Path::new(MANIFEST_FILE), &manifest).map_err(unwritten)?;
        directory.sync_directory().map_err(unwritten)?;
        Index::read(directory)
    }
}

/// A place in a column, which [`MAX_ROWS`] keeps within 32 bits.
pub(crate) fn place(place: usize) -> u32 {
    u32::try_from(place).expect("the number of rows is limited")
}

fn unwritten(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("The index cannot be written: {cause}"))
}
