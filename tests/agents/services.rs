//! What the agents make of a marketplace's branch, of ClawHub's plugins and of split settings.

use amux_testkit::{Protocol, Repository, Server};
use serde_json::json;

use crate::common::real;
use crate::world::{World, row};
use crate::{fixtures, own_word};

/// Only the branch `published` has the plugin's skill.
fn a_marketplaces_branch(agent: &'static str, installs_by_itself: bool) {
    let world = World::new(agent);
    let mut files = fixtures::marketplace("1.0.0", &[]);
    files.retain(|(path, _)| !path.ends_with("SKILL.md"));
    let (address, _) = world.push("shop", "empty", &files);
    let repository = Repository::new(world.path("git/acme/shop.git"));
    let publish = |version| {
        repository.git(&["checkout", "-B", "published"]);
        world.push("shop", version, &fixtures::marketplace(version, &[]));
        repository.git(&["checkout", "main"]);
    };
    publish("1.1.0");
    world
        .settings(&format!("[registries.shop]\nkind = 'marketplace'\nurl = '{address}#published'"));
    world.amux(&["refresh"]).succeeded();

    let installed = world.done("install", &["tool@shop"]);
    assert_eq!(installed["pluginId"] == "tool@shop", installs_by_itself, "{installed}");
    assert!(own_word::skills(&world).contains("tool-skill"));
    repository.git(&["checkout", "published"]);
    publish("1.2.0");
    assert_eq!(world.done("update", &["tool"])["version"], "1.2.0");
}

real!(
    fn a_branch_in_claude() {
        a_marketplaces_branch("claude", true);
    }

    fn a_branch_in_codex() {
        a_marketplaces_branch("codex", true);
    }

    fn a_branch_in_copilot() {
        a_marketplaces_branch("copilot", true);
    }

    /// Its `marketplace add` takes no branch.
    fn a_branch_in_omp() {
        a_marketplaces_branch("omp", false);
    }

    fn openclaw_records_a_plugin_as_clawhubs() {
        let (mut world, id) = (World::new("openclaw"), "@ada/claw-9");
        let hub = Server::with_samples(Protocol::of("clawhub"), 10);
        world.env.push(("OPENCLAW_CLAWHUB_URL", hub.root().to_owned()));
        world.settings(&hub.settings("hub"));
        world.amux(&["refresh"]).succeeded();
        let own =
            || row(&world.own(&["plugins", "list", "--json"]).json()["plugins"], "id", "claw-9");

        world.done("install", &["hub:@ada/claw-9"]);
        assert_eq!(own()["trust"]["installSource"], "clawhub");
        assert_eq!(world.outdated(id), json!(null));
        hub.change(id, |row| row.listing.latest_version = "1.11.0".to_owned());
        assert_eq!(world.done("update", &[id])["version"], "1.11.0");
        assert_eq!(own()["trust"]["installSource"], "clawhub");
        assert_eq!(world.outdated(id), json!(null));
        world.done("uninstall", &[id]);
    }

    /// The changelog's step for a plugin that 0.1.0 installed from a copy.
    fn a_copy_becomes_clawhubs_by_uninstalling_and_installing() {
        let mut world = World::new("openclaw");
        let hub = Server::with_samples(Protocol::of("clawhub"), 10);
        world.settings(&hub.settings("hub"));
        world.amux(&["refresh"]).succeeded();
        let own = |world: &World| {
            row(&world.own(&["plugins", "list", "--json"]).json()["plugins"], "id", "claw-9")
        };
        world.done("install", &["hub:@ada/claw-9"]);
        assert_eq!(own(&world)["trust"]["installSource"], "path");

        world.env.push(("OPENCLAW_CLAWHUB_URL", hub.root().to_owned()));
        world.done("uninstall", &["@ada/claw-9"]);
        assert_eq!(world.done("install", &["hub:@ada/claw-9"])["enabled"], true);
        assert_eq!(own(&world)["trust"]["installSource"], "clawhub");
    }

    fn openclaw_reads_and_still_edits_an_included_file() {
        let world = World::new("openclaw");
        world.write("home/.openclaw/openclaw.json", "{ mcp: { $include: './mcp.json5' } }");
        world.write("home/.openclaw/mcp.json5", "{}");
        world.done("install", &["http://127.0.0.1:9/mcp", "--name", "tracker"]);
        assert!(world.own(&["mcp", "list", "--json"]).stdout.contains("tracker"));
        world.own(&["mcp", "set", "mine", r#"{"command": "true"}"#]);
        assert_eq!(world.listed("mine")["format"], "mcp-server");
    }
);
