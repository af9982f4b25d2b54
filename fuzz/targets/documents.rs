//! Edits of agents' settings in JSON, TOML and YAML: making an edit twice changes nothing more, and
//! what was added can be taken out.
#![no_main]

use std::path::Path;

use amux_manager::Edit;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let files = ["a.json", "a.toml", "a.yaml"].map(Path::new);
    let Some((file, text)) = amux_fuzz::choose(&files, input) else { return };
    let (entry, list) = (["servers", "new"], ["plugins", "enabled"]);
    let server = json!({"command": "run", "args": ["a: b", "#c"]});
    for (change, undo) in [
        (Edit::set(file, &entry, server), Edit::remove(file, &entry)),
        (Edit::append(file, &list, json!("new")), Edit::remove_item(file, &list, json!("new"))),
    ] {
        let _ = undo.edited(text);
        let Ok(changed) = change.edited(text) else { continue };
        assert_eq!(change.edited(&changed).unwrap(), changed);
        if changed != text {
            assert_ne!(undo.edited(&changed).unwrap(), changed);
        }
    }
});
