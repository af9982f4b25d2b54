//! Fits the words' vectors, so that a text's sum points where the model's vector does.

use amux_encoder::dot;
use amux_search::meaning::Vector;
use fastrand::Rng;

use crate::corpus::Vocabulary;
use crate::projection::{add, normalise};

const PASSES: usize = 8;
const LEARNING_RATE: f32 = 0.25;
/// Adagrad's starting sum, which keeps a word's first steps small.
const DAMPING: f32 = 0.1;
/// Smooth inverse frequency: a word with this share of the catalog starts at half weight.
const HALF_WEIGHT_SHARE: f32 = 0.001;

/// A text's words with their weights, and the model's vector of it.
pub type Example = (Vec<(usize, f32)>, Vector);

/// Maximises the cosine by Adagrad. `examples` begin with each word alone, which is its start.
pub fn word_vectors(
    vocabulary: &Vocabulary,
    mut examples: Vec<Example>,
    random: &mut Rng,
) -> Vec<Vector> {
    let weights =
        vocabulary.words.iter().map(|it| HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + it.share));
    let start = |((_, alone), weight): (&Example, f32)| Vector(alone.0.map(|it| it * weight));
    let mut vectors: Vec<_> = examples.iter().zip(weights).map(start).collect();
    let mut squared_gradients = vec![DAMPING; vectors.len()];
    examples.retain(|(words, _)| !words.is_empty());
    for pass in 0..PASSES {
        let rate = LEARNING_RATE * (PASSES - pass) as f32 / PASSES as f32;
        random.shuffle(&mut examples);
        let mut cosines = 0.0;
        for (words, target) in &examples {
            let mut sum = Vector::default().0;
            for (word, weight) in words {
                add(&mut sum, &vectors[*word].0, *weight);
            }
            let length = normalise(&mut sum);
            let cosine = dot(&sum, &target.0);
            cosines += f64::from(cosine);

            let mut gradient = target.0;
            add(&mut gradient, &sum, -cosine);
            let size = dot(&gradient, &gradient);
            for (word, weight) in words {
                // A short sum has a steep gradient, which would drown what longer texts teach.
                let slope = weight / length.max(1.0);
                squared_gradients[*word] += size * slope * slope;
                let step = rate * slope / squared_gradients[*word].sqrt();
                add(&mut vectors[*word].0, &gradient, step);
            }
        }
        eprintln!("Pass {}: mean cosine {:.3}", pass + 1, cosines / examples.len() as f64);
    }
    vectors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_changes_no_meaning_loses_its_weight() {
        let vocabulary = Vocabulary::new(&[], &["image", "tool"].map(String::from), 2);
        let axis = |axis| Vector(std::array::from_fn(|at| f32::from(at == axis)));
        let mut examples = vec![(vec![(0, 1.0)], axis(0)), (vec![(1, 1.0)], axis(1))];
        examples.extend(vec![(vec![(0, 1.0), (1, 1.0)], axis(0)); 50]);
        let vectors = word_vectors(&vocabulary, examples, &mut Rng::with_seed(1));
        let mut sum = vectors[0].0;
        add(&mut sum, &vectors[1].0, 1.0);
        normalise(&mut sum);
        assert!(sum[0] > 0.99, "{}", sum[0]);
    }
}
