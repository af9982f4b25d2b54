//! A file of listings: JSON Lines or one JSON array; plain, gzip or zstd; here, on the web or in S3.

use std::io::{BufRead, BufReader, Read};

use amux_fetch::{MAX_BYTES_IN_A_FILE, Object, Validators, ValueCount, shown};
use amux_model::{Error, PluginDetail, PluginListing, Result};
use async_trait::async_trait;
use fs_err::File;
use serde::Deserialize;

use crate::relay::{Give, relay};
use crate::rows::{self, MAX_ROW_BYTES, corrupt};
use crate::store::Withdrawn;
use crate::{Crawl, Crawler, Outcome, WholeFile};

const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const MAX_BLANK_LINES: u64 = 100_000;
/// Each search reads them with the manifest.
const MAX_WITHDRAWN: usize = 10_000;

pub(super) struct Catalog;

struct Parsed {
    /// The row, or else what tells which it is and what is wrong with it.
    row: Result<PluginDetail, (String, String)>,
    /// The catalog's withdrawals, if this row carries them.
    withdrawn: Vec<Withdrawn>,
}

impl Parsed {
    fn new(text: &str, row: serde_json::Result<PluginDetail>) -> Self {
        #[derive(Deserialize)]
        struct Carrier {
            withdrawn: Vec<Withdrawn>,
        }
        let carrier =
            text.contains(r#""withdrawn""#).then(|| serde_json::from_str::<Carrier>(text));
        let withdrawn = carrier.and_then(Result::ok).map_or_default(|it| it.withdrawn);
        Self { row: row.map_err(|error| skipped(text, &error)), withdrawn }
    }
}

#[async_trait]
impl Crawler for Catalog {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let address = crawl.registry.url.clone().unwrap_or_default();
        let (file, name) = if Object::is_address(&address) {
            let object = Object::new(&crawl.settings, &address)?;
            match object.download(&crawl.known_version(), crawl.scratch()).await? {
                Some((file, validators)) => (crawl.compare(file, validators)?, address),
                None => (crawl.still_known()?, address),
            }
        } else if crawl.is_remote() {
            let url = crawl.url()?;
            let file = crawl.whole_file(&url, MAX_BYTES_IN_A_FILE).await?.required(&url)?;
            (file.map_or(WholeFile::Unchanged, WholeFile::Changed), shown(&url))
        } else {
            let path =
                address.strip_prefix("file://").and_then(|_| crawl.url().ok()?.to_file_path().ok());
            let file = File::open(path.unwrap_or_else(|| (&address).into()));
            (crawl.compare(file.map_err(Error::plugin)?, Validators::default())?, address)
        };
        let WholeFile::Changed(file) = file else { return Ok(Outcome::Unchanged) };
        let may_be_empty = !crawl.is_remote() && crawl.work().store.meta.rows() == 0;
        crawl.work().store.meta.withdrawn.clear();
        relay(|take| read(file, may_be_empty, take), |row| store(crawl, row))
            .map_err(|error| error.context(name))?;
        Ok(Outcome::Complete)
    }
}

fn store(crawl: &Crawl, parsed: Parsed) -> Result<()> {
    crawl.work().store.meta.withdrawn.extend(parsed.withdrawn);
    if crawl.work().store.meta.withdrawn.len() > MAX_WITHDRAWN {
        return Err(Error::plugin(format!("The file has over {MAX_WITHDRAWN} withdrawals")));
    }
    let row = parsed.row.and_then(|row| crawl.prepare(row).map_err(|(id, why)| (id, why.message)));
    match row {
        // Rows come in precedence, so the first of two wins.
        Ok(row) if crawl.has_seen_key(&row.key)? => crawl.skip(&row.id, "it is listed twice"),
        Ok(row) => return crawl.put_row(&row),
        Err((id, reason)) => crawl.skip(&id, reason),
    }
    crawl.ensure_mostly_usable()
}

fn read(file: File, may_be_empty: bool, take: Give<Parsed>) -> Result<()> {
    let text = rows::decoded(unpack(file)?).take(MAX_UNPACKED_BYTES);
    let mut text = BufReader::with_capacity(64 << 10, text);
    let outcome = match rows::first_byte(&mut text)? {
        Some(b'[') => rows::each_row(&mut text, None, |row| {
            let row = row.get();
            take(Parsed::new(row, serde_json::from_str(row)), row.len())
        })
        .map(drop),
        Some(_) => read_lines(&mut text, take),
        None if may_be_empty => Ok(()),
        None => Err(Error::plugin("The file is empty; a catalog without rows is written `[]`")),
    };
    if text.get_ref().limit() == 0 {
        return Err(Error::plugin("The file is larger than 4 GB when unpacked"));
    }
    outcome
}

fn read_lines(text: &mut impl BufRead, take: Give<Parsed>) -> Result<()> {
    let (mut line, mut blank_lines) = (Vec::new(), 0);
    loop {
        line.clear();
        let size = text.take(MAX_ROW_BYTES).read_until(b'\n', &mut line).map_err(corrupt)?;
        if size == 0 {
            return Ok(());
        } else if size as u64 == MAX_ROW_BYTES {
            return Err(Error::plugin("The file has a line that is longer than 16 MB"));
        } else if blank_lines > MAX_BLANK_LINES {
            return Err(Error::plugin("The file is no catalog: its lines are blank"));
        } else if line.trim_ascii().is_empty() {
            blank_lines += 1;
            continue;
        }
        blank_lines = 0;
        ValueCount::check(&line).map_err(corrupt)?;
        // Checking a line's UTF-8 at once is faster than checking each of its strings.
        let (text, row) = match str::from_utf8(&line) {
            Ok(text) => (text.into(), serde_json::from_str(text)),
            Err(_) => (String::from_utf8_lossy(&line), serde_json::from_slice(&line)),
        };
        match row {
            Err(error) if !error.is_data() && !line.ends_with(b"\n") => {
                return Err(corrupt("its last line is not whole"));
            }
            row => take(Parsed::new(&text, row), size)?,
        }
    }
}

fn skipped(row: &str, error: &serde_json::Error) -> (String, String) {
    // A detail's error has lost its place, but the listing inside it can tell the field.
    let json = &mut serde_json::Deserializer::from_str(row);
    let reason = match serde_path_to_error::deserialize::<_, PluginListing>(json) {
        _ if !error.is_data() => format!("it is not one line of JSON: {}", rows::reason(error)),
        Err(it) if it.path().iter().len() > 0 => {
            format!("`{}`: {}", it.path(), rows::reason(it.inner()))
        }
        _ => rows::reason(error),
    };
    (rows::label(row), reason)
}

/// An address need not end in the file's extension, so the first bytes tell.
fn unpack(file: File) -> Result<Box<dyn Read>> {
    let mut file = BufReader::with_capacity(64 << 10, file);
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(file)?),
        _ => Box::new(file),
    })
}
