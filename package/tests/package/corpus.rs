//! Real files, which are their publishers' and so are not in the repository.
#![allow(clippy::print_stdout, reason = "its output is the report")]

use std::path::Path;

use amux_package::{Package, SkillFile, manifest_files};

use crate::Folder;

/// `AMUX_CORPUS=FOLDER cargo test -p amux-package corpus -- --ignored --nocapture`
#[test]
#[ignore = "needs a folder of real skills and manifests"]
fn no_real_file_is_dropped_in_silence() {
    let corpus = std::env::var("AMUX_CORPUS").expect("AMUX_CORPUS names no folder");
    let mut tally = std::collections::BTreeMap::<_, usize>::new();
    let files = walkdir::WalkDir::new(corpus).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files {
        let outcome = match file.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
            "SKILL.md" => of_skill(&file),
            "plugin.json" | "openclaw.plugin.json" | "gemini-extension.json" => of_manifest(&file),
            "mcp.json" | ".mcp.json" => of_servers(&file),
            _ => continue,
        };
        *tally.entry(outcome).or_default() += 1;
    }
    assert!(!tally.is_empty());
    println!("{tally:#?}");
}

fn of_skill(file: &Path) -> &'static str {
    let skill = SkillFile::read(file).unwrap();
    let folder = file.parent().unwrap().file_name().unwrap().to_string_lossy();
    let violations = skill.violations(&folder);
    if skill.name.is_none() || skill.description.is_none() {
        println!("{}: {violations:?}", file.display());
        assert_ne!(violations, [""; 0]);
        "skills without a name or description, with a warning"
    } else if violations.is_empty() {
        "skills that conform"
    } else {
        "skills read with a warning"
    }
}

/// Alone in a folder, so that no other manifest can stand in for it.
fn alone(file: &Path, place: &str) -> Folder {
    Folder::with(&[(place, &fs_err::read_to_string(file).unwrap())])
}

fn of_manifest(file: &Path) -> &'static str {
    let place = manifest_files().filter(|place| file.ends_with(place)).max_by_key(|p| p.len());
    let Err(error) = Package::load(&alone(file, place.unwrap()).root()) else {
        return "manifests read";
    };
    // A manifest that is JSON and has a name is one that its own agent loads.
    let fields =
        serde_json::from_slice(&fs_err::read(file).unwrap()).unwrap_or(serde_json::Value::Null);
    let is_named = fields["name"].is_string() || fields["id"].is_string();
    assert!(
        !is_named || fields["$schema"] == amux_package::PLUGIN_SCHEMA,
        "{}: {error}",
        file.display()
    );
    println!("{}: {error}", file.display());
    "manifests rejected with a cause"
}

fn of_servers(file: &Path) -> &'static str {
    let folder = alone(file, "mcp.json");
    if fs_err::read_to_string(file).unwrap().contains(amux_package::MCP_SCHEMA) {
        let manifest = serde_json::json!({ "$schema": amux_package::PLUGIN_SCHEMA, "name": "a" });
        folder.write("plugin.json", &manifest.to_string());
    }
    let package = folder.load();
    assert!(!package.servers.is_empty() || !package.warnings.is_empty(), "{}", file.display());
    if package.warnings.is_empty() { "server files read" } else { "server files with a warning" }
}
