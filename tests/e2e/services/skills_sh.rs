//! Rows of the skills index. Those of skills.sh name a repository, and only guess the folder.

use amux_model::{Agent, Format};
use amux_testkit::{Protocol, Repository, Server, sample};
use serde_json::json;

use super::{read, repository_at, settings, skill_text, with_agents};
use crate::sandbox::Sandbox;

/// An index with the row `id`, for which it has guessed `folder` in `ada/skills`.
fn index(id: &str, folder: Option<&str>) -> (Server, Sandbox, Repository) {
    let row = sample(id, &[Agent::Hermes], Format::SkillDirectory);
    let server = Server::start(Protocol::of("skills-index"), [row]);
    server.patch(id, json!({"resolved_github_id": folder.map(|it| format!("ada/skills/{it}"))}));
    let sandbox = with_agents(&["pi"], &settings("skills-index", &server));
    sandbox.run(&["refresh"]).succeeded();
    let repository = repository_at(&sandbox, "https://github.com/ada/skills");
    (server, sandbox, repository)
}

#[test]
fn a_skill_is_found_by_its_own_name_wherever_it_lies() {
    for guess in [None, Some("skills/react"), Some("skills/vue"), Some("gone/ada-react")] {
        let id = "skills-sh/ada/skills/ada-react";
        let (_server, sandbox, repository) = index(id, guess);
        repository.commit(&[
            (".cursor/react/SKILL.md", &skill_text("ada-react", "A copy.")),
            ("ada-react/SKILL.md", &skill_text("other", "Only its folder has that name.")),
            ("skills/react/SKILL.md", &skill_text("Ada React", "First.")),
            ("skills/vue/SKILL.md", &skill_text("ada-vue", "Another skill.")),
        ]);
        assert_eq!(sandbox.ids(&["browse", "pi"]), [id]);
        // A folder of the skill's own name is taken at the index's word, and read from another host.
        if guess != Some("gone/ada-react") {
            assert_eq!(sandbox.json(&["info", id])["readme"].as_str().unwrap().trim(), "First.");
        }
        let installed = sandbox.json(&["install", "pi", id, "-y"]);
        let text = || read(&sandbox, &format!("{}/SKILL.md", installed["path"].as_str().unwrap()));
        assert!(text().contains("First."));

        repository.git(&["mv", "skills/react", "skills/web"]);
        repository.commit(&[("skills/web/SKILL.md", &skill_text("Ada React", "Second."))]);
        sandbox.json(&["update", "pi", id, "-y"]);
        assert!(text().contains("Second."));
    }
}

#[test]
fn no_other_skill_stands_in_for_one_that_is_gone() {
    let id = "skills-sh/ada/skills/go-database";
    let (_server, sandbox, repository) = index(id, Some("database"));
    repository.commit(&[("database/SKILL.md", &skill_text("database", "For TypeScript."))]);
    sandbox.run(&["install", "pi", id, "-y"]).failed(10, "has no skill 'go-database'");
}

/// The sandbox reaches the repository, but not GitHub's host of single files.
#[test]
fn an_update_needs_no_host_that_the_install_did_not() {
    let id = "ada/skills/all/lint";
    let (_server, sandbox, repository) = index(id, None);
    repository.commit(&[("all/lint/SKILL.md", &skill_text("lint", "Hello."))]);
    let install = sandbox.run(&["install", "pi", id, "-y"]).succeeded();
    assert!(!install.stderr.contains("Could not"), "{install:#?}");
    assert_eq!(sandbox.json(&["outdated", "pi"]), json!([]));
    sandbox.run(&["update", "pi", "lint", "-y"]).succeeded();
}
