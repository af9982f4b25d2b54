use serde_json::Value;

use crate::common::{self, real};
use crate::fixtures;
use crate::world::{World, row};

fn own_list(world: &World) -> Value {
    world.own(&["plugin", "list", "--json"]).json()
}

fn own_version(world: &World, name: &str) -> Value {
    row(&own_list(world)["npm"], "name", name)["version"].clone()
}

real!(
    fn skills() {
        let world = World::new("omp");
        let read = |name: &str| world.says(&["read", &format!("skill://{name}")]);
        let is_found = |name: &&str| read(name).contains("Hello.");
        common::skills(&world, || common::SKILLS.into_iter().filter(is_found).collect());
    }

    /// It has no command for servers, so this checks its documented file.
    fn servers() {
        let world = World::new("omp");
        common::servers(&world, "sample-mcp@1.1.0", || world.read("home/.omp/agent/mcp.json"));
    }

    fn npm() {
        let (mut world, name) = (World::new("omp"), "omp-sample");
        world.env.push(("PI_CONFIG_DIR", ".renamed".to_owned()));
        common::npm(&world, name, |v| fixtures::package(name, v), || own_version(&world, name));
        // It would only warn, and install for the user.
        world.attempt("install", &[name, "--project"]).failed(10, "no project scope");
    }

    fn marketplace() {
        let world = World::new("omp");
        let disable = || drop(world.own(&["plugin", "disable", "tool@shop"]));
        let own_row =
            || row(&own_list(&world)["marketplace"], "id", "tool@shop")["entries"][0].clone();
        common::marketplace(&world, disable, own_row);
    }

    fn a_folder_and_a_repository() {
        let world = World::new("omp");
        let folder = world.folder("local", &fixtures::package("omp-local", "1.0.0"));
        world.done("install", &[&folder]);
        world.own(&["plugin", "disable", "omp-local"]);
        assert_eq!(world.listed("omp-local")["enabled"], false);
        world.done("uninstall", &["omp-local"]);
        assert!(std::path::Path::new(&folder).join("index.js").exists());
        common::git(
            &world,
            "cloned",
            |v| fixtures::package("cloned", v),
            || own_version(&world, "cloned"),
        );
    }
);
