//! Every number that ranking depends on.
//!
//! A word's *rarity* is its inverse document frequency, and a query's *worth* is the sum of its
//! words' rarities. All points are multiples of one or the other.

/// A query of up to the first number of words is terse, and one of the second is a whole task.
/// Each of the next three weights moves from its first value to its second in between.
const QUERY_WORDS: [f32; 2] = [8.0, 48.0];
/// BM25's k1. Descriptions are short, so saying a word twice proves little.
const SATURATION: [f32; 2] = [0.7, 1.2];
/// BM25's b. The longer the query, the more words a long row matches by chance.
const LENGTH_MATTERS: [f32; 2] = [0.6, 0.9];
/// Above 1, so that one telling word beats several common ones.
const RARITY_POWER: [f32; 2] = [1.2, 1.5];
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

/// How much a word that the query says `times` times counts.
pub(crate) fn emphasis(times: f32) -> f32 {
    times.min(times * (QUERY_SATURATION + 1.0) / (times + QUERY_SATURATION))
}

/// BM25, set for one index and one length of query.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bm25 {
    rows: f32,
    rarity_power: f32,
    ceiling: f32,
    damping: f32,
    damping_per_word: f32,
}

impl Bm25 {
    pub fn new(rows: u32, average_length: f32, query_words: usize) -> Self {
        let [terse, task] = QUERY_WORDS;
        let verbosity = ((query_words as f32 - terse) / (task - terse)).clamp(0.0, 1.0);
        let [saturation, length_matters, rarity_power] = [SATURATION, LENGTH_MATTERS, RARITY_POWER]
            .map(|[terse, task]| terse + (task - terse) * verbosity);
        Self {
            rows: rows as f32,
            rarity_power,
            ceiling: saturation + 1.0,
            damping: saturation * (1.0 - length_matters),
            damping_per_word: saturation * length_matters / average_length.max(1.0),
        }
    }

    /// The rarity of a word that `holders` rows have.
    pub fn rarity(self, holders: u32) -> f32 {
        let others = (self.rows - holders as f32).max(0.0);
        (1.0 + (others + 0.5) / (holders as f32 + 0.5)).ln().powf(self.rarity_power)
    }

    /// How many times its rarity a word earns by standing `times` times in a row of `length` words.
    #[inline]
    pub fn frequency(self, times: u32, length: u8) -> f32 {
        let damping = self.damping + self.damping_per_word * f32::from(length);
        times as f32 * self.ceiling / (times as f32 + damping)
    }
}

/// What a row's score is multiplied by, whatever the query.
pub(crate) fn standing(weekly_downloads: u64, deprecated: bool) -> f32 {
    let fame = ((1.0 + weekly_downloads as f32).log10() / 6.0).min(1.0);
    (1.0 + POPULARITY * fame) * if deprecated { DEPRECATED } else { 1.0 }
}
