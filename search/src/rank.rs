//! Scores the rows that match, and decides which of them are relevant.
//!
//! Words pick a shortlist, and meaning and names add to it. Each row on it scores
//! `(words + meaning + name) × standing`. The other relevant rows follow, scored by single words,
//! and are only worked out for a caller who pages that far, counts or sorts.

use std::cmp::Ordering;

use amux_model::Result;
use tantivy::DocId;

use crate::columns::prefetch;
use crate::filter::Filter;
use crate::meaning::offer_similar;
use crate::plan::{FULL_COVERAGE, Plan};
use crate::scan::{Match, Tally, scan};
use crate::top::Top;
use crate::weights::{
    self, BEST_SENTENCE, COVERS_ENOUGH, COVERS_SOME, SHORTLIST_BY_MEANING, SHORTLIST_BY_WORDS,
    SIMILAR_ENOUGH,
};
use crate::{Index, Query};

/// How many rows' vectors are loaded at a time.
const PREFETCHED: usize = 256;

/// A row in a higher tier comes first, whatever its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    /// None of the user's agents can use it.
    Unusable,
    Rest,
    Shortlist,
    /// The query is its qualified id, or a name that only it has.
    Leader,
}

/// A relevant row.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub row: DocId,
    pub tier: Tier,
    pub score: f32,
    /// What it earned by meaning, before standing.
    pub meaning: f32,
    /// What it earned by pairs of words, before standing.
    pub pairs: f32,
    /// The part of `score` that the ranking model added.
    pub from_model: f32,
    pub tally: Tally,
    standing_rank: u32,
}

impl Candidate {
    pub fn best_first(&self, other: &Self) -> Ordering {
        let by_score = other.tier.cmp(&self.tier).then(other.score.total_cmp(&self.score));
        by_score.then(self.standing_rank.cmp(&other.standing_rank))
    }
}

struct Shortlisted {
    found: Match,
    similarity: f32,
}

/// One query's matches, and the scale on which they are judged.
pub(crate) struct Ranking<'a> {
    pub index: &'a Index,
    pub plan: &'a Plan,
    /// The rows that have any word and pass the filter, in order.
    matches: Vec<Match>,
    /// In order of rows.
    shortlist: Vec<Shortlisted>,
    /// The bits of the agents that a row should suit; 0 if it does not matter.
    preferred: u64,
    /// Whether the rows that the query names keep their place even if they suit none of those.
    spares_named: bool,
    /// What a similarity of 1 earns.
    pub meaning_points: f32,
    best_coverage: f32,
    /// The similarity that makes up for missing words.
    similar_enough: f32,
}

impl<'a> Ranking<'a> {
    pub fn new(index: &'a Index, plan: &'a Plan, filter: &Filter) -> Result<Self> {
        let mut ranking = Self::among(index, plan, filter)?;
        // A filter must not lower the bar, or it would find more rows than its facet counts.
        if filter.narrows {
            let all = Self::among(index, plan, &Filter::new(index, &Query::default())?)?;
            (ranking.best_coverage, ranking.similar_enough) =
                (all.best_coverage, all.similar_enough);
        }
        Ok(ranking)
    }

    fn among(index: &'a Index, plan: &'a Plan, filter: &Filter) -> Result<Self> {
        let named = || plan.names.iter().map(|it| it.row).filter(|row| filter.admits(*row));
        let mut similar = Top::new(SHORTLIST_BY_MEANING);
        if let Some(probe) = plan.probe.as_ref().filter(|_| plan.is_understood()) {
            let compared = weights::rows_compared(plan, index.rows());
            offer_similar(index, probe, filter, compared, weights::finds_from(plan), &mut similar);
        }
        let mut rows: Vec<_> = named().chain(similar.rows()).collect();
        rows.sort_unstable();
        let mut ranking = Self {
            index,
            plan,
            matches: scan(index, plan, filter, &rows)?,
            shortlist: Vec::new(),
            preferred: filter.preferred,
            spares_named: false,
            meaning_points: 0.0,
            best_coverage: 0.0,
            similar_enough: 0.0,
        };
        // Whoever types a plugin's name wants that plugin, even if it is for another agent.
        // An ordinary word is no such name, though some plugin is sure to have it.
        let is_ordinary = plan.is_one_known_word && plan.probe.is_some();
        ranking.spares_named =
            !is_ordinary && plan.is_name && !named().any(|row| ranking.is_usable(row));
        rows.extend(ranking.best_by_words());
        rows.sort_unstable();
        rows.dedup();
        prefetch(rows.iter().map(|row| index.code(*row).as_slice()));
        plan.pairs.prefetch(index, &rows);
        let entry =
            |row| Shortlisted { found: ranking.match_of(row), similarity: ranking.similarity(row) };
        ranking.shortlist = rows.into_iter().map(entry).collect();
        let best = ranking.shortlist.iter().map(|it| it.similarity).fold(0.0, f32::max);
        ranking.similar_enough = SIMILAR_ENOUGH * best;
        Ok(ranking)
    }

    /// Also sets the scale, from the best that any row earns by words.
    fn best_by_words(&mut self) -> impl Iterator<Item = DocId> + use<> {
        let (mut top, mut points, mut coverage) = (Top::new(SHORTLIST_BY_WORDS), 0, 0);
        let (plan, standings) = (self.plan, self.index.columns.standing.cells());
        for Match { row, tally } in &self.matches {
            // Points are in the order of their bits, and integers are quicker to compare.
            (points, coverage) = (tally.points.to_bits().max(points), tally.coverage.max(coverage));
            let earned =
                tally.points + f32::from(plan.is_answered(*tally)) * plan.whole_name_points;
            let score = earned * f32::from_le_bytes(standings[*row as usize]);
            if score >= top.bar() {
                top.offer(self.index, *row, if self.is_usable(*row) { score } else { 0.0 });
            }
        }
        let points = if points == 0 { plan.worth } else { f32::from_bits(points) };
        self.meaning_points = weights::meaning_points(plan, points);
        self.best_coverage = coverage.clamp(1, FULL_COVERAGE).into();
        top.rows()
    }

    /// The first results, best first. No row outside them ranks above any of them.
    pub fn head(&self) -> Vec<Candidate> {
        let mut head: Vec<_> = self.shortlisted().filter(|it| it.tier >= Tier::Shortlist).collect();
        head.sort_unstable_by(Candidate::best_first);
        head
    }

    /// All other results, in no order.
    pub fn tail(&self) -> Vec<Candidate> {
        let mut tail: Vec<_> = self.shortlisted().filter(|it| it.tier < Tier::Shortlist).collect();
        for found in self.rest() {
            tail.push(if self.is_usable(found.row) {
                self.candidate(*found, Tier::Rest, 0.0, 0.0)
            } else {
                self.candidate(*found, Tier::Unusable, self.similarity(found.row), 0.0)
            });
        }
        tail
    }

    /// The rows of all results, in no order.
    pub fn rows(&self) -> impl Iterator<Item = DocId> {
        let shortlisted = self.shortlist.iter().filter(|it| self.stays_shortlisted(it));
        shortlisted.map(|it| &it.found).chain(self.rest()).map(|it| it.row)
    }

    /// Whether `row` is among the results.
    pub fn contains(&self, row: DocId) -> bool {
        match self.shortlist.binary_search_by_key(&row, |it| it.found.row) {
            Ok(place) => self.stays_shortlisted(&self.shortlist[place]),
            Err(_) => self.is_in_tail(&self.match_of(row)),
        }
    }

    /// What a name match of weight 1 earns: about as much as a perfect description.
    pub fn name_points(&self) -> f32 {
        (self.plan.worth + self.meaning_points).max(1.0)
    }

    fn shortlisted(&self) -> impl Iterator<Item = Candidate> {
        let relevant = self.shortlist.iter().filter(|it| self.stays_shortlisted(it));
        relevant.map(|Shortlisted { found, similarity }| {
            let to_sentences =
                self.plan.sentences.iter().map(|it| self.index.similarity(it, found.row));
            let to_closest = to_sentences.reduce(f32::max).unwrap_or(*similarity);
            let similarity = similarity + BEST_SENTENCE * (to_closest - similarity);
            let pairs = self.plan.pairs.points(self.index, found.row);
            self.candidate(*found, self.tier(found.row), similarity, pairs)
        })
    }

    /// The relevant rows that are not on the shortlist.
    fn rest(&self) -> impl Iterator<Item = &Match> {
        self.matches.chunks(PREFETCHED).flat_map(|batch| {
            let is_doubtful =
                |it: &&Match| (COVERS_SOME..COVERS_ENOUGH).contains(&self.coverage(it));
            prefetch(batch.iter().filter(is_doubtful).map(|it| self.index.code(it.row).as_slice()));
            batch.iter().filter(|it| self.is_in_tail(it))
        })
    }

    fn tier(&self, shortlisted: DocId) -> Tier {
        if self.plan.leaders.contains(&shortlisted) {
            Tier::Leader
        } else if self.is_usable(shortlisted) || self.spares_named && self.is_named(shortlisted) {
            Tier::Shortlist
        } else {
            Tier::Unusable
        }
    }

    fn stays_shortlisted(&self, Shortlisted { found, similarity, .. }: &Shortlisted) -> bool {
        self.is_relevant(found, || *similarity) || self.is_named(found.row)
    }

    fn is_named(&self, row: DocId) -> bool {
        !self.plan.name_matches(row).is_empty()
    }

    #[inline]
    fn is_in_tail(&self, found: &Match) -> bool {
        self.coverage(found) >= COVERS_SOME
            && self.shortlist.binary_search_by_key(&found.row, |it| it.found.row).is_err()
            && self.is_relevant(found, || self.similarity(found.row))
    }

    /// A row must have most of the words that the best one has, or be close in meaning.
    fn is_relevant(&self, found: &Match, similarity: impl Fn() -> f32) -> bool {
        match self.coverage(found) {
            coverage if coverage >= COVERS_ENOUGH => true,
            // The table cannot judge a query whose main words it lacks.
            coverage if !self.plan.is_understood() => coverage >= COVERS_SOME,
            _ => similarity() >= self.similar_enough,
        }
    }

    fn candidate(
        &self,
        Match { row, tally }: Match,
        tier: Tier,
        similarity: f32,
        pairs: f32,
    ) -> Candidate {
        let (plan, columns) = (self.plan, &self.index.columns);
        let whole_name = f32::from(plan.is_answered(tally)) * plan.whole_name_points;
        let names: f32 = plan.name_matches(row).iter().map(|it| it.weight).sum();
        let meaning = self.meaning_points * similarity.max(0.0);
        let earned = tally.points + pairs + whole_name + names * self.name_points() + meaning;
        let (score, standing_rank) =
            (earned * columns.standing.at(row), columns.standing_rank.at(row));
        Candidate { row, tier, score, meaning, pairs, from_model: 0.0, tally, standing_rank }
    }

    fn match_of(&self, row: DocId) -> Match {
        let place = self.matches.binary_search_by_key(&row, |it| it.row);
        place.map_or(Match { row, tally: Tally::default() }, |place| self.matches[place])
    }

    fn coverage(&self, found: &Match) -> f32 {
        f32::from(found.tally.coverage) / self.best_coverage
    }

    fn similarity(&self, row: DocId) -> f32 {
        self.plan.probe.as_ref().map_or(0.0, |probe| self.index.similarity(probe, row))
    }

    #[inline]
    fn is_usable(&self, row: DocId) -> bool {
        self.preferred == 0 || self.index.traits(row).0 & self.preferred != 0
    }
}
