//! Open VSX's traps: rows for each platform, offsets that shift, and servers without the feed.

use amux_model::{Agent, Format};
use amux_testkit::{Fault, Reply, sample};
use serde_json::json;

use super::rig::Rig;

#[test]
fn the_newest_platform_row_stands_for_an_extension() {
    let rig = Rig::new("open-vsx", []);
    let row = |namespace, version| {
        json!({"namespace": namespace, "name": "lint", "version": version, "downloadCount": 900,
            "categories": ["Other", "Linters"], "tags": ["__ext_py", "python"], "description": null})
    };
    let rows =
        [row("Acme", "1.9.0"), row("acme", "1.10.0"), row("Acme", "1.2.0"), json!({"name": "x"})];
    let page = json!({"offset": 0, "totalSize": 4, "extensions": rows});
    rig.server.fail(Fault::reply(Reply::json(&page)));

    let rows = rig.refresh();
    assert_eq!(rows.keys().collect::<Vec<_>>(), ["Acme.lint"]);
    let lint = &rows["Acme.lint"];
    assert!(lint["latestVersion"] == "1.10.0" && lint["category"] == "coding", "{lint:#}");
    assert!(lint["totalDownloads"] == 900 && lint["weeklyDownloads"].is_null());
    assert_eq!(lint["tags"], json!(["python", "Other", "Linters"]));
    assert_eq!(rig.status()["skipped"], 1);
}

#[test]
fn no_row_slips_between_pages_when_earlier_ones_leave() {
    let rig = Rig::with_samples("open-vsx", 200);
    rig.server.fail(Fault::rate_limited(9999).after(1));
    rig.sandbox.run(&["refresh"]).failed(10, "429");
    rig.server.heal();
    (0..5).for_each(|n| rig.server.remove(&format!("ada.editor-{n}")));
    let rows = rig.refresh();
    assert!((5..200).all(|n| rows.contains_key(&format!("ada.editor-{n}"))));
    assert_eq!(rig.refresh().len(), 195, "the feed then tells of the five");
}

#[test]
fn a_server_without_the_feed_is_walked_again() {
    let rig = Rig::with_samples("open-vsx", 3);
    rig.server.fail(Fault::status(404).on("version-changes"));
    rig.refresh();
    rig.server.remove("ada.editor-1");
    assert_eq!(rig.refresh().into_keys().collect::<Vec<_>>(), ["ada.editor-0", "ada.editor-2"]);
}

#[test]
fn info_follows_files_and_pages_through_versions() {
    let mut row = sample("ada.lint", &[Agent::Cursor], Format::ExtensionTs);
    row.versions = (0..130).map(|minor| format!("0.{minor}.0")).collect();
    row.dependencies = Some(vec!["ada.core".to_owned()]);
    let rig = Rig::new("open-vsx", [row]);
    let detail = rig.sandbox.json(&["info", "Ada.Lint"]);
    assert!(detail["readme"].is_string() && detail["changelog"] == "Splits faster.", "{detail:#}");
    assert!(detail["versions"][1] == "0.129.0" && detail["versions"][130] == "0.0.0");
    assert_eq!(detail["dependencies"], json!(["ada.core"]));
    assert!(detail["agentMinVersions"].is_null(), "a VS Code version is not Cursor's");
}

#[test]
fn a_listing_cannot_name_a_local_file_or_another_private_host_as_its_readme() {
    let (rig, other) = (Rig::with_samples("open-vsx", 1), Rig::with_samples("open-vsx", 1));
    let file = format!("file://{}", rig.sandbox.write("secret", "secret").display());
    let address = format!("{}/cdn/ada/editor-0/README.md", other.server.root());
    rig.server.patch("ada.editor-0", json!({"files": {"readme": address, "changelog": file}}));
    let detail = rig.sandbox.json(&["info", "ada.editor-0"]);
    assert!(detail["readme"].is_null() && detail["changelog"].is_null(), "{detail:#}");
    assert_eq!(other.server.request_count(), 0);
}
