//! What a released amux has installed is still listed, updated and removed. `released-1.txt` is the
//! home folder after version 0.1.0 has installed a skill, a server and a package for two agents.

use crate::recording::{parse, replay};
use crate::shell::snapshot;

#[test]
fn receipts_and_copies_of_format_1_are_whole() {
    for agent in ["claude", "pi"] {
        let sandbox = replay(agent, &parse(include_str!("released-1.txt")));
        let mut ids = sandbox.ids(&["list", agent]);
        ids.sort();
        assert_eq!(ids, ["faraway", "kit", "notes"]);
        for (id, source) in [("notes", "work/skill"), ("kit", "work/kit")] {
            let listed = sandbox.json(&["list", agent]);
            let old = listed.as_array().unwrap().iter().find(|row| row["pluginId"] == id).unwrap();
            assert_eq!(old["origin"], sandbox.path(source).to_str().unwrap());
            fs_err::write(
                format!("{}/mine.txt", old["path"].as_str().unwrap()),
                format!("my {id}"),
            )
            .unwrap();

            assert_eq!(sandbox.json(&["update", agent, id])["version"], "1.1.0");
            let backups = snapshot(&sandbox.path("data/backups"));
            assert!(backups.values().any(|text| *text == format!("my {id}")), "{agent} {id}");
        }
        for id in &ids {
            sandbox.json(&["uninstall", agent, id, "-y"]);
        }
        assert_eq!(sandbox.ids(&["list", agent]), [""; 0]);
    }
}
