//! Makes the index match the stores. A new one is built beside the old and swapped in.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use amux_config::Settings;
use amux_model::{Error, Result};
use jiff::{SignedDuration, Timestamp};

use crate::folder::{Folder, UNFINISHED, remove, unwritable};
use crate::manifest::{BuiltIndex, Feed, Manifest};
use crate::records::Records;
use crate::starter::is_starter;
use crate::store::FORMAT;

const BUILD_PREFIX: &str = "build-";
const KEEP_DROPPED_FOR: SignedDuration = SignedDuration::from_hours(31 * 24);

/// The caller holds the index lock. `failures` are those that a store could not record itself.
pub(crate) fn publish(
    settings: &Settings,
    failures: &BTreeMap<String, String>,
    before_building: impl FnOnce(u64),
) -> Result<Manifest> {
    let folder = Folder(&settings.data_dir);
    let (old, records) = (Manifest::read(folder)?, Records::read(settings)?);
    let mut feeds = records.feeds(old.as_ref());
    let mut index =
        old.as_ref().filter(|old| old.has_rows_of(&feeds)).and_then(|old| old.index.clone());
    index.take_if(|index| !is_sound(folder, index));
    if index.is_none() {
        feeds = records.feeds(None);
        if records.snapshots().any(|store| store.meta.rows() > 0 || store.meta.last_full.is_some())
        {
            // A killed build may hold the very space that this one needs.
            sweep_indexes(folder, old.as_ref());
            before_building(feeds.iter().map(Feed::rows).sum());
            index = Some(build(folder, &records, &feeds)?);
        }
    }
    for feed in &mut feeds {
        feed.health.error = failures.get(&feed.name).cloned().or(feed.health.error.take());
    }
    let dropped = sweep_stores(settings, old.as_ref());
    let new = Manifest { format: FORMAT, index, feeds, dropped };
    if old.as_ref() != Some(&new) {
        new.write(folder).map_err(unwritable)?;
    }
    sweep_indexes(folder, Some(&new));
    Ok(new)
}

/// Names the registries that have no store yet, so that searches do not look into the new ones.
pub(crate) fn announce(settings: &Settings) -> Result<Manifest> {
    let folder = Folder(&settings.data_dir);
    let unnamed = |manifest: &Manifest| -> Vec<_> {
        let crawled = settings.registries.iter().filter(|registry| !is_starter(registry));
        let names = crawled.map(|registry| registry.name.clone());
        names.filter(|it| manifest.feed(it).is_none() && !folder.store(it).exists()).collect()
    };
    let (mut manifest, lock) = (Manifest::read(folder)?.unwrap_or_default(), folder.index_lock()?);
    if !unnamed(&manifest).is_empty() {
        lock.take()?;
        manifest = Manifest { format: FORMAT, ..Manifest::read(folder)?.unwrap_or_default() };
        let feeds = unnamed(&manifest).into_iter().map(|name| Feed { name, ..Feed::default() });
        manifest.feeds.extend(feeds);
        manifest.write(folder).map_err(unwritable)?;
    }
    Ok(manifest)
}

fn build(folder: Folder, records: &Records, feeds: &[Feed]) -> Result<BuiltIndex> {
    let name = format!("{BUILD_PREFIX}{:016x}", fastrand::u64(..));
    let path = folder.indexes().join(&name);
    fs_err::create_dir_all(&path).map_err(unwritable)?;
    let built = records.build(feeds, Some(&path)).and_then(|_| {
        share(&path)?;
        Ok(checksum(&path)?)
    });
    let checksum = built.map_err(|error| {
        let _ = remove(&path);
        Error::config(error).context("Cannot build the index, so the old one stays")
    })?;
    Ok(BuiltIndex {
        folder: name,
        format: amux_search::FORMAT,
        checksum,
        built_at: Timestamp::now(),
    })
}

fn is_sound(folder: Folder, index: &BuiltIndex) -> bool {
    index.format == amux_search::FORMAT
        && checksum(&folder.indexes().join(&index.folder)).is_ok_and(|it| it == index.checksum)
}

/// tantivy makes some files private to their owner, but a server may run as another user.
fn share(index: &Path) -> io::Result<()> {
    let as_any_new_file =
        fs_err::File::create_new(index.join(UNFINISHED))?.metadata()?.permissions();
    remove(&index.join(UNFINISHED))?;
    names_in(index)
        .try_for_each(|it| fs_err::set_permissions(index.join(it), as_any_new_file.clone()))
}

/// It only has to notice damage, and a CRC is several times as fast as a cryptographic hash.
fn checksum(index: &Path) -> io::Result<String> {
    let mut crc = crc32fast::Hasher::new();
    // Hidden files are a file manager's, or hold nothing that a search reads.
    for name in names_in(index).filter(|name| !name.starts_with('.')).collect::<BTreeSet<_>>() {
        let mut file = BufReader::with_capacity(64 << 10, fs_err::File::open(index.join(name))?);
        while !file.fill_buf()?.is_empty() {
            crc.update(file.buffer());
            file.consume(file.buffer().len());
        }
    }
    Ok(format!("{:08x}", crc.finalize()))
}

/// What cannot be removed now, such as an open index on Windows, goes next time.
fn sweep_indexes(folder: Folder, manifest: Option<&Manifest>) {
    let current = manifest.and_then(|it| it.index.as_ref()).map(|index| &index.folder);
    for name in names_in(&folder.indexes()) {
        if name.starts_with(BUILD_PREFIX) && Some(&name) != current {
            let _ = remove(&folder.indexes().join(name));
        }
    }
    for name in names_in(folder.0).filter(|name| name.starts_with(UNFINISHED)) {
        let _ = remove(&folder.0.join(name));
    }
}

/// Removes what killed crawls left, and the registries that were dropped a month ago.
fn sweep_stores(settings: &Settings, old: Option<&Manifest>) -> BTreeMap<String, Timestamp> {
    let (folder, now) = (Folder(&settings.data_dir), Timestamp::now());
    let mut dropped = BTreeMap::new();
    for file in names_in(&folder.stores()) {
        let Some((name, extension)) = file.rsplit_once('.') else { continue };
        let is_spent = match extension {
            "scratch" | "new" => true,
            "redb" | "details" if settings.registry(name).is_err() => {
                let since = old.and_then(|old| old.dropped.get(name)).copied().unwrap_or(now);
                dropped.insert(name.to_owned(), since);
                now.duration_since(since) > KEEP_DROPPED_FOR
            }
            _ => false,
        };
        let lock = is_spent.then(|| folder.registry_lock(name).ok()).flatten();
        if lock.as_ref().is_some_and(|lock| lock.try_take() == Ok(true)) {
            let _ = remove(&folder.stores().join(&file));
        }
    }
    dropped
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}
