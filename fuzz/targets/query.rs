//! Query analysis, against the starter catalogue: no text is a syntax error, and pages, totals and
//! explanations agree with each other.
#![no_main]

use std::sync::LazyLock;

use amux_search::{Index, Query};

static STARTER: LazyLock<Index> = LazyLock::new(|| {
    let lines = include_str!("../../indexer/src/starter.jsonl").lines();
    amux_fuzz::index(lines.map(|line| serde_json::from_str(line).unwrap()))
});

fn ids(query: &Query) -> (Vec<String>, Option<usize>) {
    let page = STARTER.search(query).unwrap();
    (page.results.iter().map(|hit| hit.listing().unwrap().plugin_id).collect(), page.total)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let query = Query { text: Some(text.to_owned()), ..Query::default() };
    if query.check().is_err() {
        return;
    }
    let (all, total) = ids(&Query { limit: Some(200), facets: true, ..query.clone() });
    assert_eq!(total, Some(all.len()));
    let (page, _) = ids(&Query { limit: Some(3), offset: 1, explain: true, ..query });
    assert_eq!(page, Vec::from_iter(all.into_iter().skip(1).take(3)));
});
