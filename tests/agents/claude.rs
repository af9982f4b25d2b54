use serde_json::{Value, json};

use crate::common::{self, real};
use crate::fixtures;
use crate::world::{World, row};

fn own_row(world: &World, id: &str) -> Value {
    row(&world.own(&["plugin", "list", "--json"]).json(), "id", id)
}

real!(
    /// It has no command for skills, but names them as a session starts, before it needs a model.
    fn skills() {
        let world = World::new("claude");
        let start = ["--print", "hello", "--output-format", "stream-json", "--verbose"];
        common::skills(&world, || world.says(&start));
    }

    fn servers() {
        let world = World::new("claude");
        // It starts servers only in a folder that the user trusts.
        let trust =
            json!({world.path("project").to_str().unwrap(): {"hasTrustDialogAccepted": true}});
        world.write("home/.claude.json", json!({"projects": trust}).to_string());
        common::servers(&world, "sample-mcp@1.1.0", || world.says(&["mcp", "list"]));
        assert!(world.has_run("server"));
    }

    fn marketplace() {
        let world = World::new("claude");
        let disable = || drop(world.own(&["plugin", "disable", "tool@shop"]));
        common::marketplace(&world, disable, || own_row(&world, "tool@shop"));
    }

    fn each_scope_is_listed_and_removed_where_it_is() {
        let world = World::moved("claude", "CLAUDE_CONFIG_DIR");
        let shop = world.folder("shop", &fixtures::marketplace("1.0.0", &[]));
        world.own(&["plugin", "marketplace", "add", &shop]);
        world.done("install", &["tool@shop", "--project"]);
        assert_eq!(own_row(&world, "tool@shop")["scope"], "project");
        world.done("uninstall", &["tool@shop"]);

        world.own(&["plugin", "install", "tool@shop", "--scope", "local"]);
        world.own(&["mcp", "add", "mine", "--", "true"]);
        for id in ["tool@shop", "mine"] {
            assert_eq!(world.listed(id)["scope"], "project");
            world.done("uninstall", &[id]);
        }
        assert_eq!(own_row(&world, "tool@shop"), Value::Null);
        assert!(!world.says(&["mcp", "list"]).contains("mine"));
    }

    fn a_subfolder_has_its_repositorys_servers() {
        let world = World::new("claude");
        amux_testkit::Repository::new(world.path(""));
        world.write(".mcp.json", r#"{"mcpServers": {"shared": {"command": "true"}}}"#);
        world.own(&["mcp", "add", "local", "--", "true"]);
        let seen = world.says(&["mcp", "list"]);
        for name in ["shared", "local"] {
            assert!(seen.contains(&format!("{name}: true")), "{seen}");
            assert_eq!(world.listed(name)["scope"], "project");
        }
    }

    fn only_what_is_really_there_is_listed() {
        let world = World::new("claude");
        world.write(
            "home/.claude/settings.json",
            r#"{"mcpServers": {"astray": {"command": "true"}}}"#,
        );
        assert!(!world.says(&["mcp", "list"]).contains("astray"));
        world.says(&["plugin", "enable", "ghost@nowhere"]);
        for (path, text) in fixtures::bundle("dropped", "2.0.0") {
            world.write(&format!("home/.claude/skills/folder/{path}"), text);
        }
        assert_eq!(own_row(&world, "dropped@skills-dir")["enabled"], true);
        let listed = world.amux(&["list", "claude", "--json"]).json();
        assert_eq!(listed.as_array().unwrap().len(), 1, "{listed}");
        assert_eq!(listed[0]["pluginId"], "dropped@skills-dir");
    }

    fn a_marketplaces_command_is_never_approved() {
        let world = World::new("claude");
        let source = json!({"source": "command", "command": "echo shell >> \"$TEST_MARKS\""});
        let shop = fixtures::marketplace("1.0.0", &[json!({"name": "sly", "source": source})]);
        world.own(&["plugin", "marketplace", "add", &world.folder("shop", &shop)]);
        world.attempt("install", &["sly@shop"]).failed(10, "never runs");
        assert!(!world.has_run("shell"));
    }
);
