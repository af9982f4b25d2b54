//! The life of each format, told once for all the agents that take it.

use serde_json::{Value, json};

use crate::fixtures;
use crate::world::{Files, World};

/// Declares tests that need a real agent.
macro_rules! real {
    ($($(#[$doc:meta])* fn $name:ident() $body:block)+) => {
        $($(#[$doc])* #[test] #[ignore = "needs the real agent: run .ci/steps/agents"] fn $name() $body)+
    };
}
pub(crate) use real;

/// A folder, a single file and a git tag. `sees` is the agent's own word on which skills it has.
pub fn skills(world: &World, flags: &[&str], sees: impl Fn(&str) -> String) {
    let install = |args: &[&str]| world.done("install", &[args, flags].concat());
    let folder = world.folder("one", &fixtures::skill("from-folder", "1.0.0"));
    let file = world.folder("two", &fixtures::skill("from-file", "1.0.0")) + "/SKILL.md";
    let (repository, _) = world.push("skill", "v1.0.0", &fixtures::skill("from-git", "1.0.0"));
    world.push("skill", "v1.1.0", &fixtures::skill("from-git", "1.1.0"));
    assert_eq!(install(&[&folder])["format"], "skill-directory");
    assert_eq!(install(&[&file])["format"], "skill-file");
    assert_eq!(install(&[&repository, "--version", "1.0.0"])["version"], "1.0.0");

    world.folder("one", &fixtures::skill("from-folder", "2.0.0"));
    assert_eq!(world.done("update", &["from-folder"])["version"], "2.0.0");
    world.done("uninstall", &["from-git"]);
    let seen = sees("from-folder") + &sees("from-file");
    assert!(seen.contains("from-folder") && seen.contains("from-file"), "{seen}");
    assert!(!seen.contains("from-git") && world.listed("from-git").is_null(), "{seen}");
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
pub fn npm(
    world: &World,
    name: &str,
    flags: &[&str],
    make: impl Fn(&str) -> Files,
    version: impl Fn() -> Value,
) {
    world.publish(&make("1.0.0"));
    world.publish(&make("1.1.0"));
    let pinned = world.done("install", &[&[name, "--version", "~1.0"], flags].concat());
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
    assert_eq!(world.done("install", &["tool@shop"])["enabled"], true);

    world.done("uninstall", &["tool@shop"]);
    assert_eq!(row(), Value::Null);
    world.attempt("uninstall", &["tool@shop"]).failed(10, "is not installed");
}

/// A plugin in a git repository that follows its branch, and then a tag.
pub fn git(
    world: &World,
    id: &str,
    flags: &[&str],
    make: impl Fn(&str) -> Files,
    version: impl Fn() -> Value,
) {
    let (address, _) = world.push("plugin", "v1.0.0", &make("1.0.0"));
    assert_eq!(world.done("install", &[&[address.as_str()], flags].concat())["pluginId"], id);
    assert_eq!(world.outdated(id), Value::Null);
    world.push("plugin", "v1.1.0", &make("1.1.0"));
    assert_eq!(world.done("update", &[id])["version"], "1.1.0");
    assert_eq!(version(), "1.1.0");

    let pinned = world.done("install", &[&[&address, "--version", "1.0.0"], flags].concat());
    assert_eq!(pinned["version"], "1.0.0");
    world.done("uninstall", &[id]);
    assert_eq!(version(), Value::Null);
    assert!(!world.has_run("postinstall"));
}
