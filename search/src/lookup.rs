//! Rows by id or by source, and names that imitate others.

use std::collections::BTreeSet;

use amux_model::{PluginListing, Result};
use tantivy::DocId;

use crate::columns::{Subject, fingerprint};
use crate::{Index, analysis};

/// In shorter names, one edit makes an honest other name.
const LOOKALIKE_FROM: usize = 4;
/// A plugin is worth imitating from this many downloads a week.
const WORTH_IMITATING: u64 = 50;
/// How many times more popular than its imitation it must be.
const FAR_MORE_POPULAR: u64 = 10;

/// One row of the index.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// The configured registry that delivered it.
    pub feed: String,
    /// The row, with the other places where it is listed.
    pub listing: PluginListing,
}

impl Index {
    /// Every row with this id or `REGISTRY:ID`, in order of precedence.
    ///
    /// Other letter case, and then former ids, count only where nothing closer is found.
    pub fn lookup(&self, id: &str) -> Result<Vec<Found>> {
        let qualified = match id.split_once(':') {
            Some((registry, id)) => self.lookup_in(Some(registry), id)?,
            None => Vec::new(),
        };
        if qualified.is_empty() { self.lookup_in(None, id) } else { Ok(qualified) }
    }

    /// Every row whose source has one of these [aliases](amux_model::Source::aliases), in order of
    /// precedence.
    pub fn rows_known_as(&self, aliases: &[String]) -> Result<Vec<Found>> {
        let fingerprints = aliases.iter().map(|alias| fingerprint(Subject::Alias, alias));
        let rows = fingerprints.flat_map(|fingerprint| self.columns.rows_with(fingerprint));
        let rows: BTreeSet<_> = rows.map(|row| (self.traits(row).shelf(), row)).collect();
        let found = |(place, row): (usize, DocId)| {
            Ok(Found { feed: self.shelves()[place].feed.clone(), listing: self.listing(row)? })
        };
        rows.into_iter().filter(|(place, _)| self.is_shown[*place]).map(found).collect()
    }

    /// The rows with this id or `REGISTRY:ID`, in any letter case.
    pub(crate) fn rows_with_id(&self, id: &str) -> Vec<DocId> {
        let qualified =
            id.trim().split_once(':').map(|(registry, id)| self.rows_in(Some(registry), id));
        qualified.filter(|rows| !rows.is_empty()).unwrap_or_else(|| self.rows_in(None, id))
    }

    fn rows_in(&self, registry: Option<&str>, id: &str) -> Vec<DocId> {
        let is_named = |name: &str| registry.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name));
        let is_wanted = |row: &DocId| {
            let place = self.traits(*row).shelf();
            let shelf = &self.shelves()[place];
            self.is_shown[place] && (is_named(&shelf.registry) || is_named(&shelf.feed))
        };
        self.columns.rows_with(fingerprint(Subject::Id, id)).filter(is_wanted).collect()
    }

    fn lookup_in(&self, registry: Option<&str>, id: &str) -> Result<Vec<Found>> {
        let mut rows = Vec::new();
        for row in self.rows_in(registry, id) {
            let place = self.traits(row).shelf();
            let listing = self.listing(row)?;
            let is_former = listing.plugin_id.to_lowercase() != id.trim().to_lowercase();
            let distance = (is_former, listing.plugin_id != id);
            rows.push((
                distance,
                place,
                Found { feed: self.shelves()[place].feed.clone(), listing },
            ));
        }
        rows.sort_by_key(|(distance, place, _)| (*distance, *place));
        let closest = rows.first().map(|(distance, ..)| *distance);
        rows.retain(|(distance, ..)| Some(*distance) == closest);
        Ok(rows.into_iter().map(|(.., found)| found).collect())
    }

    /// A far more popular plugin by another author, whose name is one edit from this one's.
    pub fn lookalike(&self, listing: &PluginListing) -> Result<Option<PluginListing>> {
        let needed = WORTH_IMITATING.max(listing.popularity().saturating_mul(FAR_MORE_POPULAR));
        for name in names(listing).filter(|name| name.chars().count() >= LOOKALIKE_FROM) {
            for row in self.rows_named_like(&analysis::key(&name)) {
                let other = self.listing(row)?;
                if other.popularity() < needed {
                    break;
                }
                let same_author =
                    !other.author.is_empty() && other.author.eq_ignore_ascii_case(&listing.author);
                let is_near = |theirs: String| strsim::osa_distance(&name, &theirs) == 1;
                // One plugin's slug and title often differ by a space, which makes no imitation.
                let is_namesake =
                    names(&other).any(|theirs| names(listing).any(|ours| ours == theirs));
                if !same_author && !is_namesake && names(&other).any(is_near) {
                    return Ok(Some(other));
                }
            }
        }
        Ok(None)
    }

    /// The shown rows with a name at most one typo from `key`, most popular first.
    fn rows_named_like(&self, key: &str) -> Vec<DocId> {
        let names = self.names_near(key, 0).into_iter();
        let mut rows: Vec<_> = names.flat_map(|name| self.rows_named(name)).collect();
        rows.retain(|row| self.is_shown[self.traits(*row).shelf()]);
        rows.sort_unstable_by_key(|row| self.columns.rank.at(*row));
        rows
    }

    fn listing(&self, row: DocId) -> Result<PluginListing> {
        Ok(PluginListing { also_in: self.also_in(row)?, ..self.parse(row)? })
    }
}

fn names(listing: &PluginListing) -> impl Iterator<Item = String> {
    [listing.name.as_str(), listing.slug()].into_iter().map(str::to_lowercase)
}
