//! Claude Code. Its plugins come from marketplaces, or lie among its skills.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Agent, Format, Result};
use async_trait::async_trait;
use serde_json::Value;

use super::{
    entry, first_install, location, marketplace_of, names_where, prepare_marketplace, strings,
};
use crate::adapter::{Adapter, Facts, Native, Off, Wish};
use crate::document::{self, items, members};
use crate::installed::{Kind, text};
use crate::servers::ServerFile;
use crate::{Host, Installed, Run, Step, Target, files};

const MANIFEST: &str = ".claude-plugin/plugin.json";

pub(super) struct Claude;

#[async_trait]
impl Adapter for Claude {
    fn agent(&self) -> Agent {
        Agent::Claude
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("CLAUDE_CONFIG_DIR", ".claude");
        let shared = host.in_repository(&[".mcp.json"]).into_iter();
        let shared = shared.map(|(scope, file)| ServerFile::new(scope, file, &["mcpServers"]));
        let user = ServerFile::new(User, state_file(host), &["mcpServers"]);
        let local = ["projects", &project_key(host), "mcpServers"];
        let local = ServerFile::new(Project, state_file(host), &local);
        Facts {
            command: "claude",
            skills: [vec![(User, root.join("skills"))], host.in_repository(&[".claude/skills"])]
                .concat(),
            servers: shared.chain([user, local]).collect(),
            marketplaces: &[".claude-plugin/marketplace.json"],
            project_formats: &[Format::AgentPlugin],
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let settings = settings(at).map(|file| document::read(&file)).into_iter();
        let settings = settings.collect::<Result<Vec<_>>>()?;
        let switch =
            |id: &str| settings.iter().rev().find_map(|s| s["enabledPlugins"][id].as_bool());
        let mut found = Vec::new();
        for (id, record) in records(at)? {
            let scope = if record["projectPath"].is_null() { User } else { Project };
            let folder = Path::new(record["installPath"].as_str().unwrap_or_default());
            let plugin = entry(at, &id, scope, folder).described_by(&record);
            found.push(plugin.since(&record["installedAt"]).enabled(switch(&id) == Some(true)));
        }
        for (scope, skills) in &at.facts.skills {
            for folder in files::children(skills) {
                let manifest = document::peek(&folder.join(MANIFEST));
                let Some(name) = text(&manifest["name"]) else { continue };
                let id = format!("{name}@skills-dir");
                let plugin = Installed::new(at, &id, Format::AgentPlugin, *scope, &folder);
                let plugin = plugin.described_by(&manifest).enabled(switch(&id) != Some(false));
                if found.iter().all(|other: &Installed| other.path() != folder) {
                    found.push(plugin.held_as(Kind::Files).called(&name));
                }
            }
        }
        Ok(found)
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let Native::Marketplace { plugin, marketplace, location } = native else {
            return Err(native.refused(at));
        };
        let (id, scope) = (format!("{plugin}@{marketplace}"), wish.scope.as_str());
        let run = |verb| at.run(["plugin", verb, &id, "--scope", scope]);
        let install = match wish.replaces {
            Some(old) => command(at, "update", old)?.into(),
            None => first_install(run("install"), run("uninstall").arg("--keep-data"), wish),
        };
        let prepare = prepare_marketplace(at, marketplace, location.as_deref(), "update");
        Ok(prepare.into_iter().chain([install]).collect())
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, purge: bool) -> Result<Vec<Step>> {
        Ok(vec![command(at, "uninstall", plugin)?.args((!purge).then_some("--keep-data")).into()])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let prepare = prepare_marketplace(at, marketplace_of(&plugin.handle), None, "update");
        Ok(prepare.into_iter().chain([command(at, "update", plugin)?.into()]).collect())
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        let verb = if enabled { "enable" } else { "disable" };
        command(at, verb, plugin).into_iter().map(Step::Run).collect()
    }

    fn turned_off(&self, at: &Target) -> Off {
        let state = document::peek(&state_file(&at.host));
        let project = &state["projects"][project_key(&at.host)];
        let settings = settings(at).map(|file| document::peek(&file));
        let mut off = Off::default();
        for place in settings.iter().chain([project]) {
            off.skills.extend(names_where(&place["skillOverrides"], |state| state == "off"));
            off.servers.extend(strings(&place["disabledMcpServers"]));
            off.servers.extend(strings(&place["disabledMcpjsonServers"]));
        }
        off
    }

    fn annotate_skills(&self, _at: &Target, skills: &mut Vec<Installed>) {
        skills.retain(|skill| !skill.path().join(MANIFEST).exists());
    }

    fn marketplace(&self, at: &Target, name: &str) -> Option<String> {
        let known = document::peek(&at.facts.root.join("plugins/known_marketplaces.json"));
        location(&known[name]["source"])
    }
}

/// The file with the user's servers, which lies beside the settings folder unless that is moved.
fn state_file(host: &Host) -> PathBuf {
    host.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}

/// What that file calls the project.
fn project_key(host: &Host) -> String {
    let top = host.repository().to_string_lossy();
    if cfg!(windows) { top.replace('\\', "/") } else { top.into_owned() }
}

/// The settings files, of which each overrides those before it.
fn settings(at: &Target) -> [PathBuf; 3] {
    let project = at.host.project.join(".claude");
    let user = at.facts.root.join("settings.json");
    [user, project.join("settings.json"), project.join("settings.local.json")]
}

/// The installs that count in this project.
fn records(at: &Target) -> Result<Vec<(String, Value)>> {
    let state = document::read(&at.facts.root.join("plugins/installed_plugins.json"))?;
    let all = members(&state["plugins"]).flat_map(|(id, list)| items(list).map(move |r| (id, r)));
    let counts = |record: &Value| {
        record["projectPath"].as_str().is_none_or(|project| Path::new(project) == at.host.project)
    };
    Ok(all.filter(|(_, record)| counts(record)).map(|(id, r)| (id.clone(), r.clone())).collect())
}

/// A command about `plugin`, in its own scope. Claude Code has two scopes for a project.
fn command(at: &Target, verb: &str, plugin: &Installed) -> Result<Run> {
    let is_it = |(id, record): &(String, Value)| {
        *id == plugin.handle && record["projectPath"].is_null() == (plugin.plugin.scope == User)
    };
    let scope = records(at)?.into_iter().find(is_it).and_then(|(_, record)| text(&record["scope"]));
    let scope = scope.as_deref().unwrap_or(plugin.plugin.scope.as_str());
    Ok(at.run(["plugin", verb, &plugin.handle, "--scope", scope]))
}
