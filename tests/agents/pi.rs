use serde_json::Value;

use crate::common::{self, real};
use crate::world::World;
use crate::{fixtures, own_word};

/// The version in the folder that its own list names.
fn own_version(world: &World) -> Value {
    let list = world.own(&["list", "--approve"]).stdout;
    let folder = list.lines().map(str::trim).find(|line| line.starts_with('/'));
    let manifest = folder.and_then(|folder| fs_err::read(format!("{folder}/package.json")).ok());
    serde_json::from_slice::<Value>(&manifest.unwrap_or_default()).unwrap_or_default()["version"]
        .clone()
}

real!(
    fn skills() {
        let world = World::new("pi");
        common::skills(&world, || own_word::skills(&world));
    }

    fn servers() {
        let world = World::moved("pi", "PI_CODING_AGENT_DIR");
        common::servers(&world, "greet_hello", || world.says(&["mcp", "list", "--json"]));
        world.own(&["mcp", "add", "mine", "--", "true"]);
        assert_eq!(world.listed("mine")["format"], "mcp-server");
    }

    /// Its own update leaves a pinned package as it is, and its own install runs scripts.
    fn npm() {
        let (world, name) = (World::new("pi"), "@acme/pi-sample");
        common::npm(&world, name, |v| fixtures::package(name, v), || own_version(&world));
        world.done("install", &[name, "--skip-verify"]);
        assert!(world.has_run("postinstall"));
    }

    fn a_projects_package_is_updated_and_stays_disabled() {
        let (world, name) = (World::new("pi"), "pi-in-project");
        world.publish(&fixtures::package(name, "1.0.0"));
        world.write("project/.pi/settings.json", "{}");
        assert_eq!(world.done("install", &[name, "--project"])["scope"], "project");
        let off = r#"{"source": "npm:pi-in-project", "extensions": [], "skills": [], "prompts": [], "themes": []}"#;
        world.write("project/.pi/settings.json", format!(r#"{{"packages": [{off}]}}"#));

        world.publish(&fixtures::package(name, "1.1.0"));
        assert_eq!(world.done("update", &[name])["enabled"], false);
        assert_eq!(own_version(&world), "1.1.0");
        assert_eq!(world.done("install", &[name, "--project"])["enabled"], false);
        world.done("uninstall", &[name]);
        assert!(!world.has_run("import") && !world.has_run("postinstall"));
        assert_eq!(world.read("home/.pi/agent/trust.json"), "");
    }

    fn a_folder_and_a_repository() {
        let world = World::new("pi");
        let folder = world.folder("local", &fixtures::package("pi-local", "1.0.0"));
        world.own(&["install", &folder]);
        assert_eq!(world.listed("pi-local")["path"], folder);
        world.done("uninstall", &["pi-local"]);
        assert!(std::path::Path::new(&folder).join("index.js").exists());
        common::git(&world, "cloned", |v| fixtures::package("cloned", v), || own_version(&world));
    }
);
