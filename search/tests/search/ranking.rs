//! One test for each kind of query.

use amux_model::{Deprecation, ErrorCode, PluginListing};
use amux_search::{Index, MAX_QUERY_BYTES, Query};

use crate::{ids, index, popular, row, text};

fn shop() -> Index {
    index([
        row("@ada/web-browser", "Opens pages and takes screenshots"),
        row("page-runner", "Drives a headless browser for web testing"),
        row("code-submit", "Hands in coursework"),
        row("PDFKit", "Splits and merges documents"),
        row("multi-agent", "Runs a team"),
        row("kube-doctor", "Diagnoses Kubernetes clusters"),
        row("pg-lens", "Explains slow PostgreSQL queries"),
        row("cv-maker", "Writes your résumé"),
        row("微信公众号文章发布", "发布文章"),
        row("doc-reader", "解析PDF文档"),
        row("honyaku", "日本語のテキストを翻訳します"),
        row("clangd-helper", "Navigates C++ projects"),
        row("omnisharp-helper", "Navigates C# projects"),
        row("js-lint", "Finds mistakes in JavaScript"),
        row("maven-runner", "Builds Java projects"),
        row("sock-sniffer", "Inspects websocket traffic"),
        row("to-do", "Keeps a list"),
        row("ledger", "Reconciles bank statements with invoices and flags duplicate payments"),
        row("slack", "Posts to channels"),
        row("black", "Formats Python"),
        PluginListing { author: "Grace Hopper".into(), ..row("cobol-tools", "") },
        PluginListing { tags: vec!["astronomy".into()], ..row("star-maps", "") },
        PluginListing { provides: vec!["send_fax".into()], ..row("office-kit", "") },
        PluginListing {
            repository: Some("https://git.example/a/zephyr.git".into()),
            ..row("wind", "")
        },
    ])
}

#[track_caller]
fn assert_first(cases: &[(&str, &str)]) {
    let shop = shop();
    for (query, expected) in cases {
        let found = ids(&shop, &text(query));
        assert_eq!(found.first().map(String::as_str), Some(*expected), "{query}: {found:?}");
    }
}

#[test]
fn every_field_is_searched() {
    assert_first(&[
        ("screenshots", "@ada/web-browser"),
        ("hopper", "cobol-tools"),
        ("astronomy", "star-maps"),
        ("zephyr", "wind"),
        ("fax", "office-kit"),
        ("ada", "@ada/web-browser"),
        ("@ada/web-browser", "@ada/web-browser"),
    ]);
}

#[test]
fn forms_of_a_word_match() {
    assert_first(&[
        ("merging document", "PDFKit"),
        ("pdf kit", "PDFKit"),
        ("RESUME", "cv-maker"),
        ("headlessBrowser", "page-runner"),
        ("codesubmit", "code-submit"),
        ("bankstatements", "ledger"),
        ("web socket traffic", "sock-sniffer"),
        ("to do", "to-do"),
    ]);
}

#[test]
fn typos_are_forgiven() {
    assert_first(&[
        ("kuberntes", "kube-doctor"),
        ("kubrenetis", "kube-doctor"),
        ("code-sumbit", "code-submit"),
        ("codesubmt", "code-submit"),
        ("slcak", "slack"),
    ]);
}

#[test]
fn unfinished_words_match() {
    assert_first(&[
        ("kuber", "kube-doctor"),
        ("postgres", "pg-lens"),
        ("web-brows", "@ada/web-browser"),
        ("codesu", "code-submit"),
        ("le", "ledger"),
    ]);
}

#[test]
fn chinese_and_japanese_match_inside_runs() {
    assert_first(&[
        ("公众号", "微信公众号文章发布"),
        ("号", "微信公众号文章发布"),
        ("解析pdf", "doc-reader"),
        ("翻訳", "honyaku"),
        ("テキスト", "honyaku"),
    ]);
}

#[test]
fn punctuation_is_text() {
    assert_first(&[
        ("multi-agent", "multi-agent"),
        ("c++", "clangd-helper"),
        ("C#", "omnisharp-helper"),
    ]);
    let shop = shop();
    for query in ["\"", "a'b", "name:(", "* OR -", "\\", "\u{0}"] {
        assert!(shop.search(&text(query)).is_ok(), "{query}");
    }
}

#[test]
fn a_task_description_finds_its_tool() {
    let task = "Hello! I have a folder of this year's bank statements, and I need to check them \
        against the invoices in our books. Please list all payments that were made twice, then \
        write the result to a file that the team can open. ";
    assert_first(&[(task, "ledger"), (&task.repeat(40), "ledger")]);
}

#[test]
fn nonsense_finds_nothing() {
    let shop = shop();
    for query in ["xqzvwk", "zzzz qqqq", "the of and", "!!!", "恐龙"] {
        assert_eq!(ids(&shop, &text(query)), [""; 0], "{query}");
    }
    assert_eq!(ids(&shop, &text("slack")), ["slack"]);
    assert_eq!(ids(&shop, &text("java")), ["maven-runner", "js-lint"]);
}

#[test]
fn an_exact_name_beats_any_crowd() {
    let crowd = (0..500).map(|n| {
        popular(row(&format!("openclaw-checkpoint-{n}"), "openclaw checkpoint checkpoint"), 999_999)
    });
    let index = index(crowd.chain([row("openclaw-checkpoint", "")]));
    for query in ["openclaw-checkpoint", "OpenClaw Checkpoint"] {
        assert_eq!(ids(&index, &Query { limit: Some(1), ..text(query) }), ["openclaw-checkpoint"]);
    }
}

#[test]
fn a_name_beats_a_popular_description() {
    let index = index([
        popular(row("dupes", "jscpd jscpd jscpd jscpd jscpd"), 5_000_000),
        row("my-own-jscpd-report-runner", &"Finds repeated code in large projects. ".repeat(9)),
    ]);
    assert_eq!(ids(&index, &text("jscpd")), ["my-own-jscpd-report-runner", "dupes"]);
}

#[test]
fn popularity_lifts_only_a_fitting_row_and_deprecation_sinks() {
    let deprecated = Some(Deprecation::Flag(true));
    let index = index([
        row("aa", "resizes photos"),
        popular(row("bb", "resizes photos"), 900),
        popular(row("cc", "resizes disk partitions"), 5_000_000),
        row("ee", "sorts photos"),
        PluginListing { deprecated, ..popular(row("dd", "resizes photos"), 5_000_000) },
    ]);
    let found = ids(&index, &text("resize photos"));
    assert_eq!([&found[0], &found[1], &found[found.len() - 1]], ["bb", "aa", "dd"]);
}

#[test]
fn one_rare_word_can_beat_two_common_ones() {
    let common = (0..40).map(|n| row(&format!("n{n}"), "a fast tool"));
    let index = index(common.chain([row("x", "reads seismograms")]));
    assert_eq!(ids(&index, &text("fast seismogram tool"))[0], "x");
}

#[test]
fn a_very_common_word_adds_to_a_match_but_makes_none() {
    let crowd = (0..4500).map(|n| row(&format!("n{n}"), "qwop"));
    let (early, late) = (row("qa", "zyxel blorp"), row("qz", "zyxel qwop"));
    let index = index([early].into_iter().chain(crowd).chain([late]));
    assert_eq!(ids(&index, &text("qwop zyxel")), ["qz", "qa"]);
    assert_eq!(ids(&index, &text("qwop xqzvwk")).len(), 25);
}

#[test]
fn the_parts_of_a_score_add_up_in_the_order_of_the_results() {
    let page = shop().search(&Query { explain: true, ..text("web browser") }).unwrap();
    let parts: Vec<_> = page.results.iter().map(amux_search::Hit::explanation).collect();
    assert_eq!(parts[0][0].reason, "exact name");
    assert!(parts[1].iter().any(|part| part.reason == "has 'browser'"), "{parts:?}");
    let sums = parts.iter().map(|parts| parts.iter().map(|part| part.points).sum::<f32>());
    assert!(sums.is_sorted_by(|a, b| a >= b));
}

#[test]
fn an_empty_or_huge_query_is_refused() {
    let shop = shop();
    for query in [" ".to_owned(), "x".repeat(MAX_QUERY_BYTES + 1)] {
        assert_eq!(shop.search(&text(&query)).unwrap_err().code, ErrorCode::ValidationError);
    }
    assert!(shop.search(&text(&"x".repeat(MAX_QUERY_BYTES))).is_ok());
}

#[test]
fn a_name_one_edit_from_a_famous_one_is_flagged() {
    let by = |author: &str, row| PluginListing { author: author.into(), ..row };
    let real = by("openclaw", popular(row("clawhub", ""), 9000));
    let (fake, sibling) = (by("eve", row("cllawhub", "")), by("openclaw", row("clawhubs", "")));
    let index = index([real.clone(), fake.clone(), sibling.clone()]);
    assert_eq!(index.lookalike(&fake).unwrap().as_ref(), Some(&real));
    assert_eq!(index.lookalike(&real).unwrap(), None);
    assert_eq!(index.lookalike(&sibling).unwrap(), None);
}
