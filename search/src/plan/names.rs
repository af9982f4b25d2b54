//! The query as a whole, taken as a name.

use amux_model::MAX_ID_BYTES;
use tantivy::DocId;

use super::Plan;
use crate::Index;
use crate::columns::{Subject, fingerprint};
use crate::weights::{NAME_NEARLY, NAME_PERHAPS};

/// In shorter names, one typo makes another name.
const TYPO_FROM: usize = 4;
/// A query of known words this long may still be a name with a typo.
const DISGUISED_TYPO_FROM: usize = 7;
/// How many characters may be missing from a name that is nearly typed.
const NEARLY_TYPED: usize = 2;
/// How many may be missing from one that is only begun.
const BEGUN: usize = 24;

/// How closely a query names a row. A closer one comes first, whatever its score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exactness {
    #[default]
    None,
    /// Its name, but for spaces, punctuation and accents.
    Key,
    /// Its name, but for letter case.
    Name,
    /// Its id, but for letter case.
    Id,
}

/// A row whose name the query nearly is.
pub(crate) struct NearName {
    pub row: DocId,
    pub points: f32,
    pub why: &'static str,
}

impl Plan {
    pub(super) fn add_exact_names(&mut self, index: &Index, text: &str, key: &str) {
        if text.len() > MAX_ID_BYTES {
            return;
        }
        // An id that is a plain word is no better than that name under a scope, or the first to
        // claim a word would beat every popular plugin of that name.
        let is_qualified = text.contains(['/', '@', '.']);
        let id = if is_qualified { Exactness::Id } else { Exactness::Name };
        for (subject, exactness) in [(Subject::Id, id), (Subject::Name, Exactness::Name)] {
            let rows = index.columns.rows_with(fingerprint(subject, text));
            self.exact.extend(rows.map(|row| (row, exactness)));
        }
        if let Some(name) = index.names.get(key).filter(|_| !is_unfinished(text)) {
            self.exact.extend(index.rows_named(name).map(|row| (row, Exactness::Key)));
        }
        self.exact.sort_unstable_by_key(|(row, exactness)| (*row, std::cmp::Reverse(*exactness)));
        self.exact.dedup_by_key(|(row, _)| *row);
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
        let is_one_known_word =
            !has_strange_word && !text.trim().contains(|c: char| !c.is_alphanumeric());
        let nearly = if is_one_known_word { NAME_PERHAPS } else { NAME_NEARLY };
        let mut names = Vec::new();
        let mut add = |found: Vec<_>, weight: f32, why| {
            names.extend(found.into_iter().map(|name| (name, weight * self.worth, why)));
        };
        add(index.names_continuing(key, NEARLY_TYPED), nearly, "nearly typed");
        if is_unfinished(text) {
            add(Vec::from_iter(index.names.get(key)), NAME_PERHAPS, "begun");
        }
        let typo_from = if has_strange_word { TYPO_FROM } else { DISGUISED_TYPO_FROM };
        if self.exact.is_empty() && key.chars().count() >= typo_from {
            add(index.names_near(key), nearly, "one typo away");
            if has_strange_word {
                add(index.names_continuing(key, BEGUN), NAME_PERHAPS, "begun");
            }
        }
        // A name counts for the first reason that finds it.
        names.sort_by_key(|(name, ..)| *name);
        names.dedup_by_key(|(name, ..)| *name);
        for (name, points, why) in names {
            self.near.extend(index.rows_named(name).map(|row| NearName { row, points, why }));
        }
        self.near.sort_by_key(|near| near.row);
    }
}

/// `slack-` is on its way to a longer name.
fn is_unfinished(text: &str) -> bool {
    text.ends_with(['-', '_'])
}
