use crate::common::{self, real};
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
);
