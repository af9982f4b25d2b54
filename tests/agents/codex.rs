use crate::common::{self, real};
use crate::fixtures;
use crate::world::{World, row};

const CONFIG: &str = "home/.codex/config.toml";

real!(
    fn skills() {
        let world = World::new("codex");
        common::skills(&world, || world.says(&["debug", "prompt-input"]));
    }

    fn servers() {
        let world = World::new("codex");
        common::servers(&world, "sample-mcp@1.1.0", || {
            world.own(&["mcp", "list", "--json"]).stdout
        });
    }

    /// Its update is another `add`, which would enable the plugin again.
    fn marketplace() {
        let world = World::new("codex");
        world.write(CONFIG, "# Mine\n");
        let disable = || {
            world.write(CONFIG, world.read(CONFIG).replace("enabled = true", "enabled = false"));
        };
        let own_row = || {
            row(
                &world.own(&["plugin", "list", "--json"]).json()["installed"],
                "pluginId",
                "tool@shop",
            )
        };
        common::marketplace(&world, disable, own_row);
        assert!(world.read(CONFIG).contains("# Mine"));
    }

    /// Its own `mcp add` would overwrite the first in silence.
    fn a_server_of_the_same_name_is_kept() {
        let world = World::moved("codex", "CODEX_HOME");
        // It does not make that folder itself.
        world.done("install", &["http://127.0.0.1:9/mcp", "--name", "other"]);
        world.own(&["mcp", "add", "mine", "--", "true"]);
        assert_eq!(world.listed("mine")["format"], "mcp-server");
        world
            .attempt("install", &["http://127.0.0.1:9/mcp", "--name", "mine"])
            .failed(10, "something else");
        assert_eq!(
            row(&world.own(&["mcp", "list", "--json"]).json(), "name", "mine")["transport"]["command"],
            "true"
        );
    }

    fn a_projects_server_waits_for_the_users_trust() {
        let world = World::new("codex");
        let install =
            world.attempt("install", &["http://127.0.0.1:9/mcp", "--name", "ours", "--project"]);
        assert!(install.stderr.contains("trusted this folder"), "{install:?}");
        assert_eq!(install.json()["enabled"], false);
        assert!(!world.says(&["mcp", "list", "--json"]).contains("ours"));

        let project = world.path("project");
        world.write(CONFIG, format!("[projects.'{}']\ntrust_level = 'trusted'", project.display()));
        assert_eq!(world.listed("ours")["enabled"], true);
        assert!(world.says(&["mcp", "list", "--json"]).contains("ours"));
    }

    /// Fetching a marketplace's news reinstalls all that it has from there.
    fn the_other_plugins_of_a_marketplace_are_part_of_an_update() {
        let world = World::new("codex");
        let shop = |version, more: fixtures::Files| {
            let entry = serde_json::json!({"name": "other", "source": "./other"});
            let other =
                fixtures::under("other", [fixtures::bundle("other", version), more].concat());
            world
                .push("shop", version, &[fixtures::marketplace(version, &[entry]), other].concat())
                .0
        };
        world.own(&["plugin", "marketplace", "add", &shop("1.0.0", Vec::new())]);
        world.done("install", &["tool@shop"]);
        let folder = world.done("install", &["other@shop"])["path"].take();
        fs_err::write(format!("{}/notes.txt", folder.as_str().unwrap()), "Mine").unwrap();

        shop("1.1.0", fixtures::files([(".mcp.json", r#"{"new": {"command": "true"}}"#.into())]));
        let unasked = world.amux(&["update", "codex", "tool@shop"]);
        unasked.failed(2, "other@shop is updated with it, and");
        assert_eq!(world.listed("other@shop")["version"], "1.0.0");
        let ran = world.attempt("update", &["tool@shop"]).succeeded();
        let copy =
            ran.stderr.lines().find_map(|line| line.split_once("a copy goes to ")).unwrap().1;
        assert_eq!(fs_err::read_to_string(format!("{copy}/notes.txt")).unwrap(), "Mine");
        assert_eq!(world.listed("other@shop")["version"], "1.1.0");
    }
);
