//! Which row is on which line of which chunk.

use std::collections::HashMap;

use redb::ReadableTable;

use super::{ChunkKey, Fault};

/// A hash of a row's registry and id: long enough that nobody can make two collide.
pub(crate) type Key = [u8; 12];

const ENTRY_BYTES: usize = 24;

/// One line of a chunk.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub key: Key,
    pub hash: u64,
    /// The last full pass that saw the row, or zero once it is replaced or removed.
    pub pass: u32,
}

impl Entry {
    pub fn is_alive(&self) -> bool {
        self.pass != 0
    }

    pub fn decode(ledger: &[u8]) -> impl Iterator<Item = Self> {
        ledger.as_chunks::<ENTRY_BYTES>().0.iter().map(|bytes| Self {
            key: bytes[..12].try_into().unwrap(),
            hash: u64::from_le_bytes(bytes[12..20].try_into().unwrap()),
            pass: u32::from_le_bytes(bytes[20..].try_into().unwrap()),
        })
    }

    pub fn encode(entries: &[Self]) -> Vec<u8> {
        let mut ledger = Vec::with_capacity(entries.len() * ENTRY_BYTES);
        for entry in entries {
            ledger.extend(entry.key);
            ledger.extend(entry.hash.to_le_bytes());
            ledger.extend(entry.pass.to_le_bytes());
        }
        ledger
    }
}

pub(super) struct Chunk {
    pub registry: String,
    pub number: u32,
    pub entries: Vec<Entry>,
    /// Whether the entries differ from those on disk.
    pub is_dirty: bool,
}

impl Chunk {
    pub fn key(&self) -> (&str, u32) {
        (&self.registry, self.number)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    chunk: u32,
    line: u16,
}

impl Place {
    pub fn new(chunk: usize, line: usize) -> Self {
        Self { chunk: chunk.try_into().unwrap(), line: line.try_into().unwrap() }
    }

    pub fn chunk(self) -> usize {
        self.chunk as usize
    }

    pub fn line(self) -> usize {
        self.line.into()
    }
}

/// Every chunk's ledger, in memory while a crawl writes: about 60 bytes a row.
#[derive(Default)]
pub(super) struct Ledger {
    pub chunks: Vec<Chunk>,
    /// The rows that are alive.
    pub places: HashMap<Key, Place>,
    next_number: u32,
}

impl Ledger {
    pub fn load(table: &impl ReadableTable<ChunkKey, &'static [u8]>) -> Result<Self, Fault> {
        let mut ledger = Self::default();
        for stored in table.iter()? {
            let (key, value) = stored?;
            let (registry, number) = key.value();
            let entries: Vec<_> = Entry::decode(value.value()).collect();
            for (line, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.is_alive()) {
                ledger.places.insert(entry.key, Place::new(ledger.chunks.len(), line));
            }
            ledger.chunks.push(Chunk {
                registry: registry.to_owned(),
                number,
                entries,
                is_dirty: false,
            });
            ledger.next_number = ledger.next_number.max(number + 1);
        }
        Ok(ledger)
    }

    pub fn add_chunk(&mut self, registry: &str) -> usize {
        let (registry, number) = (registry.to_owned(), self.next_number);
        self.chunks.push(Chunk { registry, number, entries: Vec::new(), is_dirty: true });
        self.next_number += 1;
        self.chunks.len() - 1
    }

    pub fn entry(&self, key: &Key) -> Option<Entry> {
        self.places.get(key).map(|place| self.chunks[place.chunk()].entries[place.line()])
    }

    pub fn mark(&mut self, place: Place, pass: u32) {
        let chunk = &mut self.chunks[place.chunk()];
        chunk.is_dirty |= std::mem::replace(&mut chunk.entries[place.line()].pass, pass) != pass;
    }
}

/// The lines of a chunk.
pub(super) fn read_chunk(
    table: &impl ReadableTable<ChunkKey, &'static [u8]>,
    key: (&str, u32),
) -> Result<String, Fault> {
    let packed = table.get(key)?.ok_or_else(|| Fault::damaged("a chunk is missing"))?;
    let text = zstd::decode_all(packed.value()).map_err(Fault::damaged)?;
    String::from_utf8(text).map_err(Fault::damaged)
}
