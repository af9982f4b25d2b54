//! Grok Build.
//!
//! amux puts plugins in the folders that Grok documents for that, because `grok plugin update`
//! leaves a plugin that was installed from a folder as it is.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Error, Format, Result, Scope};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::common::{Names, plugin_in};
use crate::document::{self, Edit};
use crate::files;
use crate::host::Host;
use crate::target::{
    About, Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed,
    Installer, Kind, Manifest, Native, OffSwitch, Override, Packaging, Route, ServerTable, Setting,
    Skills, Step, Target, Unbundling, Upstream,
};

const ENABLED: [&str; 2] = ["plugins", "enabled"];
const PLUGINS_OFF: &[&str] = &["plugins", "disabled"];
const SKILLS_OFF: &[&str] = &["skills", "disabled"];
const SERVERS_OFF: &[&str] = &["disabled_mcp_servers"];

pub(super) struct Grok;

/// `config.toml`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    plugins: Lists,
    skills: Lists,
    disabled_mcp_servers: Names,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lists {
    enabled: Names,
    disabled: Names,
}

/// One row of `grok plugin list --json`.
#[derive(Deserialize)]
struct Row {
    #[serde(flatten)]
    about: About,
    path: Option<PathBuf>,
}

#[async_trait]
impl Adapter for Grok {
    fn executable(&self) -> Executable {
        Executable { name: "grok", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("GROK_HOME", ".grok");
        let folders = [(User, root.clone()), (Project, host.project.join(".grok"))];
        Facts {
            // Another program of this name has no plugins.
            required_subcommand: Some("plugin"),
            skills: Skills::flat(
                folders.iter().map(|(scope, it)| (*scope, it.join("skills"))).collect(),
            ),
            servers: folders
                .map(|(scope, it)| {
                    ServerTable::new(scope, it.join("config.toml"), &["mcp_servers"])
                })
                .into(),
            dialect: Dialect { sse: Some(json!({"type": "sse"})), ..Dialect::untyped() },
            script_folders: Vec::new(),
            installer: Installer::LOCAL,
            project_default: None,
            drops_comments_in: Vec::new(),
            locks: Vec::new(),
            root,
        }
    }

    fn packaging(&self, scope: Scope) -> Packaging {
        match scope {
            User => Packaging::Bundle(Bundling::by(Route::Registered("plugins"))),
            Project => Packaging::Unbundled(Unbundling {
                // A project's plugin hides its namesake, even if it is empty.
                overrides: |target, name, _| {
                    let file =
                        target.host.project.join(format!(".grok/plugins/{name}--amux/plugin.json"));
                    Ok(vec![Override {
                        owns_folder: true,
                        ..Override::new(file, &["name"], name.into())
                    }])
                },
                ..Unbundling::PREFIXED
            }),
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let listed = target.ask(&["plugin", "list", "--json"]).await?.stdout;
        let rows: Vec<Row> = serde_json::from_str(&listed).map_err(|cause| {
            Error::plugin(format!("grok printed no list of plugins: {cause}")).with_source(cause)
        })?;
        let installed = rows.iter().filter_map(|Row { about, path }| {
            let plugin = Installed::new(
                target,
                about.name.as_ref()?,
                Format::AgentPlugin,
                User,
                path.as_ref()?,
            );
            Some(plugin.described_by(about).with_upstream(Upstream::Hidden))
        });
        let placed = files::children(&target.facts.root.join("plugins")).into_iter();
        let placed = placed.filter_map(|folder| plugin_in(target, &folder));
        let file = config_file(target);
        let Config { plugins: lists, .. } = document::read(&file)?;
        let all = installed.chain(placed).map(|plugin| {
            // An item is a name, or `SCOPE/HASH/NAME`.
            let is_it = |id: &String| id.rsplit('/').next() == Some(&plugin.handle);
            let mut off =
                OffSwitch::list(Format::AgentPlugin, &file, PLUGINS_OFF, &lists.disabled.0);
            off.retain(|off| is_it(&off.name));
            let is_on = lists.enabled.0.iter().any(is_it) && off.is_empty();
            Installed { off, ..plugin.enabled(is_on) }
        });
        Ok(all.collect())
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let file = config_file(target);
        let Config { skills, disabled_mcp_servers, .. } = document::read(&file)?;
        let switches = [
            OffSwitch::list(Format::SkillDirectory, &file, SKILLS_OFF, &skills.disabled.0),
            OffSwitch::list(Format::McpServer, &file, SERVERS_OFF, &disabled_mcp_servers.0),
        ];
        Ok(switches.concat().into())
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        let list = if matches!(part.kind, Kind::Skill) { SKILLS_OFF } else { SERVERS_OFF };
        Ok(Some(Setting::item(&config_file(target), list, &*part.plugin.name)))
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
        match native {
            Native::Folder(_) if params.replaces.is_some() => Ok(Vec::new()),
            Native::Folder(_) => Ok(enable(target, params.name)),
            other => Err(other.refused(target)),
        }
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let removal = if plugin.upstream == Upstream::Local {
            Step::Remove(plugin.path().to_owned())
        } else {
            target.run(["plugin", "uninstall", "--keep-data", "--", &plugin.handle]).into()
        };
        Ok(vec![
            removal,
            Edit::remove_item(&config_file(target), &ENABLED, json!(plugin.handle)).into(),
        ])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![target.run(["plugin", "update", "--", &plugin.handle]).into()])
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        if !enabled {
            return Setting::item(&config_file(target), PLUGINS_OFF, &*plugin.handle).set(target);
        }
        let lifted = plugin.off.iter().map(|off| off.setting.unset(target));
        let list = Edit::append(&config_file(target), &ENABLED, json!(plugin.handle));
        Ok([lifted.collect::<Result<Vec<_>>>()?.concat(), vec![list.into()]].concat())
    }
}

fn enable(target: &Target, name: &str) -> Vec<Step> {
    vec![
        Edit::remove_item(&config_file(target), PLUGINS_OFF, json!(name)).into(),
        Edit::append(&config_file(target), &ENABLED, json!(name)).into(),
    ]
}

fn config_file(target: &Target) -> PathBuf {
    target.facts.root.join("config.toml")
}
