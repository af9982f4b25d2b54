//! code-server stands in for Cursor's extension commands. Nothing can stand in for the rest, so
//! skills and servers are checked against its documented files.

use std::io::Write;

use amux_model::{Agent, Format};
use amux_testkit::{Fault, Protocol, Reply, Server, sample};
use serde_json::{Value, json};

use crate::common::{self, real};
use crate::world::World;

fn manifest(version: &str) -> Value {
    json!({"name": "lens", "publisher": "acme", "version": version, "engines": {"vscode": "*"}})
}

pub fn vsix(world: &World, version: &str) -> String {
    let file = world.write(&format!("my work/lens-{version}.vsix"), "");
    let mut zip = zip::ZipWriter::new(fs_err::File::create(&file).unwrap());
    zip.start_file("extension/package.json", zip::write::SimpleFileOptions::default()).unwrap();
    write!(zip, "{}", manifest(version)).unwrap();
    zip.finish().unwrap();
    file.display().to_string()
}

/// Open VSX for amux, and the gallery in front of it for the editor, with two versions.
fn gallery(world: &World) -> Server {
    let mut lens = sample("acme.lens", &[Agent::Cursor], Format::ExtensionTs);
    (lens.listing.latest_version, lens.versions) = ("1.1.0".into(), vec!["1.0.0".into()]);
    let site = Server::start(Protocol::of("open-vsx"), [lens]);
    let versions = ["1.1.0", "1.0.0"].map(|version| {
        let archive = Reply::bytes("application/zip", fs_err::read(vsix(world, version)).unwrap());
        let assets = [
            ("Microsoft.VisualStudio.Services.VSIXPackage", archive),
            ("Microsoft.VisualStudio.Code.Manifest", Reply::json(&manifest(version))),
        ];
        let root = format!("{}/{version}", site.root());
        let files = assets.map(|(kind, reply)| {
            site.fail(Fault::reply(reply).on(&format!("/{version}/{kind}")));
            json!({"assetType": kind, "source": format!("{root}/{kind}")})
        });
        json!({"version": version, "assetUri": root, "fallbackAssetUri": root, "files": files})
    });
    let lens = json!({
        "extensionId": "8b3c0d52-5a6f-4c57-9d1e-0a1b2c3d4e5f", "extensionName": "lens", "flags": "",
        "publisher": {"publisherName": "acme"}, "versions": versions, "statistics": [],
    });
    let found = json!({"results": [{"extensions": [lens], "resultMetadata": []}]});
    site.fail(Fault::reply(Reply::json(&found)).on("/extensionquery"));
    site
}

real!(
    fn skills_and_servers() {
        let world = World::new("cursor");
        let read = |folder, name| world.read(&format!("home/{folder}/skills/{name}/SKILL.md"));
        let texts = || common::SKILLS.map(|name| read(".cursor", name) + &read(".agents", name));
        common::skills(&world, || texts().concat());
        common::servers(&world, "sample-mcp@1.1.0", || world.read("home/.cursor/mcp.json"));
    }

    /// Without `--force`, the step back to 1.0.0 would do nothing and exit with 0.
    fn extensions() {
        let world = World::new("cursor");
        let own_list = || world.own(&["--list-extensions", "--show-versions"]).stdout;
        world.own(&["--install-extension", &vsix(&world, "1.1.0")]);
        assert_eq!(world.listed("acme.lens")["version"], "1.1.0");

        world
            .attempt("install", &[&vsix(&world, "1.0.0"), "--project"])
            .failed(10, "no project scope");
        assert_eq!(world.done("install", &[&vsix(&world, "1.0.0")])["format"], "extension-ts");
        assert!(own_list().contains("acme.lens@1.0.0"));
        assert_eq!(world.done("update", &["acme.lens"])["version"], "1.0.0");

        world.done("uninstall", &["ACME.lens"]);
        assert!(!own_list().contains("acme.lens"));
    }

    fn an_extension_by_its_id() {
        let mut world = World::new("cursor");
        let site = gallery(&world);
        world.settings(&site.settings("extensions"));
        world.env.push(("EXTENSIONS_GALLERY", json!({"serviceUrl": site.root()}).to_string()));
        assert_eq!(world.done("install", &["acme.lens@1.0.0"])["version"], "1.0.0");
        assert_eq!(world.outdated("acme.lens")["latestVersion"], "1.1.0");
        assert_eq!(world.done("update", &["acme.lens"])["version"], "1.1.0");
        assert!(world.own(&["--list-extensions", "--show-versions"]).stdout.contains("lens@1.1.0"));
    }
);
