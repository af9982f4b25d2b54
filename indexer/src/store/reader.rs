//! Reads a store, also while another process writes it, and from a read-only folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use amux_model::{PluginDetail, PluginListing, Result, Unavailable};
use redb::{ReadOnlyDatabase, ReadOnlyTable, ReadableDatabase, ReadableTable};

use super::ledger::{Entry, read_chunk};
use super::{CHUNKS, ChunkKey, Fault, LEDGERS, Meta, Row, open_to_read};

#[derive(Clone)]
pub(crate) struct Reader {
    database: Arc<ReadOnlyDatabase>,
    path: PathBuf,
}

/// A store as it was at one moment.
pub(crate) struct Snapshot {
    pub meta: Meta,
    chunks: ReadOnlyTable<ChunkKey, &'static [u8]>,
    ledgers: ReadOnlyTable<ChunkKey, &'static [u8]>,
    reader: Reader,
}

impl Reader {
    /// `None` if the registry has never been crawled.
    pub fn open(path: &Path) -> Result<Option<Self>, Fault> {
        if !path.try_exists()? {
            return Ok(None);
        }
        let database = Arc::new(open_to_read(path)?);
        Ok(Some(Self { database, path: path.to_owned() }))
    }

    pub fn snapshot(self) -> Result<Snapshot, Fault> {
        let transaction = self.database.begin_read()?;
        Ok(Snapshot {
            meta: Meta::read(&transaction)?,
            chunks: transaction.open_table(CHUNKS)?,
            ledgers: transaction.open_table(LEDGERS)?,
            reader: self,
        })
    }
}

impl Snapshot {
    pub fn open(path: &Path) -> Result<Option<Self>, Fault> {
        Reader::open(path)?.map(Reader::snapshot).transpose()
    }

    /// Gives the JSON of each row that names `registry`.
    pub fn each_line(
        &self,
        registry: &str,
        mut take: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        for stored in self.ledgers_of(registry).map_err(|fault| self.explain(fault))? {
            let (chunk, entries) = stored.map_err(|fault| self.explain(fault.into()))?;
            let text = read_chunk(&self.chunks, chunk.value());
            let text = text.map_err(|fault| self.explain(fault))?;
            for (line, entry) in text.lines().zip(Entry::decode(entries.value())) {
                if entry.is_alive() {
                    take(line)?;
                }
            }
        }
        Ok(())
    }

    /// Gives each listing that names `registry`, with the length of its row.
    pub fn each_listing(
        &self,
        registry: &str,
        mut take: impl FnMut(PluginListing, usize) -> Result<()>,
    ) -> Result<()> {
        self.each_line(registry, |line| {
            // Only a row with a verdict is worth reading whole.
            let listing = if line.contains(r#""verdict":{"#) {
                serde_json::from_str(line).map(|row: PluginDetail| PluginListing {
                    unavailable: row.is_blocked().then_some(Unavailable::Blocked),
                    ..row.listing
                })
            } else {
                serde_json::from_str(line)
            };
            take(listing.map_err(|cause| self.explain(Fault::damaged(cause)))?, line.len())
        })
    }

    pub fn get(&self, registry: &str, id: &str) -> Result<Option<PluginDetail>, Fault> {
        let key = Row::key(registry, id);
        for stored in self.ledgers_of(registry)? {
            let (chunk, entries) = stored?;
            let is_it = |entry: Entry| entry.key == key && entry.is_alive();
            if let Some(line) = Entry::decode(entries.value()).position(is_it) {
                let text = read_chunk(&self.chunks, chunk.value())?;
                let json = text.lines().nth(line).unwrap_or_default();
                return serde_json::from_str(json).map_err(Fault::damaged);
            }
        }
        Ok(None)
    }

    fn ledgers_of(
        &self,
        registry: &str,
    ) -> Result<redb::Range<'_, ChunkKey, &'static [u8]>, Fault> {
        Ok(self.ledgers.range((registry, 0)..=(registry, u32::MAX))?)
    }

    fn explain(&self, fault: Fault) -> amux_model::Error {
        fault.at(&self.reader.path)
    }
}
