//! Seeded queries, made from a catalog's own names and descriptions.

use std::collections::{HashMap, HashSet};

use amux_model::PluginListing;
use fastrand::Rng;

/// A way in which people type a name.
pub struct NameKind {
    pub title: &'static str,
    /// The plugin must be among this many results.
    pub top: usize,
    pub garble: fn(&str, &mut Rng) -> Option<String>,
}

pub const NAME_KINDS: [NameKind; 5] = [
    NameKind { title: "Exact name, first", top: 1, garble: |name, _| Some(name.to_owned()) },
    NameKind { title: "One typo in the name, top 5", top: 5, garble: with_typo },
    NameKind { title: "Last two letters not yet typed, top 5", top: 5, garble: unfinished },
    NameKind { title: "Words run together, top 5", top: 5, garble: run_together },
    NameKind { title: "Part of a Chinese name, top 10", top: 10, garble: chinese_part },
];

/// Shorter names, once garbled, are mostly other names.
const MIN_NAME: usize = 8;

impl NameKind {
    /// Up to `count` queries, each with the id that it means, for names that occur once.
    pub fn queries<'a>(&self, rows: &'a [PluginListing], count: usize) -> Vec<(String, &'a str)> {
        let mut namesakes = HashMap::<String, usize>::new();
        for row in rows {
            *namesakes.entry(row.name.to_lowercase()).or_default() += 1;
        }
        let mut unique: Vec<_> =
            rows.iter().filter(|row| namesakes[&row.name.to_lowercase()] == 1).collect();
        let mut random = Rng::with_seed(2);
        random.shuffle(&mut unique);
        let query = |row: &'a PluginListing| {
            Some(((self.garble)(&row.name, &mut random)?, row.plugin_id.as_str()))
        };
        unique.into_iter().filter_map(query).take(count).collect()
    }
}

fn with_typo(name: &str, random: &mut Rng) -> Option<String> {
    let mut typed = name.as_bytes().to_vec();
    let pairs =
        (1..typed.len()).filter(|at| typed[at - 1..=*at].iter().all(u8::is_ascii_alphabetic));
    let at = random.choice(pairs.collect::<Vec<_>>())?;
    let letter = random.u8(b'a'..=b'z');
    match random.u8(..4) {
        0 => typed[at] = letter,
        1 => typed.insert(at, letter),
        2 => drop(typed.remove(at)),
        _ => typed.swap(at - 1, at),
    }
    String::from_utf8(typed).ok().filter(|typed| name.len() >= MIN_NAME && typed != name)
}

fn unfinished(name: &str, _: &mut Rng) -> Option<String> {
    (name.is_ascii() && name.len() >= MIN_NAME).then(|| name[..name.len() - 2].to_owned())
}

fn run_together(name: &str, _: &mut Rng) -> Option<String> {
    (name.is_ascii() && name.contains(['-', ' ']))
        .then(|| name.replace(['-', ' '], "").to_lowercase())
}

fn chinese_part(name: &str, random: &mut Rng) -> Option<String> {
    let is_chinese = |c: char| ('\u{4e00}'..='\u{9fff}').contains(&c);
    let run = name.split(|c| !is_chinese(c)).find(|run| run.chars().count() >= 6)?;
    Some(run.chars().skip(random.usize(..=run.chars().count() - 4)).take(4).collect())
}

/// Up to `count` different runs of neighbouring words from names and descriptions.
pub fn phrases(rows: &[PluginListing], count: usize) -> Vec<String> {
    let (mut random, mut seen) = (Rng::with_seed(3), HashSet::new());
    let phrase = |_| {
        let row = &rows[random.usize(..rows.len())];
        let text = if random.bool() { &row.name } else { &row.description };
        let words: Vec<_> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|w| w.len() > 2).collect();
        let length = random.usize(1..=3);
        let run = random.choice(words.windows(length))?;
        Some(run.join(" ").to_lowercase()).filter(|phrase| seen.insert(phrase.clone()))
    };
    (0..count * 10).filter_map(phrase).take(count).collect()
}

/// Up to `count` runs of six words from descriptions, which stand in for described needs.
pub fn needs(rows: &[PluginListing], count: usize) -> Vec<String> {
    let mut random = Rng::with_seed(5);
    let need = |_| {
        let row = random.choice(rows).filter(|row| row.description.is_ascii())?;
        let words: Vec<_> = row.description.split_whitespace().collect();
        Some(random.choice(words.windows(6))?.join(" "))
    };
    (0..count * 20).filter_map(need).take(count).collect()
}

/// `count` texts of about 3,000 characters, as long as the tasks that agents send.
pub fn tasks(rows: &[PluginListing], count: usize) -> Vec<String> {
    let described: Vec<_> = rows.iter().filter(|row| row.description.len() > 40).collect();
    let mut random = Rng::with_seed(4);
    let task = |_| {
        let sentences = std::iter::from_fn(|| random.choice(&described));
        sentences.flat_map(|row| row.description.chars().chain([' '])).take(3000).collect()
    };
    (0..count).map(task).filter(|task: &String| !task.is_empty()).collect()
}
