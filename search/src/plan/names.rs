//! The query as a whole, taken as a name.

use amux_model::{MAX_ID_BYTES, Result};
use tantivy::postings::TermInfo;

use super::{Clause, Place, Plan};
use crate::Index;
use crate::columns::{Subject, fingerprint};
use crate::index::damaged;
use crate::scan::each_row;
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

impl Plan {
    pub(super) fn add_exact_names(&mut self, index: &Index, text: &str, key: &str) -> Result<()> {
        if text.len() > MAX_ID_BYTES {
            return Ok(());
        }
        // An id that is a plain word is no better than that name under a scope, or the first to
        // claim a word would beat every popular plugin of that name.
        let is_qualified = text.contains(['/', '@', '.']);
        let id = if is_qualified { Exactness::Id } else { Exactness::Name };
        for (subject, exactness) in [(Subject::Id, id), (Subject::Name, Exactness::Name)] {
            let rows = index.columns.rows_with(fingerprint(subject, text));
            self.exact.extend(rows.map(|row| (row, exactness)));
        }
        if !is_unfinished(text)
            && let Some(term) = index.name_keys.terms().get(key).map_err(damaged)?
        {
            each_row(&index.name_keys, &term, |row| self.exact.push((row, Exactness::Key)))?;
        }
        self.exact.sort_unstable_by_key(|(row, exactness)| (*row, std::cmp::Reverse(*exactness)));
        self.exact.dedup_by_key(|(row, _)| *row);
        Ok(())
    }

    pub(super) fn add_near_names(
        &mut self,
        index: &Index,
        text: &str,
        key: &str,
        has_strange_word: bool,
    ) -> Result<()> {
        if key.is_empty() || text.len() > MAX_ID_BYTES {
            return Ok(());
        }
        let is_unfinished = is_unfinished(text);
        let is_one_known_word =
            !has_strange_word && !text.trim().contains(|c: char| !c.is_alphanumeric());
        let nearly_typed = if is_one_known_word { NAME_PERHAPS } else { NAME_NEARLY };
        self.add_names(index.names_continuing(key, NEARLY_TYPED)?, nearly_typed, "nearly typed");
        if is_unfinished {
            let same = index.name_keys.terms().get(key).map_err(damaged)?;
            self.add_names(same, NAME_PERHAPS, "begun");
        }
        if !self.exact.is_empty() {
            return Ok(());
        }
        let length = key.chars().count();
        if has_strange_word && length >= TYPO_FROM {
            self.add_names(index.names_near(key)?, NAME_NEARLY, "one typo away");
            self.add_names(index.names_continuing(key, BEGUN)?, NAME_PERHAPS, "begun");
        } else if length >= DISGUISED_TYPO_FROM {
            let points = if is_one_known_word { NAME_PERHAPS } else { NAME_NEARLY };
            self.add_names(index.names_near(key)?, points, "one typo away");
        }
        Ok(())
    }

    /// A name counts for the first reason that finds it.
    fn add_names(&mut self, names: impl IntoIterator<Item = TermInfo>, weight: f32, why: &str) {
        let known = self.clauses.len();
        for term in names {
            let is_same = |clause: &Clause| clause.place == Place::NameKeys && clause.term == term;
            if !self.clauses[..known].iter().any(is_same) {
                let (points, label) = (weight * self.worth, why.to_owned());
                self.clauses.push(Clause {
                    place: Place::NameKeys,
                    term,
                    points,
                    answers: 0,
                    label,
                });
            }
        }
    }
}

/// `slack-` is on its way to a longer name.
fn is_unfinished(text: &str) -> bool {
    text.ends_with(['-', '_'])
}
