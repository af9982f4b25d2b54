use serde_json::Value;

use crate::common::{self, real};
use crate::fixtures;
use crate::world::World;

/// The items of its merged plugin list. Without `--pure`, asking would run them.
fn own_list(world: &World) -> Vec<String> {
    let config = world.own(&["debug", "config", "--pure"]).json();
    let origins = config["plugin_origins"].as_array().into_iter().flatten();
    origins.map(|origin| origin["spec"].as_str().unwrap().to_owned()).collect()
}

fn own_version(world: &World, name: &str) -> Value {
    own_list(world).iter().find_map(|spec| spec.strip_prefix(name)?.strip_prefix('@')).into()
}

real!(
    fn skills_go_to_the_project() {
        let world = World::trusting("opencode");
        common::skills(&world, || world.says(&["debug", "skill", "--pure"]));
        assert_eq!(world.listed("from-file")["scope"], "project");
    }

    fn servers() {
        let world = World::moved("opencode", "XDG_CONFIG_HOME");
        common::servers(&world, "sample-mcp@1.1.0", || world.says(&["mcp", "list", "--pure"]));
        assert!(world.has_run("server"));
        world.own(&["mcp", "add", "mine", "--pure", "--", "true"]);
        assert_eq!(world.listed("mine")["scope"], "user");
    }

    /// Its own command keeps an old pin unless forced, and exits with 0.
    fn npm() {
        let (world, name) = (World::new("opencode"), "opencode-sample");
        common::npm(&world, name, |v| fixtures::package(name, v), || own_version(&world, name));
        assert!(!world.has_run("import"));
    }

    /// A bare name stays at its cached version, even when forced.
    fn a_package_that_it_installed_unpinned_is_updated() {
        let (world, name) = (World::trusting("opencode"), "@acme/opencode-bare");
        let config = "home/.config/opencode/opencode.jsonc";
        world.write(config, "{\n  // Mine\n}\n");
        world.publish(&fixtures::package(name, "1.0.0"));
        world.own(&["plugin", name, "--global", "--pure"]);
        assert_eq!(world.listed(name)["version"], "1.0.0");

        world.publish(&fixtures::package(name, "1.1.0"));
        assert_eq!(world.done("update", &["--all"])[0]["version"], "1.1.0");
        assert_eq!(own_version(&world, name), "1.1.0");

        // The project's entry hides the user's from OpenCode, but both are there to remove.
        world.done("install", &[name, "--version", "1.0.0"]);
        assert_eq!(own_version(&world, name), "1.0.0");
        world.done("update", &[name, "--project"]);
        world.attempt("uninstall", &[name]).failed(2, "`--global` or `--project`");
        world.done("uninstall", &[name, "--project"]);
        assert_eq!(own_version(&world, name), "1.1.0");
        world.done("uninstall", &[name]);
        assert!(world.read(config).contains("// Mine"));
    }

    /// It cannot install from git itself, so it gets a copy.
    fn a_folder_and_a_repository() {
        let world = World::trusting("opencode");
        let folder = world.folder("local", &fixtures::package("opencode-local", "1.0.0"));
        world.done("install", &[&folder]);
        assert_eq!(own_list(&world).len(), 1);
        world.done("uninstall", &["opencode-local"]);
        assert!(std::path::Path::new(&folder).join("index.js").exists());

        let version = || {
            let copy = own_list(&world)
                .pop()
                .map(|_| world.read("project/.amux/opencode/cloned/package.json"));
            serde_json::from_str::<Value>(&copy.unwrap_or_default()).unwrap_or_default()["version"]
                .clone()
        };
        common::git(&world, "cloned", |v| fixtures::package("cloned", v), version);
    }
);
