//! The records: one redb file for each registry.
//!
//! A file of its own lets each registry be crawled, rolled back, damaged or dropped without the
//! others. Rows are JSON lines, compressed in chunks. Beside each chunk is its ledger, which says
//! which of its rows are still alive, so a changed row is appended and an unchanged one stays put.

mod fault;
mod ledger;
mod meta;
mod reader;
mod row;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;
use std::time::{Duration, Instant};

use redb::{ConcurrencyMode, Database, DatabaseError, ReadOnlyDatabase, TableDefinition};

pub(crate) use self::fault::{Fault, from_newer_amux};
pub(crate) use self::ledger::Key;
pub use self::meta::SkippedRow;
pub(crate) use self::meta::{FileVersion, Health, Meta, OpenPass, ShelfCount, Withdrawn};
pub(crate) use self::reader::{Reader, Snapshot};
pub(crate) use self::row::Row;
pub(crate) use self::writer::Writer;

/// The version of the data folder's layout and of its stores.
pub(crate) const FORMAT: u32 = 1;

const LONGEST_RECOVERY: Duration = Duration::from_mins(1);

/// The registry that a chunk's rows name, and the chunk's number.
type ChunkKey = (&'static str, u32);

const META: TableDefinition<&str, &[u8]> = TableDefinition::new("meta");
const CHUNKS: TableDefinition<ChunkKey, &[u8]> = TableDefinition::new("chunks");
const LEDGERS: TableDefinition<ChunkKey, &[u8]> = TableDefinition::new("ledgers");

fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    // Chunks are read and written in order, so a larger cache would gain nothing.
    builder.set_cache_size(2 << 20);
    builder.set_concurrency_mode(ConcurrencyMode::SingleWriter).set_check_integrity_on_open(true);
    builder
}

fn open_to_write(path: &Path) -> Result<Database, DatabaseError> {
    despite_recovery(|| builder().open(path))
}

/// Only a writer can recover the file of a writer that was killed, so a reader briefly is one.
fn open_to_read(path: &Path) -> Result<ReadOnlyDatabase, DatabaseError> {
    despite_recovery(|| match builder().open_read_only(path) {
        Err(DatabaseError::RepairAborted) => {
            // While a writer has it open, the file is known to be consistent.
            let _writer = builder().open(path)?;
            builder().open_read_only(path)
        }
        opened => opened,
    })
}

/// Waits while another process recovers the file.
fn despite_recovery<T>(open: impl Fn() -> Result<T, DatabaseError>) -> Result<T, DatabaseError> {
    let began = Instant::now();
    loop {
        match open() {
            Err(DatabaseError::DatabaseAlreadyOpen) if began.elapsed() < LONGEST_RECOVERY => {
                std::thread::sleep(Duration::from_millis(20));
            }
            opened => return opened,
        }
    }
}
