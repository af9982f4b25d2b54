use serde_json::Value;

use crate::common::{self, real};
use crate::fixtures;
use crate::world::{World, row};

const CONFIG: &str = "home/.openclaw/openclaw.json";

fn own_row(world: &World, id: &str) -> Value {
    row(&world.own(&["plugins", "list", "--json"]).json()["plugins"], "id", id)
}

real!(
    fn skills_and_servers() {
        let world = World::new("openclaw");
        world.write(CONFIG, "{\n  // Mine\n  logging: { level: 'warn' },\n}\n");
        common::skills(&world, || world.says(&["skills", "list", "--json"]));
        common::servers(&world, "sample-mcp@1.1.0", || {
            world.own(&["mcp", "list", "--json"]).stdout
        });
        assert!(world.read(CONFIG).contains("// Mine"));
        world.own(&["mcp", "set", "mine", r#"{"command": "true"}"#]);
        assert_eq!(world.listed("mine")["format"], "mcp-server");
    }

    /// It knows the package by another id, holds on to a pin, and brings a reinstall back disabled.
    fn npm() {
        let (world, name) = (World::moved("openclaw", "OPENCLAW_STATE_DIR"), "@acme/claw-sample");
        let make = |version: &str| fixtures::claw(name, "inner-id", version, &[]);
        common::npm(&world, name, make, || own_row(&world, "inner-id")["version"].clone());
        assert_eq!(world.done("install", &[name])["enabled"], true);
        // Its own list has dozens that it ships with.
        assert_eq!(world.amux(&["list", "openclaw", "--json"]).json().as_array().unwrap().len(), 1);

        world.publish(&fixtures::claw("claw-impostor", "inner-id", "1.0.0", &[]));
        world.attempt("install", &["claw-impostor"]).failed(10, "something else");
        world.publish(&fixtures::package("claw-foreign", "1.0.0"));
        world.attempt("install", &["claw-foreign"]).failed(10, "not made for it");
    }

    fn a_channel_from_a_folder_keeps_a_copy_of_the_comments() {
        let world = World::new("openclaw");
        world.write(CONFIG, "{\n  // Mine\n}\n");
        let folder = world.folder("chat", &fixtures::claw("claw-chat", "chat", "1.0.0", &["chat"]));
        world.attempt("install", &[&folder, "--project"]).failed(10, "no project scope");
        let install = world.attempt("install", &[&folder]).succeeded();
        assert_eq!(install.json()["format"], "channel-plugin");
        let copy =
            install.stderr.lines().find_map(|line| line.split_once("a copy goes to ")).unwrap().1;
        assert!(fs_err::read_to_string(copy).unwrap().contains("// Mine"));

        world.own(&["plugins", "disable", "chat"]);
        world.folder("chat", &fixtures::claw("claw-chat", "chat", "1.1.0", &["chat"]));
        assert_eq!(world.done("update", &["chat"])["enabled"], false);
        assert_eq!(own_row(&world, "chat")["version"], "1.1.0");
        world.done("uninstall", &["claw-chat"]);
        assert!(!world.path("home/.openclaw/amux-copies/chat").exists());
    }

    /// Its list does not say where such a plugin came from.
    fn a_bundle_that_it_installed_itself_is_left_to_it_to_update() {
        let world = World::new("openclaw");
        let shop = world.folder("shop", &fixtures::marketplace("1.0.0", &[]));
        let consent = ["--force", "--accept-capabilities"];
        world
            .own(&[&["plugins", "install", "tool", "--marketplace", &shop], &consent[..]].concat());
        assert_eq!(world.outdated("tool")["status"], "unknown");
        world.folder("shop", &fixtures::marketplace("1.1.0", &[]));
        assert_eq!(world.done("update", &["tool"])["version"], "1.1.0");
    }

    fn a_channel_from_a_repository() {
        let world = World::new("openclaw");
        let make = |version: &str| fixtures::claw("cloned", "cloned", version, &["cloned"]);
        common::git(&world, "cloned", make, || own_row(&world, "cloned")["version"].clone());
    }
);
