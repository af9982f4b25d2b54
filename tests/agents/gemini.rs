use serde_json::{Value, json};

use crate::common::{self, real};
use crate::fixtures;
use crate::world::{Files, World, row};

/// Each version has another skill, which makes Gemini ask for consent again.
fn extension(version: &str) -> Files {
    let manifest = json!({"name": "lens", "version": version}).to_string();
    let skill = fixtures::under("skills/inner", fixtures::skill("inner", version));
    [fixtures::files([("gemini-extension.json", manifest)]), skill].concat()
}

/// It prints its JSON to stderr.
fn own_row(world: &World) -> Value {
    let said = world.says(&["extensions", "list", "-o", "json"]);
    let list = said.find('[').and_then(|start| serde_json::from_str(&said[start..]).ok());
    row(&list.unwrap_or(json!([])), "name", "lens")
}

real!(
    fn skills() {
        let world = World::new("gemini");
        common::skills(&world, || world.says(&["skills", "list"]));
        world.own(&["skills", "disable", "from-file", "--scope", "user"]);
        assert_eq!(world.listed("from-file")["enabled"], false);
    }

    fn servers() {
        let world = World::moved("gemini", "GEMINI_CLI_HOME");
        common::servers(&world, "sample-mcp@1.1.0", || world.says(&["mcp", "list"]));
        world.own(&["mcp", "add", "--scope", "user", "mine", "true"]);
        assert_eq!(world.listed("mine")["scope"], "user");

        // Its own `mcp add` fails in a folder that is not trusted.
        let ours =
            world.done("install", &["http://127.0.0.1:9/mcp", "--name", "ours", "--project"]);
        assert_eq!(ours["enabled"], false);
        assert_eq!(world.read("moved/.gemini/trustedFolders.json"), "");
    }

    /// Its `--consent` would trust the current folder for good.
    fn an_extension_from_git_trusts_no_folder() {
        let world = World::new("gemini");
        common::git(&world, "lens", extension, || own_row(&world)["version"].clone());
        assert_eq!(world.read("home/.gemini/trustedFolders.json"), "");
    }

    fn an_extension_from_a_folder_keeps_its_settings_through_an_update() {
        let world = World::new("gemini");
        let folder = world.folder("lens", &extension("1.0.0"));
        world.attempt("install", &[&folder, "--project"]).failed(10, "no project scope");
        world.done("install", &[&folder]);
        world.write("home/.gemini/extensions/lens/.env", "COLOUR=blue");
        world.own(&["extensions", "disable", "lens", "--scope", "workspace"]);
        assert_eq!(world.listed("lens")["enabled"], false);

        world.folder("lens", &extension("1.1.0"));
        world.done("update", &["lens"]);
        let updated = own_row(&world);
        assert_eq!((&updated["version"], &updated["isActive"]), (&json!("1.1.0"), &json!(false)));
        assert_eq!(world.read("home/.gemini/extensions/lens/.env"), "COLOUR=blue");
        assert_eq!(world.read("home/.gemini/trustedFolders.json"), "");
        world.attempt("update", &["absent"]).failed(10, "is not installed");
    }
);
