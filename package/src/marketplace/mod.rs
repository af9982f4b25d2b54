//! Reads a `marketplace.json` in the dialect of Claude Code, Codex, Cursor or Copilot.
//!
//! The dialects differ in details only, so one reader takes them all. An entry that cannot be
//! used is skipped with its reason and costs the other entries nothing.

mod entry;
mod source;

use std::collections::HashMap;
use std::path::Path;

use amux_model::{Error, GitSource, RepoUrl, Result, Source};
use serde_json::Value;

use crate::json::{self, person, text};
use crate::{Package, read_text};

pub use entry::MarketplacePlugin;
pub use source::{PluginSource, repository_url};

/// Where a repository keeps its marketplace manifest, in the order in which amux looks.
pub const MARKETPLACE_MANIFESTS: &[&str] = &[
    ".claude-plugin/marketplace.json",
    ".agents/plugins/marketplace.json",
    ".github/plugin/marketplace.json",
    ".cursor-plugin/marketplace.json",
    ".codex-plugin/marketplace.json",
    ".plugin/marketplace.json",
    "marketplace.json",
];

/// Ten times the largest public marketplace.
const MAX_MANIFEST_BYTES: u64 = 16 << 20;
/// How many times one plugin may have been renamed. It also ends a circle of renames.
const MAX_RENAMES: usize = 16;

/// A list of plugins that a repository or a folder offers.
#[derive(Clone, Debug, PartialEq)]
pub struct Marketplace {
    /// The name that it declares, which follows the `@` in its plugins' ids.
    pub name: String,
    /// The path of its manifest, one of [`MARKETPLACE_MANIFESTS`].
    pub manifest: String,
    /// Who keeps it; empty if it does not say.
    pub owner: String,
    /// Its usable entries, in order.
    pub plugins: Vec<MarketplacePlugin>,
    /// The other entries.
    pub skipped: Vec<SkippedEntry>,
}

/// An entry of a marketplace that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkippedEntry {
    /// Its name, or its position if it has none.
    pub name: String,
    /// Why.
    pub reason: String,
}

impl Marketplace {
    /// The first marketplace in the folder `root`, if it has any.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        Self::read_all(root).next().transpose()
    }

    /// Every marketplace in the folder `root`: a repository may keep one for each agent.
    pub fn read_all(root: &Path) -> impl Iterator<Item = Result<Self>> {
        let present = MARKETPLACE_MANIFESTS.iter().filter(|path| root.join(path).is_file());
        present.map(|manifest| Self::read_manifest(root, manifest))
    }

    fn read_manifest(root: &Path, manifest: &str) -> Result<Self> {
        if !stays_inside(root, manifest) {
            let fault = format!("`{manifest}` links to a file outside the marketplace");
            return Err(Error::validation(fault));
        }
        let json = read_text(&root.join(manifest), MAX_MANIFEST_BYTES)
            .map_err(|error| error.context(format!("Cannot read `{manifest}`")))?;
        let mut marketplace = Self::parse(manifest, &json)?;
        marketplace.skip_missing_folders(root);
        Ok(marketplace)
    }

    /// Reads the text of the manifest at the path `manifest`, without looking at any file.
    pub fn parse(manifest: &str, json: &str) -> Result<Self> {
        let invalid = |fault: &str| Error::validation(format!("`{manifest}` {fault}"));
        let document =
            json::object(json).map_err(|cause| Error::validation(cause).context(manifest));
        let document = Value::from(document?);
        let entries = document["plugins"].as_array();
        let entries = entries.ok_or_else(|| invalid("has no `plugins` list"))?;
        let name = entry::name(&document).map_err(|fault| invalid(&fault))?;
        let plugin_root = text(&document["metadata"]["pluginRoot"]).unwrap_or_default();

        let mut plugins: Vec<MarketplacePlugin> = Vec::new();
        let mut skipped = Vec::new();
        let mut positions = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            let reason = match MarketplacePlugin::parse(entry, &plugin_root) {
                Ok(plugin) if positions.contains_key(&plugin.name) => {
                    "an earlier entry has the same name".to_owned()
                }
                Ok(plugin) => {
                    positions.insert(plugin.name.clone(), plugins.len());
                    plugins.push(plugin);
                    continue;
                }
                Err(reason) => reason,
            };
            let name = text(&entry["name"]).unwrap_or_else(|| format!("entry {}", position + 1));
            skipped.push(SkippedEntry { name, reason });
        }

        let renames = &document["renames"];
        let formers = renames.as_object().into_iter().flat_map(serde_json::Map::keys);
        for former in formers.filter(|former| !positions.contains_key(*former)) {
            let names = std::iter::successors(Some(former.as_str()), |name| renames[name].as_str());
            if let Some(position) = names.take(MAX_RENAMES).find_map(|name| positions.get(name)) {
                plugins[*position].former_names.push(former.clone());
            }
        }
        let owner = person(&document["owner"]).unwrap_or_default();
        Ok(Self { name, manifest: manifest.to_owned(), owner, plugins, skipped })
    }

    /// Points each entry that names its own repository at its folder in `root`, so that a branch,
    /// a fork, a clone or an archive offers its own files. `checkout` is where `root` is from.
    #[must_use]
    pub fn with_own_files(mut self, root: &Path, checkout: Option<&GitSource>) -> Self {
        for plugin in &mut self.plugins {
            if let Some(folder) = own_folder(plugin, root, checkout) {
                plugin.source = PluginSource::Folder(folder);
            }
        }
        self.skip_missing_folders(root);
        self
    }

    fn skip_missing_folders(&mut self, root: &Path) {
        self.plugins.retain(|plugin| {
            let PluginSource::Folder(folder) = &plugin.source else { return true };
            let reason = if !root.join(folder).is_dir() {
                format!("its folder `{folder}` does not exist")
            } else if !stays_inside(root, folder) {
                format!("its folder `{folder}` links outside the marketplace")
            } else {
                return true;
            };
            self.skipped.push(SkippedEntry { name: plugin.name.clone(), reason });
            false
        });
    }
}

/// The folder in `root` that holds the plugin of an entry with an unpinned git source, if any does.
fn own_folder(
    plugin: &MarketplacePlugin,
    root: &Path,
    checkout: Option<&GitSource>,
) -> Option<String> {
    let PluginSource::Remote(Source::Git(GitSource { url, path, reference: None, commit: None })) =
        &plugin.source
    else {
        return None;
    };
    let path = path.as_deref().unwrap_or_default();
    if let Some(same) = checkout.filter(|it| RepoUrl::key_of(&it.url) == RepoUrl::key_of(url)) {
        let inside = Path::new(path).strip_prefix(same.path.as_deref().unwrap_or_default());
        return Some(inside.ok()?.to_str()?.to_owned());
    }
    let folder = root.join(path);
    let is_named = stays_inside(root, path)
        && Package::describe(&folder).is_ok_and(|it| it.name.eq_ignore_ascii_case(&plugin.name));
    // A manifest without components only describes the marketplace's repository.
    let is_plugin = is_named
        && Package::load_entry(&folder, plugin).is_ok_and(|it| !it.components().is_empty());
    is_plugin.then(|| path.to_owned())
}

fn stays_inside(root: &Path, relative: &str) -> bool {
    let resolved = (fs_err::canonicalize(root), fs_err::canonicalize(root.join(relative)));
    matches!(resolved, (Ok(root), Ok(path)) if path.starts_with(&root))
}
