use std::path::{Path, PathBuf};
use std::process::ExitCode;

use amux_model::{Error, Result, plain_line};
use amux_package::{
    Layout, MARKETPLACE_MANIFESTS, Marketplace, Package, PluginSource, SkillFile, Warning,
};
use serde_json::json;

use super::summary;
use crate::cli::{Context, output};

/// Check a plugin, a skill or a marketplace as an agent would load it
#[derive(clap::Args)]
pub struct Args {
    /// Its folder, or its manifest or SKILL.md
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let folder = folder_of(&self.path)?;
        let rejected =
            |error: Error| error.context(format_args!("{} is rejected", folder.display()));
        let names_marketplace = self.path.ends_with("marketplace.json");
        let marketplace = Marketplace::read(&folder);
        let package = Package::load(&folder);
        let has_manifest = amux_package::has_manifest(&folder);
        let report = match marketplace {
            Ok(Some(found)) if names_marketplace || !has_manifest => {
                of_marketplace(&folder, &found)
            }
            Err(error) if names_marketplace || !has_manifest => Err(error),
            _ => package.map(of_package),
        };
        let Report { heading, body, value, warnings } = report.map_err(rejected)?;
        summary::warn(&warnings, true);
        if self.strict && !warnings.is_empty() {
            let count = output::count(warnings.len(), "warning", "warnings");
            return Err(Error::validation(format!("{count}, and `--strict` allows none")));
        }
        if context.json {
            output::json(&value)?;
        } else {
            output::print(format_args!("{}\n{body}", plain_line(&heading)))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

struct Report {
    heading: String,
    body: String,
    value: serde_json::Value,
    warnings: Vec<Warning>,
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

fn of_package(mut package: Package) -> Report {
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
        format!("is a valid plugin for {}", output::joined(layouts))
    };
    for server in &package.servers {
        package.warnings.extend(server.check_program(&package.root).err().map(|why| Warning {
            file: ".".to_owned(),
            cause: format!("the server '{}' cannot start: {why}", server.name),
        }));
    }
    Report {
        heading: format!("{} {verdict}", package.name),
        body: summary::components(&package),
        value: json!(package),
        warnings: package.warnings,
    }
}

fn of_marketplace(folder: &Path, marketplace: &Marketplace) -> Result<Report> {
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
        names.push(&plugin.name);
    }
    if let Some(first) = warnings.first().filter(|_| names.is_empty()) {
        return Err(Error::validation(format!("none of its plugins can be used; {first}")));
    }
    Ok(Report {
        heading: format!("{} is a valid marketplace", marketplace.name),
        body: format!("  plugins: {}", output::joined(&names)),
        value: json!({ "name": marketplace.name, "plugins": names, "warnings": warnings }),
        warnings,
    })
}
