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
    assert_eq!(ids(&index, &Query { registry: Some("second".into()), ..query }), [""; 0]);
}

#[test]
fn a_word_that_only_looks_related_and_a_banner_find_nothing() {
    let index = index([
        row("door", "Controls access to a building"),
        row("audit", "Makes pages accessible to screen readers"),
        row("banner", "![picture](https://example.com/accessibility.png)"),
    ]);
    assert_eq!(ids(&index, &text("accessibility"))[0], "audit");
    assert_eq!(points(&index, "accessibility building", "door", "has 'access'"), 0.0);
    assert_eq!(ids(&index, &text("picture")), [""; 0]);
}

fn points(index: &Index, query: &str, id: &str, reason: &str) -> f32 {
    let results = index.search(&Query { explain: true, ..text(query) }).unwrap().results;
    let hit = results.iter().find(|hit| hit.listing().unwrap().plugin_id == id).unwrap();
    hit.explanation().iter().filter(|part| part.reason == reason).map(|part| part.points).sum()
}

#[test]
fn words_that_stand_side_by_side_count_more_and_only_once() {
    let others = (0..20).map(|n| row(&format!("n{n}"), "Tells the weather"));
    let index = index(others.chain([
        row("a", "Request to pull images"),
        row("b", "Images of a pull request"),
        row("c", "Pull request, pull request, pull request"),
    ]));
    let [a, b, c] =
        ["a", "b", "c"].map(|id| points(&index, "pull requests", id, "has words side by side"));
    assert!(a == 0.0 && b > 0.0 && (b - c).abs() < 1e-6, "{a} {b} {c}");
    assert_eq!(ids(&index, &text("pull requests"))[2], "a");
}

#[test]
fn a_row_that_answers_one_sentence_of_several_is_compared_with_that_sentence() {
    let sentences = ["Explain my slow database queries", "Tell me the weather in this city"];
    let [apart, together] = [". ", " "]
        .map(|between| points(&shop(), &sentences.join(between), "forecast", "similar meaning"));
    assert!(apart > 1.1 * together, "{apart} {together}");
}

#[test]
fn one_english_word_does_not_decide_a_long_chinese_query() {
    let index = index([
        row("publisher", "把文章发布到微信公众号并且自动排版"),
        popular(row("painter", "Generates an image"), 900_000),
    ]);
    assert_eq!(ids(&index, &text("把文章发布到微信公众号并且自动排版 picture")), ["publisher"]);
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
