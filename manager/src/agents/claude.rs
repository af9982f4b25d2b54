//! Claude Code. Its plugins come from marketplaces, or lie among its skills.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::Format::{McpServer, SkillDirectory};
use amux_model::Scope::{Project, User};
use amux_model::{Format, Result, Scope};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::common::{
    MarketplaceRecord, Names, Switch, first_install, marketplace_plugin, switch_by,
    with_marketplace,
};
use crate::host::Host;
use crate::target::{
    About, Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed,
    Installer, Kind, LockKind, Manifest, Marketplaces, Native, OffSwitch, Packaging, Route, Run,
    ServerNames, ServerTable, Setting, Skills, Step, Target,
};
use crate::{document, files};

const MANIFEST: &str = ".claude-plugin/plugin.json";

pub(super) struct Claude;

/// A `settings.json`, a `.mcp.json`, or a project's entry in `.claude.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    enabled_plugins: BTreeMap<String, Switch>,
    skill_overrides: BTreeMap<String, String>,
    disabled_mcp_servers: Names,
    disabled_mcpjson_servers: Names,
    mcp_servers: Value,
}

/// `.claude.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    projects: BTreeMap<String, Settings>,
}

/// `installed_plugins.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Installs {
    plugins: BTreeMap<String, Vec<Record>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    scope: Option<String>,
    project_path: Option<PathBuf>,
    install_path: PathBuf,
    version: Option<String>,
    installed_at: Option<String>,
}

#[async_trait]
impl Adapter for Claude {
    fn executable(&self) -> Executable {
        Executable { name: "claude", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("CLAUDE_CONFIG_DIR", ".claude");
        let shared = host.in_repository(&[".mcp.json"]).into_iter();
        let shared = shared.map(|(scope, file)| ServerTable::new(scope, file, &["mcpServers"]));
        let user = ServerTable::new(User, state_file(host), &["mcpServers"]);
        let local = ["projects", &project_key(host), "mcpServers"];
        let local = ServerTable::new(Project, state_file(host), &local);
        let skills = [vec![(User, root.join("skills"))], host.in_repository(&[".claude/skills"])];
        Facts {
            required_subcommand: None,
            skills: Skills { refine: Some(leave_out_plugins), ..Skills::flat(skills.concat()) },
            servers: shared.chain([user, local]).collect(),
            dialect: Dialect::typed(),
            script_folders: Vec::new(),
            installer: Installer {
                marketplaces: Some(Marketplaces {
                    manifests: &[".claude-plugin/marketplace.json"],
                    refresh_reinstalls: false,
                    takes_branch: true,
                    locate: marketplace,
                    accepts: |_, _| true,
                }),
                project_formats: &[Format::AgentPlugin],
                bookkeeping: &[".in_use", ".orphaned_at"],
                ..Installer::LOCAL
            },
            project_default: None,
            drops_comments_in: Vec::new(),
            locks: vec![(state_file(host), LockKind::Folder)],
            root,
        }
    }

    fn packaging(&self, scope: Scope) -> Packaging {
        // Among its skills, the user's plugin would hide the project's. An installed one wins.
        let route = if scope == User { Route::AmongSkills } else { Route::Marketplace };
        Packaging::Bundle(Bundling {
            rival_manifests: &[],
            server_names: ServerNames::Kept,
            // It hands this folder to the package's hooks, which may fill it for its servers.
            data_folder: Some(match scope {
                User => |name, _| format!("plugins/data/{name}-skills-dir"),
                Project => |name, marketplace| format!("plugins/data/{name}-{marketplace}"),
            }),
            ..Bundling::by(route)
        })
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let settings = settings(target)?;
        let mut found = Vec::new();
        for (id, install) in installs(target)? {
            let scope = if install.project_path.is_some() { Project } else { User };
            let plugin = marketplace_plugin(target, &id, scope, &install.install_path)
                .at_version(install.version.as_deref())
                .since(install.installed_at.as_deref());
            let own = ["user", "project", "local"]
                .iter()
                .position(|it| install.scope.as_deref() == Some(it));
            let own = own.unwrap_or(usize::from(scope == Project));
            found.push(switched(plugin, &settings, own, false));
        }
        for (scope, skills) in &target.facts.skills.folders {
            for folder in files::children(skills) {
                let about: About =
                    document::read_manifest(&folder.join(MANIFEST)).unwrap_or_default();
                let Some(name) = &about.name else { continue };
                let id = format!("{name}@skills-dir");
                let plugin = Installed::new(target, &id, Format::AgentPlugin, *scope, &folder);
                let plugin = switched(
                    plugin.described_by(&about),
                    &settings,
                    usize::from(*scope == Project),
                    true,
                );
                if found.iter().all(|other: &Installed| other.path() != folder) {
                    found.push(plugin.held_as(Kind::Files).called(name));
                }
            }
        }
        Ok(found)
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let (state, here) = (state_file(&target.host), project_key(&target.host));
        let mut disabled = Disabled::default();
        let rejected = |file: &Path, keys: &[&str], settings: &Settings| {
            let keys = [keys, &["disabledMcpjsonServers"]].concat();
            let all = OffSwitch::list(McpServer, file, &keys, &settings.disabled_mcpjson_servers.0);
            all.into_iter().map(|off| OffSwitch { scope: Some(Project), ..off })
        };
        for (file, settings) in settings(target)? {
            let skills = settings.skill_overrides.iter().filter(|(_, state)| *state == "off");
            let skills = skills
                .map(|(name, _)| skill_switch(&file, name).switches_off(SkillDirectory, name));
            disabled.switches.extend(skills.chain(rejected(&file, &[], &settings)));
        }
        for (project, settings) in document::read::<State>(&state)?.projects {
            let servers = settings.disabled_mcp_servers.0.iter();
            let servers = servers
                .map(|name| server_switch(&state, &project, name).switches_off(McpServer, name));
            if project == here {
                disabled.switches.extend(servers.chain(rejected(
                    &state,
                    &["projects", &here],
                    &settings,
                )));
            } else {
                disabled
                    .elsewhere
                    .extend(servers.filter(|off| !has_own_server(&project, &settings, &off.name)));
            }
        }
        Ok(disabled)
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        let (host, [user, _, local]) = (&target.host, settings_files(target));
        Ok(Some(match (&part.kind, part.plugin.scope) {
            (Kind::Server { .. }, _) => {
                server_switch(&state_file(host), &project_key(host), &part.handle)
            }
            (_, User) => skill_switch(&user, &part.handle),
            (_, Project) => skill_switch(&local, &part.handle),
        }))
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
        let (id, scope) = (format!("{plugin}@{marketplace}"), params.scope.as_str());
        let run = |verb| target.run(["plugin", verb, &id, "--scope", scope]);
        let install = match params.replaces {
            Some(old) => command(target, old)?("update"),
            None => first_install(run("install"), run("uninstall").arg("--keep-data"), params),
        };
        with_marketplace(target, &id, location.as_deref(), "update", install)
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, purge: bool) -> Result<Vec<Step>> {
        Ok(vec![
            command(target, plugin)?("uninstall").args((!purge).then_some("--keep-data")).into(),
        ])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        with_marketplace(target, &plugin.handle, None, "update", command(target, plugin)?("update"))
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        let id = &plugin.plugin.plugin_id;
        // One among the user's skills is on without a setting, which no command goes back to.
        if matches!(plugin.kind, Kind::Files) && plugin.plugin.scope == User {
            let [user, ..] = settings_files(target);
            let switch = Setting::value(&user, &["enabledPlugins", id], false);
            return if enabled { switch.unset(target) } else { switch.set(target) };
        }
        // One among a project's skills is called by its bare name, which another may have too.
        let plugin = &plugin.clone().called(id);
        Ok(switch_by(enabled, command(target, plugin)?))
    }
}

/// A folder among its skills that has a manifest is a plugin.
#[expect(clippy::unnecessary_wraps, reason = "other agents' refinements read files")]
fn leave_out_plugins(_target: &Target, skills: &mut Vec<Installed>) -> Result<()> {
    skills.retain(|skill| !skill.path().join(MANIFEST).exists());
    Ok(())
}

fn marketplace(target: &Target, name: &str) -> Result<Option<String>> {
    let file = target.facts.root.join("plugins/known_marketplaces.json");
    let mut known: BTreeMap<String, MarketplaceRecord> = document::read(&file)?;
    Ok(known.remove(name).and_then(MarketplaceRecord::location))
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
fn settings_files(target: &Target) -> [PathBuf; 3] {
    let project = target.host.project.join(".claude");
    let user = target.facts.root.join("settings.json");
    [user, project.join("settings.json"), project.join("settings.local.json")]
}

/// In the home folder, the project's settings are the user's again.
fn settings(target: &Target) -> Result<Vec<(PathBuf, Settings)>> {
    let mut files = Vec::from(settings_files(target));
    files.dedup();
    files.into_iter().map(|file| Ok((file.clone(), document::read(&file)?))).collect()
}

/// `plugin` as `settings` switch it. Its own scope has the file of the number `own`.
fn switched(
    mut plugin: Installed,
    settings: &[(PathBuf, Settings)],
    own: usize,
    by_default: bool,
) -> Installed {
    let id = plugin.plugin.plugin_id.clone();
    let last = |files: &[(PathBuf, Settings)]| {
        files.iter().rev().find_map(|(file, settings)| {
            let is_on = settings.enabled_plugins.get(&id)?.get()?;
            Some((Setting::value(file, &["enabledPlugins", &id], is_on), is_on))
        })
    };
    let (below, above) = settings.split_at(settings.len().min(own + 1));
    let switch = last(below);
    // No command uninstalls a plugin among its skills, and so none takes its switch out.
    if let Some((setting, false)) = switch.clone().filter(|_| by_default) {
        plugin.off.push(setting.switches_off(Format::AgentPlugin, &id));
    }
    plugin.enabled(switch.map_or(by_default, |(_, is_on)| is_on)).overruled(last(above))
}

/// It knows a skill by its folder's name.
fn skill_switch(file: &Path, name: &str) -> Setting {
    Setting::value(file, &["skillOverrides", name], "off")
}

/// What `/mcp` writes. It has no switch that holds in every project.
fn server_switch(state: &Path, project: &str, name: &str) -> Setting {
    Setting::item(state, &["projects", project, "disabledMcpServers"], name).per_project()
}

/// Whether `project`, which has `settings` in `.claude.json`, has a server `name` of its own.
fn has_own_server(project: &str, settings: &Settings, name: &str) -> bool {
    let shared = document::read::<Settings>(&Path::new(project).join(".mcp.json"));
    settings.mcp_servers.get(name).is_some()
        || shared.map_or(true, |it| it.mcp_servers.get(name).is_some())
}

/// The installs that count in this project.
fn installs(target: &Target) -> Result<Vec<(String, Record)>> {
    let Installs { plugins } =
        document::read(&target.facts.root.join("plugins/installed_plugins.json"))?;
    let all =
        plugins.into_iter().flat_map(|(id, all)| all.into_iter().map(move |it| (id.clone(), it)));
    Ok(all
        .filter(|(_, it)| it.project_path.as_ref().is_none_or(|path| *path == target.host.project))
        .collect())
}

/// Makes commands about `plugin` in its own scope. Claude Code has two scopes for a project.
fn command(target: &Target, plugin: &Installed) -> Result<impl Fn(&str) -> Run> {
    let is_it = |(id, install): &(String, Record)| {
        *id == plugin.handle && install.project_path.is_none() == (plugin.plugin.scope == User)
    };
    let scope = installs(target)?.into_iter().find(is_it).and_then(|(_, install)| install.scope);
    let scope = scope.unwrap_or_else(|| plugin.plugin.scope.to_string());
    Ok(move |verb: &str| target.run(["plugin", verb, &plugin.handle, "--scope", &scope]))
}
