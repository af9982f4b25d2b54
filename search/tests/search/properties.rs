//! What holds for any catalog, on seeded random ones.

use std::collections::{BTreeMap, HashSet};

use amux_model::PluginListing;
use amux_search::Query;
use fastrand::Rng;

use crate::{REGISTRIES, ids, index, installing, listed_in, listings, popular, row, text};

const WORDS: [&str; 16] = [
    "pdf",
    "git",
    "browser",
    "test",
    "公众号",
    "data",
    "sheet",
    "mail",
    "lint",
    "cloud",
    "chart",
    "voice",
    "photo",
    "route",
    "cache",
    "token",
];

fn phrase(random: &mut Rng, words: usize, between: &str) -> String {
    let words: Vec<_> = (0..words).map(|_| WORDS[random.usize(..WORDS.len())]).collect();
    words.join(between)
}

fn catalog(random: &mut Rng, size: usize) -> Vec<PluginListing> {
    let mut rows = BTreeMap::new();
    while rows.len() < size {
        let id = format!("{}-{}", phrase(random, 2, "-"), random.usize(..=size / 300));
        let description = format!("{} w{}", phrase(random, 2, " "), random.usize(..size / 4));
        let mut new = popular(row(&id, &description), random.u64(..3));
        if random.bool() {
            new = installing(&format!("p{}", random.usize(..size)), new);
        }
        let new = listed_in(REGISTRIES[random.usize(..3)], new);
        rows.insert(new.reference(), new);
    }
    rows.into_values().collect()
}

fn queries(random: &mut Rng) -> [Query; 3] {
    [Query::default(), text(&phrase(random, 1, "")), text(&phrase(random, 3, " "))]
        .map(|query| Query { limit: Some(200), ..query })
}

#[test]
fn results_do_not_depend_on_the_order_of_the_rows() {
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        // One catalog is large enough to be scored in several windows.
        let mut rows = catalog(&mut random, if seed == 0 { 5000 } else { 150 });
        let before = index(rows.clone());
        random.shuffle(&mut rows);
        let after = index(rows);
        for query in queries(&mut random) {
            assert_eq!(listings(&before, &query), listings(&after, &query), "seed {seed}");
        }
    }
}

#[test]
fn merging_leaves_no_duplicates_and_changes_nothing_twice() {
    for seed in 0..8 {
        let everything = Query { limit: Some(200), ..Query::default() };
        let once = listings(&index(catalog(&mut Rng::with_seed(seed), 150)), &everything);
        let (mut ids_seen, mut artefacts) = (HashSet::new(), HashSet::new());
        assert!(once.len() < 150);
        assert!(once.iter().all(|shown| ids_seen.insert((&shown.plugin_id, shown.artefact()))));
        assert!(once.iter().filter_map(PluginListing::artefact).all(|key| artefacts.insert(key)));
        let expected: Vec<_> = once.iter().map(|shown| shown.plugin_id.clone()).collect();
        assert_eq!(ids(&index(once), &everything), expected, "seed {seed}");
    }
}

#[test]
fn pages_join_up_to_the_total() {
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        let index = index(catalog(&mut random, 180));
        for query in queries(&mut random) {
            let page = |offset| ids(&index, &Query { limit: Some(7), offset, ..query.clone() });
            let paged: Vec<_> = (0..180).step_by(7).flat_map(page).collect();
            assert_eq!(paged, ids(&index, &query), "seed {seed}");
            let total = index.search(&Query { facets: true, ..query }).unwrap().total;
            assert_eq!(total, Some(paged.len()));
        }
    }
}

#[test]
fn any_name_finds_its_row_first() {
    let alphabet: Vec<_> = "abeZ9 -_+#.\"'(*é公号ｶ😀\u{301}İß".chars().collect();
    let mut random = Rng::with_seed(1);
    let mut name = || -> String {
        (0..random.usize(1..12)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
    };
    let names: Vec<_> = (0..300).map(|_| name()).filter(|name| !name.trim().is_empty()).collect();
    let named = |(n, name): (usize, &String)| PluginListing {
        name: name.clone(),
        ..row(&format!("row{n}"), "")
    };
    let index = index(names.iter().enumerate().map(named));
    for name in &names {
        let first = listings(&index, &text(name)).remove(0).name;
        assert_eq!(first.trim().to_lowercase(), name.trim().to_lowercase());
    }
}
