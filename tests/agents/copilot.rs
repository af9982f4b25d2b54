use serde_json::{Value, json};

use crate::common::{self, real};
use crate::fixtures;
use crate::world::{World, row};

fn own_row(world: &World) -> Value {
    row(&world.own(&["plugin", "list", "--json"]).json(), "name", "tool")
}

real!(
    /// One home serves both, since Copilot unpacks itself into each.
    fn skills_and_servers() {
        let world = World::moved("copilot", "COPILOT_HOME");
        common::skills(&world, || world.says(&["skill", "list", "--json"]));
        common::servers(&world, "sample-mcp@1.1.0", || {
            world.own(&["mcp", "list", "--json"]).stdout
        });

        let lent = world.folder("lent", &fixtures::under("mine", fixtures::skill("lent", "1.0.0")));
        world.own(&["skill", "add", &lent]);
        world.attempt("uninstall", &["lent"]).failed(10, "where amux deletes nothing");
        world.own(&["skill", "disable", "from-file"]);
        world.own(&["mcp", "add", "mine", "--", "true"]);
        world.own(&["mcp", "disable", "mine"]);
        assert_eq!(world.listed("from-file")["enabled"], false);
        assert_eq!(world.listed("mine")["enabled"], false);

        let install = ["http://127.0.0.1:9/mcp", "--name", "ours", "--project"];
        assert_eq!(world.done("install", &install)["enabled"], false);
        assert!(!world.says(&["mcp", "list", "--json"]).contains("\"ours"));
        world.write(
            "moved/config.json",
            json!({"trustedFolders": [world.path("project")]}).to_string(),
        );
        assert_eq!(world.listed("ours")["enabled"], true);
        assert!(world.says(&["mcp", "list", "--json"]).contains("\"ours"));
    }

    fn marketplace() {
        let world = World::new("copilot");
        let disable = || drop(world.own(&["plugin", "disable", "tool@shop"]));
        common::marketplace(&world, disable, || own_row(&world));
    }

    /// Copilot lists all of such a marketplace's plugins, installed or not.
    fn a_folders_plugin_counts_only_while_it_is_installed() {
        let world = World::new("copilot");
        let shop = world.folder("shop", &fixtures::marketplace("1.0.0", &[]));
        world.own(&["plugin", "marketplace", "add", &shop]);
        world.says(&["plugin", "enable", "ghost@shop"]);
        assert_eq!(world.amux(&["list", "copilot", "--json"]).json(), json!([]));

        assert_eq!(world.done("install", &["tool@shop"])["version"], "1.0.0");
        assert_eq!(own_row(&world)["enabled"], true);
        world.done("uninstall", &["tool@shop"]);
        assert_eq!(own_row(&world)["enabled"], false);
        assert!(std::path::Path::new(&shop).join("plugins/tool").exists());

        world.own(&[
            "plugin",
            "install",
            &world.folder("direct", &fixtures::bundle("direct", "1.0.0")),
        ]);
        assert_eq!(world.listed("direct")["version"], "1.0.0");
        world.folder("direct", &fixtures::bundle("direct", "1.1.0"));
        assert_eq!(world.done("update", &["direct"])["version"], "1.1.0");
        world.done("uninstall", &["direct"]);
    }
);
