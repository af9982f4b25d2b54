//! YAML that Hermes accepts. The expected values are what its own parser gives.

use super::{read, with_agents};

const CONFIG: &str = "home/.hermes/config.yaml";
const NOTES: &str = "mcp_servers:\n  notes:\n    command: x\n";
const INSTALL: [&str; 6] = ["install", "hermes", "http://127.0.0.1:9/mcp", "--name", "new", "-y"];

#[test]
fn it_is_read_and_edited_as_hermes_reads_it() {
    let sandbox = with_agents(&["hermes"], "");
    let aliases = format!("a: &a [1]\nb: [{}]\n", "*a, ".repeat(300));
    for (before, after, is_enabled) in [
        ("\u{feff}%YAML 1.1\n---\n", "...\n", true),
        ("model: a\nmodel: b\n", "", true),
        ("mcp_servers:\n  old: {command: y}\n", "", true),
        ("", "  notes:\n    command: z\n    enabled: false\n", false),
        ("base: &base {enabled: off}\n", "    <<: *base\n", false),
        ("model:\ta\t# Tabs\n", "    enabled:\tYes\t\n", true),
        ("on: 1\n2: b\n", "    enabled: 'No'\n", false),
        ("limit: .inf\nday: 2026-01-01\nset: !!set {a}\nbytes: !!binary /w==\n", "", true),
        ("prompt: \"one\ntwo\"\n", "", true),
        (&aliases, "", true),
    ] {
        let text = format!("{before}{NOTES}{after}");
        sandbox.write(CONFIG, &text);
        let listed = sandbox.json(&["list", "hermes"]);
        assert!(listed[0]["pluginId"] == "notes" && listed[1].is_null(), "{text}");
        assert_eq!(listed[0]["enabled"], is_enabled, "{text}");
        sandbox.json(&INSTALL);
        sandbox.json(&["uninstall", "hermes", "new", "-y"]);
        assert_eq!(read(&sandbox, CONFIG), text);
        sandbox.json(&["uninstall", "hermes", "notes", "-y"]);
    }
}
