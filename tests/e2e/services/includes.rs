//! OpenClaw's settings, split over files with `$include`.

use serde_json::json;

use super::{read, skill_text, with_agents};
use crate::sandbox::{Ran, Sandbox};

const MAIN: &str = "home/.openclaw/openclaw.json";
const NOTES: &str = "{ notes: { command: 'true' } }";

fn openclaw(main: &str, others: &[(&str, &str)]) -> Sandbox {
    let sandbox = with_agents(&["openclaw"], "");
    sandbox.write(MAIN, main);
    for (name, text) in others {
        sandbox.write(&format!("home/.openclaw/{name}"), text);
    }
    sandbox
}

fn install(name: &str) -> [&str; 6] {
    ["install", "openclaw", "http://127.0.0.1:9/mcp", "--name", name, "-y"]
}

#[test]
fn servers_are_listed_added_and_removed_in_the_file_that_has_them() {
    let servers = &*format!("{{ servers: {NOTES} }}");
    let nested = "{ mcp: { servers: { $include: './b.json5' } } }";
    for (main, files) in [
        ("{ mcp: { $include: './a.json5' } }", &[("a.json5", servers)][..]),
        (
            "{ mcp: { servers: { $include: ['a.json5', 'b.json5'] } } }",
            &[("a.json5", NOTES), ("b.json5", "{}")],
        ),
        ("{ $include: './more/a.json5' }", &[("more/b.json5", NOTES), ("more/a.json5", nested)]),
    ] {
        let sandbox = openclaw(main, files);
        assert_eq!(sandbox.ids(&["list", "openclaw"]), ["notes"], "{main}");
        sandbox.run(&install("notes")).failed(10, files[0].0);
        sandbox.json(&install("tracker"));
        sandbox.json(&["uninstall", "openclaw", "notes", "-y"]);
        let included = read(&sandbox, &format!("home/.openclaw/{}", files[0].0));
        assert!(included.contains("tracker") && !included.contains("notes"), "{included}");
        assert_eq!(read(&sandbox, MAIN), main);
    }
}

#[test]
fn a_server_that_is_merged_from_two_files_is_one_server() {
    let main = "{ mcp: { servers: { $include: './a.json5', notes: { enabled: false } } } }";
    let sandbox = openclaw(main, &[("a.json5", NOTES)]);
    let listed = sandbox.json(&["list", "openclaw"]);
    assert_eq!((&listed[0]["enabled"], &listed[1]), (&json!(false), &json!(null)));
    sandbox.json(&["uninstall", "openclaw", "notes", "-y"]);
    assert_eq!(sandbox.json(&["list", "openclaw"]), json!([]));
}

#[test]
fn a_skill_that_an_included_file_turns_off_is_listed_as_off() {
    let off = ("skills.json5", "{ entries: { lint: { enabled: false } } }");
    let skill = ("skills/lint/SKILL.md", &*skill_text("lint", "Hello."));
    let sandbox = openclaw("{ skills: { $include: './skills.json5' } }", &[off, skill]);
    assert_eq!(sandbox.json(&["list", "openclaw"])[0]["enabled"], false);
}

#[test]
fn a_missing_broken_or_circular_include_is_named_and_nothing_is_written() {
    for text in [None, Some("{ servers"), Some("{ $include: './a.json5' }")] {
        let main = "{ mcp: { $include: './a.json5' } }";
        let sandbox = openclaw(main, text.map(|text| ("a.json5", text)).as_slice());
        sandbox.run(&["list", "openclaw"]).failed(10, "a.json5");
        sandbox.run(&install("tracker")).failed(10, "a.json5");
        assert_eq!(read(&sandbox, MAIN), main);
    }
}

#[test]
fn an_include_outside_the_settings_folder_is_refused_unless_its_root_is_named() {
    for path in ["../shared/mcp.json5", "./link.json5"] {
        let sandbox = openclaw(&format!("{{ mcp: {{ $include: '{path}' }} }}"), &[]);
        let shared = "home/shared/mcp.json5";
        sandbox.write(shared, "{}");
        let link = sandbox.path("home/.openclaw/link.json5");
        std::os::unix::fs::symlink(sandbox.path(shared), link).unwrap();
        let install_with = |roots| {
            Ran::of(sandbox.command(&install("tracker")).env("OPENCLAW_INCLUDE_ROOTS", roots))
        };
        for roots in ["", ":~/share"] {
            install_with(roots).failed(10, "OPENCLAW_INCLUDE_ROOTS");
            assert_eq!(read(&sandbox, shared), "{}");
        }
        install_with("~/other:~/shared").succeeded();
        assert!(read(&sandbox, shared).contains("tracker"));
    }
}
