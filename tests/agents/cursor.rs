//! code-server stands in for Cursor's extension commands. Nothing can stand in for the rest, so
//! skills and servers are checked against its documented files.

use std::io::Write;

use serde_json::json;

use crate::common::{self, real};
use crate::world::World;

fn vsix(world: &World, version: &str) -> String {
    let manifest = json!({"name": "lens", "publisher": "acme", "version": version, "engines": {"vscode": "*"}});
    let file = world.write(&format!("my work/lens-{version}.vsix"), "");
    let mut zip = zip::ZipWriter::new(fs_err::File::create(&file).unwrap());
    zip.start_file("extension/package.json", zip::write::SimpleFileOptions::default()).unwrap();
    write!(zip, "{manifest}").unwrap();
    zip.finish().unwrap();
    file.display().to_string()
}

real! {
    fn skills_and_servers() {
        let world = World::new("cursor");
        common::skills(&world, &[], |name| world.read(&format!("home/.cursor/skills/{name}/SKILL.md")));
        common::servers(&world, "sample-mcp@1.1.0", || world.read("home/.cursor/mcp.json"));
    }

    /// Without `--force`, the step back to 1.0.0 would do nothing and exit with 0.
    fn extensions() {
        let world = World::new("cursor");
        let own_list = || world.own(&["--list-extensions", "--show-versions"]).stdout;
        world.own(&["--install-extension", &vsix(&world, "1.1.0")]);
        assert_eq!(world.listed("acme.lens")["version"], "1.1.0");

        world.attempt("install", &[&vsix(&world, "1.0.0"), "--project"]).failed(10, "no project scope");
        assert_eq!(world.done("install", &[&vsix(&world, "1.0.0")])["format"], "extension-ts");
        assert!(own_list().contains("acme.lens@1.0.0"));
        assert_eq!(world.done("update", &["acme.lens"])["version"], "1.0.0");

        world.done("uninstall", &["ACME.lens"]);
        assert!(!own_list().contains("acme.lens"));
    }
}
