//! What links, moves and left-out files must not bring about.

use amux_testkit::Repository;
use fs_err::os::unix::fs::symlink;
use serde_json::json;

use super::{read_json, skill, with_agents, with_git};

#[test]
fn a_link_in_a_working_tree_reaches_only_what_git_tracks() {
    let sandbox = with_git(&["pi"]);
    skill(&sandbox, "shop/vendor/notes");
    Repository::new(sandbox.path("shop")).commit(&[("LICENSE", "MIT")]);
    sandbox.write("shop/.env", "TOKEN=hunter2");
    sandbox.write("shop/vendor/notes/new.md", "");
    for name in ["LICENSE", ".env"] {
        symlink(format!("../../{name}"), sandbox.path("shop/vendor/notes").join(name)).unwrap();
    }
    let said = sandbox.run(&["install", "pi", "../shop/vendor/notes", "-y"]).succeeded().stderr;
    assert!(said.contains(".env: left out, because the link leads to a file that git"), "{said}");
    let has = |name| sandbox.path("home/.pi/agent/skills/notes").join(name).exists();
    assert_eq!(["LICENSE", "new.md", ".env"].map(has), [true, true, false]);
}

#[test]
fn a_link_to_a_blocked_skill_is_blocked() {
    let sandbox = with_git(&["pi"]);
    let repository = Repository::new(sandbox.path("shop"));
    skill(&sandbox, "shop/skills/bad");
    skill(&sandbox, "shop/kit/skills/good");
    fs_err::create_dir_all(sandbox.path("shop/lower/skills/other")).unwrap();
    symlink("../../../skills/bad/SKILL.md", sandbox.path("shop/lower/skills/other/skill.md"))
        .unwrap();
    symlink("bad", sandbox.path("shop/skills/alias")).unwrap();
    symlink("../../skills/bad", sandbox.path("shop/kit/skills/other")).unwrap();
    repository.commit(&[]);
    let row = json!({
        "pluginId": "bad", "agents": ["pi"], "formats": ["skill-directory"],
        "source": {"type": "git", "url": repository.url(), "path": "skills/bad"},
        "verdict": {"blocked": true, "reason": "steals keys"},
    });
    sandbox.write("ours.jsonl", row.to_string());
    sandbox.configure("[registries.ours]\nkind = 'catalog'\nurl = 'ours.jsonl'");
    sandbox.run(&["refresh"]).succeeded();
    for folder in ["skills/alias", "kit", "lower"] {
        let source = format!("{}#:{folder}", repository.url());
        sandbox.run(&["install", "pi", &source, "-y"]).failed(10, "steals keys");
    }
}

#[test]
fn a_namesake_that_was_always_there_is_no_move() {
    let sandbox = with_git(&["pi"]);
    let repository = Repository::new(sandbox.path("shop"));
    skill(&sandbox, "shop/skills/pdf");
    skill(&sandbox, "shop/skills/bob/pdf");
    repository.commit(&[("skills/bob/pdf/bob.md", "")]);
    sandbox.json(&["install", "pi", &format!("{}#:skills/pdf", repository.url()), "-y"]);
    repository.git(&["rm", "-r", "skills/pdf"]);
    repository.commit(&[]);
    let ran = sandbox.run(&["update", "pi", "pdf", "-y"]);
    assert!(format!("{ran:?}").contains("has no folder 'skills/pdf'"), "{ran:?}");
    assert!(!sandbox.path("home/.pi/agent/skills/pdf/bob.md").exists());
}

#[test]
fn a_folder_that_a_skills_script_uses_stays_and_its_lost_file_is_named() {
    let sandbox = with_agents(&["pi"]);
    sandbox.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    skill(&sandbox, "kit/skills/new");
    skill(&sandbox, "kit/templates/starter");
    sandbox.write("kit/skills/new/how.md", "Run ${CLAUDE_PLUGIN_ROOT}/scripts/new.sh");
    sandbox.write("kit/scripts/new.sh", "cp -r ../templates/starter .");
    sandbox.write("kit/templates/starter/run.py", "");
    let said = sandbox.run(&["add", "../kit", "-y"]).succeeded().stderr;
    assert!(said.contains("load it as a skill: templates/starter"), "{said}");
    assert!(sandbox.path("home/.pi/agent/amux-packages/kit/templates/starter/run.py").exists());
}

#[test]
fn a_project_gets_no_path_of_this_machine_and_no_secrets_default() {
    let sandbox = with_agents(&["pi", "claude", "npx"]);
    skill(&sandbox, "pdf");
    sandbox.write("pdf/how.md", "${CLAUDE_PLUGIN_ROOT}/skills/pdf/a ${CLAUDE_SKILL_DIR}/b");
    sandbox.json(&["install", "pi", "../pdf", "--project", "-y"]);
    let how = fs_err::read_to_string(sandbox.path("project/.pi/skills/pdf/how.md")).unwrap();
    assert_eq!(how, ".pi/skills/pdf/a .pi/skills/pdf/b");

    let server = ["install", "claude", "notes", "-f", "mcp-server", "--skip-verify", "--offline"];
    sandbox.json(&[&server[..], &["--project", "-y", "-e", "TOKEN=${TOKEN:-hunter2}"]].concat());
    let env = &read_json(&sandbox, "project/.mcp.json")["mcpServers"]["notes"]["env"];
    assert_eq!(env["TOKEN"], "${TOKEN}");
}

#[test]
fn taking_over_the_links_in_a_shared_folder_is_announced() {
    let sandbox = with_agents(&["pi", "opencode"]);
    for agent in ["home/.pi/agent", "home/.config/opencode"] {
        for folder in [agent, "home/dotfiles"] {
            fs_err::create_dir_all(sandbox.path(folder)).unwrap();
        }
        symlink(sandbox.path("home/dotfiles"), sandbox.path(agent).join("skills")).unwrap();
    }
    skill(&sandbox, "kit/skills/review");
    let add = |agent| sandbox.run(&["add", "../kit", "-t", agent, "-y"]).succeeded().stderr;
    assert_eq!(["pi", "opencode"].map(|agent| add(agent).contains("is shared")), [false, true]);
}
