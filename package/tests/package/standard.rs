//! Agent Plugins 1.0.0: what each violation costs.

use std::path::Path;

use amux_package::{Layout, MCP_SCHEMA, PLUGIN_SCHEMA, Package, Transport, expand};
use serde_json::{Value, json};

use crate::{Folder, skill};

fn manifest(extra: &Value) -> String {
    let mut manifest = json!({ "$schema": PLUGIN_SCHEMA, "name": "demo" });
    manifest.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    manifest.to_string()
}

fn mcp(other: &Value) -> String {
    let servers = json!({ "good": { "type": "stdio", "command": "node" }, "other": other });
    json!({ "$schema": MCP_SCHEMA, "mcpServers": servers }).to_string()
}

/// The skill `good`, and the servers `good` and `other`.
fn whole() -> Folder {
    Folder::with(&[
        ("plugin.json", &manifest(&json!({}))),
        ("skills/good/SKILL.md", &skill("good")),
        ("mcp.json", &mcp(&json!({ "type": "sse", "url": "https://example.com" }))),
    ])
}

/// Checks how many skills and servers are left, and the one warning that says why.
#[track_caller]
fn assert_left(folder: &Folder, counts: (usize, usize), warning: &str) {
    let package = folder.load();
    assert_eq!((package.skills.len(), package.servers.len()), counts, "{warning}");
    assert_eq!(package.warnings.len(), 1, "{:?}", package.warnings);
    assert!(package.warnings[0].to_string().contains(warning), "{}", package.warnings[0]);
}

#[test]
fn unknown_fields_and_odd_extensions_are_reported_and_ignored() {
    for (extra, warning) in [
        (json!({ "skills": "./elsewhere" }), "plugin.json: `skills` is not a field"),
        (json!({ "extensions": [] }), "`extensions` is not an object"),
        (json!({ "extensions": { "com.example": 1 } }), "`extensions.com.example`"),
    ] {
        let folder = whole();
        folder.write("plugin.json", &manifest(&extra));
        assert_left(&folder, (1, 2), warning);
    }
}

#[test]
fn any_other_fault_of_the_manifest_rejects_the_package() {
    let mut faults = vec![
        (manifest(&json!({ "author": "Ann" })), "`author`"),
        (manifest(&json!({ "author": { "phone": "1" } })), "`author`"),
        (manifest(&json!({ "version": null })), "`version`"),
        (manifest(&json!({ "keywords": [1] })), "`keywords`"),
        (manifest(&json!({ "$schema": PLUGIN_SCHEMA.replace("1.0", "1.1") })), "unsupported"),
        (json!({ "name": "demo" }).to_string(), "`$schema` is missing"),
        (json!({ "$schema": PLUGIN_SCHEMA }).to_string(), "`name` is missing"),
        ("[]".to_owned(), "not a JSON object"),
        (manifest(&json!({ "description": "x".repeat(2 << 20) })), "larger than 1024 KiB"),
        (format!("{{\"a\":{}", "[".repeat(100_000)), "nested more than"),
    ];
    for name in ["", "Demo", "-a", "a.", "a--b", "a..b", "a_b", "é", &"a".repeat(65)] {
        faults.push((manifest(&json!({ "name": name })), "`name`"));
    }
    for (text, cause) in faults {
        let folder = whole();
        folder.write("plugin.json", &text);
        let message = Package::load(&folder.root()).unwrap_err().message;
        assert!(message.starts_with("plugin.json: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn absent_components_and_odd_strings_are_fine() {
    let odd = json!({ "name": "a.-b", "version": "latest", "homepage": "?", "license": "mine" });
    let package = Folder::with(&[("plugin.json", &format!("\u{feff}{}", manifest(&odd)))]).load();
    assert_eq!(package.layout(), Layout::AgentPlugins);
    assert!(package.warnings.is_empty() && package.components().is_empty());
}

#[test]
fn a_component_of_the_wrong_kind_is_disabled() {
    let folder = whole();
    fs_err::remove_dir_all(folder.place("skills")).unwrap();
    folder.write("skills", "");
    assert_left(&folder, (0, 2), "skills: it is not a folder");

    let folder = whole();
    fs_err::remove_file(folder.place("mcp.json")).unwrap();
    folder.write("mcp.json/file", "");
    assert_left(&folder, (1, 0), "mcp.json: it is not a regular file");
}

#[cfg(unix)]
#[test]
fn a_link_that_escapes_costs_only_what_uses_it() {
    let moved_out = |path: &str| {
        let folder = whole();
        let outside = folder.place("../outside");
        fs_err::rename(folder.place(path), &outside).unwrap();
        folder.link(path, outside.to_str().unwrap());
        folder
    };
    assert!(Package::load(&moved_out("plugin.json").root()).is_err());
    for (path, counts) in [
        ("skills", (0, 2)),
        ("skills/good", (0, 2)),
        ("skills/good/SKILL.md", (0, 2)),
        ("mcp.json", (1, 0)),
    ] {
        assert_left(&moved_out(path), counts, &format!("{path}: it leads outside the package"));
    }
    for (key, path) in [("command", "./out/run"), ("cwd", "./out"), ("cwd", "./out/../x")] {
        let folder = whole();
        folder.link("out", "..");
        let mut server = json!({ "type": "stdio", "command": "x" });
        server[key] = path.into();
        folder.write("mcp.json", &mcp(&server));
        assert_left(&folder, (1, 1), "leads outside the package");
    }

    let folder = whole();
    folder.write("shared/SKILL.md", &skill("linked"));
    folder.link("skills/linked", "../shared");
    assert_eq!(folder.load().skills.len(), 2);
}

#[test]
fn an_invalid_skill_is_skipped() {
    for (path, text, warning) in [
        ("skills/bad/SKILL.md", "# Just text".to_owned(), "no front matter"),
        ("skills/bad/SKILL.md", "---\nname: bad\n---\n".to_owned(), "`description` is missing"),
        ("skills/bad/skill.md", skill("bad"), "must be called SKILL.md"),
        ("skills/group/deep/SKILL.md", skill("deep"), "skills/group: it has no SKILL.md"),
    ] {
        let folder = whole();
        folder.write(path, &text);
        assert_left(&folder, (1, 2), warning);
    }
    let folder = whole();
    folder.write("skills/misnamed/SKILL.md", &skill("other"));
    assert_left(&folder, (2, 2), "strict clients skip the skill");
    assert!(!folder.load().skills[1].conforms);
}

#[test]
fn a_fault_of_the_whole_file_disables_mcp() {
    for (text, warning) in [
        ("{".to_owned(), "not valid JSON"),
        (json!({ "$schema": MCP_SCHEMA, "mcpServers": {}, "x": 1 }).to_string(), "`x`"),
        (json!({ "$schema": MCP_SCHEMA }).to_string(), "`mcpServers` is missing"),
        (json!({ "mcpServers": {} }).to_string(), "`$schema` is missing"),
        (mcp(&json!({})).replace("1.0.0", "1.1.0"), "unsupported"),
    ] {
        let folder = whole();
        folder.write("mcp.json", &text);
        assert_left(&folder, (1, 0), warning);
    }
}

#[test]
fn an_invalid_server_is_skipped() {
    let stdio = |key: &str, value: Value| json!({ "type": "stdio", "command": "x", key: value });
    let http = |key: &str, value: Value| json!({ "type": "streamable-http", "url": "https://example.com", key: value });
    for (server, warning) in [
        (json!({ "command": "x" }), "`type` is missing"),
        (json!({ "type": "ws", "url": "wss://example.com" }), "'ws'"),
        (stdio("url", json!("https://example.com")), "`url` is not an allowed field"),
        (stdio("command", json!("node server.js")), "one bare name"),
        (stdio("command", json!("${PLUGIN_ROOT}/run")), "one bare name"),
        (stdio("command", json!("/bin/sh")), "one bare name"),
        (stdio("command", json!("./a/../../run")), "leads outside"),
        (stdio("args", Value::Null), "`args` must be"),
        (stdio("env", json!({ "PLUGIN_DATA": "x" })), "may not set PLUGIN_DATA"),
        (stdio("cwd", json!("data")), "must start with"),
        (stdio("cwd", json!("${PLUGIN_ROOT}x")), "must start with"),
        (stdio("cwd", json!("${PLUGIN_DATA}/..")), "outside the data folder"),
        (http("url", json!("http://example.com")), "must use https"),
        (http("url", json!("http://localhost.example.com")), "must use https"),
        (http("url", json!("https://me@example.com")), "no user"),
        (http("url", json!("https://example.com/#")), "fragment"),
        (http("headers", json!({ "A": "1", "a": "2" })), "twice"),
        (http("headers", json!({ "A": "1\r\nB: 2" })), "not valid"),
    ] {
        let folder = whole();
        folder.write("mcp.json", &mcp(&server));
        assert_left(&folder, (1, 1), warning);
    }
    for url in ["http://localhost:1/x", "http://127.9.9.9", "http://[::1]/"] {
        let folder = whole();
        folder.write("mcp.json", &mcp(&http("url", json!(url))));
        assert_eq!(folder.load().servers.len(), 2, "{url}");
    }
}

#[test]
fn placeholders_expand_once_and_nothing_else_does() {
    let (root, data) = (Path::new("/r/${PLUGIN_DATA}"), Path::new("/d/${PLUGIN_ROOT}"));
    assert_eq!(
        expand("${PLUGIN_ROOT}:${PLUGIN_DATA}:${HOME}:$PLUGIN_ROOT", root, data),
        "/r/${PLUGIN_DATA}:/d/${PLUGIN_ROOT}:${HOME}:$PLUGIN_ROOT"
    );

    let folder = whole();
    let server =
        json!({ "type": "stdio", "command": "./my bin/run", "args": ["../${PLUGIN_DATA}"] });
    folder.write("mcp.json", &mcp(&server));
    let Transport::Stdio(program) = &folder.load().servers[1].transport else { panic!() };
    let program = program.resolved(Path::new("/r"), Path::new("/d"));
    assert_eq!((program.command.as_str(), &program.args[0][..]), ("/r/my bin/run", "..//d"));
    assert_eq!(program.cwd.as_deref(), Some("/r"));
    assert_eq!(program.env["PLUGIN_DATA"], "/d");
}
