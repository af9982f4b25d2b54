//! Settings and catalogs that go past what one version or one process was made for.

use std::fmt::Write;

use amux_testkit::Repository;
use serde_json::json;

use super::with_agents;
use crate::data::refresh_under;
use crate::sandbox::Sandbox;

#[test]
fn three_hundred_marketplaces_refresh_under_the_usual_limit_on_open_files() {
    let sandbox = with_agents(&[], "");
    let repository = Repository::new(sandbox.path("shop"));
    let manifest = json!({"name": "shop", "owner": {"name": "Ada"},
        "plugins": [{"name": "kit", "source": "./"}]});
    repository.commit(&[(".claude-plugin/marketplace.json", &manifest.to_string())]);
    let (mut settings, url) = (String::new(), repository.url());
    for number in 0..300 {
        writeln!(settings, "[registries.m{number}]\nkind = 'marketplace'\nurl = '{url}'").unwrap();
    }
    sandbox.configure(&settings);
    refresh_under(&sandbox, "ulimit -n 1024").succeeded();
    assert_eq!(sandbox.json(&["status"])["listings"], 300);
}

#[test]
fn a_row_that_names_an_unknown_agent_or_format_keeps_the_rest() {
    let sandbox = Sandbox::with_catalog(&[
        json!({"pluginId": "kettle", "agents": ["newer", "pi"], "formats": ["skill-file", "newer"]}),
        json!({"pluginId": "foreign", "agents": ["newer"], "formats": ["skill-file"]}),
    ]);
    let row = sandbox.json(&["info", "kettle"]);
    assert_eq!((&row["agents"], &row["formats"]), (&json!(["pi"]), &json!(["skill-file"])));
    assert_eq!(sandbox.json(&["status"])["registries"][0]["skipped"], 1);
}
