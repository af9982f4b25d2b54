//! Each adapter against what its real agent wrote, in `tests/agents/recorded`. The snapshots have
//! what amux reads there, and each kind of plan that it makes.

use amux::Agent;

use super::{REMOTE, npm_with};
use crate::recording::{parse, plan, replay, report};

#[test]
fn each_adapter_reads_and_plans_as_its_snapshot_has_it() {
    for agent in Agent::NAMES {
        let recording = format!("{}/tests/agents/recorded/{agent}.txt", env!("CARGO_MANIFEST_DIR"));
        let sandbox = replay(agent, &parse(&fs_err::read_to_string(recording).unwrap()));
        let _npm = npm_with(&sandbox, &["tool"]);
        let mut text = report(&sandbox, agent);
        let installs = [
            &["../work/skill", "--name", "new"][..],
            &[REMOTE, "--name", "new"],
            &["npx:tool", "-e", "TOKEN=hunter2"],
            &["npm:tool"],
            &["other@shop"],
        ];
        for (scope, flag) in [("user", "--global"), ("project", "--project")] {
            for what in installs {
                let plan = plan(&sandbox, &[&["install", agent], what, &[flag]].concat());
                // To an agent without marketplaces, `other@shop` is a tag of an npm package.
                let refusals = ["cannot install", "has no package 'other'", "`--name` is for"];
                text += if refusals.iter().any(|it| plan.contains(it)) { "" } else { &plan };
            }
            text += &plan(&sandbox, &["add", "../work/new", "-t", agent, "--scope", scope]);
        }
        insta::assert_snapshot!(*agent, text);
    }
}
