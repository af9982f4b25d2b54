//! The life of each format, told once for all the agents that take it.

use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use crate::fixtures;
use crate::world::{Files, World};

/// The names in [`skills`].
pub const SKILLS: [&str; 5] =
    ["from-folder", "from-file", "from-address", "from-git", "from-shared"];

/// Declares tests that need a real agent. Called with round brackets, its content is formatted.
macro_rules! real {
    ($($(#[$doc:meta])* fn $name:ident() $body:block)+) => {
        $($(#[$doc])* #[test] #[ignore = "needs the real agent: run .ci/steps/agents"] fn $name() $body)+
    };
}
pub(crate) use real;

/// A folder, a file as Windows saves it, an address and a git tag. `sees` is the agent's own word
/// on which skills it has.
pub fn skills(world: &World, sees: impl Fn() -> String) {
    let text = |name| fixtures::skill(name, "1.0.0").remove(0).1;
    let folder = world.folder("one", &fixtures::skill("from-folder", "1.0.0"));
    let file =
        world.write("two.md", format!("\u{feff}{}", text("from-file").replace('\n', "\r\n")));
    let site = Server::start(Protocol::of("skills-index"), []);
    site.fail(Fault::reply(Reply::text(&text("from-address"))));
    let (repository, _) = world.push("skill", "v1.0.0", &fixtures::skill("from-git", "1.0.0"));
    world.push("skill", "v1.1.0", &fixtures::skill("from-git", "1.1.0"));
    assert_eq!(world.done("install", &[&folder])["format"], "skill-directory");
    assert_eq!(world.done("install", &[file.to_str().unwrap()])["format"], "skill-file");
    world.done("install", &[&format!("{}/SKILL.md", site.root())]);
    assert_eq!(world.done("install", &[&repository, "--version", "1.0.0"])["version"], "1.0.0");

    world.folder("one", &fixtures::skill("from-folder", "2.0.0"));
    assert_eq!(world.done("update", &["from-folder"])["version"], "2.0.0");
    assert_eq!(world.done("update", &["from-git"])["version"], "1.1.0");
    world.done("uninstall", &["from-git"]);
    // Not every agent reads the folder that most of them share.
    world.write("home/.agents/skills/from-shared/SKILL.md", text("from-shared"));
    let seen = sees();
    for name in SKILLS {
        assert_eq!(seen.contains(name), !world.listed(name).is_null(), "{name}");
    }
    assert!(SKILLS[..3].iter().all(|name| seen.contains(name)), "{seen}");
    assert!(!seen.contains("from-git"), "{seen}");
}

/// A package and an address. `sees` is the agent's own word on its servers, and has `proof` in it
/// while the package is there.
pub fn servers(world: &World, proof: &str, sees: impl Fn() -> String) {
    let package = format!("{}-sample-mcp", world.agent);
    world.publish(&fixtures::server(&package, "1.0.0"));
    world.publish(&fixtures::server(&package, "1.1.0"));
    let flags = ["--format", "mcp-server", "--name", "sample", "--env", "GREETING=hello"];
    let pinned = world.done("install", &[&[&package, "--version", "1.0.0"], &flags[..]].concat());
    assert_eq!(pinned["version"], "1.0.0");
    world.done("install", &["http://127.0.0.1:9/mcp", "--name", "faraway"]);
    assert_eq!(world.outdated("sample")["latestVersion"], "1.1.0");
    assert_eq!(world.done("update", &["sample"])["version"], "1.1.0");
    assert_eq!(world.listed("sample")["enabled"], true);
    assert!(!world.has_run("server"));

    let seen = sees();
    assert!(seen.contains(proof) && seen.contains("faraway"), "{seen}");
    world.done("uninstall", &["sample"]);
    world.done("uninstall", &["faraway"]);
    world.attempt("uninstall", &["sample"]).failed(10, "is not installed");
    let seen = sees();
    assert!(!seen.contains("sample") && !seen.contains("faraway"), "{seen}");
}

/// Pin, update and uninstall. `version` is the one that the agent itself says it has.
pub fn npm(world: &World, name: &str, make: impl Fn(&str) -> Files, version: impl Fn() -> Value) {
    world.publish(&make("1.0.0"));
    world.publish(&make("1.1.0"));
    let pinned = world.done("install", &[name, "--version", "~1.0"]);
    assert_eq!((&pinned["pluginId"], &pinned["version"]), (&json!(name), &json!("1.0.0")));
    assert_eq!(version(), "1.0.0");

    world.has_run("import");
    assert_eq!(world.outdated(name)["latestVersion"], "1.1.0");
    assert!(!world.has_run("import"), "listing ran the plugin");
    assert_eq!(world.done("update", &[name])["version"], "1.1.0");
    assert_eq!(version(), "1.1.0");

    world.done("uninstall", &[name]);
    assert_eq!(version(), Value::Null);
    assert!(!world.has_run("postinstall"));
}

/// A plugin of a git marketplace, by the agent's own id. `row` is the agent's own row for it.
pub fn marketplace(world: &World, disable: impl Fn(), row: impl Fn() -> Value) {
    let (address, _) = world.push("shop", "first", &fixtures::marketplace("1.0.0", &[]));
    world.own(&["plugin", "marketplace", "add", &address]);
    world.attempt("install", &["tool@shop", "--version", "9.9.9"]).failed(10, "offers only 1.0.0");
    world.attempt("install", &["tool@shop@9.9.9"]).failed(10, "cannot be pinned");
    world.attempt("install", &["absent@shop"]).failed(10, "has no plugin 'absent'");
    assert_eq!(world.done("install", &["tool@shop"])["version"], "1.0.0");
    assert_eq!(row()["version"], "1.0.0");
    assert_eq!(world.outdated("tool@shop"), Value::Null);

    disable();
    assert_eq!(world.listed("tool@shop")["enabled"], false);
    world.push("shop", "second", &fixtures::marketplace("1.1.0", &[]));
    assert_eq!(world.outdated("tool@shop")["latestVersion"], "1.1.0");
    assert_eq!(world.done("update", &["tool@shop"])["version"], "1.1.0");
    let updated = row();
    assert_eq!((&updated["version"], &updated["enabled"]), (&json!("1.1.0"), &json!(false)));
    assert_eq!(world.done("install", &["tool@shop"])["enabled"], false);
    world.done("enable", &["tool@shop"]);
    assert_ne!(row()["enabled"], false);
    world.done("disable", &["tool@shop"]);
    assert_eq!(row()["enabled"], false);

    world.done("uninstall", &["tool@shop"]);
    assert_eq!(row(), Value::Null);
    world.attempt("uninstall", &["tool@shop"]).failed(10, "is not installed");
}

/// A plugin in a git repository that follows its branch, and then a tag.
pub fn git(world: &World, id: &str, make: impl Fn(&str) -> Files, version: impl Fn() -> Value) {
    let (address, _) = world.push("plugin", "v1.0.0", &make("1.0.0"));
    assert_eq!(world.done("install", &[&address])["pluginId"], id);
    assert_eq!(world.outdated(id), Value::Null);
    world.push("plugin", "v1.1.0", &make("1.1.0"));
    assert_eq!(world.done("update", &[id])["version"], "1.1.0");
    assert_eq!(version(), "1.1.0");

    let pinned = world.done("install", &[&address, "--version", "1.0.0"]);
    assert_eq!(pinned["version"], "1.0.0");
    world.done("uninstall", &[id]);
    assert_eq!(version(), Value::Null);
    assert!(!world.has_run("postinstall"));
}
