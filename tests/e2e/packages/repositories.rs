//! Repositories as people really lay them out.

use amux_testkit::Repository;

use super::{skill, snapshot, with_agents, with_git};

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
    let sandbox = with_git(&["pi"]);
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
    let only_submodule = format!("{}#:skills/extra", repository.url());
    sandbox.run(&["add", &only_submodule, "-y"]).failed(2, "extra: missing, because it is a git");
    sandbox.run(&["install", "pi", &only_submodule, "-y"]).failed(10, "it is a git submodule");
}

#[test]
fn any_skill_is_picked_and_a_plugins_own_goes_before_its_copies() {
    let sandbox = with_agents(&["pi"]);
    sandbox.write("kit/.claude-plugin/plugin.json", MANIFEST);
    for folder in ["skills/pdf", ".cursor/skills/pdf", "dist/pdf", "skills/drafts/art"] {
        skill(&sandbox, &format!("kit/{folder}"));
    }
    for (name, folder) in [("PDF", "kit/skills/pdf"), ("art", "kit/skills/drafts/art")] {
        let added = sandbox.json(&["add", "../kit", "-p", name, "-y"]);
        assert_eq!(added["origin"], sandbox.path(folder).to_str().unwrap());
    }
}

#[test]
fn two_owners_collections_of_one_name_are_installed_side_by_side() {
    let sandbox = with_git(&["pi"]);
    for (owner, name) in [("ada", "react"), ("bob", "postgres")] {
        skill(&sandbox, &format!("hub/{owner}/agent-skills.git/skills/{name}"));
        Repository::new(sandbox.path(&format!("hub/{owner}/agent-skills.git"))).commit(&[]);
    }
    let add = |source| sandbox.json(&["add", source, "-y"])["pluginId"].clone();
    assert_eq!(
        [add("ada/agent-skills"), add("bob/agent-skills")],
        ["agent-skills", "bob-agent-skills"]
    );
    sandbox.json(&["uninstall", "pi", "agent-skills", "-y"]);
    add("bob/agent-skills");
    sandbox.json(&["update", "pi", "bob-agent-skills"]);
    assert_eq!(sandbox.ids(&["list", "pi"]), ["bob-agent-skills"]);
}

#[test]
fn a_plugin_that_is_listed_and_kept_for_each_agent_is_one_offer() {
    let sandbox = with_agents(&[]);
    for agent in ["claude", "cursor"] {
        sandbox.write(&format!("shop/plugins/{agent}/kit/.{agent}-plugin/plugin.json"), MANIFEST);
    }
    let source = r#"{"source": "url", "url": "./plugins/claude/kit"}"#;
    let listed =
        format!(r#"{{"name": "shop", "plugins": [{{"name": "kit", "source": {source}}}]}}"#);
    sandbox.write("shop/.agents/plugins/marketplace.json", listed);
    let ran = sandbox.run(&["discover", "../shop", "--json"]).succeeded();
    assert_eq!((ran.json().as_array().unwrap().len(), ran.stderr.as_str()), (1, ""));
}

#[test]
fn validate_checks_every_marketplace_and_each_plugin_by_each_manifest() {
    let sandbox = with_agents(&[]);
    let listed = r#"{"name": "shop", "plugins": [{"name": "kit", "source": "./plugins/kit"}]}"#;
    sandbox.write("shop/.claude-plugin/marketplace.json", listed);
    sandbox.write("shop/.cursor-plugin/plugin.json", r#"{"name": "shop"}"#);
    sandbox.write("shop/plugins/kit/.claude-plugin/plugin.json", MANIFEST);
    skill(&sandbox, "shop/plugins/kit/skills/review");
    assert_eq!(sandbox.json(&["validate", "../shop", "--strict"])["plugins"][0], "kit");
    for (file, text, fault) in [
        (".github/plugin/marketplace.json", "{", ".github/plugin/marketplace.json"),
        ("plugins/kit/.codex-plugin/plugin.json", r#"{"name": "kit", "skills": "./gone"}"#, "gone"),
        ("plugins/unlisted/.claude-plugin/plugin.json", "{}", "`name` is missing"),
    ] {
        let file = sandbox.write(&format!("shop/{file}"), text);
        sandbox.run(&["validate", "../shop", "--strict"]).failed(2, fault);
        fs_err::remove_file(file).unwrap();
    }
}

#[test]
fn servers_in_a_file_that_the_standard_does_not_read_are_named_as_missing() {
    let sandbox = with_agents(&["pi"]);
    super::package(&sandbox, "kit", "kit", "1.0.0");
    fs_err::rename(sandbox.path("kit/mcp.json"), sandbox.path("kit/.mcp.json")).unwrap();
    let said = sandbox.run(&["add", "../kit", "-y"]).succeeded().stderr;
    assert!(said.contains("will not get the servers in .mcp.json"), "{said}");
}
