//! What a passing outage may cost, and for how long.

use amux_testkit::{Fault, Protocol, Repository, Server};
use serde_json::{Value, json};

use super::{repository_at, settings, with_agents};
use crate::crawl::rig::{Rig, rows};
use crate::sandbox::Sandbox;

#[test]
fn a_part_that_an_outage_has_cost_is_fetched_by_the_next_info() {
    for (kind, number, path, part) in [
        ("open-vsx", 0, "/cdn/", "readme"),
        ("clawhub", 9, "/file", "readme"),
        ("npm", 0, ".tgz", "changelog"),
    ] {
        let row = (Protocol::of(kind).sample)(number);
        let info = ["info", &row.listing.plugin_id.clone(), "--json"];
        let rig = Rig::new(kind, [row]);
        rig.refresh();
        let during_outage = || {
            rig.server.fail(Fault::status(503).on(path));
            let ran = rig.sandbox.run(&info).succeeded();
            rig.server.heal();
            assert!(ran.stderr.contains("503"), "{kind}: {ran:#?}");
            ran.json()[part].take()
        };
        assert_eq!(during_outage(), Value::Null, "{kind}");
        assert!(rig.sandbox.run(&info).json()[part].is_string(), "{kind}");
        rig.refresh();
        assert!(during_outage().is_string(), "{kind}");
    }
}

#[test]
fn the_check_before_an_install_asks_only_the_registry() {
    for (kind, agent, others) in
        [("npm", "pi", ["/downloads/", ".tgz"]), ("open-vsx", "cursor", ["/cdn/", "/file/"])]
    {
        let protocol = Protocol::of(kind);
        let mut row = (protocol.sample)(0);
        row.listing.weekly_downloads = None;
        let id = format!("{}:{}", protocol.registry, row.listing.plugin_id);
        let server = Server::start(protocol, [row]);
        let sandbox = with_agents(&[agent], &settings(kind, &server));
        sandbox.run(&["refresh"]).succeeded();
        server.take_requests();
        sandbox.json(&["install", agent, &id, "--dry-run"]);
        let paths: Vec<_> = server.take_requests().into_iter().map(|it| it.path).collect();
        assert!(
            !paths.is_empty() && !others.iter().any(|it| paths.concat().contains(it)),
            "{paths:?}"
        );
    }
}

/// A local marketplace, whose one undescribed plugin is in the repository at `url`.
fn pointing_at(url: &str) -> Sandbox {
    let sandbox = with_agents(&[], "[registries.shop]\nkind = 'marketplace'\nurl = './shop#main'");
    let entry = json!({"name": "far", "source": {"source": "url", "url": url}});
    let manifest = json!({"name": "shop", "owner": {"name": "Ada"}, "plugins": [entry]});
    Repository::new(sandbox.path("shop"))
        .commit(&[(".claude-plugin/marketplace.json", &manifest.to_string())]);
    sandbox
}

#[test]
fn a_repository_that_was_down_is_read_later_and_a_pushed_readme_shows_after_a_refresh() {
    // Nothing listens there, so the repository is down while git is not sent elsewhere.
    let url = "http://127.0.0.1:9/ada/far";
    let sandbox = pointing_at(url);
    let readme = || sandbox.json(&["info", "far@shop"])["readme"].take();
    let described = |args: &[&str]| {
        sandbox.run(&[&["refresh"], args].concat()).succeeded();
        rows(&sandbox)["far@shop"]["description"].clone()
    };
    assert_eq!((described(&[]), readme()), (json!(""), Value::Null));

    let repository = repository_at(&sandbox, url);
    let manifest = r#"{"name": "far", "description": "Is far"}"#;
    repository.commit(&[(".claude-plugin/plugin.json", manifest), ("README.md", "First.")]);
    assert_eq!(readme(), "First.");
    assert_eq!((described(&[]), readme()), (json!("Is far"), json!("First.")));
    repository.commit(&[("README.md", "Second.")]);
    assert_eq!((described(&[]), readme()), (json!("Is far"), json!("Second.")));

    sandbox.write("home/.gitconfig", "");
    assert_eq!((described(&["--full"]), readme()), (json!("Is far"), json!("Second.")));
}

#[test]
fn an_export_names_the_registries_that_were_never_read() {
    let [up, down] = [(); 2].map(|()| Server::with_samples(Protocol::of("mcp"), 1));
    let sandbox = Sandbox::new(&(settings("mcp", &up) + &down.settings("down")));
    down.fail(Fault::status(400));
    sandbox.run(&["refresh"]).failed(10, "400");
    assert!(sandbox.run(&["export"]).succeeded().stderr.contains("lacks rows of down"));
    assert_eq!(sandbox.json(&["export", "all.jsonl"])["unread"], json!(["down"]));
    down.heal();
    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(sandbox.run(&["export"]).succeeded().stderr, "");
}
