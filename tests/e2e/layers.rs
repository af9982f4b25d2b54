//! The shape of the install side, which the compiler does not check.

use std::path::Path;

use amux::Agent;

/// The manager's modules. Each may use only those before it.
const STAGES: [&str; 10] = [
    "files", "host", "document", "source", "target", "agents", "state", "resolve", "plan", "apply",
];

/// The code of a file or of all those in a folder, without comments.
fn code(path: &Path) -> String {
    let Ok(entries) = fs_err::read_dir(path) else {
        let text = fs_err::read_to_string(path.with_extension("rs")).unwrap();
        return text.lines().filter(|line| !line.trim().starts_with("//")).collect();
    };
    entries.map(|entry| code(&entry.unwrap().path())).collect()
}

fn source(relative: &str) -> String {
    code(&Path::new(env!("CARGO_MANIFEST_DIR")).join(relative))
}

#[test]
fn the_managers_stages_form_no_circle() {
    let declared = source("manager/src/lib").matches("mod ").count();
    assert_eq!(declared, STAGES.len());
    for (place, stage) in STAGES.iter().enumerate() {
        let code = source(&format!("manager/src/{stage}"));
        let paths = code.split("crate::").skip(1).map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap(),
            None => rest.split(|c: char| !c.is_alphanumeric()).next().unwrap(),
        });
        for word in paths.flat_map(|path| path.split(|c: char| !c.is_alphanumeric())) {
            assert!(!STAGES[place + 1..].contains(&word), "{stage} uses {word}");
        }
    }
}

#[test]
fn only_the_adapters_name_an_agent() {
    let stages = STAGES.iter().filter(|it| **it != "agents").map(|it| format!("manager/src/{it}"));
    for folder in stages.chain(["core/src".into(), "src/cli".into()]) {
        let code = source(&folder);
        for agent in Agent::ALL {
            assert!(!code.contains(&format!("Agent::{agent:?}")), "{folder} names {agent}");
        }
    }
}

#[test]
fn the_manager_knows_nothing_of_the_index() {
    let manifest = include_str!("../../manager/Cargo.toml");
    assert!(!manifest.contains("amux-search") && !manifest.contains("amux-indexer"));
}
