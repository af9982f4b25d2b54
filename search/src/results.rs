//! From a query to a page: match, order, merge duplicates, then cut.

use amux_model::{Error, PluginRef, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tantivy::DocId;

use crate::duplicates::Merger;
use crate::filter::{Filter, RowSet, Traits};
use crate::plan::Plan;
use crate::rank::{Candidate, Ranking};
use crate::weights::MODEL_ROWS;
use crate::{Facets, Hit, Index, Page, Query, Reranker, ScorePart, Sort};

/// How many other places one result names.
const MAX_ALSO_IN: usize = 20;

/// One query being answered.
struct Search<'a> {
    index: &'a Index,
    query: &'a Query,
    /// How many results it takes to fill the page.
    depth: usize,
}

impl Index {
    /// Searches, or browses if the query has no text.
    pub fn search(&self, query: &Query) -> Result<Page> {
        self.search_with(query, None)
    }

    /// The same, with a model to reorder the best results of a query that describes a need.
    pub fn search_with(&self, query: &Query, model: Option<&dyn Reranker>) -> Result<Page> {
        query.check()?;
        let depth = query.offset.saturating_add(query.clamped_limit());
        let (search, filter) = (Search { index: self, query, depth }, Filter::new(self, query)?);
        let Some(text) = &query.text else {
            let admits = |row| filter.admits(row);
            let results = search.in_order(query.sort.unwrap_or(Sort::Downloads), admits, &[])?;
            let rows = (0..self.rows()).filter(|row| admits(*row));
            let (total, facets) = query.facets.then(|| search.count(rows, admits, &[])).unzip();
            return Ok(Page { results, total, facets });
        };
        let plan = Plan::new(self, text)?;
        let ranking = Ranking::new(self, &plan, &filter)?;
        let results = if let Some(sort) = query.sort {
            let mut relevant = RowSet::new(self.rows());
            ranking.rows().for_each(|row| relevant.insert(row));
            search.in_order(sort, |row| relevant.contains(row), &plan.shown_as_named)?
        } else {
            let mut head = ranking.head();
            if let Some(model) = model.filter(|_| plan.is_need() && query.offset < MODEL_ROWS) {
                ranking.rerank(&mut head, text, model)?;
            }
            search.by_relevance(&ranking, head)?
        };
        let count =
            || search.count(ranking.rows(), |row| ranking.contains(row), &plan.shown_as_named);
        let (total, facets) = query.facets.then(count).unzip();
        Ok(Page { results, total, facets })
    }

    /// The other places where `row` is listed.
    pub(crate) fn also_in(&self, row: DocId) -> Result<Vec<PluginRef>> {
        self.duplicates(row).take(MAX_ALSO_IN).map(|other| self.parse(other)).collect()
    }
}

impl Search<'_> {
    fn by_relevance(&self, ranking: &Ranking, head: Vec<Candidate>) -> Result<Vec<Hit>> {
        let mut merger =
            Merger::new(self.index, |row| ranking.contains(row), &ranking.plan.shown_as_named);
        let mut seen = FxHashSet::default();
        let tail = std::iter::once_with(|| sorted_lazily(ranking.tail(), self.depth)).flatten();
        let shown = head.into_iter().chain(tail).map(|best| (merger.shown_as(best.row), best));
        let page = shown.filter(|(row, _)| seen.insert(*row)).take(self.depth);
        let page: Vec<_> = page.skip(self.query.offset).collect();
        self.index.prefetch_json(page.iter().map(|(row, _)| *row));
        let hit = |(row, best)| {
            let parts = self.query.explain.then(|| ranking.explain(&best)).transpose()?;
            self.hit(row, &parts.unwrap_or_default())
        };
        page.into_iter().map(hit).collect()
    }

    /// `named` are the sorted rows that the text names exactly.
    fn in_order(
        &self,
        sort: Sort,
        admits: impl Fn(DocId) -> bool,
        named: &[DocId],
    ) -> Result<Vec<Hit>> {
        let order = match sort {
            Sort::Downloads => &self.index.columns.by_downloads,
            Sort::Updated => &self.index.columns.by_updated,
            Sort::Name => &self.index.columns.by_name,
        };
        let mut merger = Merger::new(self.index, &admits, named);
        let shown = order.iter().filter(|row| admits(*row) && merger.shown_as(*row) == *row);
        shown.take(self.depth).skip(self.query.offset).map(|row| self.hit(row, &[])).collect()
    }

    fn hit(&self, row: DocId, explanation: &[ScorePart]) -> Result<Hit> {
        let mut json = self.index.json(row)?.to_owned();
        add_field(&mut json, "alsoIn", &self.index.also_in(row)?)?;
        add_field(&mut json, "explain", explanation)?;
        Ok(Hit(json))
    }

    /// Counts `rows`, which are those that `admits` accepts. A merged result counts for every
    /// value that any of its rows has, since a filter on that value would find it.
    fn count(
        &self,
        rows: impl Iterator<Item = DocId>,
        admits: impl Fn(DocId) -> bool,
        named: &[DocId],
    ) -> (usize, Facets) {
        let mut merger = Merger::new(self.index, admits, named);
        let mut alone = FxHashMap::<Traits, usize>::default();
        let mut merged = Vec::new();
        for row in rows {
            if self.index.has_duplicates(row) {
                merged.push((merger.shown_as(row), self.index.traits(row)));
            } else {
                *alone.entry(self.index.traits(row)).or_default() += 1;
            }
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

/// The candidates, best first. Only `batch` of them are sorted at a time, and then twice as many.
fn sorted_lazily(mut rest: Vec<Candidate>, mut batch: usize) -> impl Iterator<Item = Candidate> {
    let next_batch = move || {
        batch = batch.saturating_mul(2);
        let start = rest.len().saturating_sub(batch);
        if start > 0 {
            rest.select_nth_unstable_by(start, |a, b| b.best_first(a));
        }
        let mut best = rest.split_off(start);
        best.sort_unstable_by(Candidate::best_first);
        (!best.is_empty()).then_some(best)
    };
    std::iter::from_fn(next_batch).flatten()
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
