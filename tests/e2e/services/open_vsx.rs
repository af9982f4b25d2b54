//! Open VSX, whose latest version may be a nightly pre-release.

use amux_testkit::{Protocol, Server};
use serde_json::json;

use super::{settings, with_agents};

#[test]
fn no_pre_release_is_offered_or_chosen() {
    let protocol = Protocol::of("open-vsx");
    let mut row = (protocol.sample)(0);
    let nightlies = (0..150).rev().map(|night| format!("1.57.{}", 2_026_090_000 + night));
    row.versions = nightlies.chain(["1.56.0", "1.55.0"].map(String::from)).collect();
    row.listing.latest_version.clone_from(&row.versions[0]);
    let registry = Server::start(protocol, [row]);
    let sandbox = with_agents(&["cursor"], &settings("open-vsx", &registry));

    let plan = sandbox.json(&["install", "cursor", "ada.editor-0", "--version", "^1", "--dry-run"]);
    assert!(plan.to_string().contains("ada.editor-0@1.56.0"), "{plan:#}");
    for (installed, offered) in [("1.55.0", json!("1.56.0")), ("1.56.0", json!(null))] {
        let list = json!([{"identifier": {"id": "ada.editor-0"}, "version": installed,
            "relativeLocation": "editor"}]);
        sandbox.write("home/.cursor/extensions/extensions.json", list.to_string());
        sandbox.write("home/.cursor/extensions/editor/package.json", "{}");
        let outdated = sandbox.json(&["outdated", "cursor"]);
        assert_eq!(outdated[0]["latestVersion"], offered, "{outdated:#}");
    }
}
