//! Repositories as people really lay them out.

use amux_testkit::Repository;

use super::{script, skill, snapshot, with_agents};

const MANIFEST: &str = r#"{"name": "kit"}"#;

#[test]
fn one_skill_of_a_collection_is_picked_by_its_name() {
    let sandbox = with_agents(&["pi"]);
    skill(&sandbox, "all/skills/react");
    skill(&sandbox, "all/skills/deploy");
    sandbox.json(&["add", "../all", "-p", "react", "-y"]);
    assert_eq!(sandbox.ids(&["list", "pi"]), ["react"]);
}

#[test]
fn a_manifest_at_the_top_is_no_rival_of_the_listed_plugin_and_both_are_validated() {
    let sandbox = with_agents(&["pi"]);
    skill(&sandbox, "shop/plugin/skills/review");
    sandbox.write("shop/plugin/.claude-plugin/plugin.json", MANIFEST);
    sandbox.write("shop/.claude-plugin/plugin.json", MANIFEST);
    let listed = r#"{"name": "shop", "plugins": [{"name": "kit", "source": "./plugin"}]}"#;
    sandbox.write("shop/.claude-plugin/marketplace.json", listed);
    assert_eq!(sandbox.json(&["add", "../shop", "-y"])["pluginId"], "kit");

    sandbox.write("shop/plugin/.claude-plugin/plugin.json", "{");
    sandbox.run(&["validate", "../shop", "--strict"]).failed(2, "'kit' is rejected");
}

#[test]
fn a_copy_has_no_stray_skill_and_no_placeholder() {
    let sandbox = with_agents(&["claude", "pi"]);
    sandbox.write("kit/.claude-plugin/plugin.json", MANIFEST);
    let text = "---\nname: review\ndescription: Does.\n---\nRun ${CLAUDE_PLUGIN_ROOT}/check.sh";
    sandbox.write("kit/skills/review/SKILL.md", text);
    skill(&sandbox, "kit/tests/dummy");
    let added = sandbox.json(&["add", "../kit", "-y"]);
    let claudes = snapshot(&sandbox.path("home/.claude/skills"));
    assert_eq!(claudes.keys().filter(|path| path.ends_with("SKILL.md")).count(), 1);
    let pis = fs_err::read_to_string(sandbox.path("home/.pi/agent/skills/kit-review/SKILL.md"));
    assert!(pis.unwrap().contains(&format!("{}/check.sh", added[1]["path"].as_str().unwrap())));
}

#[test]
fn what_git_does_not_fetch_is_named_and_stops_nothing() {
    let sandbox = with_agents(&["pi"]);
    script(&sandbox, "bin/git", r#"PATH=/usr/bin:/bin exec git "$@""#);
    sandbox.write(
        "home/.gitconfig",
        "[filter \"lfs\"]\nprocess = git-lfs filter-process\nrequired = true\n",
    );
    let repository = Repository::new(sandbox.path("kit"));
    skill(&sandbox, "kit/skills/review");
    Repository::new(sandbox.path("kit/skills/extra")).commit(&[]);
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
    repository.commit(&[(".gitattributes", "*.mp4 filter=lfs"), ("demo.mp4", pointer)]);
    let said = sandbox.run(&["add", &repository.url(), "-y"]).succeeded().stderr;
    assert!(said.contains("skills/extra: missing, because it is a git submodule"), "{said}");
    assert!(said.contains("demo.mp4: missing, because it is in Git LFS"), "{said}");
}
