//! Changes a store. Nothing is kept, or seen by a reader, until it is committed.

use std::collections::HashMap;
use std::path::Path;

use amux_model::PluginDetail;
use redb::{CompactionMode, Database, ReadableDatabase, ReadableTable, WriteTransaction};
use serde::de::DeserializeOwned;

use super::ledger::{Entry, Key, Ledger, Place, read_chunk};
use super::{CHUNKS, Fault, LEDGERS, Meta, Row, ShelfCount, builder, open_to_write};

/// With this many rows, a ledger fills one page of the file.
const CHUNK_ROWS: usize = 165;
const CHUNK_BYTES: usize = 128 << 10;
/// Each checkpoint ends a chunk, however small. More small ones than this are put together.
const MAX_SMALL_CHUNKS: usize = 32;

pub(crate) struct Writer {
    pub meta: Meta,
    /// Made at the first change, so that a crawl that finds none reads no ledger.
    draft: Option<Draft>,
    database: Database,
}

struct Draft {
    transaction: WriteTransaction,
    ledger: Ledger,
    /// For each registry, the chunk that is being filled and its lines.
    filling: HashMap<String, (usize, Vec<u8>)>,
    compressor: zstd::bulk::Compressor<'static>,
}

impl Writer {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        if !path.try_exists()? {
            // A file that is killed half made must not look like a damaged store.
            let unfinished = path.with_extension("new");
            fs_err::File::create(&unfinished)?;
            Self::create(builder().create(&unfinished)?)?.database.close()?;
            fs_err::rename(&unfinished, path)?;
        }
        let database = open_to_write(path)?;
        Ok(Self { meta: Meta::read(&database.begin_read()?)?, draft: None, database })
    }

    pub fn in_memory() -> Result<Self, Fault> {
        let backend = redb::backends::InMemoryBackend::new();
        Self::create(redb::Builder::new().create_with_backend(backend)?)
    }

    fn create(database: Database) -> Result<Self, Fault> {
        let (meta, transaction) = (Meta::default(), database.begin_write()?);
        transaction.open_table(CHUNKS)?;
        transaction.open_table(LEDGERS)?;
        meta.write(&transaction)?;
        transaction.commit()?;
        Ok(Self { meta, draft: None, database })
    }

    fn draft(&mut self) -> Result<&mut Draft, Fault> {
        if self.draft.is_none() {
            let transaction = self.database.begin_write()?;
            let ledger = Ledger::load(&transaction.open_table(LEDGERS)?)?;
            let compressor = zstd::bulk::Compressor::new(1)?;
            self.draft = Some(Draft { transaction, ledger, filling: HashMap::new(), compressor });
        }
        Ok(self.draft.as_mut().unwrap())
    }

    pub fn put(&mut self, row: &Row) -> Result<(), Fault> {
        let entry = Entry { key: row.key, hash: row.hash, pass: self.meta.pass };
        match self.draft()?.ledger.entry(&row.key) {
            Some(old) if old.hash == row.hash => return self.keep(&row.key),
            Some(_) => self.remove(&row.key)?,
            None => {}
        }
        self.draft()?.append(&row.registry, entry, &row.json)?;
        let meta = &mut self.meta;
        meta.digest = meta.digest.wrapping_add(row.hash);
        meta.has_details |= row.has_details;
        match meta.shelves.iter_mut().rfind(|registry| registry.name == row.registry) {
            Some(registry) => registry.rows += 1,
            None => meta.shelves.push(ShelfCount { name: row.registry.clone(), rows: 1 }),
        }
        Ok(())
    }

    pub fn keep(&mut self, key: &Key) -> Result<(), Fault> {
        let pass = self.meta.pass;
        let ledger = &mut self.draft()?.ledger;
        if let Some(&place) = ledger.places.get(key) {
            ledger.mark(place, pass);
        }
        Ok(())
    }

    pub fn remove(&mut self, key: &Key) -> Result<(), Fault> {
        self.draft()?;
        let Self { draft: Some(Draft { ledger, .. }), meta, .. } = self else { return Ok(()) };
        let Some(place) = ledger.places.remove(key) else { return Ok(()) };
        ledger.mark(place, 0);
        let chunk = &ledger.chunks[place.chunk()];
        meta.digest = meta.digest.wrapping_sub(chunk.entries[place.line()].hash);
        if let Some(registry) =
            meta.shelves.iter_mut().find(|registry| registry.name == chunk.registry)
        {
            registry.rows -= 1;
        }
        Ok(())
    }

    /// The last full pass that saw the row, if it is stored.
    pub fn pass_of(&mut self, key: &Key) -> Result<Option<u32>, Fault> {
        Ok(self.draft()?.ledger.entry(key).map(|entry| entry.pass))
    }

    /// The rows that the latest full pass has not seen.
    pub fn unseen(&mut self) -> Result<Vec<Key>, Fault> {
        let pass = self.meta.pass;
        let entries = self.draft()?.ledger.chunks.iter().flat_map(|chunk| &chunk.entries);
        Ok(entries.filter(|it| it.is_alive() && it.pass != pass).map(|it| it.key).collect())
    }

    pub fn get(&mut self, key: &Key) -> Result<Option<PluginDetail>, Fault> {
        let draft = self.draft()?;
        let Some(&place) = draft.ledger.places.get(key) else { return Ok(None) };
        let text = draft.text(place.chunk())?;
        serde_json::from_str(text.lines().nth(place.line()).unwrap_or("")).map_err(Fault::damaged)
    }

    /// As much of each stored row as `T` reads.
    pub fn all<T: DeserializeOwned>(&mut self) -> Result<Vec<T>, Fault> {
        let (draft, mut rows) = (self.draft()?, Vec::new());
        for (index, chunk) in draft.ledger.chunks.iter().enumerate() {
            let text = draft.text(index)?;
            for (line, _) in text.lines().zip(&chunk.entries).filter(|(_, it)| it.is_alive()) {
                rows.push(serde_json::from_str(line).map_err(Fault::damaged)?);
            }
        }
        Ok(rows)
    }

    pub fn ids(&mut self) -> Result<Vec<String>, Fault> {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Named {
            plugin_id: String,
        }
        Ok(self.all()?.into_iter().map(|row: Named| row.plugin_id).collect())
    }

    pub fn commit(&mut self) -> Result<(), Fault> {
        self.meta.shelves.retain(|registry| registry.rows > 0);
        let Some(mut draft) = self.draft.take() else {
            let transaction = self.database.begin_write()?;
            self.meta.write(&transaction)?;
            return Ok(transaction.commit()?);
        };
        draft.flush()?;
        self.meta.write(&draft.transaction)?;
        draft.transaction.commit()?;
        self.draft = Some(Draft { transaction: self.database.begin_write()?, ..draft });
        Ok(())
    }

    /// Forgets all that was done since the last commit.
    pub fn roll_back(&mut self) -> Result<(), Fault> {
        self.draft = None;
        self.meta = Meta::read(&self.database.begin_read()?)?;
        Ok(())
    }

    /// Commits, and gives back the space of dead rows.
    pub fn finish(&mut self) -> Result<(), Fault> {
        let Some(draft) = &mut self.draft else { return self.commit() };
        draft.repack()?;
        self.commit()?;
        self.draft = None;
        // This cannot be done beside a reader, and the next refresh does as well.
        if let Err(cause) = self.database.compact(CompactionMode::Balanced) {
            tracing::debug!("the store was not compacted: {cause}");
        }
        Ok(())
    }
}

impl Draft {
    fn append(&mut self, registry: &str, entry: Entry, json: &[u8]) -> Result<(), Fault> {
        if !self.filling.contains_key(registry) {
            self.filling.insert(registry.to_owned(), (self.ledger.add_chunk(registry), Vec::new()));
        }
        let (index, text) = self.filling.get_mut(registry).unwrap();
        let entries = &mut self.ledger.chunks[*index].entries;
        self.ledger.places.insert(entry.key, Place::new(*index, entries.len()));
        entries.push(entry);
        text.extend_from_slice(json);
        text.push(b'\n');
        if entries.len() >= CHUNK_ROWS || text.len() >= CHUNK_BYTES {
            let full = self.filling.remove(registry).unwrap();
            self.seal(full)?;
        }
        Ok(())
    }

    fn seal(&mut self, (index, text): (usize, Vec<u8>)) -> Result<(), Fault> {
        let (chunk, packed) = (&mut self.ledger.chunks[index], self.compressor.compress(&text)?);
        chunk.entries.shrink_to_fit();
        self.transaction.open_table(CHUNKS)?.insert(chunk.key(), packed.as_slice())?;
        Ok(())
    }

    fn text(&self, index: usize) -> Result<String, Fault> {
        let chunk = &self.ledger.chunks[index];
        match self.filling.get(&chunk.registry) {
            Some((filling, text)) if *filling == index => Ok(String::from_utf8_lossy(text).into()),
            _ => read_chunk(&self.transaction.open_table(CHUNKS)?, chunk.key()),
        }
    }

    fn seal_all(&mut self) -> Result<(), Fault> {
        std::mem::take(&mut self.filling).into_values().try_for_each(|chunk| self.seal(chunk))
    }

    fn flush(&mut self) -> Result<(), Fault> {
        self.seal_all()?;
        let mut ledgers = self.transaction.open_table(LEDGERS)?;
        for chunk in self.ledger.chunks.iter_mut().filter(|chunk| chunk.is_dirty) {
            ledgers.insert(chunk.key(), Entry::encode(&chunk.entries).as_slice())?;
            chunk.is_dirty = false;
        }
        Ok(())
    }

    /// Moves the rows of small chunks, and of those that are a third dead, into new ones.
    fn repack(&mut self) -> Result<(), Fault> {
        self.seal_all()?;
        let (mut wasteful, mut small) = (Vec::new(), Vec::new());
        let chunks = self.transaction.open_table(CHUNKS)?;
        for (index, chunk) in self.ledger.chunks.iter().enumerate() {
            let alive = chunk.entries.iter().filter(|entry| entry.is_alive()).count();
            if alive * 3 <= chunk.entries.len() * 2 {
                wasteful.push(index);
            } else if alive < CHUNK_ROWS / 8
                && chunks.get(chunk.key())?.is_some_and(|packed| packed.value().len() < 4096)
            {
                small.push(index);
            }
        }
        drop(chunks);
        if small.len() > MAX_SMALL_CHUNKS {
            wasteful.append(&mut small);
        }
        for index in wasteful {
            let text = self.text(index)?;
            let chunk = &mut self.ledger.chunks[index];
            let (registry, entries) = (chunk.registry.clone(), std::mem::take(&mut chunk.entries));
            chunk.is_dirty = false;
            self.transaction.open_table(CHUNKS)?.remove(chunk.key())?;
            self.transaction.open_table(LEDGERS)?.remove(chunk.key())?;
            for (line, entry) in text.lines().zip(entries).filter(|(_, it)| it.is_alive()) {
                self.append(&registry, entry, line.as_bytes())?;
            }
        }
        Ok(())
    }
}
