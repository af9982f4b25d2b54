//! Finds every plugin that a folder or a repository offers.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use amux_model::{Error, GitSource, Result, Source};

use crate::collection::NOT_SEARCHED;
use crate::root::{Root, Warning, child};
use crate::{Marketplace, MarketplacePlugin, Package, PluginSource};

/// How deep in a repository plugins are looked for.
const MAX_DEPTH: usize = 6;
/// A folder with one of these is a plugin even without a manifest.
const COMPONENTS: [&str; 3] = ["SKILL.md", "skill.md", "skills"];
/// These are also the names of ordinary folders, so they make a plugin only where one is expected.
const WEAK_COMPONENTS: [&str; 6] =
    ["commands", "agents", "rules", "hooks", ".mcp.json", "mcp.json"];

/// What a folder offers.
#[derive(Clone, Debug, Default)]
pub struct Discovery {
    /// The plugins: a marketplace's first, in its order.
    pub offers: Vec<Offer>,
    /// The entries and folders that were passed over, relative to the folder.
    pub warnings: Vec<Warning>,
}

/// One plugin on offer.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The name to choose it by.
    pub name: String,
    /// The other names under which marketplaces list the same plugin.
    pub aliases: Vec<String>,
    /// Where its files are.
    pub content: Content,
    /// The marketplace entry that lists it.
    pub entry: Option<Entry>,
}

/// Where the files of an offer are.
#[derive(Clone, Debug)]
pub enum Content {
    /// In the folder that was searched.
    Here {
        /// The plugin's folder, relative to it; empty for itself.
        path: String,
        /// What it holds.
        package: Box<Package>,
    },
    /// Somewhere that a marketplace points to.
    Elsewhere(Source),
}

/// A marketplace's entry.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The marketplace's name.
    pub marketplace: String,
    /// The path of its manifest.
    pub manifest: String,
    /// The entry.
    pub plugin: MarketplacePlugin,
}

impl Offer {
    /// Its name, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// What it holds, unless its files are somewhere else.
    pub fn package(&self) -> Option<&Package> {
        match &self.content {
            Content::Here { package, .. } => Some(package),
            Content::Elsewhere(_) => None,
        }
    }

    /// Its folder, relative to the one that was searched, unless its files are somewhere else.
    pub fn path(&self) -> Option<&str> {
        match &self.content {
            Content::Here { path, .. } => Some(path),
            Content::Elsewhere(_) => None,
        }
    }

    /// Its version, by its manifest or else its entry.
    pub fn version(&self) -> Option<&str> {
        let own = self.package().and_then(|package| package.version.as_deref());
        own.or_else(|| self.entry.as_ref()?.plugin.version.as_deref())
    }

    /// What it does, by its manifest or else its entry.
    pub fn description(&self) -> Option<&str> {
        let own = self.package().and_then(|package| package.description.as_deref());
        own.or_else(|| self.entry.as_ref()?.plugin.description.as_deref())
    }

    /// Its package's warnings, relative to the folder that was searched.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let own = self.package().into_iter().flat_map(|package| &package.warnings);
        own.map(|warning| warning.under(self.path().unwrap_or_default()))
    }

    /// Where its files are, and the name that it installs under.
    fn identity(&self) -> (String, String) {
        match &self.content {
            Content::Here { path, package } => (path.clone(), package.name.to_lowercase()),
            Content::Elsewhere(source) => (format!("{source:?}"), self.name.to_lowercase()),
        }
    }

    /// Takes `other` as an alias. The entry that has the plugin's own name stays the main one.
    fn merge(&mut self, mut other: Self) {
        let has_own_name = |it: &Self| it.package().is_some_and(|own| own.name == it.name);
        if has_own_name(&other) && !has_own_name(self) {
            std::mem::swap(self, &mut other);
        }
        self.aliases.extend(other.names().map(str::to_owned));
    }
}

/// `offers` with one for each plugin. Entries that pick different parts of a folder stay apart.
fn without_aliases(offers: Vec<Offer>) -> Vec<Offer> {
    let mut merged: Vec<Offer> = Vec::new();
    let mut positions = HashMap::new();
    for offer in offers {
        let position = *positions.entry(offer.identity()).or_insert(merged.len());
        let is_same = |first: &&mut Offer| {
            first.name.eq_ignore_ascii_case(&offer.name)
                || first.package().map(Package::components)
                    == offer.package().map(Package::components)
        };
        match merged.get_mut(position).filter(is_same) {
            Some(first) => first.merge(offer),
            None => merged.push(offer),
        }
    }
    merged
}

/// The plugins in `folder`: those that its marketplaces list, itself, and those further down.
///
/// It fails if there is none, with the reason why the nearest thing to one was rejected.
pub fn discover(folder: &Path) -> Result<Discovery> {
    discover_from(folder, None)
}

/// Like [`discover`], for a folder that may be a `checkout` of a repository that its entries name.
pub fn discover_from(folder: &Path, checkout: Option<&GitSource>) -> Result<Discovery> {
    let root = Root::open(folder)?;
    let (offers, taken, listed, near_miss) = Default::default();
    let mut search = Search { root, offers, taken, listed, near_miss };
    search.marketplaces(checkout);
    search.listed.extend(search.offers.iter().map(|offer| offer.name.clone()));
    search.offers = without_aliases(search.offers);
    if search.offers.is_empty() || search.has_manifest("") {
        search.itself();
    }
    search.under("", 0, false);
    if search.offers.is_empty() && search.root.warnings.is_empty() {
        // A project's own skills, in `.claude/skills` and the like, are better than nothing.
        search.under("", 0, true);
    }
    let Search { root, offers, near_miss, .. } = search;
    if offers.is_empty() {
        let causes: Vec<_> = root.warnings.iter().take(10).map(Warning::to_string).collect();
        return Err(if causes.is_empty() {
            let none = "it has no plugin manifest, marketplace.json or SKILL.md at any level";
            near_miss.unwrap_or_else(|| Error::validation(none))
        } else {
            Error::validation(causes.join("\n"))
        });
    }
    Ok(Discovery { offers, warnings: root.warnings })
}

struct Search {
    root: Root,
    offers: Vec<Offer>,
    /// The folders that an offer covers, as the plugin or as one of its skills.
    taken: HashSet<String>,
    /// The names of the marketplaces' plugins.
    listed: HashSet<String>,
    /// Why a folder that only might have been a plugin was none.
    near_miss: Option<Error>,
}

impl Search {
    fn marketplaces(&mut self, checkout: Option<&GitSource>) {
        let mut names = HashSet::new();
        for marketplace in Marketplace::read_all(&self.root.path.clone()) {
            let marketplace = marketplace.map(|it| it.with_own_files(&self.root.path, checkout));
            let marketplace = marketplace.map_err(|error| error.message);
            let Some(Marketplace { name, manifest, plugins, skipped, .. }) =
                self.root.or_warn(".", marketplace, "it is skipped")
            else {
                continue;
            };
            for entry in skipped {
                self.root
                    .warn(&manifest, format_args!("'{}' is skipped: {}", entry.name, entry.reason));
            }
            for plugin in plugins.into_iter().filter(|plugin| names.insert(plugin.name.clone())) {
                let content = match &plugin.source {
                    PluginSource::Remote(source) => Some(Content::Elsewhere(source.clone())),
                    PluginSource::Folder(path) => {
                        self.loaded(path, Package::load_entry(&self.root.path.join(path), &plugin))
                    }
                };
                let (marketplace, manifest) = (name.clone(), manifest.clone());
                self.offers.extend(content.map(|content| Offer {
                    name: plugin.name.clone(),
                    aliases: Vec::new(),
                    content,
                    entry: Some(Entry { marketplace, manifest, plugin }),
                }));
            }
        }
    }

    /// A `.mcp.json` or `agents/` at the top of a collection is the repository's own tooling.
    fn itself(&mut self) {
        let is_collection = self.root.has("plugins");
        if self.is_plugin("") || (!is_collection && self.has_any("", &WEAK_COMPONENTS)) {
            self.offer("");
        }
    }

    fn under(&mut self, folder: &str, depth: usize, with_hidden: bool) {
        // Under a plugin, even a rejected one, other folders are its parts, except for `plugins/`.
        let only_plugins = depth == 0 && (self.has_manifest("") || !self.offers.is_empty());
        for name in self.root.names(folder).unwrap_or_default() {
            let path = child(folder, &name);
            let is_hidden = name.starts_with('.') && !with_hidden;
            let is_folder = self.root.path.join(&path).symlink_metadata().is_ok_and(|m| m.is_dir());
            if !is_folder
                || is_hidden
                || NOT_SEARCHED.contains(&&*name)
                || self.taken.contains(&path)
            {
                continue;
            }
            if only_plugins && !matches!(&*name, "plugin" | "plugins") && !self.has_manifest(&path)
            {
                continue;
            }
            let is_expected = folder == "plugins" && self.has_any(&path, &WEAK_COMPONENTS);
            let is_plugin = !name.starts_with('.') && (is_expected || self.is_plugin(&path));
            if !(is_plugin && self.offer(&path)) && depth < MAX_DEPTH {
                self.under(&path, depth + 1, with_hidden);
            }
        }
    }

    /// Whether `path` turned out to be a plugin, valid or not.
    fn offer(&mut self, path: &str) -> bool {
        if self.taken.contains(path) {
            return true;
        }
        let package = Package::load(&self.root.path.join(path));
        if package.is_err() && !self.has_manifest(path) && !self.has_any(path, &COMPONENTS) {
            self.near_miss = package.err();
            return false;
        }
        let name = package.as_ref().map_or_default(|package| package.name.clone());
        // Beside the plugin that its marketplace lists, a repository may describe the same one at
        // its top, or keep a variant of it for each agent.
        if self.listed.contains(&name) {
            return true;
        }
        let content = self.loaded(path, package);
        self.offers.extend(content.map(|content| Offer {
            name,
            aliases: Vec::new(),
            content,
            entry: None,
        }));
        true
    }

    fn loaded(&mut self, path: &str, package: Result<Package>) -> Option<Content> {
        self.taken.insert(path.to_owned());
        let shown = if path.is_empty() { self.root.folder_name() } else { path.to_owned() };
        let package = package.map_err(|error| error.message);
        let package = self.root.or_warn(&shown, package, "the plugin is rejected")?;
        self.taken.extend(package.skills.iter().map(|skill| child(path, &skill.path)));
        Some(Content::Here { path: path.to_owned(), package: Box::new(package) })
    }

    fn is_plugin(&self, path: &str) -> bool {
        self.has_manifest(path) || self.has_any(path, &COMPONENTS)
    }

    fn has_manifest(&self, path: &str) -> bool {
        crate::has_manifest(&self.root.path.join(path))
    }

    fn has_any(&self, path: &str, names: &[&str]) -> bool {
        names.iter().any(|name| self.root.has(&child(path, name)))
    }
}
