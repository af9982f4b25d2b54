//! The rows' JSON, end to end in one file.
//!
//! It is not compressed. Unpacking a page of 25 rows would take a fifth of a search's time.

use std::io::{BufWriter, Write};
use std::path::Path;

use amux_model::{PluginListing, Result};
use tantivy::directory::{OwnedBytes, TerminatingWrite, WritePtr};
use tantivy::{Directory, DocId};

use crate::columns::Columns;
use crate::index::damaged;

const FILE: &str = "rows";

pub(crate) struct RowWriter {
    file: BufWriter<WritePtr>,
    json: Vec<u8>,
    written: u64,
}

impl RowWriter {
    pub fn create(directory: &dyn Directory) -> std::io::Result<Self> {
        let file = directory.open_write(Path::new(FILE)).map_err(std::io::Error::other)?;
        Ok(Self { file: BufWriter::with_capacity(256 << 10, file), json: Vec::new(), written: 0 })
    }

    /// Gives the place where the row ends.
    pub fn add(&mut self, listing: &PluginListing) -> std::io::Result<u64> {
        self.json.clear();
        serde_json::to_writer(&mut self.json, listing)?;
        self.file.write_all(&self.json)?;
        self.written += self.json.len() as u64;
        Ok(self.written)
    }

    pub fn finish(self) -> std::io::Result<()> {
        self.file.into_inner().map_err(std::io::IntoInnerError::into_error)?.terminate()
    }
}

pub(crate) struct Rows(OwnedBytes);

impl Rows {
    pub fn open(directory: &dyn Directory, columns: &Columns) -> Result<Self> {
        let file = directory.open_read(Path::new(FILE)).map_err(damaged)?.read_bytes()?;
        if file.len() as u64 != columns.row_end.last().unwrap_or(0) {
            return Err(damaged("its rows have the wrong size"));
        }
        Ok(Self(file))
    }

    /// `None` if the index is damaged.
    pub fn bytes(&self, columns: &Columns, row: DocId) -> Option<&[u8]> {
        let end = |row| usize::try_from(columns.row_end.at(row)).unwrap_or(usize::MAX);
        self.0.get(row.checked_sub(1).map_or(0, end)..end(row))
    }
}
