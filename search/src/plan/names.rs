//! The query as a whole, taken as a name.

use amux_model::{MAX_ID_BYTES, bare_name};
use rustc_hash::FxHashSet;
use tantivy::DocId;

use super::Plan;
use crate::columns::{Subject, fingerprint};
use crate::weights::{AS_WRITTEN, BRAND, MENTIONED, NAME_NEARLY, NAME_PERHAPS, NAMESAKE, PRODUCT};
use crate::{Index, analysis};

/// In shorter names, one typo makes another name.
const TYPO_FROM: usize = 4;
/// A query of known words this long may still be a name with a typo.
const DISGUISED_TYPO_FROM: usize = 7;
/// How many characters may be missing from a name that is nearly typed.
const NEARLY_TYPED: usize = 2;
/// How many may be missing from one that is only begun.
const BEGUN: usize = 24;

/// What a row earns by the query as a whole.
pub(crate) struct NameMatch {
    pub row: DocId,
    /// A multiple of what a perfect description would earn.
    pub weight: f32,
    pub reason: &'static str,
}

impl Plan {
    /// Finds the rows that the text names, and which of them come first whatever their score.
    pub(super) fn add_exact_names(&mut self, index: &Index, text: &str, key: &str) {
        if text.len() > MAX_ID_BYTES {
            return;
        }
        let rows = |subject, text: &str| -> Vec<_> {
            let rows = index.columns.rows_with(fingerprint(subject, text));
            rows.filter(|row| index.is_shown[index.traits(*row).shelf()]).collect()
        };
        let (by_id, by_name) = (index.rows_with_id(text), rows(Subject::Name, text));
        let is_finished = !is_unfinished(text);
        let by_key = index.names.get(key).filter(|_| is_finished).into_iter();
        self.exact = by_key.flat_map(|name| index.rows_named(name)).collect();
        self.exact.extend(by_id.iter().chain(&by_name));
        self.exact.sort_unstable();
        self.exact.dedup();
        // Anyone can list an official plugin's address under the product's name.
        let is_own = |row: &DocId| by_id.contains(row) || !index.is_copy_of_vouched(*row);
        self.shown_as_named = self.exact.iter().copied().filter(is_own).collect();

        let bare = if is_finished { analysis::key(&bare_name(text)) } else { String::new() };
        let mut namesakes = [self.exact.clone(), rows(Subject::BareName, &bare)].concat();
        namesakes.sort_unstable();
        namesakes.dedup();
        self.add_names(&namesakes, NAMESAKE * share(&namesakes), "exact name");
        self.add_names(&by_name, AS_WRITTEN * share(&namesakes), "exact name");
        let [mut official, private] =
            [Subject::Product, Subject::Private].map(|it| rows(it, &bare));
        self.is_name = !namesakes.is_empty() || !official.is_empty();
        self.add_names(&official, PRODUCT, "official for the name");
        self.add_names(&private, PRODUCT, "your own for the name");
        if official.is_empty() {
            let [brands, mentions] = [Subject::Brand, Subject::Mention].map(|it| rows(it, &bare));
            official = [&*brands, &mentions].concat();
            let most = if private.is_empty() { f32::MAX } else { PRODUCT };
            let weight = |full: f32| (full * share(&official)).min(most);
            self.add_names(&brands, weight(BRAND), "official, and named after the product");
            self.add_names(&mentions, weight(MENTIONED), "official, and names the product");
        }
        if !private.is_empty() {
            official = private;
        }

        // An id that is a plain word is no better than that name under a scope, or the first to
        // claim a word would beat every popular plugin of that name.
        if text.contains(['/', '@', '.', ':']) && !by_id.is_empty() {
            self.leaders = by_id;
            return;
        }
        let closest = if by_name.is_empty() { self.exact.clone() } else { by_name };
        let Some(first) = closest.first().copied() else { return };
        let same: FxHashSet<_> = index.duplicates(first).chain([first]).collect();
        let is_same = |row: &DocId| same.contains(row);
        // `slack-mcp` is a name of its own, which the official `slack` has no claim to.
        official.retain(|row| bare == key || self.exact.binary_search(row).is_ok());
        let is_contested = !official.is_empty() && !official.iter().any(is_same);
        if closest.iter().all(is_same) && !is_contested {
            self.leaders = closest;
        }
    }

    pub(super) fn add_near_names(
        &mut self,
        index: &Index,
        text: &str,
        key: &str,
        has_strange_word: bool,
    ) {
        if key.is_empty() || text.len() > MAX_ID_BYTES {
            return;
        }
        self.is_one_known_word =
            !has_strange_word && !text.trim().contains(|c: char| !c.is_alphanumeric());
        let nearly = if self.is_one_known_word { NAME_PERHAPS } else { NAME_NEARLY };
        let mut names = Vec::new();
        let mut add = |found: Vec<_>, weight: f32, reason| {
            names.extend(found.into_iter().map(|name| (name, weight, reason)));
        };
        let continued =
            if self.exact.is_empty() { nearly } else { NAME_PERHAPS * share(&self.exact) / 2.0 };
        add(index.names_continuing(key, NEARLY_TYPED), continued, "name is nearly typed");
        if is_unfinished(text) {
            add(Vec::from_iter(index.names.get(key)), NAME_PERHAPS, "name is begun");
        }
        let typo_from = if has_strange_word { TYPO_FROM } else { DISGUISED_TYPO_FROM };
        if self.exact.is_empty() && key.chars().count() >= typo_from {
            // A slip in the first letter rarely leaves known words, and is the slowest to look for.
            let trusted = usize::from(!has_strange_word);
            add(index.names_near(key, trusted), nearly, "name is one typo away");
            if has_strange_word {
                add(index.names_continuing(key, BEGUN), NAME_PERHAPS, "name is begun");
            }
        }
        // A row counts for the first reason that finds it, and a namesake for none of these.
        let mut near = Vec::new();
        for (name, weight, reason) in names {
            near.extend(index.rows_named(name).map(|row| NameMatch { row, weight, reason }));
        }
        near.sort_by_key(|it| it.row);
        near.dedup_by_key(|it| it.row);
        self.names.sort_by_key(|it| it.row);
        near.retain(|it| self.name_matches(it.row).is_empty());
        self.is_name |= !near.is_empty();
        self.names.extend(near);
    }

    /// What `row` earns by its name.
    pub fn name_matches(&self, row: DocId) -> &[NameMatch] {
        let rest = &self.names[self.names.partition_point(|it| it.row < row)..];
        &rest[..rest.partition_point(|it| it.row == row)]
    }

    fn add_names(&mut self, rows: &[DocId], weight: f32, reason: &'static str) {
        self.names.extend(rows.iter().map(|&row| NameMatch { row, weight, reason }));
    }
}

/// The more rows share a name, the likelier it is to be a common word.
fn share(rows: &[DocId]) -> f32 {
    (rows.len() as f32).sqrt().recip()
}

/// `slack-` is on its way to a longer name.
fn is_unfinished(text: &str) -> bool {
    text.ends_with(['-', '_'])
}
