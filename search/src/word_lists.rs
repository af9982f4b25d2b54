//! English words that need other treatment than the rest.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const STOP: &str = "a about above after again all also am an and any are as at be because been \
    before being below between both but by can could d did do does doing don down during each few \
    for from further had has have having he her here hers him his how i if in into is it its \
    itself just ll m may me might more most must my no nor not now of off on once only or other \
    our ours out over own re s same shall she should so some such t than that the their them then \
    there these they this those through to too under until up us ve very was we were what when \
    where which while who whom whose why will with would you your yours";

const COURTESY: &str = "able anyone anything assist get give hello help hey hi interested kindly \
    know let like looking make need needs please provide really show something specific tell \
    thank thanks try trying use using want wondering";

const TASK: &str = "called contain containing contains correct ensure every exactly example expected \
    field fields file files final first folder follow following follows format given include \
    input located named note one output provided required requirements result results root save \
    step steps sure task tasks two value values write";

const BRANDS: &str = "deepseek github gitlab ios javascript linkedin macos openai openclaw \
    opencode powerpoint powershell typescript wechat whatsapp wordpress youtube";

/// The starts of words that the stemmer would take for other words, as `accessibility` for `access`
/// and `container` for `contain`. Each is its own stem.
pub(crate) const OWN_STEMS: [&str; 16] = [
    "accessib",
    "accounting",
    "animal",
    "authoriz",
    "container",
    "conversation",
    "documentation",
    "engineer",
    "experiment",
    "marketing",
    "observability",
    "organization",
    "presentation",
    "productiv",
    "responsive",
    "universit",
];

type Words = LazyLock<FxHashSet<&'static str>>;

/// Words that say nothing about a plugin.
pub(crate) static STOP_WORDS: Words = LazyLock::new(|| STOP.split(' ').collect());
/// Words with which people wrap a request.
pub(crate) static COURTESY_WORDS: Words = LazyLock::new(|| COURTESY.split(' ').collect());
/// Words with which any task says where its input is and what to hand in.
pub(crate) static TASK_WORDS: Words = LazyLock::new(|| TASK.split(' ').collect());
/// Names with a capital inside, whose halves would mislead: JavaScript is not about Java.
pub(crate) static BRAND_WORDS: Words = LazyLock::new(|| BRANDS.split(' ').collect());
