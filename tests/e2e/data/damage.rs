//! A data folder that is damaged, full, or from another version.

use std::path::PathBuf;

use serde_json::json;

use super::{LOCAL, all_ids, edit_manifest, lines, names_in, numbered, row};
use crate::sandbox::Sandbox;

fn index_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let folder = format!("data/index/{}", names_in(sandbox, "data/index")[0]);
    names_in(sandbox, &folder).iter().map(|name| sandbox.path(&folder).join(name)).collect()
}

fn edit(path: &PathBuf, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs_err::read(path).unwrap();
    change(&mut bytes);
    fs_err::write(path, bytes).unwrap();
}

fn halve(bytes: &mut Vec<u8>) {
    bytes.truncate(bytes.len() / 2);
}

#[test]
fn a_search_rebuilds_an_unusable_index_from_the_store() {
    let sandbox = Sandbox::with_catalog(&[row("a")]);
    fs_err::remove_file(sandbox.path("ours.jsonl")).unwrap();
    let harms: [&dyn Fn(); 5] = [
        &|| fs_err::remove_dir_all(sandbox.path("data/index")).unwrap(),
        &|| index_files(&sandbox).iter().for_each(|file| edit(file, halve)),
        &|| fs_err::remove_file(sandbox.path("data/current.json")).unwrap(),
        &|| edit(&sandbox.path("data/current.json"), halve),
        &|| edit_manifest(&sandbox, |it| it["index"]["format"] = json!(0)),
    ];
    for harm in harms {
        harm();
        let ran = sandbox.run(&["search", "a", "--offline", "--json"]).succeeded();
        assert!(ran.stderr.contains("rebuilt from the store"), "{ran:?}");
        assert_eq!(ran.json()[0]["pluginId"], "a");
        assert!(!sandbox.run(&["search", "a"]).stderr.contains("rebuilt"));
        assert_eq!(names_in(&sandbox, "data/index").len(), 1);
    }
}

#[test]
fn a_refresh_finds_one_flipped_bit_in_the_index() {
    let sandbox = Sandbox::with_catalog(&[row("a")]);
    let before = names_in(&sandbox, "data/index");
    let columns = index_files(&sandbox).into_iter().find(|file| file.ends_with("columns"));
    edit(&columns.unwrap(), |bytes| bytes[0] ^= 1);
    sandbox.run(&["refresh", "--if-stale"]).succeeded();
    assert_ne!(names_in(&sandbox, "data/index"), before);
}

#[test]
fn a_damaged_store_is_named_and_crawled_anew_while_the_index_stays() {
    let harms: [fn(&mut Vec<u8>); 4] =
        [halve, Vec::clear, |bytes| bytes.fill(7), |bytes| bytes[4096..].fill(0xff)];
    let rows = [super::row_with("a", json!({"readme": "Read me"}))];
    let sandbox = Sandbox::with_catalog(&rows);
    for harm in harms {
        edit(&sandbox.path("data/store/ours.redb"), harm);
        fs_err::remove_file(sandbox.path("ours.jsonl")).unwrap();
        sandbox.run(&["export"]).failed(7, "is damaged");
        assert!(sandbox.run(&["info", "a"]).succeeded().stderr.contains("is damaged"));
        sandbox.run(&["refresh"]).failed(10, "crawled anew");
        assert_eq!(all_ids(&sandbox), ["a"]);
        sandbox.run(&["export"]).failed(7, "are lost");
        sandbox.write("ours.jsonl", lines(&rows));
        sandbox.run(&["refresh"]).succeeded();
        assert_eq!(sandbox.json(&["info", "a"])["readme"], "Read me");
    }
}

#[test]
fn data_from_a_newer_amux_is_refused_and_left_untouched() {
    let sandbox = Sandbox::with_catalog(&[row("a")]);
    sandbox.write("data/current.json", r#"{"format": 2, "anything": "else"}"#);
    let content = || {
        let files = ["data/current.json", "data/store/ours.redb"];
        (files.map(|it| fs_err::read(sandbox.path(it)).unwrap()), index_files(&sandbox))
    };
    let before = content();
    for command in [&["refresh"][..], &["search", "a"], &["status"], &["export"]] {
        sandbox.run(command).failed(7, "newer amux");
    }
    assert_eq!(content(), before);
}

#[test]
fn a_store_of_format_1_still_opens() {
    let sandbox = Sandbox::new(LOCAL);
    let store = zstd::decode_all(&include_bytes!("store-format-1.redb.zst")[..]).unwrap();
    sandbox.write("data/store/ours.redb", store);
    assert_eq!(all_ids(&sandbox), ["lint", "pdf"]);
    let lint = sandbox.json(&["info", "acme:lint"]);
    assert_eq!(
        (&lint["readme"], &lint["source"]["package"]),
        (&json!("# Lint"), &json!("@acme/lint"))
    );
    sandbox.write("ours.jsonl", lines(&[row("pdf"), row("zip")]));
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(all_ids(&sandbox), ["pdf", "zip"]);
}

/// A limit on file size fails writes as a full disk does, and needs no privilege.
#[cfg(unix)]
#[test]
fn writes_that_fail_leave_the_old_index() {
    let sandbox = Sandbox::with_catalog(&[row("old")]);
    sandbox.write("ours.jsonl", lines(&numbered(50)));
    super::refresh_under(&sandbox, "trap '' XFSZ; ulimit -f 4").failed(10, "File too large");
    assert_eq!(all_ids(&sandbox), ["old"]);
    assert_eq!(sandbox.json(&["refresh"])["listings"], 50);
}

#[cfg(unix)]
#[test]
fn whoever_may_read_the_store_may_read_the_index() {
    let sandbox = Sandbox::with_catalog(&[row("a")]);
    let access = |path: PathBuf| fs_err::metadata(path).unwrap().permissions();
    let expected = access(sandbox.path("data/store/ours.redb"));
    for file in index_files(&sandbox).into_iter().chain([sandbox.path("data/current.json")]) {
        assert_eq!(access(file), expected);
    }
}
