//! Manifests, component files and marketplaces: nothing that they name lies outside the package.
#![no_main]

use amux_fuzz::{choose, is_contained, write};
use amux_model::check_id;
use amux_package::{
    MARKETPLACE_MANIFESTS, Marketplace, PLUGIN_SCHEMA, Package, PluginSource, discover,
    manifest_files,
};

const COMPONENTS: [&str; 4] = ["mcp.json", ".mcp.json", "hooks/hooks.json", ".lsp.json"];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let files = MARKETPLACE_MANIFESTS.iter().copied().chain(manifest_files()).chain(COMPONENTS);
    let files: Vec<_> = files.collect();
    let Some((file, text)) = choose(&files, input) else { return };
    let folder = tempfile::tempdir().unwrap();
    let root = &fs_err::canonicalize(folder.path()).unwrap();
    write(root, "skills/one/SKILL.md", "---\nname: one\ndescription: Does one thing\n---\n");
    if *file == "mcp.json" {
        write(root, "plugin.json", &format!(r#"{{"$schema": "{PLUGIN_SCHEMA}", "name": "a"}}"#));
    }
    write(root, file, text);

    let _ = discover(root);
    if let Ok(package) = Package::load(root) {
        assert!(package.skills.iter().all(|skill| is_contained(&skill.path)));
    }
    for plugin in Marketplace::parse(file, text).into_iter().flat_map(|it| it.plugins) {
        check_id(&plugin.name).unwrap();
        if let PluginSource::Folder(path) = plugin.source {
            assert!(is_contained(&path), "{path}");
        }
    }
});
