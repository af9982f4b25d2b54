//! `amux export`.

use serde_json::json;

use super::{LOCAL, lines, names_in, numbered, row_with};
use crate::sandbox::{Ran, Sandbox};

#[test]
fn a_copy_behaves_like_the_original_in_every_form() {
    let original = Sandbox::new(&format!("{LOCAL}[registries.more]\nkind='catalog'\nurl='more'"));
    let detailed =
        json!({"readme": "# Lint", "versions": ["1.2.0", "1.10.0"], "category": "Linters"});
    original.write("ours.jsonl", lines(&[row_with("lint", detailed)]));
    original.write("more", lines(&[row_with("lint", json!({"description": "Other"}))]));
    original.run(&["refresh"]).succeeded();
    let answers = |sandbox: &Sandbox| {
        [&["search", "lint"][..], &["info", "lint"], &["info", "more:lint"], &["export"]]
            .map(|it| sandbox.json(it))
    };
    let expected = answers(&original);
    assert_eq!(expected[1]["versions"], json!(["1.10.0", "1.2.0"]));
    assert_eq!(expected[3].as_array().unwrap().len(), 2);
    for name in ["all.jsonl", "all.json", "all.jsonl.gz", "all.json.zst"] {
        assert_eq!(original.json(&["export", name])["listings"], 2);
        let copy = Sandbox::new(LOCAL);
        fs_err::copy(original.path("project").join(name), copy.path("ours.jsonl")).unwrap();
        copy.run(&["refresh"]).succeeded();
        assert_eq!(answers(&copy), expected, "{name}");
    }
}

#[test]
fn nothing_replaces_a_good_export_before_the_first_crawl() {
    let sandbox = Sandbox::new(LOCAL);
    let earlier = sandbox.write("project/all.jsonl", "earlier");
    sandbox.run(&["export", "all.jsonl"]).failed(10, "nothing to export");
    assert_eq!(fs_err::read_to_string(earlier).unwrap(), "earlier");
    assert_eq!(names_in(&sandbox, "project"), ["all.jsonl"]);
}

#[test]
fn unusable_destinations_are_refused() {
    let sandbox = Sandbox::with_catalog(&numbered(1));
    sandbox.run(&["export", "."]).failed(2, "no file");
    sandbox.run(&["export", "gs://bucket/key"]).failed(2, "no file");
    sandbox.run(&["export", "missing/all.jsonl"]).failed(2, "no folder");
    sandbox.run(&["export", "s3://bucket"]).failed(7, "s3://BUCKET/KEY");
    sandbox.run(&["export", "s3://bucket/key", "--offline"]).failed(10, "offline");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::with_catalog(&numbered(3));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ran::of(sandbox.command(&["export"]).stdout(writer)).succeeded().stderr, "");
}
