//! Orders, filters, pages and facets, and the index on disk.

use amux_model::{Agent, Format, PluginListing};
use amux_search::{Builder, Index, Query, Sort};

use crate::{ids, index, listed_in, popular, row, shelves, text};

fn mixed() -> Index {
    let on = |day: &str, row| PluginListing {
        updated_at: format!("2026-01-{day}T00:00:00Z").parse().ok(),
        ..row
    };
    index([
        on("02", popular(row("Beta", "tool"), 100)),
        on("03", PluginListing { total_downloads: Some(1300), ..row("alpha", "tool") }),
        PluginListing {
            agents: vec![Agent::Claude, Agent::Codex],
            formats: vec![Format::McpServer],
            category: Some("data".into()),
            tags: vec!["Data & Analytics".into()],
            ..listed_in("second", popular(row("gamma", "tool"), 70))
        },
    ])
}

#[test]
fn each_order_holds_with_and_without_text() {
    let index = mixed();
    for base in [Query::default(), text("tool")] {
        let sorted = |sort| ids(&index, &Query { sort: Some(sort), ..base.clone() });
        assert_eq!(sorted(Sort::Downloads), ["Beta", "gamma", "alpha"]);
        assert_eq!(sorted(Sort::Updated), ["alpha", "Beta", "gamma"]);
        assert_eq!(sorted(Sort::Name), ["alpha", "Beta", "gamma"]);
    }
}

#[test]
fn filters_apply_before_the_limit() {
    let (index, one) = (mixed(), Query { limit: Some(1), ..text("tool") });
    for query in [
        Query { agents: vec![Agent::Codex, Agent::Hermes], ..one.clone() },
        Query { format: Some(Format::McpServer), ..one.clone() },
        Query { registry: Some("Second".into()), ..one.clone() },
        Query { category: Some("DATA".into()), ..one.clone() },
        Query { category: Some("data-analytics".into()), ..one.clone() },
    ] {
        assert_eq!(ids(&index, &query), ["gamma"], "{query:?}");
    }
}

#[test]
fn a_misspelt_category_gets_a_suggestion() {
    let query = Query { category: Some("secruity".into()), ..Query::default() };
    assert!(mixed().search(&query).unwrap_err().message.contains("did you mean 'security'"));
}

#[test]
fn the_limit_is_clamped() {
    let index = index((0..300).map(|n| row(&format!("n{n}"), "tool")));
    let count = |limit| ids(&index, &Query { limit, ..text("tool") }).len();
    assert_eq!([None, Some(0), Some(-5), Some(999)].map(count), [25, 1, 1, 200]);
    assert_eq!(ids(&index, &Query { offset: usize::MAX, ..text("tool") }), [""; 0]);
}

#[test]
fn facets_count_all_pages() {
    let page = mixed().search(&Query { facets: true, limit: Some(1), ..text("tool") }).unwrap();
    let facets = page.facets.unwrap();
    assert_eq!((page.total, facets.agents["pi"], facets.agents["codex"]), (Some(3), 2, 1));
    assert_eq!((facets.registries["second"], facets.categories["data"]), (1, 1));
}

#[test]
fn a_hidden_shelf_is_not_found() {
    let mut index = mixed();
    index.keep_shelves(|shelf| shelf.feed == "second");
    assert_eq!((index.len(), ids(&index, &text("tool"))), (1, vec!["gamma".to_owned()]));
    assert_eq!(index.lookup("alpha").unwrap(), []);
}

#[test]
fn an_index_without_rows_answers() {
    let index = index([]);
    assert!(ids(&index, &text("anything")).is_empty() && ids(&index, &Query::default()).is_empty());
}

#[test]
fn an_index_opens_from_disk_and_a_cut_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut builder = Builder::in_folder(folder.path(), shelves()).unwrap();
    builder.add(0, row("kept", "")).unwrap();
    drop(builder.finish().unwrap());
    assert_eq!(ids(&Index::open(folder.path()).unwrap(), &text("kept")), ["kept"]);

    for file in fs_err::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()) {
        let whole = fs_err::read(&file).unwrap();
        fs_err::write(&file, &whole[..whole.len() / 2]).unwrap();
        match Index::open(folder.path()) {
            Ok(index) => assert_eq!(ids(&index, &text("kept")), ["kept"], "{file:?}"),
            Err(error) => assert!(error.message.contains("amux refresh"), "{error}"),
        }
        fs_err::write(&file, whole).unwrap();
    }
}
