//! Every number that ranking depends on.
//!
//! A word's *rarity* is its inverse document frequency, and a query's *worth* is the sum of its
//! words' rarities. All points are multiples of one or the other.

/// BM25's k1. Descriptions are short, so saying a word twice proves little.
const SATURATION: f32 = 0.7;
/// BM25's b.
const LENGTH_MATTERS: f32 = 0.6;
/// Above 1, so that one telling word beats several common ones.
const RARITY_POWER: f32 = 1.2;
/// BM25's k3: a long request repeats what it is about.
const QUERY_SATURATION: f32 = 6.0;

/// A word in a name earns this on top, shared among the name's words.
pub(crate) const NAME_WORD: f32 = 0.5;
/// A name that holds every word. It exceeds all that a description and popularity can earn.
pub(crate) const NAME_HOLDS_ALL: f32 = 2.2;
/// A name that the query is a typo or two letters short of.
pub(crate) const NAME_NEARLY: f32 = 5.0;
/// The same where the query makes sense as it is, or a name that the query only begins.
pub(crate) const NAME_PERHAPS: f32 = 1.5;

/// A word that wraps a request, such as "please".
pub(crate) const COURTESY: f32 = 0.3;
/// A number or a single letter among other words.
pub(crate) const NUMBER: f32 = 0.5;
/// What an unknown word was probably meant to be.
pub(crate) const CORRECTION: f32 = 0.7;
/// A longer word that starts with a known one, as `postgresql` does with `postgres`.
pub(crate) const RELATIVE: f32 = 0.35;

/// The most that downloads add to a score, reached at a million a week.
pub(crate) const POPULARITY: f32 = 0.25;
/// What is left of a deprecated plugin's score.
pub(crate) const DEPRECATED: f32 = 0.2;

/// How many of the best results draw similar ones up.
pub(crate) const FEEDBACK_LEADERS: usize = 4;
/// How many results can be drawn up.
pub(crate) const FEEDBACK_WINDOW: usize = 50;
/// The similarity that closes half of the gap to a better result.
pub(crate) const FEEDBACK_HALFWAY: f32 = 0.2;

/// The rarity of a word that `holders` of `rows` rows have.
pub(crate) fn rarity(holders: u32, rows: u32) -> f32 {
    let (holders, rows) = (holders as f32, rows as f32);
    (1.0 + (rows - holders + 0.5).max(0.5) / (holders + 0.5)).ln().powf(RARITY_POWER)
}

/// How much a word that the query says `times` times counts.
pub(crate) fn emphasis(times: f32) -> f32 {
    times.min(times * (QUERY_SATURATION + 1.0) / (times + QUERY_SATURATION))
}

/// BM25's term-frequency curve, for rows of `average_length` words.
#[derive(Clone, Copy)]
pub(crate) struct Curve {
    per_word: f32,
}

impl Curve {
    pub fn new(average_length: f32) -> Self {
        Self { per_word: SATURATION * LENGTH_MATTERS / average_length.max(1.0) }
    }

    /// What a word earns by standing `times` times in a row of `length` words.
    #[inline]
    pub fn at(self, times: u32, length: u8) -> f32 {
        let damping = SATURATION * (1.0 - LENGTH_MATTERS) + self.per_word * f32::from(length);
        times as f32 * (SATURATION + 1.0) / (times as f32 + damping)
    }
}

/// What a row's score is multiplied by, whatever the query.
pub(crate) fn standing(weekly_downloads: u64, deprecated: bool) -> f32 {
    let fame = ((1.0 + weekly_downloads as f32).log10() / 6.0).min(1.0);
    (1.0 + POPULARITY * fame) * if deprecated { DEPRECATED } else { 1.0 }
}
