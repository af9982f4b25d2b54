//! Choices that are all known beforehand.

use super::{Choices, Row};

/// Rows with their previews. A row's key is its place.
pub struct Fixed(pub Vec<(Row, Vec<(&'static str, String)>)>);

impl Choices for Fixed {
    /// The rows that mention every word, with those first whose id has them all.
    fn find(&mut self, text: &str) -> Option<Vec<usize>> {
        let text = text.to_lowercase();
        let has_all = |within: &str| {
            let within = within.to_lowercase();
            text.split_whitespace().all(|word| within.contains(word))
        };
        let mut keys: Vec<_> = (0..self.0.len()).collect();
        keys.retain(|key| {
            let (row, preview) = &self.0[*key];
            let texts = preview.iter().map(|(_, fact)| fact).chain([&row.id, &row.facts]);
            has_all(&texts.map(String::as_str).collect::<Vec<_>>().join(" "))
        });
        keys.sort_by_cached_key(|key| !has_all(&self.0[*key].0.id));
        Some(keys)
    }

    fn row(&self, key: usize) -> Row {
        self.0[key].0.clone()
    }

    fn preview(&self, key: usize) -> Vec<(&'static str, String)> {
        self.0[key].1.clone()
    }
}
