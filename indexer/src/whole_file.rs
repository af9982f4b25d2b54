//! Registries that are one file, which is read whole or not at all.

use std::io::{BufRead, BufReader, Read, Seek};

use amux_fetch::{Validators, shown};
use amux_model::{Error, Result};
use fs_err::File;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::store::FileVersion;
use crate::{Crawl, Origin, Outcome, rows};

/// Ten times the largest such file, the skills index.
pub(crate) const MAX_JSON_BYTES: u64 = 512 << 20;

/// What became of the file since the last crawl.
pub enum WholeFile {
    /// Nothing: the crawl's outcome is [`Outcome::Unchanged`].
    Unchanged,
    /// It is not there.
    NotFound,
    /// It is new, so the crawl is now a full pass.
    Changed(File),
}

impl WholeFile {
    /// The file if it changed, where a missing one is a failure.
    pub fn required(self, url: &Url) -> Result<Option<File>> {
        match self {
            Self::Unchanged => Ok(None),
            Self::NotFound => Err(Error::plugin(format!("{}: 404, not found", shown(url)))),
            Self::Changed(file) => Ok(Some(file)),
        }
    }
}

impl Origin {
    /// The registry's file as it is now, or `None` if it is still the one that was crawled.
    pub(crate) async fn changed_file<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let reply = self.client.get(self.url()?).if_changed(&self.crawled).send().await?;
        if reply.is_unchanged() && self.crawled != Validators::default() {
            return Ok(None);
        }
        reply.required()?.json().map(Some)
    }
}

impl Crawl {
    /// Crawls a registry that is one JSON array, bare or under `key`.
    pub async fn read_rows<Row: DeserializeOwned>(
        &self,
        url: &Url,
        key: Option<&str>,
        take: impl FnMut(Row) -> Result<()> + Send,
    ) -> Result<Outcome> {
        match self.whole_file(url, MAX_JSON_BYTES).await?.required(url)? {
            Some(file) => self.take_rows(url, file, key, take),
            None => Ok(Outcome::Unchanged),
        }
    }

    /// Gives each row of the `file` that came from `url`, and skips those that do not parse.
    pub fn take_rows<Row: DeserializeOwned>(
        &self,
        url: &Url,
        file: File,
        key: Option<&str>,
        mut take: impl FnMut(Row) -> Result<()>,
    ) -> Result<Outcome> {
        let read = rows::each_row(file, key, |row| {
            self.parse(row).map_or(Ok(()), &mut take)?;
            self.ensure_mostly_usable()
        });
        read.map(|_| Outcome::Complete).map_err(|error| error.context(shown(url)))
    }

    /// Downloads the registry's file, unless it is the one that the stored rows came from.
    pub async fn whole_file(&self, url: &Url, max_bytes: u64) -> Result<WholeFile> {
        let request = self.client.get(url).limit(max_bytes).if_changed(&self.known_version());
        match request.download(self.scratch()).await?.found() {
            None => Ok(WholeFile::NotFound),
            Some(reply) if reply.is_unchanged() => self.still_known(),
            Some(reply) => self.compare(reply.body, reply.validators),
        }
    }

    pub(crate) fn known_version(&self) -> Validators {
        self.work().store.meta.file.clone().map_or_default(|file| file.validators)
    }

    pub(crate) fn still_known(&self) -> Result<WholeFile> {
        let store = &mut self.work().store;
        if store.meta.file.is_none() {
            return Err(Error::plugin("The registry answered 304 to a request for the whole file"));
        }
        // A periodic full pass has begun by clearing counts that in fact still hold.
        self.explain(store.roll_back())?;
        Ok(WholeFile::Unchanged)
    }

    /// Tells by its content whether `file` changed, since not every source has validators.
    pub(crate) fn compare(&self, mut file: File, validators: Validators) -> Result<WholeFile> {
        let sha256 = sha256(&mut file)?;
        file.rewind()?;
        let is_known = self.work().store.meta.file.as_ref().is_some_and(|it| it.sha256 == sha256);
        let whole = if is_known {
            self.still_known()?
        } else {
            self.start_over();
            self.work().store.meta.file = None;
            WholeFile::Changed(file)
        };
        self.work().file = Some(FileVersion { validators, sha256 });
        Ok(whole)
    }
}

/// The fields beside the rows under `key`, which may come after them. It rewinds `file`.
pub(crate) fn envelope(url: &Url, file: &mut File, key: &str) -> Result<Value> {
    let others = rows::each_row(&mut *file, Some(key), |_| Ok(()));
    file.rewind()?;
    others.map(Value::Object).map_err(|error| error.context(shown(url)))
}

pub(crate) fn sha256(content: impl Read) -> std::io::Result<String> {
    let (mut content, mut hasher) = (BufReader::with_capacity(64 << 10, content), Sha256::new());
    while !content.fill_buf()?.is_empty() {
        hasher.update(content.buffer());
        content.consume(content.buffer().len());
    }
    Ok(hex::encode(&hasher.finalize()[..16]))
}
