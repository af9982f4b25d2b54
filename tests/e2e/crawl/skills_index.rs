//! The skills index's traps: placeholders, copies of ClawHub, and files that only Hermes can find.

use amux_model::{Agent, Format, PluginDetail};
use amux_testkit::{Protocol, Server, sample};
use serde_json::json;

use super::rig::Rig;

fn skills<const N: usize>(ids: [&str; N]) -> [PluginDetail; N] {
    ids.map(|id| sample(id, &[Agent::Hermes], Format::SkillDirectory))
}

#[test]
fn a_skill_reaches_every_agent_only_where_its_repository_is_known() {
    let (resolved, vague) = ("skills-sh/ada/kit/lint", "skills-sh/ada/kit/vague");
    let ids = ["ada/kit/skills/pdf", resolved, vague, "official/security/vault", "bad"];
    let rig = Rig::new("skills-index", skills(ids));
    let found = json!({"resolved_github_id": "ada/kit/skills/lint", "extra": {"installs": 61.0}});
    rig.server.patch(resolved, found);
    rig.server.patch("bad", json!({"identifier": null}));

    let rows = rig.refresh();
    for (id, path) in [(ids[0], "skills/pdf"), (resolved, "skills/lint")] {
        assert_eq!(rows[id]["agents"], json!(Agent::taking(Format::SkillDirectory)));
        assert_eq!(rows[id]["source"]["path"], path);
    }
    for (id, agents) in
        [(vague, Agent::taking(Format::SkillDirectory)), (ids[3], vec![Agent::Hermes])]
    {
        assert_eq!(rows[id]["agents"], json!(agents));
        assert_eq!(rows[id]["source"], json!({"type": "hermes-skill", "identifier": id}));
    }
    assert!(rows[resolved]["description"] == "" && rows[resolved]["totalDownloads"] == 61);
    assert!(rows[ids[3]]["category"] == "security" && rows[ids[3]]["verified"] == true);
    assert_eq!(rig.status()["skipped"], 1);
}

#[test]
fn copies_of_clawhub_are_left_out_while_clawhub_is_indexed() {
    let rig = Rig::new("skills-index", skills(["pdf", "official/tools/kit"]));
    assert_eq!(rig.refresh()["pdf"]["source"]["identifier"], "clawhub/pdf");
    let hub = Server::start(Protocol::of("clawhub"), []);
    rig.sandbox.configure(&(rig.server.settings("agentskills-hub") + &hub.settings("hub")));
    assert_eq!(rig.refresh().into_keys().collect::<Vec<_>>(), ["official/tools/kit"]);
}

#[test]
fn an_id_that_the_index_lacks_is_looked_up_in_the_file() {
    let rig = Rig::with_samples("skills-index", 3);
    assert_eq!(rig.sandbox.json(&["info", "official/tools/kit-1"])["name"], "kit-1");
    rig.sandbox.run(&["info", "official/tools/none"]).failed(10, "not found");
}
