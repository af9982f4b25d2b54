//! GitHub Copilot CLI. It copies plugins from git marketplaces, and loads those of a folder in place.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Agent, Format, Result, Source};
use amux_package::{Marketplace, MarketplacePlugin, PluginSource};
use async_trait::async_trait;
use serde_json::json;

use super::{
    entry, first_install, folders, location, marketplace_of, prepare_marketplace, strings,
};
use crate::adapter::{Adapter, Facts, Native, Off, Wish};
use crate::document::{self, Edit, items, members};
use crate::installed::{Upstream, text};
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target};

const OWN_MANIFEST: &str = ".github/plugin/marketplace.json";
/// It knows this marketplace without being told, and refuses to be told.
const BUILT_IN: (&str, &str) = ("awesome-copilot", "github/awesome-copilot");

pub(super) struct Copilot;

#[async_trait]
impl Adapter for Copilot {
    fn agent(&self) -> Agent {
        Agent::Copilot
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("COPILOT_HOME", ".copilot");
        let mut skills = vec![(User, root.join("skills"))];
        if host.variable("COPILOT_HOME").is_none() {
            skills.push((User, host.home.join(".agents/skills")));
        }
        let project_skills =
            host.in_repository(&[".github/skills", ".agents/skills", ".claude/skills"]);
        let settings = document::peek(&root.join("settings.json"));
        let all_tools = |kind| json!({"type": kind, "tools": ["*"]});
        Facts {
            command: "copilot",
            gate: Some("plugin"),
            skills: [skills, project_skills].concat(),
            lent_skills: folders(host, &root, &settings["skillDirectories"]),
            servers: vec![
                ServerFile::new(User, root.join("mcp-config.json"), &["mcpServers"]),
                ServerFile::new(Project, host.project.join(".github/mcp.json"), &["mcpServers"]),
                ServerFile::new(Project, host.project.join(".mcp.json"), &["mcpServers"]),
            ],
            dialect: Dialect {
                stdio: all_tools("local"),
                http: all_tools("http"),
                sse: Some(all_tools("sse")),
                ..Dialect::default()
            },
            marketplaces: &[
                OWN_MANIFEST,
                ".plugin/marketplace.json",
                ".claude-plugin/marketplace.json",
            ],
            rewrites: vec![root.join("settings.json")],
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let state = document::read(&at.facts.root.join("config.json"))?;
        let switches = &document::read(&settings_file(at))?["enabledPlugins"];
        let mut found = Vec::new();
        for record in items(&state["installedPlugins"]) {
            let Some(name) = text(&record["name"]) else { continue };
            let marketplace = text(&record["marketplace"]);
            let id = crate::adapter::versioned(&name, marketplace.as_deref());
            let folder = Path::new(record["cache_path"].as_str().unwrap_or_default());
            let plugin =
                entry(at, &id, User, folder).described_by(record).since(&record["installed_at"]);
            let plugin =
                plugin.enabled(switches[&id].as_bool().unwrap_or(record["enabled"] != false));
            found.push(if marketplace.is_some() {
                plugin
            } else {
                plugin.updated(Upstream::Agent(None))
            });
        }
        // To uninstall a plugin that is loaded in place is to disable it.
        let in_place = members(switches).filter(|(_, is_on)| **is_on == true);
        let in_place =
            in_place.filter_map(|(id, _)| Some(entry(at, id, User, &live_folder(at, id)?)));
        let in_place: Vec<_> =
            in_place.filter(|live| found.iter().all(|f| f.handle != live.handle)).collect();
        found.extend(in_place.into_iter().map(|live| live.updated(Upstream::Local)));
        Ok(found)
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let Native::Marketplace { plugin, marketplace, location } = native else {
            return Err(native.refused(at));
        };
        let id = format!("{plugin}@{marketplace}");
        let verb = if wish.replaces.is_some() { "update" } else { "install" };
        let install = first_install(
            at.run(["plugin", verb, &id]),
            at.run(["plugin", "uninstall", &id]),
            wish,
        );
        let prepare = prepare_marketplace(at, marketplace, location.as_deref(), "update");
        Ok(prepare.into_iter().chain([install]).collect())
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![if live_folder(at, &plugin.handle).as_deref() == Some(plugin.path()) {
            Edit::remove(&settings_file(at), &["enabledPlugins", &plugin.handle]).into()
        } else {
            at.run(["plugin", "uninstall", &plugin.handle]).into()
        }])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let prepare = prepare_marketplace(at, marketplace_of(&plugin.handle), None, "update");
        Ok(prepare
            .into_iter()
            .chain([at.run(["plugin", "update", &plugin.handle]).into()])
            .collect())
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        vec![at.run(["plugin", if enabled { "enable" } else { "disable" }, &plugin.handle]).into()]
    }

    fn turned_off(&self, at: &Target) -> Off {
        let settings = document::peek(&settings_file(at));
        let names = |key| strings(&settings[key]).collect();
        let state = document::peek(&at.facts.root.join("config.json"));
        let is_trusted = at.host.variable("COPILOT_ALLOW_ALL").is_some_and(|all| all == "true")
            || strings(&state["trustedFolders"]).any(|folder| at.host.project.starts_with(folder));
        let untrusted: &[Format] = if is_trusted { &[] } else { &[Format::McpServer] };
        Off { skills: names("disabledSkills"), servers: names("disabledMcpServers"), untrusted }
    }

    fn marketplace(&self, at: &Target, name: &str) -> Option<String> {
        let known = &document::peek(&settings_file(at))["extraKnownMarketplaces"][name];
        location(&known["source"])
            .or((name == BUILT_IN.0).then(|| amux_fetch::git::expand(BUILT_IN.1)))
    }

    /// One entry from npm makes it refuse the whole marketplace.
    fn accepts(&self, marketplace: &Marketplace, _entry: &MarketplacePlugin) -> bool {
        let is_in_git = |entry: &MarketplacePlugin| {
            matches!(entry.source, PluginSource::Folder(_) | PluginSource::Remote(Source::Git(_)))
        };
        marketplace.manifest == OWN_MANIFEST
            || (marketplace.skipped.is_empty() && marketplace.plugins.iter().all(is_in_git))
    }
}

fn settings_file(at: &Target) -> PathBuf {
    at.facts.root.join("settings.json")
}

/// The folder of the plugin `id`, if its marketplace is a folder.
fn live_folder(at: &Target, id: &str) -> Option<PathBuf> {
    let (name, marketplace) = id.split_once('@')?;
    let root = PathBuf::from(Copilot.marketplace(at, marketplace)?);
    let entries = Marketplace::read_all(&root).flatten().flat_map(|found| found.plugins);
    let mut folders = entries.filter(|entry| root.is_absolute() && entry.name == name);
    match folders.next()?.source {
        PluginSource::Folder(folder) => Some(root.join(folder)),
        PluginSource::Remote(_) => None,
    }
}
