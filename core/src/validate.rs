//! Checks a plugin, a skill or a marketplace as an agent would load it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use amux_package::{
    Discovery, Layout, MARKETPLACE_MANIFESTS, Marketplace, MarketplacePlugin, Offer, Package,
    PluginSource, SkillFile, Warning, discover,
};

/// What is at a path that an agent would load.
#[derive(Debug)]
pub struct Validation {
    /// What it is.
    pub subject: Subject,
    /// What it conforms to, as the rest of a sentence that begins with its name.
    pub verdict: String,
    /// The parts that an agent would pass over, or that are faulty.
    pub warnings: Vec<Warning>,
}

/// What a [`Validation`] is of.
#[derive(Debug)]
pub enum Subject {
    /// A plugin or a skill.
    Package(Box<Package>),
    /// A marketplace.
    Marketplace {
        /// Its name.
        name: String,
        /// The names of its plugins that can be used.
        plugins: Vec<String>,
    },
}

/// Checks the folder at `path`, or the one whose manifest or `SKILL.md` that is. It is an error if
/// an agent would reject it.
pub fn validate(path: &Path) -> Result<Validation> {
    let folder = folder_of(path)?;
    let package = Package::load(&folder);
    // A manifest with nothing under it only describes the repository of a marketplace.
    let is_marketplace = path.ends_with("marketplace.json")
        || !amux_package::has_manifest(&folder)
        || package.as_ref().is_ok_and(|it| it.components().is_empty());
    let mut marketplaces: Vec<_> = marketplaces_in(&folder).collect();
    marketplaces.sort_by_key(|it| !it.as_ref().is_ok_and(|it| path.ends_with(&it.manifest)));
    let mut marketplaces = marketplaces.into_iter().map(|it| of_marketplace(&folder, &it?));
    let subject = is_marketplace.then(|| marketplaces.next()).flatten();
    let mut validation = subject
        .unwrap_or_else(|| package.map(of_package))
        .map_err(|error| error.context(format_args!("{} is rejected", folder.display())))?;
    // The rest is not what was asked about, so its faults only warn.
    let others = marketplaces
        .flat_map(|it| it.map_or_else(|e| rejected("a marketplace", &e), |it| it.warnings));
    let is_skill = matches!(&validation.subject, Subject::Package(it) if it.is_lone_skill());
    let plugins = if is_skill { Vec::new() } else { of_every_plugin(&folder) };
    let mut seen: HashSet<_> = validation.warnings.iter().cloned().collect();
    validation.warnings.extend(others.chain(plugins).filter(|it| seen.insert(it.clone())));
    if let Subject::Package(package) = &mut validation.subject {
        package.warnings.clone_from(&validation.warnings);
    }
    Ok(validation)
}

fn marketplaces_in(folder: &Path) -> impl Iterator<Item = Result<Marketplace>> {
    Marketplace::read_all(folder).map(|it| Ok(it?.with_own_files(folder, None)))
}

/// The faults of each plugin in `folder`, listed or not, by each of its manifests.
fn of_every_plugin(folder: &Path) -> Vec<Warning> {
    let Discovery { offers, mut warnings } = discover(folder).unwrap_or_default();
    // Those of marketplaces and their entries are told already.
    let listed: Vec<_> = marketplaces_in(folder).flatten().flat_map(|it| it.plugins).collect();
    warnings.retain(|Warning { file, .. }| {
        let is_listed = |it: &MarketplacePlugin| it.source == PluginSource::Folder(file.clone());
        file != "." && folder.join(file).is_dir() && !listed.iter().any(is_listed)
    });
    let paths: BTreeSet<_> = offers.iter().filter_map(Offer::path).chain([""]).collect();
    for path in paths.into_iter().filter(|it| amux_package::has_manifest(&folder.join(it))) {
        let plugin = folder.join(path);
        let manifests = match Package::load(&plugin) {
            Ok(package) => package.manifests,
            Err(error) => {
                warnings.extend(rejected("the plugin", &error));
                continue;
            }
        };
        let loaded =
            manifests.iter().flat_map(|it| Package::load_with(&plugin, None, &[it.layout]));
        warnings.extend(loaded.flat_map(|it| of_package(it).warnings).map(|it| it.under(path)));
    }
    warnings
}

fn rejected(what: &str, error: &Error) -> Vec<Warning> {
    vec![Warning { file: ".".to_owned(), cause: format!("{what} is rejected: {error}") }]
}

/// The top of the package that `path` is, or is a manifest of.
fn folder_of(path: &Path) -> Result<PathBuf> {
    if !path.exists() {
        return Err(Error::validation(format!("{} does not exist", path.display())));
    }
    if path.is_dir() {
        return Ok(path.to_owned());
    }
    let path = std::path::absolute(path)?;
    let manifests = amux_package::manifest_files().chain(MARKETPLACE_MANIFESTS.iter().copied());
    let depths = manifests.filter(|file| path.ends_with(file)).map(|file| file.split('/').count());
    Ok(path.ancestors().nth(depths.max().unwrap_or(1)).unwrap_or(&path).to_owned())
}

fn of_package(mut package: Package) -> Validation {
    let verdict = if package.layout() == Layout::AgentPlugins {
        // The question is what a client that keeps to the standard loads.
        package.skills.retain(|skill| skill.conforms);
        format!("conforms to {}", Layout::AgentPlugins)
    } else if package.is_lone_skill() {
        let folder = package.root.file_name().unwrap_or_default().to_string_lossy();
        let file = SkillFile::find(&package.root).and_then(|file| SkillFile::read(&file).ok());
        let violations = file.unwrap_or_default().violations(&folder).into_iter();
        package.warnings =
            violations.map(|cause| Warning { file: "SKILL.md".to_owned(), cause }).collect();
        let is_clean = package.warnings.is_empty();
        if is_clean { "conforms to Agent Skills" } else { "is a skill that strict clients skip" }
            .to_owned()
    } else if package.manifests.is_empty() {
        format!("is a plugin without a manifest, in the {} layout", package.layout())
    } else {
        let layouts = package.manifests.iter().map(|manifest| manifest.layout);
        format!(
            "is a valid plugin for {}",
            layouts.map(|it| it.to_string()).collect::<Vec<_>>().join(", ")
        )
    };
    for server in &package.servers {
        package.warnings.extend(server.check_program(&package.root).err().map(|why| Warning {
            file: ".".to_owned(),
            cause: format!("the server '{}' cannot start: {why}", server.name),
        }));
    }
    Validation {
        verdict,
        warnings: package.warnings.clone(),
        subject: Subject::Package(package.into()),
    }
}

fn of_marketplace(folder: &Path, marketplace: &Marketplace) -> Result<Validation> {
    let skipped = marketplace.skipped.iter().map(|entry| Warning {
        file: marketplace.manifest.clone(),
        cause: format!("'{}' is skipped: {}", entry.name, entry.reason),
    });
    let mut warnings: Vec<_> = skipped.collect();
    let mut names = Vec::new();
    for plugin in &marketplace.plugins {
        if let PluginSource::Folder(path) = &plugin.source {
            match Package::load_entry(&folder.join(path), plugin) {
                Ok(package) => warnings.extend(package.warnings.iter().map(|w| w.under(path))),
                Err(error) => {
                    let cause = format!("'{}' is rejected: {error}", plugin.name);
                    warnings.push(Warning { file: marketplace.manifest.clone(), cause });
                    continue;
                }
            }
        }
        names.push(plugin.name.clone());
    }
    if let Some(first) = warnings.first().filter(|_| names.is_empty()) {
        return Err(Error::validation(format!("none of its plugins can be used; {first}")));
    }
    let subject = Subject::Marketplace { name: marketplace.name.clone(), plugins: names };
    Ok(Validation { verdict: "is a valid marketplace".to_owned(), subject, warnings })
}
