//! Catalog files as people and programs write them.

use serde_json::json;

use super::{LOCAL, all_ids, lines, numbered, remote, row, row_with, serve, site, status_of};
use crate::sandbox::Sandbox;

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let (a, b) = (row("a"), row_with("b", json!({"weeklyDownloads": 1200.0})));
    let texts = [
        format!("\u{feff}{a}\r\n\r\n  {b}"),
        format!("\u{feff}\n{:#}\n", json!([a, b])).replace('\n', "\r\n"),
    ];
    let utf16 = texts[0].encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let sandbox = Sandbox::new(LOCAL);
        sandbox.write("ours.jsonl", file);
        assert_eq!(sandbox.json(&["refresh"])["registries"][0]["skipped"], 0);
        assert_eq!(all_ids(&sandbox), ["a", "b"]);
        assert_eq!(sandbox.json(&["info", "b"])["weeklyDownloads"], 1200);
    }
}

#[test]
fn bad_rows_are_skipped_and_counted_with_their_reasons() {
    let rows = [
        row("good"),
        row_with("good", json!({"description": "second"})),
        row_with("typo", json!({"agents": ["claud"]})),
        json!({"pluginId": "bare"}),
        row("--force"),
        row_with("text", json!({"totalDownloads": "many"})),
        json!(7),
    ];
    let sandbox = Sandbox::with_catalog(&[&rows[..], &[row("last")]].concat());
    assert_eq!(all_ids(&sandbox), ["good", "last"]);
    assert_eq!(sandbox.json(&["info", "good"])["description"], "");
    assert_eq!(status_of(&sandbox, "ours")["skipped"], 6);
    let shown = sandbox.run(&["status", "-v"]).succeeded().stdout;
    let reasons = [
        "'good': it is listed twice",
        "did you mean 'claude'",
        "'bare': missing field",
        "'text': `totalDownloads`: invalid type",
    ];
    for reason in reasons {
        assert!(shown.contains(reason), "{shown}");
    }
}

#[test]
fn a_truncated_or_corrupt_file_is_refused_whole() {
    let newer = Sandbox::with_catalog(&numbered(60));
    let [plain, array, gzip, zstd] = ["a.jsonl", "a.json", "a.gz", "a.zst"].map(|name| {
        newer.run(&["export", name]).succeeded();
        fs_err::read(newer.path("project").join(name)).unwrap()
    });
    let cut = |file: &[u8]| file[..file.len() - 3].to_vec();
    let flipped = |mut file: Vec<u8>| {
        let middle = file.len() / 2;
        file[middle] ^= 0x10;
        file
    };
    let sandbox = Sandbox::with_catalog(&[row("old")]);
    for file in [cut(&plain), cut(&array), cut(&gzip), cut(&zstd), flipped(gzip), flipped(zstd)] {
        sandbox.write("ours.jsonl", file);
        sandbox.run(&["refresh"]).failed(10, "truncated or corrupt");
        assert_eq!(all_ids(&sandbox), ["old"]);
    }
}

#[test]
fn what_is_no_catalog_removes_nothing() {
    let sandbox = Sandbox::with_catalog(&[row("old")]);
    let cases = [
        (String::new(), "is empty"),
        ("<!doctype html>".into(), "HTML page"),
        ("{\"message\": \"moved\"}\n".into(), "No row can be used"),
        (format!("{{{}", " ".repeat(17 << 20)), "longer than 16 MB"),
        (format!("{}{}", row("a"), "\n".repeat(200_000)), "lines are blank"),
    ];
    for (file, cause) in cases {
        sandbox.write("ours.jsonl", file);
        sandbox.run(&["refresh"]).failed(10, cause);
    }
    assert_eq!(all_ids(&sandbox), ["old"]);
    sandbox.write("ours.jsonl", "[]");
    assert_eq!(sandbox.json(&["refresh"])["listings"], 0);
    assert_eq!(all_ids(&sandbox), [""; 0]);
}

#[test]
fn rows_keep_their_registries_in_the_order_of_the_file() {
    let in_registry = |name| row_with("tool", json!({"registry": name}));
    let sandbox = Sandbox::with_catalog(&[in_registry("zeta"), in_registry("alpha")]);
    assert_eq!(sandbox.json(&["info", "tool"])["registry"], "zeta");
    sandbox.write("ours.jsonl", lines(&[in_registry("alpha"), in_registry("zeta")]));
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(sandbox.json(&["info", "tool"])["registry"], "alpha");
}

#[test]
fn a_remote_catalog_may_not_point_at_local_paths() {
    let (site, source) = (site(), json!({"source": {"type": "git", "url": "/srv/secrets"}}));
    serve(&site, &[row("plain"), row_with("local", source)]);
    let sandbox = Sandbox::new(&remote("theirs", &site));
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(all_ids(&sandbox), ["plain"]);
    assert!(status_of(&sandbox, "theirs")["skippedRows"].to_string().contains("local path"));
}

#[test]
fn a_catalog_that_was_edited_many_times_equals_one_read_once() {
    let (sandbox, mut random) = (Sandbox::new(LOCAL), fastrand::Rng::with_seed(3));
    let mut rows = Vec::new();
    for _ in 0..4 {
        rows = numbered(220);
        rows.retain(|_| random.u8(..10) > 0);
        for row in &mut rows {
            row["readme"] = json!(random.u8(..6).min(1).to_string());
        }
        random.shuffle(&mut rows);
        sandbox.write("ours.jsonl", lines(&rows));
        sandbox.run(&["refresh"]).succeeded();
    }
    let content = |sandbox: &Sandbox| {
        let exported = sandbox.run(&["export"]).succeeded().stdout;
        let mut rows: Vec<_> = exported.lines().map(str::to_owned).collect();
        rows.sort();
        (rows, sandbox.ids(&["search", "tool"]))
    };
    assert_eq!(content(&sandbox), content(&Sandbox::with_catalog(&rows)));
}
