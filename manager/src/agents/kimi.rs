//! Kimi Code. Only its interactive screen installs plugins, so amux edits its list of them.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Format, Result, Scope};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{cannot_update, plugin_in};
use crate::document::{self, Edit, items};
use crate::host::Host;
use crate::target::{
    Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer,
    Manifest, Native, Packaging, Route, ServerNames, ServerTable, Setting, SkillNames, Skills,
    Step, Target, Unbundling,
};

const MANAGED: &str = "plugins/managed";

pub(super) struct Kimi;

/// `installed.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Installs {
    plugins: Vec<Install>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Install {
    id: String,
    root: PathBuf,
    #[serde(default)]
    enabled: bool,
    installed_at: Option<String>,
}

#[async_trait]
impl Adapter for Kimi {
    fn executable(&self) -> Executable {
        Executable { name: "kimi", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("KIMI_CODE_HOME", ".kimi-code");
        let folders = [(User, root.clone()), (Project, host.project.join(".kimi-code"))];
        Facts {
            required_subcommand: None,
            skills: Skills::flat(
                folders.iter().map(|(scope, it)| (*scope, it.join("skills"))).collect(),
            ),
            servers: folders
                .map(|(scope, it)| ServerTable::new(scope, it.join("mcp.json"), &["mcpServers"]))
                .into(),
            dialect: Dialect {
                stdio: json!({"transport": "stdio"}),
                http: json!({"transport": "http"}),
                sse: Some(json!({"transport": "sse"})),
                variable: None,
                ..Dialect::typed()
            },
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
            User => Packaging::Bundle(Bundling {
                rival_manifests: &[],
                server_names: ServerNames::Kept,
                ..Bundling::by(Route::Registered(MANAGED))
            }),
            Project => Packaging::Unbundled(Unbundling {
                skill_names: SkillNames::Qualified,
                server_prefix: Some("plugin-"),
                ..Unbundling::PREFIXED
            }),
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let Installs { plugins } = document::read(&list(target))?;
        let plugins = plugins.into_iter().map(|Install { id, root, enabled, installed_at }| {
            let unreadable = || Installed::new(target, &id, Format::AgentPlugin, User, &root);
            let plugin = plugin_in(target, &root).unwrap_or_else(unreadable);
            plugin.called(&id).since(installed_at.as_deref()).enabled(enabled)
        });
        Ok(plugins.collect())
    }

    fn disabled(&self, _target: &Target) -> Result<Disabled> {
        Ok(Disabled::default())
    }

    fn off_switch(&self, _target: &Target, part: &Installed) -> Result<Option<Setting>> {
        Ok(Setting::in_entry(part))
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
        let Native::Folder(folder) = native else { return Err(native.refused(target)) };
        let row = json!({
            "id": params.name,
            "root": folder,
            "source": "local-path",
            "enabled": true,
            "installedAt": jiff::Timestamp::now(),
        });
        let file = list(target);
        let add = params.replaces.is_none().then(|| Edit::append(&file, &["plugins"], row));
        let version = (!file.exists()).then(|| Edit::set(&file, &["version"], json!(1)));
        Ok(version.into_iter().chain(add).map(Step::from).collect())
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let unlist = row_of(target, plugin)?
            .map(|row| Edit::remove_item(&list(target), &["plugins"], row).into());
        let is_managed = plugin.path().parent() == Some(&target.facts.root.join(MANAGED));
        Ok(unlist
            .into_iter()
            .chain(is_managed.then(|| Step::Remove(plugin.path().into())))
            .collect())
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Err(cannot_update(target, plugin))
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        let switch = |old: Value| {
            let mut new = old.clone();
            new["enabled"] = enabled.into();
            Edit::replace_item(&list(target), &["plugins"], old, new).into()
        };
        Ok(row_of(target, plugin)?.map(switch).into_iter().collect())
    }
}

/// The plugin's row as it is written, since an edit must keep the fields that amux does not know.
fn row_of(target: &Target, plugin: &Installed) -> Result<Option<Value>> {
    let content = document::read_value(&list(target))?;
    Ok(items(&content["plugins"]).find(|row| row["id"] == *plugin.handle).cloned())
}

fn list(target: &Target) -> PathBuf {
    target.facts.root.join("plugins/installed.json")
}
