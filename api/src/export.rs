//! The catalog that laptops pull: written once for each index, and read from disk for each caller.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use amux_fetch::process::Command;
use amux_model::{Error, Result};
use axum::body::Body;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::etag::ETag;

const CHUNK_BYTES: u64 = 128 << 10;

/// One compressed catalog. Its file has no name, so it is gone with its last reader.
pub(crate) struct Export {
    file: Mutex<fs_err::File>,
    built_at: Option<Timestamp>,
    pub length: u64,
    /// A digest of the content, so a rebuilt index with the same rows still answers 304.
    pub tag: ETag,
}

/// The newest export.
#[derive(Default)]
pub(crate) struct Exports(tokio::sync::Mutex<Option<Arc<Export>>>);

impl Exports {
    /// The export of the index that was built at `built_at`. Callers wait while the first makes it.
    pub async fn of(
        &self,
        built_at: Option<Timestamp>,
        amux: &Command,
        data_dir: &Path,
    ) -> Result<Arc<Export>> {
        let mut newest = self.0.lock().await;
        if let Some(export) = newest.as_ref().filter(|export| export.built_at == built_at) {
            return Ok(Arc::clone(export));
        }
        // A container may have a read-only data folder, or no temporary one.
        let folder = tempfile::tempdir().or_else(|_| tempfile::tempdir_in(data_dir))?;
        let path = folder.path().join("catalog.jsonl.gz");
        let export = amux.clone().arg("export").arg(&path).timeout(Duration::from_mins(10));
        export.run().await.map_err(Error::internal)?;
        let reading = tokio::task::spawn_blocking(move || Export::open(&path, built_at));
        let export = Arc::new(reading.await.map_err(Error::internal)??);
        Ok(Arc::clone(newest.insert(export)))
    }
}

impl Export {
    fn open(path: &Path, built_at: Option<Timestamp>) -> Result<Self> {
        let file = fs_err::File::open(path)?;
        let length = file.metadata()?.len();
        let (file, mut digest) = (Mutex::new(file), Sha256::new());
        for offset in chunk_offsets(length) {
            digest.update(read_chunk(&file, offset)?);
        }
        Ok(Self { file, built_at, length, tag: ETag::of_hashed(digest) })
    }

    pub fn body(self: Arc<Self>) -> Body {
        let offsets = futures_util::stream::iter(chunk_offsets(self.length));
        Body::from_stream(futures_util::StreamExt::then(offsets, move |offset| {
            let export = Arc::clone(&self);
            async move { tokio::task::spawn_blocking(move || read_chunk(&export.file, offset)).await? }
        }))
    }
}

fn chunk_offsets(length: u64) -> impl Iterator<Item = u64> {
    (0..length.div_ceil(CHUNK_BYTES)).map(|chunk| chunk * CHUNK_BYTES)
}

fn read_chunk(file: &Mutex<fs_err::File>, offset: u64) -> std::io::Result<Vec<u8>> {
    let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
    file.seek(SeekFrom::Start(offset))?;
    let mut chunk = Vec::new();
    file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    Ok(chunk)
}
