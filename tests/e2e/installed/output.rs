//! What the commands print, as the spec has it.

use serde_json::{Value, json};

use super::{PI, REMOTE, npm_with, program, read, skill, with_agents};

#[test]
fn a_plugins_life_reads_as_in_the_spec() {
    let sandbox = with_agents(&[]);
    program(&sandbox, "pi", PI);
    let _npm = npm_with(&sandbox, &["@acme/tool"]);
    let run = |line: &str| sandbox.run(&line.split(' ').collect::<Vec<_>>()).succeeded();

    let install = run("plugins install pi @acme/tool --version ~1.2 -y");
    assert_eq!(install.stdout, "Installed @acme/tool@1.2.0 for pi\n");
    let list = run("plugins list PI");
    let table = "Plugin      Kind         Version  Origin\n\
                 @acme/tool  npm package  1.2.0    npm:@acme/tool\n";
    assert_eq!((&*list.stdout, &*list.stderr), (table, "1 plugin installed for pi\n"));
    let update = run("plugins update pi --all");
    assert_eq!(update.stdout, "@acme/tool  1.2.0 → 1.10.0  updated\n");
    assert_eq!(update.stderr, "Checking for updates...\n1 plugin updated, 0 already up to date\n");
    assert_eq!(run("plugins update pi @acme/tool").stdout, "@acme/tool  1.10.0  up to date\n");
    assert_eq!(
        run("plugins uninstall pi @acme/tool -y").stdout,
        "Uninstalled @acme/tool from pi\n"
    );
    assert_eq!(sandbox.json(&["list", "pi"]), json!([]));
}

#[test]
fn json_is_the_specs_installed_plugin() {
    let sandbox = with_agents(&["claude"]);
    let mut plugin = sandbox.json(&["install", "claude", &skill(&sandbox, "pdf", "1.2.0"), "-y"]);
    assert_eq!(sandbox.json(&["list", "claude"]), json!([plugin]));
    assert_eq!(sandbox.json(&["update", "claude", "pdf"]), plugin);
    assert_eq!(sandbox.json(&["update", "claude", "--all"]), json!([plugin]));

    assert!(plugin["installedAt"].take().as_str().unwrap().ends_with('Z'));
    let expected = json!({
        "pluginId": "pdf", "name": "pdf", "version": "1.2.0", "agent": "claude",
        "format": "skill-directory", "description": "Does things.", "installedAt": null,
        "enabled": true, "scope": "user", "path": sandbox.path("home/.claude/skills/pdf"),
        "origin": sandbox.path("pdf"), "modified": false,
    });
    assert_eq!(plugin, expected);
}

#[test]
fn the_most_recent_comes_first_whatever_its_kind() {
    let sandbox = with_agents(&["claude"]);
    let record = |year: u32| json!([{"installedAt": format!("{year}-01-01T00:00:00Z")}]);
    let plugins = json!({"b@m": record(2020), "a@m": record(2019), "c@m": record(2999)});
    sandbox.write(
        "home/.claude/plugins/installed_plugins.json",
        json!({"plugins": plugins}).to_string(),
    );
    for name in ["first", "second"] {
        sandbox.json(&["install", "claude", REMOTE, "--name", name, "-y"]);
    }
    assert_eq!(sandbox.ids(&["list", "claude"]), ["c@m", "second", "first", "b@m", "a@m"]);
}

#[test]
fn hermess_own_skills_are_marked() {
    let sandbox = with_agents(&["hermes"]);
    skill(&sandbox, "home/.hermes/skills/coding/learnt", "1.0.0");
    skill(&sandbox, "home/.hermes/skills/copied", "1.0.0");
    sandbox.write("home/.hermes/skills/.usage.json", r#"{"learnt": {"created_by": "agent"}}"#);
    sandbox.write("home/.hermes/skills/auto/review.md", "Review it.");
    let list = sandbox.run(&["list", "hermes"]).succeeded();
    assert!(list.stdout.contains("[auto] learnt") && list.stdout.contains("[auto] review"));
    assert_eq!(list.stderr, "3 plugins installed for hermes (2 auto-generated)\n");

    let learnt = sandbox.json(&["update", "hermes", "learnt"]);
    assert_eq!(learnt["description"], "[auto-generated] Does things.");
    assert_eq!(learnt["format"], "skill-file");
    sandbox.json(&["uninstall", "hermes", "review", "-y"]);
    assert_eq!(sandbox.ids(&["list", "hermes"]).len(), 2);
}

#[test]
fn without_an_agent_all_are_listed_and_a_broken_one_hides_no_other() {
    let sandbox = with_agents(&["claude", "codex", "hermes"]);
    skill(&sandbox, "home/.claude/skills/one", "1.0.0");
    skill(&sandbox, "home/.hermes/skills/two", "1.0.0");
    assert_eq!(sandbox.ids(&["list"]), ["one", "two"]);

    sandbox.write("home/.codex/config.toml", "[broken");
    let list = sandbox.run(&["list", "--json"]).failed(10, "config.toml does not parse");
    assert_eq!(list.json().as_array().unwrap().len(), 2);
}

#[test]
fn one_install_reports_on_each_agent() {
    let sandbox = with_agents(&["claude", "codex"]);
    let folder = skill(&sandbox, "pdf", "1.0.0");
    // What cannot be done is told before the question.
    sandbox.run(&["install", "claude,pi", &folder]).failed(2, "Agent 'pi' is not installed");
    let install = sandbox.run(&["install", "claude,pi,codex", &folder, "-y"]);
    assert_eq!(install.stdout, "Installed pdf@1.0.0 for claude\nInstalled pdf@1.0.0 for codex\n");
    install.failed(4, "Agent 'pi' is not installed");

    let reports = sandbox.run(&["uninstall", "codex,pi", "pdf", "-y", "--json"]).json();
    assert_eq!(reports[0], json!({"ok": true, "agent": "codex", "pluginId": "pdf"}));
    assert_eq!(reports[1]["error"]["code"], "AGENT_NOT_INSTALLED");
    assert_eq!(sandbox.ids(&["list"]), ["pdf"]);
}

#[test]
fn a_dry_run_prints_each_command_and_edit_and_changes_nothing() {
    let sandbox = with_agents(&[]);
    program(&sandbox, "pi", PI);
    let _npm = npm_with(&sandbox, &["tool"]);
    let steps = |args: &[&str]| -> Value {
        sandbox.json(&[&["install", "pi", "--dry-run"], args].concat())["steps"].take()
    };
    let (pi, servers) = (sandbox.path("bin/pi"), sandbox.path("home/.pi/agent/mcp.json"));
    let run = format!("{} install npm:tool@1.9.0 --no-approve", pi.display());
    assert_eq!(
        steps(&["tool@1.9.0"]),
        json!([format!("run npm_config_ignore_scripts=true {run}")])
    );
    assert_eq!(steps(&["tool@1.9.0", "--skip-verify"]), json!([format!("run {run}")]));
    let edit = format!(r#"edit {}: set mcpServers.far = {{"url":"{REMOTE}"}}"#, servers.display());
    assert_eq!(steps(&[REMOTE, "--name", "far"]), json!([edit]));
    assert!(!sandbox.path("home/.pi").exists() && read(&sandbox, "home/calls").is_empty());
}

#[test]
fn with_no_terminal_and_no_yes_nothing_changes() {
    let sandbox = with_agents(&["claude"]);
    skill(&sandbox, "home/.claude/skills/old", "1.0.0");
    sandbox.run(&["install", "claude", &skill(&sandbox, "new", "1.0.0")]).failed(2, "--yes");
    sandbox.run(&["uninstall", "claude", "old"]).failed(2, "--yes");
    assert_eq!(sandbox.ids(&["list", "claude"]), ["old"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_asked_and_the_default_is_no() {
    use crate::shell::on_terminal;

    let sandbox = with_agents(&["claude"]);
    skill(&sandbox, "project/pdf", "1.0.0");
    let question = "Install ./pdf (1.0.0) for claude? [y/N]";
    on_terminal(&sandbox, "install claude ./pdf", "\n").failed(2, question);
    assert_eq!(sandbox.ids(&["list", "claude"]), [""; 0]);
    on_terminal(&sandbox, "install claude ./pdf", "Y\n").succeeded();
    let uninstall = on_terminal(&sandbox, "uninstall claude pdf", "yes\n").succeeded();
    assert!(uninstall.stdout.contains("Uninstall pdf from claude? [y/N]"), "{uninstall:?}");
    assert_eq!(sandbox.ids(&["list", "claude"]), [""; 0]);
}
