//! Every number that ranking depends on.
//!
//! A word's *rarity* is its inverse document frequency, and a query's *worth* is the sum of its
//! words' rarities. A row's *standing* is its prior, by which its points are multiplied.

use crate::plan::Plan;

/// BM25's k1 and b.
const SATURATION: f32 = 0.8;
const LENGTH_MATTERS: f32 = 0.7;
/// Above 1, so that one telling word beats several common ones.
const RARITY_POWER: f32 = 1.2;
/// BM25's k3: a long request repeats what it is about.
const QUERY_SATURATION: f32 = 6.0;

/// A word in a name earns this on top, shared among the name's words.
pub(crate) const NAME_WORD: f32 = 0.7;
/// Two words that stand side by side, as in the query, earn this share of their rarities on top.
pub(crate) const PAIR: f32 = 0.75;
/// A name that holds every word, times the query's worth.
pub(crate) const NAME_HOLDS_ALL: f32 = 2.2;
/// It is halved where this many names have the word, which is then no name but a subject.
pub(crate) const COMMON_IN_NAMES: f32 = 100.0;
/// The same for a phrase, which anyone can put in a name.
pub(crate) const NAME_HOLDS_PHRASE: f32 = 0.2;

/// A name that is the query. This and the next six are multiples of a perfect description.
pub(crate) const NAMESAKE: f32 = 1.1;
/// On top of that, where even its spaces and punctuation agree.
pub(crate) const AS_WRITTEN: f32 = 0.2;
/// On top of that, for an official or private row.
pub(crate) const PRODUCT: f32 = 1.0;
/// Where there is none such: an official row whose name begins with the product's.
pub(crate) const BRAND: f32 = 3.0;
/// Likewise, one whose description names the product.
pub(crate) const MENTIONED: f32 = 3.0;
/// A name that the query is a typo or two letters short of.
pub(crate) const NAME_NEARLY: f32 = 5.0;
/// The same where the query makes sense as it is, or a name that the query only begins.
pub(crate) const NAME_PERHAPS: f32 = 1.0;

/// A word that wraps a request, such as "please".
pub(crate) const COURTESY: f32 = 0.3;
/// A number or a single letter among other words.
pub(crate) const NUMBER: f32 = 0.5;
/// What an unknown word was probably meant to be.
pub(crate) const CORRECTION: f32 = 0.7;
/// A longer word that starts with a known one, as `postgresql` does with `postgres`.
pub(crate) const RELATIVE: f32 = 0.35;

/// What a curated marketplace or a registry's badge adds to a standing of 1.
pub(crate) const OFFICIAL: f32 = 0.85;
/// What a product's own namespace adds. It proves who made a plugin, but anyone can have one.
pub(crate) const OWN_NAMESPACE: f32 = 0.2;
/// The most that downloads add, by their logarithm between the next two weekly figures.
pub(crate) const POPULARITY: f32 = 0.55;
pub(crate) const UNKNOWN_UP_TO: f32 = 120.0;
pub(crate) const FAMOUS_FROM: f32 = 20_000.0;
/// What is left of the score of a row without a description.
pub(crate) const UNDESCRIBED: f32 = 0.8;
/// The same for all but one of at least [`CROWD_FROM`] rows with nearly one description.
pub(crate) const NEAR_COPY: f32 = 0.75;
pub(crate) const CROWD_FROM: u32 = 3;
/// The same for a deprecated plugin.
pub(crate) const DEPRECATED: f32 = 0.2;

/// What a similarity of 1 earns, as a multiple of the rarest word's rarity. It does not grow with
/// the query, so words decide where a row has many of them, and meaning where all have few.
const MEANING: f32 = 5.5;
/// The same for a name, as a multiple of the best that any row earns by words.
const MEANING_OF_NAME: f32 = 1.0;
/// The similarity from which a row is found without any of the words: for one word, and for many.
const FINDS_FROM_WORD: f32 = 0.28;
const FINDS_FROM_MANY: f32 = 0.15;

/// The share of a row's similarity that is to the closest sentence, in a query of several.
pub(crate) const BEST_SENTENCE: f32 = 0.5;

/// How many rows words and meaning each put on the shortlist.
pub(crate) const SHORTLIST_BY_WORDS: usize = 64;
pub(crate) const SHORTLIST_BY_MEANING: usize = 32;
/// How many rows are compared by meaning, in order of standing: for up to three words, and more.
const COMPARED: [usize; 2] = [1024, 32_768];
/// Where words find fewer rows than this, a short query compares as many as a long one.
const FEW_MATCHES: usize = 5;
/// In an index of up to this many rows, all are compared.
const SMALL_INDEX: u32 = 8192;

/// A row that covers this share of what the best one covers is relevant.
pub(crate) const COVERS_ENOUGH: f32 = 0.7;
/// One that covers less is relevant if it has this share of the best similarity.
pub(crate) const SIMILAR_ENOUGH: f32 = 0.4;
/// Off the shortlist, it must also cover this share.
pub(crate) const COVERS_SOME: f32 = 0.3;

/// How many results the ranking model reorders.
pub(crate) const MODEL_ROWS: usize = 20;
/// Added to its similarities, which are further apart than the table's and would drown standing.
pub(crate) const MODEL_BASE: f32 = 0.2;
/// What its similarity and the word table's then count, where the table's alone counts 1.
pub(crate) const MODEL: f32 = 1.1;
pub(crate) const TABLE_BESIDE_MODEL: f32 = 0.5;

/// What a similarity of 1 earns, where the best row earns `by_words`.
pub(crate) fn meaning_points(plan: &Plan, by_words: f32) -> f32 {
    let is_name = plan.is_name && !plan.is_phrase;
    let points = if is_name { MEANING_OF_NAME * by_words } else { MEANING * plan.bm25.rarity(1) };
    plan.understood * points
}

/// The similarity from which a row is found without any of the words.
pub(crate) fn finds_from(plan: &Plan) -> f32 {
    FINDS_FROM_MANY + (FINDS_FROM_WORD - FINDS_FROM_MANY) / plan.words.max(1) as f32
}

/// How many of an index's `rows` to compare by meaning.
pub(crate) fn rows_compared(plan: &Plan, rows: u32) -> usize {
    match plan.holders() {
        0 if plan.exact.is_empty() => usize::MAX,
        ..FEW_MATCHES if plan.exact.is_empty() => COMPARED[1],
        // Meaning alone earns too little beside a name to reach the first page.
        SHORTLIST_BY_WORDS.. if plan.is_name && !plan.is_phrase => 0,
        _ if rows <= SMALL_INDEX => usize::MAX,
        _ => COMPARED[usize::from(plan.words > 3)],
    }
}

/// How much a word that the query says `times` times counts.
pub(crate) fn emphasis(times: f32) -> f32 {
    times.min(times * (QUERY_SATURATION + 1.0) / (times + QUERY_SATURATION))
}

/// BM25, set for one index.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bm25 {
    rows: f32,
    damping_per_word: f32,
}

impl Bm25 {
    pub fn new(rows: u32, average_length: f32) -> Self {
        let damping_per_word = SATURATION * LENGTH_MATTERS / average_length.max(1.0);
        Self { rows: rows as f32, damping_per_word }
    }

    /// The rarity of a word that `holders` rows have.
    pub fn rarity(self, holders: u32) -> f32 {
        let others = (self.rows - holders as f32).max(0.0);
        (1.0 + (others + 0.5) / (holders as f32 + 0.5)).ln().powf(RARITY_POWER)
    }

    /// How many times its rarity a word earns by standing `times` times in a row of `length` words.
    #[inline]
    pub fn frequency(self, times: u32, length: u8) -> f32 {
        let damping =
            SATURATION * (1.0 - LENGTH_MATTERS) + self.damping_per_word * f32::from(length);
        times as f32 * (SATURATION + 1.0) / (times as f32 + damping)
    }
}
