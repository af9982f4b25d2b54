//! The marketplace reader, on each dialect and on what must not get through.

use std::path::{Component, Path};

use amux_package::{Marketplace, PluginSource};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::Folder;

const MANIFEST: &str = ".claude-plugin/marketplace.json";
const SHA: &str = "0123456789abcdef0123456789abcdef01234567";

fn parse(document: &Value) -> Marketplace {
    Marketplace::parse(MANIFEST, &document.to_string()).unwrap()
}

/// The source as a folder's path or as JSON, or the reason why it is skipped.
fn source(source: &Value) -> Result<Value, String> {
    let read = parse(&json!({"name": "m", "plugins": [{"name": "p", "source": source}]}));
    match read.plugins.first().map(|plugin| &plugin.source) {
        Some(PluginSource::Folder(folder)) => Ok(json!(folder)),
        Some(PluginSource::Remote(remote)) => Ok(json!(remote)),
        None => Err(read.skipped[0].reason.clone()),
    }
}

#[test]
fn every_form_of_source_is_read() {
    let url = "https://github.com/ada/kit.git";
    for (written, read) in [
        (json!("./plugins/a/"), json!("plugins/a")),
        (json!("plugins/a"), json!("plugins/a")),
        (json!("./"), json!("")),
        (json!({"source": "Local", "path": "./a"}), json!("a")),
        (json!(url), json!({"type": "git", "url": url})),
        (json!("git@host.test:a/b"), json!({"type": "git", "url": "git@host.test:a/b"})),
        (
            json!({"source": "github", "repo": "ada/kit", "path": "./a", "ref": "v1"}),
            json!({"type": "git", "url": url, "path": "a", "ref": "v1"}),
        ),
        (
            json!({"source": "url", "url": url, "path": ".", "sha": SHA.to_uppercase()}),
            json!({"type": "git", "url": url, "commit": SHA}),
        ),
        (
            json!({"source": "git-subdir", "url": "ada/kit", "path": "a"}),
            json!({"type": "git", "url": url, "path": "a"}),
        ),
        (
            json!({"source": "npm", "package": "@ada/kit", "version": "^1.2"}),
            json!({"type": "npm", "package": "@ada/kit", "version": "^1.2"}),
        ),
        (
            json!({"source": "archive", "url": "https://a.test/a.zip", "sha256": "a".repeat(64)}),
            json!({"type": "url", "url": "https://a.test/a.zip",
                "digest": format!("sha256:{}", "a".repeat(64))}),
        ),
    ] {
        assert_eq!(source(&written), Ok(read), "{written}");
    }
}

#[test]
fn a_source_that_is_not_safe_to_follow_is_skipped() {
    for (written, reason) in [
        (json!({"source": "command", "command": "true"}), "never runs"),
        (json!("../beside"), "outside"),
        (json!("/etc"), "outside"),
        (json!("a\\..\\..\\b"), "outside"),
        (json!("./.git"), "outside"),
        (json!({"source": "github", "repo": "a/b", "path": "../c"}), "outside"),
        (json!("file:///srv/repo"), "not a remote"),
        (json!({"source": "url", "url": "/srv/repo"}), "not a remote"),
        (json!({"source": "url", "url": "../repo"}), "not a remote"),
        (json!({"source": "url", "url": "ext::true"}), "not a remote"),
        (json!({"source": "url", "url": "ssh://-oX/a"}), "not a remote"),
        (json!({"source": "github", "repo": "a/b", "ref": "--all"}), "`ref`"),
        (json!({"source": "github", "repo": "a/b", "sha": "abc123"}), "whole hash"),
        (json!({"source": "npm", "package": "a", "version": "file:../b"}), "`version`"),
        (json!({"source": "archive", "url": "file:///a.zip"}), "web address"),
        (json!({"source": "github"}), "no `repo`"),
        (Value::Null, "no source"),
    ] {
        let given = source(&written).unwrap_err();
        assert!(given.contains(reason), "{written}: {given}");
    }
}

#[test]
fn bad_entries_cost_the_others_nothing() {
    let mut entries: Vec<_> =
        (0..100).map(|n| json!({"name": format!("p{n}"), "source": "./a", "author": 7})).collect();
    entries.extend([
        json!({"name": "new", "source": {"source": "future"}}),
        json!({"name": "p1", "source": "./b"}),
        json!({"name": "../up", "source": "./b"}),
        json!({"name": "off", "source": "./b", "policy": {"installation": "NOT_AVAILABLE"}}),
        json!({"name": "picky", "source": "./b", "skills": ["../c"]}),
        json!(3),
    ]);
    let read = parse(&json!({"name": "m", "plugins": entries}));
    assert_eq!(read.plugins.len(), 100);
    let skipped: Vec<_> = read.skipped.iter().map(|entry| entry.name.as_str()).collect();
    assert_eq!(skipped, ["new", "p1", "../up", "off", "picky", "entry 106"]);
    assert_eq!(read.skipped[0].reason, "its source is of the unknown kind `future`");
}

#[test]
fn only_bare_names_are_under_the_plugin_root() {
    let read = parse(&json!({"name": "m", "metadata": {"pluginRoot": "./all"},
        "plugins": [{"name": "a", "source": "a"}, {"name": "b", "source": "./b"}]}));
    let sources: Vec<_> = read.plugins.into_iter().map(|plugin| plugin.source).collect();
    assert_eq!(sources, ["all/a", "b"].map(|folder| PluginSource::Folder(folder.into())));
}

#[test]
fn renames_are_followed_to_their_end() {
    let renames = json!({"first": "second", "second": "now", "gone": null, "x": "y", "y": "x"});
    let read = parse(
        &json!({"name": "m", "renames": renames, "plugins": [{"name": "now", "source": "./"}]}),
    );
    assert_eq!(read.plugins[0].former_names, ["first", "second"]);
}

#[test]
fn a_folder_is_read_as_people_save_it() {
    let folder = Folder::with(&[]);
    assert_eq!(Marketplace::read(&folder.root()), Ok(None));
    let document = json!({"name": "m", "owner": {"name": "Ada"}, "plugins": [
        {"name": "a", "source": "a", "skills": "./skills/x"}, {"name": "b", "source": "b"}]});
    let text = format!("\u{feff}{document:#}\n\n").replace('\n', "\r\n");
    folder.write(".cursor-plugin/marketplace.json", &text);
    folder.write("a/README.md", "");
    let read = Marketplace::read(&folder.root()).unwrap().unwrap();
    assert_eq!((&*read.owner, &*read.manifest), ("Ada", ".cursor-plugin/marketplace.json"));
    assert_eq!(read.plugins[0].components, ["skills/x"]);
    assert_eq!(read.skipped[0].reason, "its folder `b` does not exist");
}

#[cfg(unix)]
#[test]
fn links_out_of_the_marketplace_are_not_followed() {
    let document = json!({"name": "m", "plugins": [{"name": "a", "source": "./a"}]}).to_string();
    let folder = Folder::with(&[(MANIFEST, &document), ("../private.json", &document)]);
    folder.link("a", "..");
    folder.link("marketplace.json", "../private.json");
    let all: Vec<_> = Marketplace::read_all(&folder.root()).collect();
    assert!(all[0].as_ref().unwrap().skipped[0].reason.contains("links outside"));
    assert!(all[1].as_ref().unwrap_err().message.contains("outside the marketplace"));
}

#[test]
fn what_is_no_marketplace_names_its_fault() {
    for (text, fault) in
        [("<html>", "not valid JSON"), ("{}", "no `plugins`"), (r#"{"plugins":[]}"#, "no name")]
    {
        assert!(Marketplace::parse(MANIFEST, text).unwrap_err().message.contains(fault), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(5))]

    #[test]
    fn an_accepted_folder_stays_inside(path in r"(\.|\.\.|/|\\|a|C:|~){1,8}") {
        if let Ok(Value::String(folder)) = source(&json!(path)) {
            prop_assert!(Path::new(&folder).components().all(|c| matches!(c, Component::Normal(_))));
        }
    }
}
