//! Vectors, and their four-bit form.

/// How many numbers a vector has.
pub const DIMENSIONS: usize = 256;
pub(crate) const CODE_BYTES: usize = DIMENSIONS / 2;

/// The distance between two of a code's 15 levels. A unit vector's numbers are about normal with
/// a deviation of 1/16, and 0.35 deviations give the least rounding error.
const STEP: f32 = 0.35 / 16.0;
/// The level that stands for zero.
const ZERO: u8 = 8;
/// What a probe's numbers are multiplied by to make integers of them.
const PROBE_SCALE: f32 = 4096.0;
/// How far a cosine may be above its estimate from half of the dimensions: two deviations.
const HALF_ERROR: f32 = 0.13;

/// A unit vector at four bits a number: the first half in the low bits, the second in the high.
pub(crate) type Code = [u8; CODE_BYTES];

/// What a word or a text means. Similar meanings point in similar directions.
#[derive(Clone)]
pub struct Vector(pub [f32; DIMENSIONS]);

impl Default for Vector {
    fn default() -> Self {
        Self([0.0; DIMENSIONS])
    }
}

impl Vector {
    /// A vector in the direction of the codes' weighted sum.
    ///
    /// It adds in 16 bits, which is three times as fast as in floats. The weights are scaled to add
    /// up to 4,000 at most, so that levels of up to 7 cannot overflow.
    #[expect(clippy::cast_possible_truncation, reason = "at most 4,000")]
    pub(crate) fn sum(codes: &[(&Code, f32)]) -> Self {
        let scale = 4000.0 / codes.iter().map(|(_, weight)| weight).sum::<f32>();
        let mut sums = [0_i16; DIMENSIONS];
        let (low, high) = sums.split_at_mut(CODE_BYTES);
        for (code, weight) in codes {
            let weight = (weight * scale) as i16;
            let value = |level: u8| (i16::from(level) - i16::from(ZERO)) * weight;
            for ((low, high), byte) in low.iter_mut().zip(&mut *high).zip(*code) {
                *low += value(byte & 15);
                *high += value(byte >> 4);
            }
        }
        Self(sums.map(f32::from))
    }

    pub(crate) fn length(&self) -> f32 {
        // Separate sums let the compiler use vector instructions.
        let mut sums = [0.0; 8];
        for values in self.0.as_chunks::<8>().0 {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
        }
        sums.iter().sum::<f32>().sqrt()
    }

    /// The code of its direction. That of the zero vector is similar to nothing.
    pub(crate) fn code(&self) -> Code {
        let scale = 1.0 / (STEP * self.length().max(f32::EPSILON));
        // Adding 2^23 rounds a small number to an integer in the lowest bits. Unlike a cast, it
        // compiles to vector instructions.
        let level = |value: f32| {
            let level = (value * scale + f32::from(ZERO)).clamp(1.0, 15.0);
            (level + 8_388_608.0).to_bits().to_le_bytes()[0]
        };
        std::array::from_fn(|at| level(self.0[at]) | level(self.0[CODE_BYTES + at]) << 4)
    }
}

/// A query's vector, in the form that is quickest to compare with codes.
pub(crate) struct Probe([Half; 2]);

/// What goes with one half of a code's bytes.
struct Half {
    low: [i16; CODE_BYTES / 2],
    high: [i16; CODE_BYTES / 2],
    /// Its product with the zero vector's levels.
    offset: i32,
}

#[expect(clippy::inline_always, reason = "only inlined code uses its caller's vector instructions")]
impl Probe {
    #[expect(clippy::cast_possible_truncation, reason = "a unit vector's numbers are small")]
    pub fn new(vector: &Vector) -> Self {
        let scale = PROBE_SCALE / vector.length().max(f32::EPSILON);
        let from = |start: usize| std::array::from_fn(|at| (vector.0[start + at] * scale) as i16);
        Self([0, CODE_BYTES / 2].map(|start| {
            let (low, high) = (from(start), from(CODE_BYTES + start));
            let offset = low.iter().chain(&high).map(|it| i32::from(*it) * i32::from(ZERO)).sum();
            Half { low, high, offset }
        }))
    }

    /// The cosine of the angle between the two, to within about 0.02.
    #[inline(always)]
    pub fn similarity(&self, code: &Code) -> f32 {
        self.half(0, code) + self.half(1, code)
    }

    /// The same, unless half of the dimensions already show that it will not reach `floor`.
    #[inline(always)]
    pub fn similarity_from(&self, floor: f32, code: &Code) -> Option<f32> {
        let first = self.half(0, code);
        let whole = (2.0 * first + HALF_ERROR >= floor).then(|| first + self.half(1, code));
        whole.filter(|similarity| *similarity >= floor)
    }

    #[inline(always)]
    fn half(&self, which: usize, code: &Code) -> f32 {
        let Half { low, high, offset } = &self.0[which];
        let bytes = &code.as_chunks::<{ CODE_BYTES / 2 }>().0[which];
        let product = |values: &[i16], shift: u8| -> i32 {
            let levels = bytes.iter().map(|byte| i32::from(byte >> shift & 15));
            levels.zip(values).map(|(level, value)| level * i32::from(*value)).sum()
        };
        (product(low, 0) + product(high, 4) - offset) as f32 * (STEP / PROBE_SCALE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_keep_the_cosine() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let shared = random.f32();
            let a = Vector(std::array::from_fn(|_| random.f32() - 0.5));
            let b = Vector(a.0.map(|it| it * shared + (random.f32() - 0.5) * (1.0 - shared)));
            let product: f32 = a.0.iter().zip(&b.0).map(|(a, b)| a * b).sum();
            let cosine = product / (a.length() * b.length());
            assert!((Probe::new(&a).similarity(&b.code()) - cosine).abs() < 0.03);
            assert!(Probe::new(&a).similarity(&Vector::default().code()).abs() < f32::EPSILON);
        }
    }
}
