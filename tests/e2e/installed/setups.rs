//! Agents' files as people really keep them.

use serde_json::json;

use super::{REMOTE, read, read_json, skill, with_agents};
use crate::sandbox::Sandbox;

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
    let shop = json!({"source": {"source": "directory", "path": sandbox.path("shop")}});
    let settings =
        json!({"extraKnownMarketplaces": {"shop": shop}, "enabledPlugins": {"design@shop": true}});
    sandbox.write("home/.copilot/settings.json", settings.to_string());
    assert_eq!(sandbox.json(&["list", "copilot"])[0]["version"], "2.0.0");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a mount namespace; .ci/steps/agents runs it"]
fn a_settings_file_that_is_mounted_by_itself_is_edited_in_place() {
    let sandbox = with_agents(&["claude"]);
    sandbox.write("host.json", "{}");
    sandbox.write("home/.claude.json", "");
    let install = format!(
        r#"/bin/mount --bind ../host.json "$HOME/.claude.json" && "$AMUX" install claude {REMOTE} -y"#
    );
    let mut isolated =
        crate::shell::through(&sandbox, "/usr/bin/unshare", &["-m", "/bin/sh", "-c", &install]);
    crate::sandbox::Ran::of(&mut isolated).succeeded();
    assert!(read(&sandbox, "host.json").contains(REMOTE));
}

#[test]
fn agents_whose_skill_folders_are_one_share_each_link() {
    let sandbox = with_agents(&["pi", "opencode"]);
    let shared = sandbox.path("home/dotfiles");
    for folder in ["home/dotfiles", "home/.pi/agent", "home/.config/opencode"] {
        fs_err::create_dir_all(sandbox.path(folder)).unwrap();
    }
    for link in ["home/.pi/agent/skills", "home/.config/opencode/skills"] {
        fs_err::os::unix::fs::symlink(&shared, sandbox.path(link)).unwrap();
    }
    for commands in [&["pi,opencode"][..], &["pi", "opencode"]] {
        skill(&sandbox, "kit/skills/review", "1.0.0");
        for agents in commands {
            sandbox.json(&["add", "../kit", "-t", agents, "-y"]);
        }
        skill(&sandbox, "kit/skills/review", "2.0.0");
        for agent in ["pi", "opencode"] {
            assert_eq!(sandbox.ids(&["list", agent]), ["kit"]);
            sandbox.json(&["update", agent, "kit"]);
            assert!(read(&sandbox, "home/dotfiles/kit-review/SKILL.md").contains("2.0.0"));
        }
        assert_eq!(fs_err::read_dir(&shared).unwrap().count(), 1);
        sandbox.run(&["uninstall", "pi", "kit", "-y"]).failed(10, "is also opencode's");
        sandbox.json(&["uninstall", "pi,opencode", "kit", "-y"]);
        for left in ["dotfiles", ".pi/agent/amux-packages", ".config/opencode/amux-packages"] {
            let entries = fs_err::read_dir(sandbox.path("home").join(left));
            assert_eq!(entries.into_iter().flatten().count(), 0, "{left}");
        }
    }
}

#[test]
fn a_projects_broken_settings_stop_no_change_for_the_user() {
    let sandbox = with_agents(&["claude", "opencode"]);
    for file in [".mcp.json", ".claude/settings.json", "opencode.json"] {
        sandbox.write(&format!("project/{file}"), "{ <<<<<<<");
    }
    skill(&sandbox, "kit/skills/review", "1.0.0");
    sandbox.json(&["add", "../kit", "-y"]);
    for agent in ["claude", "opencode"] {
        sandbox.json(&["install", agent, REMOTE, "--name", "far", "-y"]);
        sandbox.json(&["update", agent, "kit", "--global"]);
        sandbox.json(&["uninstall", agent, "far", "--global", "-y"]);
        sandbox
            .run(&["install", agent, REMOTE, "--project", "-y"])
            .failed(10, ".json does not parse");
    }
}

#[test]
fn a_reference_to_a_secret_needs_no_value_and_is_in_the_agents_spelling() {
    let token = json!({"name": "NOTES_TOKEN", "isRequired": true, "isSecret": true});
    let package = json!({"registryType": "npm", "identifier": "notes", "version": "1.0.0",
        "transport": {"type": "stdio"}, "environmentVariables": [token]});
    let header = json!({"name": "X-Api-Key", "isRequired": true, "isSecret": true});
    let remote = json!({"type": "streamable-http", "url": REMOTE, "headers": [header]});
    let row = |id: &str, key: &str, way| {
        json!({"pluginId": id, "name": id, "description": "Notes", "agents": ["codex", "opencode"],
            "formats": ["mcp-server"], "source": {"type": "mcp", key: [way]}})
    };
    let sandbox =
        Sandbox::with_catalog(&[row("notes", "packages", package), row("far", "remotes", remote)]);
    for name in ["codex", "opencode", "npx"] {
        super::program(&sandbox, name, "echo plugin");
    }
    sandbox.json(&["install", "codex", "notes", "--project", "-y"]);
    sandbox.json(&["install", "codex", "far", "--project", "-y", "-e", "X_API_KEY"]);
    sandbox.run(&["install", "codex", "notes", "-y"]).failed(2, "NOTES_TOKEN");
    sandbox.json(&[
        "install",
        "codex,opencode",
        "ours:notes",
        "-y",
        "-e",
        "NOTES_TOKEN=${NOTES_TOKEN}",
    ]);
    for file in ["project/.codex/config.toml", "home/.codex/config.toml"] {
        assert!(read(&sandbox, file).contains(r#"env_vars = ["NOTES_TOKEN"]"#), "{file}");
    }
    let project = read(&sandbox, "project/.codex/config.toml");
    assert!(project.contains("env_http_headers") && !project.contains('$'), "{project}");
    let opencode = read_json(&sandbox, "home/.config/opencode/opencode.json");
    assert_eq!(opencode["mcp"]["notes"]["environment"]["NOTES_TOKEN"], "{env:NOTES_TOKEN}");
}

#[cfg(target_os = "linux")]
#[test]
fn an_extension_that_is_disabled_in_cursor_is_listed_so() {
    let sandbox = with_agents(&["cursor"]);
    let row = |id| json!({"identifier": {"id": id}, "version": "1.0.0", "relativeLocation": id});
    let rows = json!([row("ada.on"), row("ada.off")]);
    sandbox.write("home/.cursor/extensions/extensions.json", rows.to_string());
    let file = sandbox.write("home/.config/Cursor/User/globalStorage/state.vscdb", "");
    let state = r#"CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
        INSERT INTO ItemTable VALUES ('extensionsIdentifiers/disabled', '[{"id":"Ada.Off"}]')"#;
    rusqlite::Connection::open(file).unwrap().execute_batch(state).unwrap();
    let listed = sandbox.json(&["list", "cursor"]);
    assert_eq!(listed.as_array().unwrap().len(), 2);
    for row in listed.as_array().unwrap() {
        assert_eq!(row["enabled"], row["pluginId"] == "ada.on");
    }
}

#[test]
fn gemini_is_not_said_to_run_hooks_that_are_for_claude_code() {
    let sandbox = with_agents(&["gemini"]);
    sandbox.write("kit/gemini-extension.json", r#"{"name": "kit", "version": "1.0.0"}"#);
    sandbox.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let hook = |command| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let hooks =
        json!({"SessionStart": hook("${CLAUDE_PLUGIN_ROOT}/go"), "PreToolUse": hook("lint")});
    sandbox.write("kit/hooks/hooks.json", json!({"hooks": hooks}).to_string());
    let said = sandbox.run(&["install", "gemini", "../kit", "--dry-run"]).succeeded().stderr;
    assert_eq!(said.matches("is for Claude Code").count(), 2, "{said}");
    assert!(!said.contains("will run"), "{said}");
}
