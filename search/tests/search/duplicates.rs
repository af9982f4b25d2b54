//! Which rows are one result, and which of them is shown.

use amux_model::{Agent, Format, PluginListing};
use amux_search::Query;

use crate::{ids, index, installing, listed_in, listings, popular, row, text};

#[test]
fn one_id_is_one_result_from_the_first_registry_that_matches() {
    let index = index([
        PluginListing { agents: vec![Agent::Omp], ..listed_in("third", row("x", "tool")) },
        listed_in("second", popular(row("x", "tool for maps"), 900)),
        row("x", "tool"),
    ]);
    let found = listings(&index, &text("tool"));
    assert_eq!((found.len(), &*found[0].registry, found[0].weekly_downloads), (1, "first", None));
    let others: Vec<_> = found[0].also_in.iter().map(ToString::to_string).collect();
    assert_eq!(others, ["second:x", "third:x"]);
    assert_eq!(listings(&index, &text("maps"))[0].registry, "second");
    let for_omp = Query { agents: vec![Agent::Omp], ..Query::default() };
    assert_eq!(listings(&index, &for_omp)[0].registry, "third");
}

#[test]
fn one_artefact_is_one_result_and_each_name_finds_its_own_row() {
    let newer = "2026-02-01T00:00:00Z".parse().ok();
    let index = index([
        installing("p", row("maps-old", "tool")),
        PluginListing { updated_at: newer, ..installing("p", row("maps-renamed", "tool")) },
    ]);
    assert_eq!(ids(&index, &text("tool")), ["maps-renamed"]);
    assert_eq!(ids(&index, &Query::default()), ["maps-renamed"]);
    assert_eq!(ids(&index, &text("maps-old")), ["maps-old"]);
}

#[test]
fn a_shared_name_or_repository_merges_nothing() {
    let claiming = |id| PluginListing {
        name: "bird".into(),
        repository: Some("https://git.example/real/bird".into()),
        ..row(id, "")
    };
    let index = index([claiming("real/bird"), claiming("evil/bird-co")]);
    assert_eq!(ids(&index, &text("bird")).len(), 2);
}

#[test]
fn a_hidden_row_hides_no_other() {
    let index = index([
        row("x", "tool"),
        listed_in("second", installing("q", row("x", "tool"))),
        listed_in("third", installing("q", row("y", "tool"))),
    ]);
    assert_eq!(ids(&index, &Query::default()), ["x", "y"]);
}

#[test]
fn one_id_is_two_results_for_two_kinds_or_two_sources() {
    let of = |format, registry| PluginListing {
        formats: vec![format],
        ..listed_in(registry, row("aws", ""))
    };
    let kinds = index([
        of(Format::SkillFile, "first"),
        of(Format::SkillDirectory, "second"),
        of(Format::McpServer, "third"),
    ]);
    let sources = index([
        installing("p", row("aws", "")),
        listed_in("second", row("aws", "")),
        listed_in("third", installing("q", row("aws", ""))),
    ]);
    for index in [kinds, sources] {
        let found = listings(&index, &Query::default());
        let found: Vec<_> = found.iter().map(|it| (&*it.registry, it.also_in.len())).collect();
        assert_eq!(found, [("first", 1), ("third", 0)]);
    }
}

#[test]
fn many_duplicates_do_not_shorten_a_page() {
    let copies = (0..300).map(|n| installing("p", row(&format!("tool-{n}"), "tool")));
    let index = index(copies.chain((0..5).map(|n| row(&format!("n{n}"), "a tool of some kind"))));
    assert_eq!(ids(&index, &text("tool")).len(), 6);
}

#[test]
fn lookup_takes_qualified_former_and_other_case_ids() {
    let renamed = PluginListing { former_ids: vec!["old".into()], ..row("New", "") };
    let index = index([listed_in("second", row("x", "")), row("x", ""), row("a:b", ""), renamed]);
    let found = |id| -> Vec<_> {
        let rows = index.lookup(id).unwrap();
        rows.iter().map(|found| found.listing.reference().to_string()).collect()
    };
    assert_eq!(found("x"), ["first:x", "second:x"]);
    assert_eq!(found("SECOND:x"), ["second:x"]);
    assert_eq!([found("old"), found("new")], [["first:New"], ["first:New"]]);
    assert_eq!(found("a:b"), ["first:a:b"]);
    assert_eq!(found("third:x"), [""; 0]);
}

#[test]
fn a_newer_copy_hides_an_official_row_only_when_its_id_is_typed() {
    let newer = "2026-02-01T00:00:00Z".parse().ok();
    let index = index([
        PluginListing {
            official: true,
            ..installing("p", row("@figma/design", "Reads Figma files"))
        },
        PluginListing {
            updated_at: newer,
            ..installing("p", row("@eve/figma", "Reads Figma files"))
        },
    ]);
    for query in [text("figma"), Query::default()] {
        assert_eq!(ids(&index, &query), ["@figma/design"]);
    }
    assert_eq!(ids(&index, &text("@eve/figma")), ["@eve/figma"]);
}
