//! What a copy holds, and what makes it out of date.

use std::os::unix::fs::PermissionsExt;

use amux_testkit::Repository;
use fs_err::os::unix::fs::symlink;
use serde_json::json;

use super::{skill, snapshot, with_agents, with_git};
use crate::sandbox::{Ran, Sandbox};

const MANIFEST: &str = r#"{"name": "kit"}"#;

/// The files under `folder`, relative to it, without hidden ones.
fn files(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let folder = sandbox.path(folder);
    let paths = snapshot(&folder).into_keys();
    let paths = paths.map(|path| path.strip_prefix(&folder).unwrap().display().to_string());
    paths.filter(|path| !path.starts_with('.') && !path.contains("/.")).collect()
}

fn skill_saying(sandbox: &Sandbox, folder: &str, body: &str) {
    let name = folder.rsplit('/').next().unwrap();
    let text = format!("---\nname: {name}\ndescription: Does.\n---\n{body}");
    sandbox.write(&format!("{folder}/SKILL.md"), text);
}

#[test]
fn another_plugins_skill_stays_out_unless_this_one_uses_its_files() {
    let sandbox = with_agents(&["claude"]);
    skill_saying(&sandbox, "shop/skills/pdf", "Read ../fonts/list.md.");
    for other in ["fonts", "art"] {
        skill(&sandbox, &format!("shop/skills/{other}"));
        sandbox.write(&format!("shop/skills/{other}/list.md"), "");
    }
    let office = json!({ "name": "office", "source": "./", "skills": ["./skills/pdf"] });
    let marketplace = json!({ "name": "shop", "plugins": [office] });
    sandbox.write("shop/.claude-plugin/marketplace.json", marketplace.to_string());
    sandbox.json(&["add", "../shop", "-y"]);
    let copied = files(&sandbox, "home/.claude/skills/office.plugin");
    assert_eq!(copied, ["skills/fonts/list.md", "skills/pdf/SKILL.md"]);
}

#[test]
fn a_plugin_has_the_skills_that_its_author_offers_wherever_they_are() {
    for (offered, others, copied) in [
        ("skills/pdf", &["skills/retired/old", "skills/pdf/tests/dummy"][..], "skills/pdf"),
        ("skills/office/pdf", &[], "skills/pdf"),
        ("pdf", &["template"], "skills/pdf"),
        ("", &[], "skills/kit"),
    ] {
        let sandbox = with_agents(&["claude"]);
        sandbox.write("kit/.claude-plugin/plugin.json", MANIFEST);
        for folder in others.iter().chain([&offered]) {
            skill(&sandbox, format!("kit/{folder}").trim_end_matches('/'));
        }
        sandbox.json(&["add", "../kit", "-y"]);
        assert_eq!(
            files(&sandbox, "home/.claude/skills/kit.plugin"),
            [format!("{copied}/SKILL.md")]
        );
    }
}

#[test]
fn a_skill_without_its_plugin_gets_its_own_paths_and_names_the_others() {
    let sandbox = with_agents(&["pi"]);
    sandbox.write("kit/.claude-plugin/plugin.json", MANIFEST);
    skill_saying(&sandbox, "kit/skills/pdf", "Run ${CLAUDE_PLUGIN_ROOT}/bin/setup.");
    sandbox.write("kit/skills/pdf/more.md", "Run $CLAUDE_PLUGIN_ROOT/skills/pdf/fill.sh.");
    let said = sandbox.run(&["add", "../kit", "-p", "pdf", "-y"]).succeeded().stderr;
    assert!(said.contains("missing unless you add that whole: bin/setup\n"), "{said}");
    let home = sandbox.path("home/.pi/agent/skills/pdf");
    let more = fs_err::read_to_string(home.join("more.md")).unwrap();
    assert_eq!(more, format!("Run {}/fill.sh.", home.display()));
    assert_ne!(sandbox.json(&["list", "pi"])[0]["modified"], true);
}

#[test]
fn a_link_is_followed_within_the_repository_and_not_out_of_it() {
    let sandbox = with_git(&["pi"]);
    let repository = Repository::new(sandbox.path("shop"));
    skill(&sandbox, "shop/shared/review");
    fs_err::create_dir_all(sandbox.path("shop/plugins/kit/skills")).unwrap();
    symlink("../../../shared/review", sandbox.path("shop/plugins/kit/skills/review")).unwrap();
    symlink(sandbox.write("private", ""), sandbox.path("shop/shared/review/out")).unwrap();
    repository.commit(&[]);
    for source in ["../shop/plugins/kit", &format!("{}#:plugins/kit", repository.url())] {
        assert_eq!(sandbox.json(&["discover", source])[0]["skills"][0]["name"], "review");
        sandbox.json(&["add", source, "-y"]);
        assert_eq!(files(&sandbox, "home/.pi/agent/amux-packages/kit"), ["skills/review/SKILL.md"]);
        sandbox.json(&["uninstall", "pi", "kit", "-y"]);
    }
    // A home folder that is kept in git is not the plugin's repository.
    fs_err::rename(sandbox.path("shop"), sandbox.path("home/shop")).unwrap();
    fs_err::rename(sandbox.path("home/shop/.git"), sandbox.path("home/.git")).unwrap();
    sandbox.run(&["add", "~/shop/plugins/kit", "-y"]).failed(2, "leads outside");
}

#[test]
fn a_script_that_only_becomes_executable_is_an_update() {
    let sandbox = with_agents(&["pi"]);
    for (source, folder, link) in [("pdf", "pdf", "pdf"), ("kit", "kit/skills/pdf", "kit-pdf")] {
        skill(&sandbox, folder);
        let script = sandbox.write(&format!("{folder}/fill.sh"), "");
        sandbox.json(&["add", &format!("../{source}"), "-y"]);
        for mode in [0o755, 0o644] {
            fs_err::set_permissions(&script, std::fs::Permissions::from_mode(mode)).unwrap();
            sandbox.json(&["update", "pi", source]);
            let copy = sandbox.path(&format!("home/.pi/agent/skills/{link}/fill.sh"));
            assert_eq!(fs_err::metadata(copy).unwrap().permissions().mode() & 0o777, mode);
        }
    }
}

#[test]
fn a_skill_that_moves_in_its_repository_is_followed_and_a_move_sideways_asks() {
    let sandbox = with_git(&["pi"]);
    let repository = Repository::new(sandbox.path("tools"));
    skill(&sandbox, "tools/review");
    skill(&sandbox, "tools/tests/review");
    repository.commit(&[("ada/README.md", ""), ("bob/README.md", "")]);
    sandbox.json(&["install", "pi", &format!("{}#:review", repository.url()), "-y"]);

    repository.git(&["mv", "review", "ada"]);
    repository.commit(&[("ada/review/more.md", "Second.")]);
    let origin = format!("{}#:ada/review", repository.url());
    assert_eq!(sandbox.json(&["update", "pi", "review"])["origin"], origin);

    repository.git(&["mv", "ada/review", "bob"]);
    repository.commit(&[("bob/review/more.md", "Third.")]);
    sandbox.run(&["update", "pi", "review"]).failed(2, "its source has changed");
    sandbox.json(&["update", "pi", "review", "-y"]);
    let more = fs_err::read_to_string(sandbox.path("home/.pi/agent/skills/review/more.md"));
    assert_eq!(more.unwrap(), "Third.");

    repository.git(&["rm", "-r", "bob/review"]);
    repository.commit(&[]);
    let said = sandbox.run(&["outdated", "pi"]);
    assert!((said.stdout + &said.stderr).contains("has no folder 'bob/review'"));
}

#[test]
fn opencode_does_not_find_the_skills_of_claude_codes_copy() {
    let sandbox = with_agents(&["claude", "opencode"]);
    skill(&sandbox, "kit/skills/review");
    let said = sandbox.run(&["add", "../kit", "-y"]).succeeded().stderr;
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(sandbox.ids(&["list", "opencode"]), ["kit"]);
    let copy = sandbox.path("home/.claude/skills/kit.plugin/skills/review/SKILL.md");
    assert_eq!(fs_err::read_to_string(copy).unwrap(), "---\ndescription: Does.\n---\n");
    assert_ne!(sandbox.json(&["list", "claude"])[0]["modified"], true);
}

#[test]
fn a_copy_that_is_older_than_opencode_is_said_to_show_there() {
    let sandbox = with_agents(&["claude"]);
    skill(&sandbox, "kit/skills/review");
    sandbox.json(&["add", "../kit", "-y"]);
    crate::shell::script(&sandbox, "bin/opencode", "exit 1");
    let said = sandbox.run(&["add", "../kit", "-t", "opencode", "-y"]).succeeded().stderr;
    assert!(said.contains("more than once"), "{said}");
    let mut list = sandbox.command(&["list", "opencode", "--json"]);
    let listed = Ran::of(list.env("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS", "1")).succeeded().json();
    assert_eq!(listed.as_array().unwrap().len(), 1);

    sandbox.json(&["add", "../kit", "-t", "claude", "-y"]);
    assert_eq!(sandbox.ids(&["list", "opencode"]), ["kit"]);
}

#[test]
fn an_update_takes_the_skills_that_the_entry_picks_now() {
    let sandbox = with_git(&["pi"]);
    let repository = Repository::new(sandbox.path("shop"));
    let release = |source: &str, skills: &[&str]| {
        let office = json!({ "name": "office", "source": source, "skills": skills });
        let marketplace = json!({ "name": "shop", "plugins": [office] }).to_string();
        repository.commit(&[(".claude-plugin/marketplace.json", &marketplace), ("plugins/x", "")]);
    };
    skill(&sandbox, "shop/office/pdf");
    skill(&sandbox, "shop/office/sheets");
    release("./office", &["./pdf"]);
    sandbox.json(&["add", &repository.url(), "-y"]);

    repository.git(&["mv", "office", "plugins"]);
    release("./plugins/office", &["./sheets"]);
    sandbox.json(&["update", "pi", "office"]);
    assert_eq!(files(&sandbox, "home/.pi/agent/skills"), ["office-sheets"]);
}
