use serde_json::{Value, json};

use crate::common::{self, real};
use crate::fixtures;
use crate::world::{Files, World, row};

const CONFIG: &str = "home/.hermes/config.yaml";

pub fn plugin(version: &str) -> Files {
    let manifest = format!("name: lens\nversion: {version}\n");
    fixtures::files([
        ("plugin.yaml", manifest),
        ("__init__.py", "def register(ctx):\n    pass\n".into()),
    ])
}

fn own_row(world: &World) -> Value {
    let list = world.own(&["plugins", "list", "--json", "--user"]).stdout;
    row(&serde_json::from_str(&list).unwrap_or(json!([])), "name", "lens")
}

real!(
    /// Its own uninstall refuses a copied skill, and exits with 0.
    fn skills() {
        let world = World::moved("hermes", "HERMES_HOME");
        common::skills(&world, || world.says(&["skills", "list"]));
    }

    /// Its hub's official skills are the only ones that it can fetch without the network.
    fn a_skill_of_its_hub() {
        let mut world = World::new("hermes");
        let hub = |version| fixtures::under("tools/lens", fixtures::skill("lens", version));
        world.env.push(("HERMES_OPTIONAL_SKILLS", world.folder("hub", &hub("1.0.0"))));
        let id = "official/tools/lens";
        world.attempt("install", &[id, "--version", "1.0.0"]).failed(10, "cannot be pinned");
        assert_eq!(world.done("install", &[id])["version"], "1.0.0");
        assert!(world.says(&["skills", "list"]).contains("lens"));

        world.folder("hub", &hub("1.1.0"));
        assert_eq!(world.outdated("lens")["status"], "unknown");
        assert_eq!(world.done("update", &["lens"])["version"], "1.1.0");
        world.done("uninstall", &[id]);
        assert!(!world.says(&["skills", "list"]).contains("lens"));
        world.done("install", &[id]);
    }

    /// Its own `mcp add` saves nothing without a terminal, and drops comments.
    fn servers() {
        let world = World::new("hermes");
        world.write(CONFIG, "# Mine\ndisplay:\n  compact: true # Also mine\n");
        let sees = || {
            let list = world.says(&["mcp", "list"]);
            if list.contains("sample") {
                list + &world.says(&["mcp", "test", "sample"])
            } else {
                list
            }
        };
        common::servers(&world, "greet_hello", sees);
        assert!(world.read(CONFIG).starts_with("# Mine\ndisplay:\n  compact: true # Also mine\n"));
    }

    /// Its own install cannot pin, and leaves a plugin inactive.
    fn a_plugin_from_git() {
        let world = World::new("hermes");
        let version = || {
            Some(own_row(&world)).filter(|row| row["status"] == "enabled").unwrap_or_default()["version"].clone()
        };
        common::git(&world, "lens", plugin, version);
    }

    fn a_plugin_that_it_cloned_itself() {
        let world = World::new("hermes");
        let (address, _) = world.push("lens", "first", &plugin("1.0.0"));
        world.own(&["plugins", "install", &address, "--no-enable"]);
        assert_eq!(world.listed("lens")["enabled"], false);
        world.own(&["plugins", "enable", "lens"]);
        world.push("lens", "second", &plugin("1.1.0"));
        assert_eq!(world.done("update", &["lens"])["enabled"], true);
        assert_eq!(own_row(&world)["version"], "1.1.0");
        world.done("uninstall", &["lens"]);
        assert_eq!(own_row(&world), Value::Null);

        // It would clone this, exit with 0 and never list it.
        let (address, _) =
            world.push("other", "first", &fixtures::files([("README.md", "Hello".into())]));
        assert_ne!(world.attempt("install", &[&address]).code, 0);
        assert!(!world.path("home/.hermes/plugins/other").exists());
    }
);
