//! VS Code, which loads the plugin folders that its `chat.pluginLocations` setting names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Error, ErrorCode, Result, Scope};
use async_trait::async_trait;
use serde::Deserialize;

use super::common::{Switch, cannot_update, editor_settings, plugin_in};
use crate::document::{self, Edit};
use crate::host::Host;
use crate::target::{
    Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer,
    Manifest, Native, Packaging, Route, ServerTable, Setting, SkillNames, Skills, Step, Target,
    Unbundling,
};

const LOCATIONS: &str = "chat.pluginLocations";

pub(super) struct VsCode;

/// `settings.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    #[serde(rename = "chat.pluginLocations")]
    locations: BTreeMap<String, Switch>,
    #[serde(rename = "chat.plugins.enabled")]
    loads_plugins: Option<bool>,
}

#[async_trait]
impl Adapter for VsCode {
    fn executable(&self) -> Executable {
        Executable { name: "code", is_editor: true }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = editor_settings(host).join("Code/User");
        Facts {
            required_subcommand: None,
            skills: Skills::flat(host.in_project(&[".github/skills"])),
            servers: vec![
                ServerTable::new(User, root.join("mcp.json"), &["servers"]),
                ServerTable::new(Project, host.project.join(".vscode/mcp.json"), &["servers"]),
            ],
            dialect: Dialect { variable: Some("${env:NAME}"), ..Dialect::typed() },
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
            User => Packaging::Bundle(Bundling::by(Route::Installer)),
            Project => Packaging::Unbundled(Unbundling {
                skill_names: SkillNames::Bare,
                loads_both: |_, package| !package.servers.is_empty(),
                ..Unbundling::PREFIXED
            }),
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let Settings { locations, loads_plugins } = settings(target)?;
        let plugins = locations.iter().filter_map(|(location, switch)| {
            let folder = target.host.resolve(location.as_ref(), &target.host.project);
            let plugin = plugin_in(target, &folder)?.called(location);
            let ban = Setting::value(&settings_file(target), &["chat.plugins.enabled"], false);
            let ban = (loads_plugins == Some(false)).then_some((ban, false));
            Some(plugin.enabled(switch.get() == Some(true)).overruled(ban))
        });
        Ok(plugins.collect())
    }

    fn disabled(&self, _target: &Target) -> Result<Disabled> {
        Ok(Disabled::default())
    }

    fn off_switch(&self, _target: &Target, _part: &Installed) -> Result<Option<Setting>> {
        Ok(None)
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
        if params.replaces.is_some() {
            return Ok(Vec::new());
        }
        if settings(target)?.loads_plugins == Some(false) {
            let message = "VS Code loads no plugins while its `chat.plugins.enabled` is false";
            return Err(Error::new(ErrorCode::CapabilityError, message));
        }
        Ok(vec![set_location(target, &folder.to_string_lossy(), true)])
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let is_last = settings(target)?.locations.len() == 1;
        let keys = [LOCATIONS, &plugin.handle];
        Ok(vec![Edit::remove(&settings_file(target), &keys[..if is_last { 1 } else { 2 }]).into()])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Err(cannot_update(target, plugin))
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        Ok(vec![set_location(target, &plugin.handle, enabled)])
    }
}

fn set_location(target: &Target, location: &str, enabled: bool) -> Step {
    Edit::set(&settings_file(target), &[LOCATIONS, location], enabled.into()).into()
}

fn settings(target: &Target) -> Result<Settings> {
    document::read(&settings_file(target))
}

fn settings_file(target: &Target) -> PathBuf {
    target.facts.root.join("settings.json")
}
