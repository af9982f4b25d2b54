//! The word table, what counts as relevant, and the hook for a ranking model.

use std::cell::Cell;

use amux_search::{Hit, Index, Query, Reranker, Sort};

use crate::{ids, index, listed_in, popular, row, text};

fn shop() -> Index {
    index([
        popular(row("painter", "Generates an image for each of your requests"), 900_000),
        row("second-look", "Reviews pull requests and comments on the diff"),
        row("merge-helper", "Opens, reviews and merges pull requests"),
        row("pg-lens", "Explains slow database queries"),
        row("forecast", "Tells the weather in any city"),
    ])
}

#[test]
fn a_synonym_finds_a_row_that_shares_no_word() {
    assert_eq!(ids(&shop(), &text("picture")), ["painter"]);
    assert_eq!(ids(&shop(), &text("will it rain"))[0], "forecast");
}

#[test]
fn a_row_without_standing_is_found_by_meaning_in_a_large_index() {
    let crowd = (0..9000).map(|n| popular(row(&format!("n{n}"), "database"), 50));
    let index = index(crowd.chain([row("painter", "Generates an image")]));
    assert_eq!(ids(&index, &text("picture")), ["painter"]);
}

#[test]
fn sorting_and_counting_leave_out_a_row_that_matches_by_chance() {
    let query =
        Query { sort: Some(Sort::Downloads), facets: true, ..text("review my pull requests") };
    assert_eq!(ids(&shop(), &query), ["merge-helper", "second-look"]);
    assert_eq!(shop().search(&query).unwrap().total, Some(2));
}

#[test]
fn a_filter_finds_no_more_than_its_facet_counts() {
    let index = index([
        row("second-look", "Reviews pull requests and comments on the diff"),
        listed_in("second", row("painter", "Generates an image for each of your requests")),
    ]);
    let query = Query { facets: true, ..text("review my pull requests") };
    assert!(!index.search(&query).unwrap().facets.unwrap().registries.contains_key("second"));
    assert!(ids(&index, &Query { registry: Some("second".into()), ..query }).is_empty());
}

/// Likes the rows that have a word, and counts how often it is asked.
struct Partial(&'static str, Cell<usize>);

impl Reranker for Partial {
    fn similarities(&self, _: &str, texts: &[String]) -> Option<Vec<f32>> {
        self.1.set(self.1.get() + 1);
        Some(texts.iter().map(|text| f32::from(text.contains(self.0))).collect())
    }
}

#[test]
fn a_model_reorders_a_need_and_is_never_asked_about_a_name() {
    for (word, first) in [("diff", "second-look"), ("merges", "merge-helper")] {
        let model = Partial(word, Cell::default());
        let search =
            |query| shop().search_with(&Query { explain: true, ..text(query) }, Some(&model));
        let results = search("review my pull requests").unwrap().results;
        assert_eq!(results[0].listing().unwrap().plugin_id, first);
        let score = |hit: &Hit| hit.explanation().iter().map(|part| part.points).sum::<f32>();
        assert!(results.iter().map(score).is_sorted_by(|a, b| a >= b));
        for name in ["second look", "merge helpre", "merge-helper", "reviews"] {
            search(name).unwrap();
        }
        assert_eq!(model.1.get(), 1);
    }
}
