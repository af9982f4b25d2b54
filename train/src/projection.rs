//! Reduces the model's vectors to the table's dimensions, by principal component analysis.

use amux_encoder::dot;
use amux_search::meaning::{DIMENSIONS, Vector};
use fastrand::Rng;

/// How many vectors the components are estimated from.
const SAMPLE: usize = 30_000;
const ITERATIONS: usize = 12;

pub struct Projection {
    mean: Vec<f32>,
    axes: Vec<Vec<f32>>,
}

impl Projection {
    pub fn new(vectors: &[Vec<f32>], random: &mut Rng) -> Self {
        let sample = random.choose_multiple(vectors, SAMPLE);
        let width = sample[0].len();
        let mut mean = vec![0.0; width];
        for vector in &sample {
            add(&mut mean, vector, 1.0 / sample.len() as f32);
        }
        let mut covariance = vec![vec![0.0; width]; width];
        for vector in sample {
            let centred = centred(vector, &mean);
            covariance.iter_mut().zip(&centred).for_each(|(row, value)| add(row, &centred, *value));
        }
        let mut noise = |size| -> Vec<Vec<f32>> {
            let vector = |_| (0..size).map(|_| random.f32() - 0.5).collect();
            orthonormal((0..DIMENSIONS).map(vector))
        };
        // Subspace iteration finds the directions of most variance.
        let mut components = noise(width);
        for _ in 0..ITERATIONS {
            components = orthonormal(components.iter().map(|axis| combine(&covariance, axis)));
        }
        // A random rotation spreads the variance evenly, so that four bits suit every dimension.
        let axes = noise(DIMENSIONS).iter().map(|mix| combine(&components, mix)).collect();
        Self { mean, axes }
    }

    /// A unit vector. With the mean taken away, unrelated texts have a cosine near zero.
    pub fn apply(&self, vector: &[f32]) -> Vector {
        let centred = centred(vector, &self.mean);
        let mut projected = std::array::from_fn(|at| dot(&self.axes[at], &centred));
        normalise(&mut projected);
        Vector(projected)
    }
}

pub fn add(sum: &mut [f32], vector: &[f32], weight: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value * weight);
}

/// Scales `vector` to length 1, and gives the length that it had.
pub fn normalise(vector: &mut [f32]) -> f32 {
    let length = dot(vector, vector).sqrt().max(f32::EPSILON);
    for value in vector {
        *value /= length;
    }
    length
}

fn centred(vector: &[f32], mean: &[f32]) -> Vec<f32> {
    vector.iter().zip(mean).map(|(value, mean)| value - mean).collect()
}

fn combine(vectors: &[Vec<f32>], weights: &[f32]) -> Vec<f32> {
    let mut sum = vec![0.0; vectors[0].len()];
    vectors.iter().zip(weights).for_each(|(vector, weight)| add(&mut sum, vector, *weight));
    sum
}

/// The Gram-Schmidt process.
fn orthonormal(vectors: impl Iterator<Item = Vec<f32>>) -> Vec<Vec<f32>> {
    let mut basis = Vec::<Vec<f32>>::new();
    for mut vector in vectors {
        for earlier in &basis {
            let overlap = dot(&vector, earlier);
            add(&mut vector, earlier, -overlap);
        }
        normalise(&mut vector);
        basis.push(vector);
    }
    basis
}
