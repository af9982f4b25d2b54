//! Reads, grows and writes catalogs.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use amux_model::PluginListing;
use anyhow::{Result, ensure};
use fastrand::Rng;
use serde::de::DeserializeOwned;

/// The values of a JSON Lines file, plain or `.gz`.
pub fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let file = fs_err::File::open(path)?;
    let text: Box<dyn Read> = match path.extension() {
        Some(extension) if extension == "gz" => Box::new(flate2::read::MultiGzDecoder::new(file)),
        _ => Box::new(file),
    };
    BufReader::new(text).lines().map(|line| Ok(serde_json::from_str(&line?)?)).collect()
}

/// The rows that amux would accept, so that every engine gets the same ones.
pub fn read(path: &Path) -> Result<Vec<PluginListing>> {
    let mut rows: Vec<PluginListing> = read_lines(path)?;
    rows.retain_mut(|row| row.normalise("bench").is_ok());
    ensure!(!rows.is_empty(), "{} has no rows", path.display());
    Ok(rows)
}

pub fn write(path: &Path, rows: impl IntoIterator<Item = PluginListing>) -> Result<()> {
    let mut file = BufWriter::new(fs_err::File::create(path)?);
    for row in rows {
        serde_json::to_writer(&mut file, &row)?;
        file.write_all(b"\n")?;
    }
    Ok(file.flush()?)
}

/// `size` rows: a sample of `real`, or all of it and then crosses of its rows.
///
/// A cross has a new id, name and author and a description made of two, so that it is no
/// duplicate and the vocabulary keeps growing, as in a real registry.
pub fn grown(real: &[PluginListing], size: usize) -> impl Iterator<Item = PluginListing> {
    let mut random = Rng::with_seed(1);
    let step = (real.len() / size.max(1)).max(1);
    let crosses = (0..).map(move |serial| cross(real, serial, &mut random));
    real.iter().step_by(step).cloned().chain(crosses).take(size)
}

fn cross(real: &[PluginListing], serial: usize, random: &mut Rng) -> PluginListing {
    let [mother, father] = [(); 2].map(|()| &real[random.usize(..real.len())]);
    let name = format!("{}-{}", first_half(mother.slug(), '-'), last_half(father.slug(), '-'));
    let suffix: String = (0..2).map(|_| random.lowercase()).collect();
    let author = format!("{}{suffix}", father.author.split(' ').next().unwrap_or_default());
    let description = match mother.description.as_str() {
        "" => String::new(),
        own => format!("{} {}", first_half(own, ' '), last_half(&father.description, ' ')),
    };
    PluginListing {
        plugin_id: format!("@{author}{serial}/{name}"),
        repository: mother
            .repository
            .as_ref()
            .map(|_| format!("https://git.example/{author}/{name}")),
        name,
        author,
        description,
        source: None,
        ..mother.clone()
    }
}

fn first_half(text: &str, between: char) -> &str {
    middle(text, between).map_or(text, |at| &text[..at])
}

fn last_half(text: &str, between: char) -> &str {
    middle(text, between).map_or(text, |at| &text[at + 1..])
}

fn middle(text: &str, between: char) -> Option<usize> {
    text.match_indices(between).nth(text.matches(between).count() / 2).map(|(at, _)| at)
}
