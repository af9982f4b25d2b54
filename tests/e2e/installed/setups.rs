//! Agents' files as people really keep them.

use super::{REMOTE, read, skill, with_agents};

#[test]
fn half_an_emoji_is_read_and_written_back() {
    let sandbox = with_agents(&["claude"]);
    let text =
        r#"{"a":"\ud83d \ud83d\ude00 \\ud83d","mcpServers":{"old":{"command":"a"}},"z":"\uDC00"}"#;
    sandbox.write("home/.claude.json", text);
    sandbox.json(&["install", "claude", REMOTE, "--name", "new", "-y"]);
    assert_eq!(sandbox.ids(&["list", "claude"]), ["new", "old"]);
    sandbox.json(&["uninstall", "claude", "new", "-y"]);
    assert_eq!(read(&sandbox, "home/.claude.json"), text);
}

#[test]
fn a_hard_link_to_the_settings_holds() {
    let (sandbox, text) = (with_agents(&["claude"]), r#"{"mcpServers":{"old":{"command":"a"}}}"#);
    fs_err::hard_link(sandbox.write("dotfile", text), sandbox.path("home/.claude.json")).unwrap();
    sandbox.json(&["install", "claude", REMOTE, "--name", "new", "-y"]);
    assert!(read(&sandbox, "dotfile").contains(REMOTE));
    sandbox.json(&["uninstall", "claude", "new", "-y"]);
    assert_eq!(read(&sandbox, "dotfile"), text);
}

#[test]
fn a_file_that_is_not_utf_8_is_named() {
    let sandbox = with_agents(&["claude", "pi"]);
    sandbox.write("home/.claude.json", b"{\"a\": \"caf\xe9\"}");
    sandbox.run(&["list", "claude"]).failed(10, ".claude.json is not UTF-8");
    sandbox.write("pdf/SKILL.md", b"---\nname: pdf\ndescription: caf\xe9\n---\n");
    sandbox.run(&["install", "pi", "../pdf", "-y"]).failed(2, "SKILL.md: it is not UTF-8");
}

#[test]
fn hermes_gets_it_in_its_active_profile() {
    let sandbox = with_agents(&["hermes"]);
    sandbox.write("home/.hermes/active_profile", "job\n");
    sandbox.write("home/.hermes/profiles/job/config.yaml", "");
    let installed = sandbox.json(&["install", "hermes", &skill(&sandbox, "pdf", "1.0.0"), "-y"]);
    let expected = sandbox.path("home/.hermes/profiles/job/skills/pdf");
    assert_eq!(installed["path"], expected.to_str().unwrap());
}

#[test]
fn copilots_plugin_without_a_manifest_has_its_entrys_version() {
    let sandbox = with_agents(&["copilot"]);
    skill(&sandbox, "shop/design", "1.0.0");
    let entry = r#"{"name": "design", "source": "./design", "version": "2.0.0", "strict": false}"#;
    sandbox.write(
        "shop/.claude-plugin/marketplace.json",
        format!(r#"{{"name": "shop", "plugins": [{entry}]}}"#),
    );
    let shop = serde_json::json!({"source": {"source": "directory", "path": sandbox.path("shop")}});
    let settings = serde_json::json!({"extraKnownMarketplaces": {"shop": shop}, "enabledPlugins": {"design@shop": true}});
    sandbox.write("home/.copilot/settings.json", settings.to_string());
    assert_eq!(sandbox.json(&["list", "copilot"])[0]["version"], "2.0.0");
}
