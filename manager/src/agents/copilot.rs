//! GitHub Copilot CLI. It copies plugins from git marketplaces, and loads those of a folder in place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Format, Result, Scope, Source};
use amux_package::{Marketplace, MarketplacePlugin, PluginSource};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::common::{
    MarketplaceRecord, Names, Switch, first_install, marketplace_plugin, switch_by,
    with_marketplace,
};
use crate::document::{self, Edit};
use crate::host::Host;
use crate::source::versioned;
use crate::target::{
    About, Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed,
    Installer, Kind, Manifest, Marketplaces, Native, OffSwitch, Override, Packaging, Route,
    ServerTable, Setting, Skills, Step, Target, Unbundling, Upstream,
};

const OWN_MANIFEST: &str = ".github/plugin/marketplace.json";
const SKILLS_OFF: &str = "disabledSkills";
const SERVERS_OFF: &str = "disabledMcpServers";
/// It knows this marketplace without being told, and refuses to be told.
const BUILT_IN: (&str, &str) =
    ("awesome-copilot", "https://github.com/github/awesome-copilot.git#marketplace");

pub(super) struct Copilot;

/// `settings.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    enabled_plugins: BTreeMap<String, Switch>,
    extra_known_marketplaces: BTreeMap<String, MarketplaceRecord>,
    skill_directories: Names,
    disabled_skills: Names,
    disabled_mcp_servers: Names,
}

/// `config.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State {
    installed_plugins: Vec<Install>,
    trusted_folders: Names,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Install {
    #[serde(flatten)]
    about: About,
    marketplace: String,
    cache_path: PathBuf,
    installed_at: Option<String>,
    enabled: Option<bool>,
}

#[async_trait]
impl Adapter for Copilot {
    fn executable(&self) -> Executable {
        Executable { name: "copilot", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("COPILOT_HOME", ".copilot");
        let mut skills = vec![(User, root.join("skills"))];
        if host.variable("COPILOT_HOME").is_none() {
            skills.push((User, host.home.join(".agents/skills")));
        }
        skills.extend(host.in_repository(&[".github/skills", ".agents/skills", ".claude/skills"]));
        // A broken file is reported as soon as anything is listed.
        let settings: Settings = document::read(&root.join("settings.json")).unwrap_or_default();
        let all_tools = |kind| json!({"type": kind, "tools": ["*"]});
        Facts {
            required_subcommand: Some("plugin"),
            skills: Skills {
                external: settings.skill_directories.folders(host, &root),
                ..Skills::flat(skills)
            },
            servers: vec![
                ServerTable::new(User, root.join("mcp-config.json"), &["mcpServers"]),
                ServerTable::new(Project, host.project.join(".github/mcp.json"), &["mcpServers"]),
                ServerTable::new(Project, host.project.join(".mcp.json"), &["mcpServers"]),
            ],
            dialect: Dialect {
                stdio: all_tools("local"),
                http: all_tools("http"),
                sse: Some(all_tools("sse")),
                ..Dialect::typed()
            },
            script_folders: Vec::new(),
            installer: Installer {
                marketplaces: Some(Marketplaces {
                    manifests: &[
                        OWN_MANIFEST,
                        ".plugin/marketplace.json",
                        ".claude-plugin/marketplace.json",
                    ],
                    refresh_reinstalls: false,
                    takes_branch: true,
                    locate: marketplace,
                    accepts,
                }),
                ..Installer::LOCAL
            },
            project_default: None,
            drops_comments_in: vec![root.join("settings.json")],
            locks: Vec::new(),
            root,
        }
    }

    fn packaging(&self, scope: Scope) -> Packaging {
        match scope {
            User => Packaging::Bundle(Bundling::by(Route::Marketplace)),
            Project => Packaging::Unbundled(Unbundling {
                overrides: |target, name, _| {
                    let keys = ["enabledPlugins", &Override::users_id(name)];
                    let off = |file| Override::new(file, &keys, false.into());
                    Ok(project_settings(target).map(off).into_iter().collect())
                },
                loads_both: |target, _| project_settings(target).is_none(),
                ..Unbundling::PREFIXED
            }),
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let switches = settings(target)?.enabled_plugins;
        let mut found = Vec::new();
        for install in state(target)?.installed_plugins {
            let Some(name) = &install.about.name else { continue };
            let marketplace = Some(install.marketplace.as_str()).filter(|it| !it.is_empty());
            let id = versioned(name, marketplace);
            let is_on = switches.get(&id).and_then(Switch::get).or(install.enabled);
            let plugin = marketplace_plugin(target, &id, User, &install.cache_path)
                .described_by(&install.about)
                .since(install.installed_at.as_deref())
                .enabled(is_on != Some(false));
            found.push(if marketplace.is_some() {
                plugin
            } else {
                plugin.with_upstream(Upstream::Hidden)
            });
        }
        // A plugin that is loaded in place is installed as long as it has a switch.
        for (id, is_on) in switches.iter().filter_map(|(id, switch)| Some((id, switch.get()?))) {
            if found.iter().all(|plugin| plugin.handle != *id)
                && let Some((folder, version)) = folder_in_place(target, id)?
            {
                let plugin = marketplace_plugin(target, id, User, &folder).enabled(is_on);
                let version = version.filter(|_| plugin.plugin.version == amux_model::UNVERSIONED);
                found.push(plugin.at_version(version.as_deref()).with_upstream(Upstream::Local));
            }
        }
        Ok(found)
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let (settings, trusted) = (settings(target)?, state(target)?.trusted_folders.0);
        let is_trusted = target.host.variable("COPILOT_ALLOW_ALL").is_some_and(|all| all == "true")
            || trusted.iter().any(|folder| target.host.project.starts_with(folder));
        let untrusted: &[Format] = if is_trusted { &[] } else { &[Format::McpServer] };
        let file = settings_file(target);
        let switches = [
            OffSwitch::list(
                Format::SkillDirectory,
                &file,
                &[SKILLS_OFF],
                &settings.disabled_skills.0,
            ),
            OffSwitch::list(
                Format::McpServer,
                &file,
                &[SERVERS_OFF],
                &settings.disabled_mcp_servers.0,
            ),
        ];
        Ok(Disabled { untrusted, ..switches.concat().into() })
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        let list = if matches!(part.kind, Kind::Skill) { SKILLS_OFF } else { SERVERS_OFF };
        Ok(Some(Setting::item(&settings_file(target), &[list], &*part.plugin.name)))
    }

    fn recognise(&self, _folder: &Path) -> Option<Manifest> {
        None
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        let Native::Marketplace { plugin, marketplace, location } = native else {
            return Err(native.refused(target));
        };
        let id = format!("{plugin}@{marketplace}");
        let run = |verb| target.run(["plugin", verb, &id]);
        let verb = if params.replaces.is_some() { "update" } else { "install" };
        let install = first_install(run(verb), run("uninstall"), params);
        with_marketplace(target, &id, location.as_deref(), "update", install)
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let is_in_place =
            folder_in_place(target, &plugin.handle)?.unzip().0.as_deref() == Some(plugin.path());
        Ok(vec![if is_in_place {
            Edit::remove(&settings_file(target), &["enabledPlugins", &plugin.handle]).into()
        } else {
            target.run(["plugin", "uninstall", &plugin.handle]).into()
        }])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let update = target.run(["plugin", "update", &plugin.handle]);
        with_marketplace(target, &plugin.handle, None, "update", update)
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        // Its command would drop the file's comments, but only a marketplace's plugin has this entry.
        if plugin.upstream != Upstream::Hidden {
            let keys = ["enabledPlugins", &plugin.handle];
            return Ok(vec![Edit::set(&settings_file(target), &keys, enabled.into()).into()]);
        }
        Ok(switch_by(enabled, |verb| target.run(["plugin", verb, &plugin.handle])))
    }
}

fn marketplace(target: &Target, name: &str) -> Result<Option<String>> {
    let known = settings(target)?.extra_known_marketplaces.remove(name);
    let built_in = || (name == BUILT_IN.0).then(|| BUILT_IN.1.to_owned());
    Ok(known.and_then(MarketplaceRecord::location).or_else(built_in))
}

/// One entry from npm makes it refuse the whole marketplace.
fn accepts(marketplace: &Marketplace, _entry: &MarketplacePlugin) -> bool {
    let is_in_git = |entry: &MarketplacePlugin| {
        matches!(entry.source, PluginSource::Folder(_) | PluginSource::Remote(Source::Git(_)))
    };
    marketplace.manifest == OWN_MANIFEST
        || (marketplace.skipped.is_empty() && marketplace.plugins.iter().all(is_in_git))
}

fn state(target: &Target) -> Result<State> {
    document::read(&target.facts.root.join("config.json"))
}

fn settings(target: &Target) -> Result<Settings> {
    document::read(&settings_file(target))
}

fn settings_file(target: &Target) -> PathBuf {
    target.facts.root.join("settings.json")
}

/// It reads a project's settings only at the top of a repository.
fn project_settings(target: &Target) -> Option<PathBuf> {
    let project = &target.host.project;
    project.join(".git").exists().then(|| project.join(".github/copilot/settings.local.json"))
}

/// The folder of the plugin `id`, if its marketplace is a folder.
fn folder_in_place(target: &Target, id: &str) -> Result<Option<(PathBuf, Option<String>)>> {
    let (name, listed_in) = id.split_once('@').unwrap_or((id, ""));
    let root = marketplace(target, listed_in)?.map(PathBuf::from).filter(|root| root.is_absolute());
    Ok(root.and_then(|root| {
        let mut entries = Marketplace::read_all(&root).flatten().flat_map(|found| found.plugins);
        let entry = entries.find(|entry| entry.name == name)?;
        match entry.source {
            PluginSource::Folder(folder) => Some((root.join(folder), entry.version)),
            PluginSource::Remote(_) => None,
        }
    }))
}
