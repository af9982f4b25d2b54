//! omp (oh-my-pi). Its plugins are npm packages, and entries of marketplaces.

use std::path::Path;

use amux_model::Scope::{Project, User};
use amux_model::{Agent, Format, Result, Source};
use amux_package::{Marketplace, MarketplacePlugin, PluginSource};
use async_trait::async_trait;

use super::{
    entry, first_install, from_git, git_spec, manifest, marketplace_of, package_json,
    parse_git_spec, prepare_marketplace, strings, with_npm_settings,
};
use crate::adapter::{Adapter, Facts, Manifest, Native, Off, Wish, versioned};
use crate::document::{self, items, members};
use crate::installed::{Upstream, text};
use crate::servers::ServerFile;
use crate::{Host, Installed, Origin, Run, Step, Target};

pub(super) struct Omp;

#[async_trait]
impl Adapter for Omp {
    fn agent(&self) -> Agent {
        Agent::Omp
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.home.join(host.variable("PI_CONFIG_DIR").unwrap_or(".omp".as_ref()));
        let agent = host.folder("PI_CODING_AGENT_DIR", &root.join("agent").to_string_lossy());
        let skills = vec![(User, agent.join("skills")), (User, host.home.join(".agents/skills"))];
        let project_skills =
            [".omp/skills", ".agents/skills", ".claude/skills", ".codex/skills", ".github/skills"];
        Facts {
            command: "omp",
            skills: [skills, host.in_project(&project_skills)].concat(),
            servers: vec![
                ServerFile::new(User, agent.join("mcp.json"), &["mcpServers"]),
                ServerFile::new(Project, host.project.join(".omp/mcp.json"), &["mcpServers"]),
            ],
            scripts: vec![
                (User, agent.join("extensions")),
                (Project, host.project.join(".omp/extensions")),
            ],
            marketplaces: &[".claude-plugin/marketplace.json"],
            project_formats: &[Format::AgentPlugin],
            clones: true,
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let plugins = at.facts.root.join("plugins");
        let mut found = Vec::new();
        for (scope, folder) in
            [(User, plugins.clone()), (Project, at.host.project.join(".omp/plugins"))]
        {
            if scope == Project && folder == plugins {
                continue;
            }
            for (id, records) in
                members(&document::read(&folder.join("installed_plugins.json"))?["plugins"])
            {
                found.extend(items(records).map(|record| {
                    let folder = Path::new(record["installPath"].as_str().unwrap_or_default());
                    let plugin = entry(at, id, scope, folder)
                        .described_by(record)
                        .since(&record["installedAt"]);
                    plugin.enabled(record["enabled"] != false)
                }));
            }
        }
        let dependencies = &document::read(&plugins.join("package.json"))?["dependencies"];
        let states = &document::read(&plugins.join("omp-plugins.lock.json"))?["plugins"];
        let linked = members(states).filter(|(name, _)| dependencies[name].is_null());
        for (name, _) in members(dependencies).chain(linked) {
            let folder = plugins.join("node_modules").join(name);
            // A marketplace's plugins are linked here too.
            let real = fs_err::canonicalize(&folder).ok();
            let is_entry =
                found.iter().any(|other| fs_err::canonicalize(other.path()).ok() == real);
            if real.is_none() || is_entry {
                continue;
            }
            let plugin = Installed::new(at, name, Format::NpmPackage, User, &folder);
            let plugin = plugin
                .described_by(&package_json(&folder))
                .enabled(states[name]["enabled"] != false);
            found.push(match text(&dependencies[name]) {
                Some(spec) if spec.starts_with("git") => {
                    plugin.updated(from_git(parse_git_spec(spec.trim_start_matches("git+"), '#')))
                }
                Some(spec) if !spec.contains([':', '/']) => plugin.by_npm(name),
                _ => plugin,
            });
        }
        Ok(found)
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let spec = match native {
            Native::Npm { package, version, .. } => versioned(package, version.as_deref()),
            Native::Git(source) => format!("git+{}", git_spec(source, '#')),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            Native::Marketplace { plugin, marketplace, location } => {
                let id = format!("{plugin}@{marketplace}");
                let run = |verb| at.run(["plugin", verb, &id, "--scope", wish.scope.as_str()]);
                let verb = if wish.replaces.is_some() { "upgrade" } else { "install" };
                let prepare = prepare_marketplace(at, marketplace, location.as_deref(), "update");
                return Ok(prepare
                    .into_iter()
                    .chain([first_install(run(verb), run("uninstall"), wish)])
                    .collect());
            }
            Native::Id { .. } => return Err(native.refused(at)),
        };
        let install = with_npm_settings(
            at.run(["plugin", "install", &spec]),
            Some(native),
            wish.runs_scripts,
        );
        Ok(vec![first_install(install, at.run(["plugin", "uninstall", wish.name]), wish)])
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![command(at, "uninstall", plugin).into()])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        if let Upstream::Agent(Some(Origin::Source(Source::Git(source)))) = &plugin.upstream {
            let wish = Wish {
                name: &plugin.handle,
                scope: User,
                replaces: Some(plugin),
                runs_scripts: false,
            };
            return self.install(at, &Native::Git(source.clone()), &wish);
        }
        let prepare = prepare_marketplace(at, marketplace_of(&plugin.handle), None, "update");
        Ok(prepare.into_iter().chain([command(at, "upgrade", plugin).into()]).collect())
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        vec![command(at, if enabled { "enable" } else { "disable" }, plugin).into()]
    }

    fn turned_off(&self, at: &Target) -> Off {
        let mut off = Off::default();
        for table in &at.facts.servers {
            off.servers.extend(strings(&document::peek(&table.file)["disabledServers"]));
            let settings = document::peek(&table.file.with_file_name("config.yml"));
            off.skills.extend(strings(&settings["skills"]["ignoredSkills"]));
            let disabled = strings(&settings["disabledExtensions"]);
            off.skills
                .extend(disabled.filter_map(|id| Some(id.strip_prefix("skill:")?.to_owned())));
        }
        off
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let package = package_json(folder);
        let is_own = package["omp"].is_object() || package["pi"].is_object();
        manifest(&package, Format::NpmPackage).filter(|_| is_own)
    }

    fn marketplace(&self, at: &Target, name: &str) -> Option<String> {
        let known = document::peek(&at.facts.root.join("marketplaces.json"));
        text(&items(&known["marketplaces"]).find(|known| known["name"] == name)?["sourceUri"])
    }

    fn accepts(&self, _marketplace: &Marketplace, entry: &MarketplacePlugin) -> bool {
        matches!(entry.source, PluginSource::Folder(_) | PluginSource::Remote(Source::Git(_)))
    }
}

/// Only a marketplace's plugins have a scope.
fn command(at: &Target, verb: &str, plugin: &Installed) -> Run {
    let scope = ["--scope", plugin.plugin.scope.as_str()];
    let scope = Some(scope).filter(|_| plugin.plugin.format == Format::AgentPlugin);
    at.run(["plugin", verb, &plugin.handle]).args(scope.into_iter().flatten())
}
