//! The parts of a score, for `--explain`.

use amux_model::Result;

use crate::plan::Place;
use crate::rank::{Candidate, Ranking, Tier};
use crate::scan::points_of;
use crate::{ScorePart, standing};

/// What is shown for a tier, which decides before any score.
const TIER_POINTS: f32 = 1000.0;

impl Ranking<'_> {
    /// The parts of a candidate's score, largest first.
    pub(crate) fn explain(&self, candidate: &Candidate) -> Result<Vec<ScorePart>> {
        let (index, plan, row) = (self.index, self.plan, candidate.row);
        let mut parts = Vec::new();
        for clause in &plan.clauses {
            let reason = match clause.place {
                Place::Words => format!("has '{}'", clause.label),
                Place::NameWords => format!("name has '{}'", clause.label),
            };
            parts.push(ScorePart { reason, points: points_of(index, plan, clause, row)? });
        }
        let mut earned: f32 = parts.iter().map(|part| part.points).sum();
        let mut add = |reason: &str, points| match parts.iter_mut().find(|it| it.reason == reason) {
            Some(part) => part.points += points,
            None => parts.push(ScorePart { reason: reason.into(), points }),
        };

        let names = plan.name_matches(row).iter();
        let whole_name = f32::from(plan.is_answered(candidate.tally)) * plan.whole_name_points;
        let others = [
            ("name has every word", whole_name),
            ("has words side by side", candidate.pairs),
            ("similar meaning", candidate.meaning),
        ];
        for (reason, points) in
            names.map(|it| (it.reason, it.weight * self.name_points())).chain(others)
        {
            add(reason, points);
            earned += points;
        }
        // Only the index knows of crowds, so their factor is what the listing does not account for.
        let listing = index.parse(row)?;
        let crowd = index.columns.standing.at(row) / standing::of(&listing);
        for (reason, factor) in
            standing::factors(&listing).into_iter().chain([("one of many near-copies", crowd)])
        {
            add(reason, earned * (factor - 1.0));
            earned *= factor;
        }
        add("ranking model", candidate.from_model);
        match candidate.tier {
            Tier::Leader => add("exact name", TIER_POINTS),
            Tier::Unusable => add("for none of your agents", -TIER_POINTS),
            Tier::Shortlist | Tier::Rest => {}
        }
        parts.retain(|part| part.points != 0.0);
        parts.sort_by(|a, b| b.points.total_cmp(&a.points));
        Ok(parts)
    }
}
