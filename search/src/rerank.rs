//! Lets a language model reorder the best results.

use amux_model::{PluginListing, Result};

use crate::rank::{Candidate, Ranking};
use crate::weights::{MODEL, MODEL_BASE, MODEL_ROWS, TABLE_BESIDE_MODEL};

/// A model that judges how well texts fit a query.
pub trait Reranker {
    /// Whether it can be asked. If not, the texts are not prepared.
    fn is_available(&self) -> bool {
        true
    }

    /// The cosine similarity of each text to `query`, or `None` to leave the order as it is.
    fn similarities(&self, query: &str, texts: &[String]) -> Option<Vec<f32>>;
}

impl Ranking<'_> {
    /// Reorders the first rows of `head` among themselves.
    pub(crate) fn rerank(
        &self,
        head: &mut [Candidate],
        query: &str,
        model: &dyn Reranker,
    ) -> Result<()> {
        let rows = head.len().min(MODEL_ROWS);
        let best = &mut head[..rows];
        if rows < 2 || !model.is_available() {
            return Ok(());
        }
        let text = |it: &Candidate| Ok(self.index.parse::<PluginListing>(it.row)?.summary());
        let texts = best.iter().map(text).collect::<Result<Vec<_>>>()?;
        let Some(similarities) = model.similarities(query, &texts) else { return Ok(()) };
        for (candidate, similarity) in best.iter_mut().zip(similarities) {
            let by_model = MODEL * self.meaning_points * (similarity + MODEL_BASE);
            let gain = by_model - (1.0 - TABLE_BESIDE_MODEL) * candidate.meaning;
            candidate.from_model = gain * self.index.columns.standing.at(candidate.row);
        }
        // No score falls, so these rows still score above those that the model did not see.
        let lowest = best.iter().map(|it| it.from_model).fold(0.0, f32::min);
        for candidate in best.iter_mut() {
            candidate.from_model -= lowest;
            candidate.score += candidate.from_model;
        }
        best.sort_unstable_by(Candidate::best_first);
        Ok(())
    }
}
