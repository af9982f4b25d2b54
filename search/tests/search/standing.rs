//! Who vouches for a row, how many use it, and whether the user's agents can.

use amux_model::{Agent, PluginListing};
use amux_search::Query;

use crate::{ids, index, popular, row, text};

fn official(row: PluginListing) -> PluginListing {
    PluginListing { official: true, ..row }
}

fn for_claude(row: PluginListing) -> PluginListing {
    PluginListing { agents: vec![Agent::Claude], ..row }
}

#[test]
fn among_namesakes_standing_decides() {
    let about = "Reads designs";
    let index = index([
        popular(row("@eve/figma", "Figma figma figma, the official Figma plugin"), 24),
        official(row("@figma/figma-mcp-server", about)),
        PluginListing { private: true, ..row("@acme/figma", about) },
        PluginListing { stars: Some(9000), ..row("@ada/figma", about) },
    ]);
    let expected = ["@acme/figma", "@figma/figma-mcp-server", "@ada/figma", "@eve/figma"];
    assert_eq!(ids(&index, &text("figma")), expected);
    assert_eq!(ids(&index, &text("@eve/figma"))[0], "@eve/figma");
}

#[test]
fn a_products_official_plugin_beats_its_namesake_but_a_unique_name_beats_the_rest() {
    let index = index([
        popular(row("@eve/jira", "Jira tickets"), 24),
        row("jira-sprint", "Plans work"),
        official(popular(row("atlassian", "Connects to Jira, to plan a sprint"), 4000)),
    ]);
    assert_eq!(ids(&index, &text("jira"))[0], "atlassian");
    assert_eq!(ids(&index, &text("jira-sprint"))[0], "jira-sprint");
}

#[test]
fn other_punctuation_does_not_make_an_official_name_ones_own() {
    let clone =
        PluginListing { name: "MCP Builder".into(), ..row("@eve/builder", "Builds servers") };
    let index = index([clone, official(row("mcp-builder", "Builds servers"))]);
    assert_eq!(ids(&index, &text("mcp builder"))[0], "mcp-builder");
}

#[test]
fn a_namesake_is_not_also_nearly_typed() {
    let clone = PluginListing { name: "figma".into(), ..row("@eve/figma-2", "") };
    let page = index([clone]).search(&Query { explain: true, ..text("figma") }).unwrap();
    let parts = page.results[0].explanation();
    assert!(parts.iter().all(|part| !part.reason.contains("nearly")), "{parts:?}");
}

#[test]
fn copies_and_rows_without_a_description_sink() {
    let copied = "Converts invoices, receipts and bank statements to ledger entries, edition";
    let copies = (1..=4).map(|n| row(&format!("copy{n}"), &format!("{copied} {n}")));
    let own = row("other", "Converts invoices from suppliers abroad, with their currency and tax");
    assert!(
        ids(&index(copies.chain([own])), &text("convert invoices"))[..2].contains(&"other".into())
    );

    let index = index([row("@a/pdf", ""), row("@b/pdf", "Reads PDF files")]);
    assert_eq!(ids(&index, &text("pdf")), ["@b/pdf", "@a/pdf"]);
}

#[test]
fn rows_for_none_of_the_users_agents_come_last_unless_they_are_named() {
    let index = index([
        official(popular(row("sheet-viewer", "Opens spreadsheets"), 90_000)),
        for_claude(row("tables", "Reads and writes spreadsheets, among other files")),
    ]);
    let mine = |query| ids(&index, &Query { preferred_agents: vec![Agent::Claude], ..text(query) });
    assert_eq!(ids(&index, &text("spreadsheets")), ["sheet-viewer", "tables"]);
    assert_eq!(mine("spreadsheets"), ["tables", "sheet-viewer"]);
    assert_eq!([&mine("sheet-viewer")[0], &mine("sheet-veiwer")[0]], ["sheet-viewer"; 2]);
}

#[test]
fn a_coined_name_is_found_whichever_agent_it_is_for() {
    let index = index([
        row("@a/mergelens", ""),
        row("@b/mergelens", ""),
        row("@a/python", ""),
        row("@b/python", ""),
        for_claude(row("helper", "Merges Python files under a lens")),
    ]);
    let mine = |query| ids(&index, &Query { preferred_agents: vec![Agent::Claude], ..text(query) });
    assert_eq!([&mine("mergelens")[0], &mine("python")[0]], ["@a/mergelens", "helper"]);
}

#[test]
fn the_vendors_plugin_for_a_product_follows_a_private_namesake_and_precedes_strangers() {
    let late = format!("{} Syncs with Jira", "Keeps tables of records. ".repeat(8));
    let index = index([
        popular(row("@stranger/jira", "Jira issues"), 500),
        popular(row("@another/jira", "Jira boards"), 400),
        official(row("atlassian", "Works with Jira and Confluence")),
        official(row("tables", &late)),
        amux_model::PluginListing { private: true, ..row("@acme/jira", "Our tickets") },
    ]);
    let found = ids(&index, &text("jira"));
    assert_eq!([&found[0], &found[1], &found[4]], ["@acme/jira", "atlassian", "tables"]);
}

#[test]
fn an_id_with_its_registry_comes_first() {
    let index = index([
        official(popular(row("second-sheets", "The second best of all sheets"), 90_000)),
        crate::listed_in("second", row("sheets", "Edits tables")),
    ]);
    assert_eq!(crate::listings(&index, &text("second:sheets"))[0].registry, "second");
}
