//! What a repository offers.

use amux_package::{Content, discover};

use crate::{Folder, skill};

fn offered(folder: &Folder) -> Vec<String> {
    discover(&folder.root()).unwrap().offers.into_iter().map(|offer| offer.name).collect()
}

#[test]
fn a_marketplace_hides_nothing() {
    let marketplace = r#"{"name": "shop", "plugins": [
        {"name": "picked", "source": "./", "skills": ["./skills/a"]},
        {"name": "far", "source": {"source": "github", "repo": "o/r"}},
        {"name": "odd", "source": {"source": "future"}}]}"#;
    let folder = Folder::with(&[
        ("marketplace.json", marketplace),
        ("skills/a/SKILL.md", &skill("a")),
        ("skills/b/SKILL.md", &skill("b")),
        ("plugins/unlisted/.plugin/plugin.json", r#"{"name": "unlisted"}"#),
        ("plugin/nested/.plugin/plugin.json", r#"{"name": "nested"}"#),
        ("plugins/broken/plugin.json", "{"),
    ]);
    assert_eq!(offered(&folder), ["picked", "far", "nested", "unlisted"]);
    let found = discover(&folder.root()).unwrap();
    let Content::Here { package, .. } = &found.offers[0].content else { panic!() };
    assert_eq!(package.component_names(), ["a"]);
    assert_eq!(found.warnings.len(), 2, "{:?}", found.warnings);
}

#[test]
fn skills_are_found_wherever_they_are() {
    for (path, names) in [
        ("SKILL.md", ["a"]),
        ("skills/a/SKILL.md", ["demo"]),
        ("office/a/SKILL.md", ["a"]),
        (".claude/skills/a/SKILL.md", ["a"]),
    ] {
        assert_eq!(offered(&Folder::with(&[(path, &skill("a"))])), names, "{path}");
    }
}

#[test]
fn finding_nothing_gives_the_reason() {
    let cause = |files: &[(&str, &str)]| discover(&Folder::with(files).root()).unwrap_err().message;
    assert!(cause(&[("README.md", "")]).contains("no plugin manifest"));
    // A part of a rejected plugin must not pass for the whole.
    let rejected = [(".plugin/plugin.json", "{}"), ("skills/a/SKILL.md", &skill("a"))];
    assert!(cause(&rejected).contains("`name` is missing"));
}
