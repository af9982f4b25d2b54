//! Which rows a query lets through, and how many have each value.

use std::collections::BTreeMap;

use amux_model::{Agent, Category, Error, Format, PluginListing, Result, unknown_name};
use tantivy::DocId;

use crate::index::damaged;
use crate::scan::each_row;
use crate::{Facets, Index, Query, analysis};

const AGENTS: usize = 0;
const FORMATS: usize = 24;
const CATEGORIES: usize = 36;
const SHELF: usize = 44;
const _: () = assert!(Agent::ALL.len() <= FORMATS && FORMATS + Format::ALL.len() <= CATEGORIES);

/// A bit for each of a row's agents, formats and category, and above them its shelf.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Traits(pub u64);

impl Traits {
    pub const MAX_SHELVES: usize = 1 << (64 - SHELF);

    pub fn of(shelf: usize, listing: &PluginListing) -> Self {
        let category = listing.category.as_deref().and_then(Category::of_label);
        let flags = agent_bits(&listing.agents) | format_bits(&listing.formats);
        Self((shelf as u64) << SHELF | flags | category_bit(category))
    }

    pub fn shelf(self) -> usize {
        (self.0 >> SHELF) as usize
    }
}

fn agent_bits(agents: &[Agent]) -> u64 {
    agents.iter().fold(0, |bits, agent| bits | 1 << (AGENTS + *agent as usize))
}

fn format_bits(formats: &[Format]) -> u64 {
    formats.iter().fold(0, |bits, format| bits | 1 << (FORMATS + *format as usize))
}

fn category_bit(category: Option<Category>) -> u64 {
    category.map_or(0, |category| 1 << (CATEGORIES + category as usize))
}

/// A set of rows.
pub(crate) struct RowSet(Vec<u64>);

impl RowSet {
    pub fn new(rows: u32) -> Self {
        Self(vec![0; rows.div_ceil(64) as usize])
    }

    #[inline]
    pub fn insert(&mut self, row: DocId) {
        self.0[row as usize / 64] |= 1 << (row % 64);
    }

    #[inline]
    pub fn contains(&self, row: DocId) -> bool {
        self.0[row as usize / 64] >> (row % 64) & 1 == 1
    }
}

/// A query's filters, ready to be tried on rows.
pub(crate) struct Filter<'a> {
    index: &'a Index,
    is_wanted_shelf: Vec<bool>,
    /// The bits of the wanted agents, formats and category. A row needs one bit of each that has any.
    wanted: [u64; 3],
    tagged: Option<RowSet>,
    /// Whether the query has any filter.
    pub narrows: bool,
    /// Whether it admits every row, so that none needs to be looked at.
    pub is_open: bool,
    /// The bits of the agents whose rows rank first; 0 if all rank alike.
    pub preferred: u64,
}

impl<'a> Filter<'a> {
    pub fn new(index: &'a Index, query: &Query) -> Result<Self> {
        let common = query.category.as_ref().and_then(|label| label.parse().ok());
        let own = query.category.as_ref().filter(|_| common.is_none());
        let is_named = |name: &String| {
            query.registry.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(name))
        };
        let shelves = index.shelves().iter().zip(&index.is_shown);
        let is_wanted_shelf: Vec<_> = shelves
            .map(|(shelf, shown)| *shown && (is_named(&shelf.registry) || is_named(&shelf.feed)))
            .collect();
        let agents = agent_bits(&query.agents);
        let wanted = [agents, format_bits(&query.formats()), category_bit(common)];
        let narrows = wanted != [0; 3] || own.is_some() || query.registry.is_some();
        Ok(Self {
            index,
            narrows,
            is_open: !narrows && !is_wanted_shelf.contains(&false),
            is_wanted_shelf,
            wanted,
            tagged: own.map(|label| tagged(index, label)).transpose()?,
            preferred: if agents == 0 { agent_bits(&query.preferred_agents) } else { 0 },
        })
    }

    #[inline]
    pub fn admits(&self, row: DocId) -> bool {
        if self.is_open {
            return true;
        }
        let traits = self.index.traits(row);
        self.is_wanted_shelf[traits.shelf()]
            && self.wanted.iter().all(|bits| *bits == 0 || traits.0 & bits != 0)
            && self.tagged.as_ref().is_none_or(|tagged| tagged.contains(row))
    }
}

/// The rows in a registry's own category. Any label may be one, so only a near miss is refused.
fn tagged(index: &Index, label: &str) -> Result<RowSet> {
    let tags = index.tag_keys()?;
    let mut rows = RowSet::new(index.rows());
    if let Some(term) = tags.terms().get(analysis::key(label)).map_err(damaged)? {
        each_row(&tags, &term, |row| rows.insert(row))?;
    } else if amux_model::nearest(label, Category::NAMES.iter().copied()).is_some() {
        return Err(Error::validation(unknown_name("category", label, Category::NAMES)));
    }
    Ok(rows)
}

impl Index {
    #[inline]
    pub(crate) fn traits(&self, row: DocId) -> Traits {
        Traits(self.columns.traits.at(row))
    }
}

impl Facets {
    /// Counts `results` results, each of which stands for rows with these traits.
    pub(crate) fn count(&mut self, index: &Index, rows: &[Traits], results: usize) {
        let bits = rows.iter().fold(0, |bits, traits| bits | traits.0);
        let add = |counts: &mut BTreeMap<String, usize>, names: &[&str], first: usize| {
            for (_, name) in names.iter().enumerate().filter(|(n, _)| bits >> (first + n) & 1 == 1)
            {
                *counts.entry((*name).to_owned()).or_default() += results;
            }
        };
        add(&mut self.agents, Agent::NAMES, AGENTS);
        add(&mut self.formats, Format::NAMES, FORMATS);
        add(&mut self.categories, Category::NAMES, CATEGORIES);
        let mut registries: Vec<_> =
            rows.iter().map(|traits| &index.shelves()[traits.shelf()].registry).collect();
        registries.sort();
        registries.dedup();
        for registry in registries {
            *self.registries.entry(registry.clone()).or_default() += results;
        }
    }
}
