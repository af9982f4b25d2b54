//! From a query to a page: match, order, merge duplicates, then cut.

use amux_model::{Error, PluginRef, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tantivy::DocId;

use crate::duplicates::Merger;
use crate::filter::{Filter, Traits};
use crate::plan::{Exactness, Plan};
use crate::scan::{Candidate, RowSet, explain, scan};
use crate::weights::FEEDBACK_WINDOW;
use crate::{Facets, Hit, Index, Page, Query, Sort, feedback};

/// How many other places one result names.
const MAX_ALSO_IN: usize = 20;

/// One query being answered.
struct Search<'a> {
    index: &'a Index,
    query: &'a Query,
    filter: Filter<'a>,
    plan: Plan,
    /// The rows that the text names exactly.
    named: Vec<DocId>,
    /// The rows that match the text, if there is one.
    matches: Option<RowSet>,
    /// How many results it takes to fill the page.
    depth: usize,
}

impl Index {
    /// Searches, or browses if the query has no text.
    pub fn search(&self, query: &Query) -> Result<Page> {
        query.check()?;
        let plan = query.text.as_ref().map(|text| Plan::new(self, text)).transpose()?;
        let plan = plan.unwrap_or_default();
        let mut search = Search {
            index: self,
            query,
            filter: Filter::new(self, query)?,
            named: plan.exact.iter().map(|(row, _)| *row).collect(),
            plan,
            matches: None,
            depth: query.offset.saturating_add(query.clamped_limit()),
        };
        let results = match (&query.text, query.sort) {
            (Some(_), None) => search.by_relevance()?,
            (_, sort) => search.in_order(sort.unwrap_or(Sort::Downloads))?,
        };
        let (total, facets) = query.facets.then(|| search.count()).unzip();
        Ok(Page { results, total, facets })
    }

    /// The other places where `row` is listed.
    pub(crate) fn also_in(&self, row: DocId) -> Result<Vec<PluginRef>> {
        self.duplicates(row).take(MAX_ALSO_IN).map(|other| self.parse(other)).collect()
    }
}

impl Search<'_> {
    #[inline]
    fn admits(&self, row: DocId) -> bool {
        self.matches.as_ref().is_none_or(|matches| matches.contains(row)) && self.filter.admits(row)
    }

    fn merger(&self) -> Merger<'_, impl Fn(DocId) -> bool> {
        Merger::new(self.index, |row| self.admits(row), &self.named)
    }

    fn by_relevance(&mut self) -> Result<Vec<Hit>> {
        // Duplicates take up places, and how many is only known afterwards.
        let mut wanted = self.depth.saturating_add(self.depth / 2).max(FEEDBACK_WINDOW);
        loop {
            let (mut ranked, matches) = scan(self.index, &self.plan, &self.filter, wanted)?;
            self.matches = Some(matches);
            let is_a_name =
                |best: &Candidate| best.is_named_by_all_words || best.exactness > Exactness::None;
            if self.plan.words > 1 && !ranked.first().is_some_and(is_a_name) {
                feedback::apply(self.index, &mut ranked, &self.plan.asked);
            }
            let (mut merger, mut seen) = (self.merger(), FxHashSet::default());
            let shown = ranked.iter().map(|best| (merger.shown_as(best.row), best));
            let shown: Vec<_> =
                shown.filter(|(row, _)| seen.insert(*row)).take(self.depth).collect();
            if shown.len() == self.depth || ranked.len() < wanted {
                let page = shown.into_iter().skip(self.query.offset);
                return page.map(|(row, best)| self.hit(row, Some(best))).collect();
            }
            wanted = wanted.saturating_mul(4);
        }
    }

    fn in_order(&mut self, sort: Sort) -> Result<Vec<Hit>> {
        if self.query.text.is_some() {
            self.matches = Some(scan(self.index, &self.plan, &self.filter, 1)?.1);
        }
        let order = match sort {
            Sort::Downloads => &self.index.columns.by_downloads,
            Sort::Updated => &self.index.columns.by_updated,
            Sort::Name => &self.index.columns.by_name,
        };
        let mut merger = self.merger();
        let shown = order.iter().filter(|row| self.admits(*row) && merger.shown_as(*row) == *row);
        shown.take(self.depth).skip(self.query.offset).map(|row| self.hit(row, None)).collect()
    }

    fn hit(&self, row: DocId, scored: Option<&Candidate>) -> Result<Hit> {
        let mut json = self.index.json(row)?;
        add_field(&mut json, "alsoIn", &self.index.also_in(row)?)?;
        if let Some(candidate) = scored.filter(|_| self.query.explain) {
            add_field(&mut json, "explain", &explain(self.index, &self.plan, candidate)?)?;
        }
        Hit::new(json)
    }

    /// A merged result counts for every value that any of its rows has, since a filter on that
    /// value would find it.
    fn count(&self) -> (usize, Facets) {
        let mut merger = self.merger();
        let mut alone = FxHashMap::<Traits, usize>::default();
        let mut merged = Vec::new();
        let mut count = |row| {
            if !self.filter.admits(row) {
            } else if self.index.has_duplicates(row) {
                merged.push((merger.shown_as(row), self.index.traits(row)));
            } else {
                *alone.entry(self.index.traits(row)).or_default() += 1;
            }
        };
        match &self.matches {
            Some(matches) => matches.each_between(0, self.index.rows().next_multiple_of(64), count),
            None => (0..self.index.rows()).for_each(&mut count),
        }
        let mut kinds: FxHashMap<Vec<Traits>, usize> =
            alone.into_iter().map(|(traits, results)| (vec![traits], results)).collect();
        merged.sort_by_key(|(shown, _)| *shown);
        for rows in merged.chunk_by(|a, b| a.0 == b.0) {
            *kinds.entry(rows.iter().map(|(_, traits)| *traits).collect()).or_default() += 1;
        }
        let mut facets = Facets::default();
        for (rows, results) in &kinds {
            facets.count(self.index, rows, *results);
        }
        (kinds.values().sum(), facets)
    }
}

/// Adds a list to a JSON object, unless it is empty.
fn add_field(object: &mut String, name: &str, list: &[impl Serialize]) -> Result<()> {
    if !list.is_empty() {
        let list = serde_json::to_string(list).map_err(Error::internal)?;
        object.pop();
        object.extend([",\"", name, "\":", &list, "}"]);
    }
    Ok(())
}
