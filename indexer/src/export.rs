//! Writes the stored rows as a catalog: unmerged and in precedence, so a copy behaves the same.

use std::collections::BTreeSet;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use amux_config::Settings;
use amux_fetch::Object;
use amux_model::{Error, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::folder::{Folder, replace};
use crate::manifest::Manifest;
use crate::records::Records;
use crate::starter::is_starter;

const PRIVATE: &str = r#","private":true"#;

/// How a catalog's rows are set out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// JSON Lines.
    Lines,
    /// One JSON array.
    Array,
}

/// Writes the catalog to `out`, uncompressed, and gives the number of its rows.
pub fn export(settings: &Settings, layout: Layout, out: impl Write) -> Result<u64> {
    let records = Records::read(settings)?;
    // A catalog that quietly lacked a registry would remove its rows from every copy.
    if let Some(damage) = records.damage.values().next() {
        return Err(damage.clone());
    }
    let published = Manifest::read(Folder(&settings.data_dir))?;
    let mut feeds = records.feeds(published.as_ref()).into_iter().zip(records.feeds(None));
    if let Some((lost, _)) = feeds.find(|(indexed, stored)| {
        indexed.health.last_success.is_some() && stored.health.last_success.is_none()
    }) {
        let name = lost.name;
        return Err(Error::config(format!(
            "The records of {name} are lost; run `amux refresh` first"
        )));
    }
    if records.snapshots().all(|store| store.meta.rows() == 0) {
        return Err(Error::plugin("There is nothing to export yet; run `amux refresh` first"));
    }
    let [start, between, end] = match layout {
        Layout::Lines => ["", "\n", "\n"],
        Layout::Array => ["[\n", ",\n", "\n]\n"],
    };
    let withdrawn: BTreeSet<_> = records.snapshots().flat_map(|it| &it.meta.withdrawn).collect();
    let (mut out, mut rows) = (BufWriter::with_capacity(64 << 10, out), 0);
    for (feed, store) in records.named_snapshots() {
        for shelf in &store.meta.shelves {
            let is_private = records.is_private(feed, &shelf.name);
            store.each_line(&shelf.name, |line| {
                out.write_all(if rows == 0 { start } else { between }.as_bytes())?;
                rows += 1;
                // A reader cannot tell by its own settings which of these registries are private.
                let private = if is_private && !line.contains(PRIVATE) { PRIVATE } else { "" };
                write!(out, "{}{private}", line.strip_suffix('}').unwrap_or(line))?;
                // As a field, the list is ignored by readers that expect only listings.
                if rows == 1 && !withdrawn.is_empty() {
                    out.write_all(br#","withdrawn":"#)?;
                    serde_json::to_writer(&mut out, &withdrawn).map_err(std::io::Error::from)?;
                }
                Ok(out.write_all(b"}")?)
            })?;
        }
    }
    out.write_all(end.as_bytes())?;
    out.flush()?;
    Ok(rows)
}

/// The enabled registries that have never been read to their end, which a catalog lacks in part or whole.
pub fn unread_registries(settings: &Settings) -> Result<Vec<String>> {
    let published = Manifest::read(Folder(&settings.data_dir))?.unwrap_or_default();
    let is_read = |name| published.feed(name).is_some_and(|it| it.health.last_success.is_some());
    let unread = settings.registries.iter().filter(|it| !is_starter(it) && !is_read(&it.name));
    Ok(unread.map(|registry| registry.name.clone()).collect())
}

/// Replaces the file or the `s3://` object at `destination`, whole or not at all.
///
/// Its name tells the form: `.gz` and `.zst` compress, and `.json` is one array.
pub async fn export_to(settings: &Settings, destination: &str) -> Result<u64> {
    if Object::is_address(destination) {
        let object = Object::new(settings, destination)?;
        let mut file =
            tempfile::tempfile_in(&settings.data_dir).or_else(|_| tempfile::tempfile())?;
        let rows = pack(settings, destination, &mut file)?;
        file.rewind()?;
        object.upload(file).await?;
        return Ok(rows);
    }
    let path = Path::new(destination);
    if destination.contains("://") || path.is_dir() {
        return Err(Error::validation(format!("'{destination}' is no file or s3:// address")));
    }
    if path.exists() && !path.is_file() {
        // A pipe or a device cannot be replaced.
        return pack(settings, destination, fs_err::File::create(path)?);
    }
    let target = fs_err::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    if let Some(missing) = target.parent().filter(|folder| !folder.is_dir()) {
        return Err(Error::validation(format!("There is no folder {}", missing.display())));
    }
    replace(&target, |file| pack(settings, destination, file))
}

fn pack(settings: &Settings, name: &str, out: impl Write) -> Result<u64> {
    let name = name.to_ascii_lowercase();
    let is_array = name.rsplit('.').take(2).any(|extension| extension == "json");
    let layout = if is_array { Layout::Array } else { Layout::Lines };
    match name.rsplit('.').next() {
        Some("gz") => {
            let mut out = GzEncoder::new(out, Compression::new(2));
            let rows = export(settings, layout, &mut out)?;
            out.finish()?;
            Ok(rows)
        }
        Some("zst") => {
            let mut out = zstd::Encoder::new(out, 0)?;
            out.include_checksum(true)?;
            let rows = export(settings, layout, &mut out)?;
            out.finish()?;
            Ok(rows)
        }
        _ => export(settings, layout, out),
    }
}
