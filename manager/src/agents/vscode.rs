//! VS Code, which loads the plugin folders that its `chat.pluginLocations` setting names.

use std::path::PathBuf;

use amux_model::{Agent, Error, ErrorCode, Result, Scope};
use async_trait::async_trait;
use serde_json::json;

use crate::adapter::{Adapter, Facts, Native, Wish};
use crate::document::{self, Edit, members};
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target, portable};

const LOCATIONS: &str = "chat.pluginLocations";
const ALL_PLUGINS: &str = "chat.plugins.enabled";

pub(super) struct VsCode;

#[async_trait]
impl Adapter for VsCode {
    fn agent(&self) -> Agent {
        Agent::VsCode
    }

    fn facts(&self, host: &Host) -> Facts {
        let settings = if cfg!(target_os = "macos") {
            host.home.join("Library/Application Support")
        } else if cfg!(windows) {
            host.folder("APPDATA", "AppData/Roaming")
        } else {
            host.folder("XDG_CONFIG_HOME", ".config")
        };
        let root = settings.join("Code/User");
        Facts {
            command: "code",
            is_editor: true,
            skills: host.in_project(&[".github/skills"]),
            servers: vec![
                ServerFile::new(Scope::User, root.join("mcp.json"), &["servers"]),
                ServerFile::new(
                    Scope::Project,
                    host.project.join(".vscode/mcp.json"),
                    &["servers"],
                ),
            ],
            dialect: Dialect { variable: Some("${env:NAME}"), ..Dialect::default() },
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let settings = document::read(&settings(at))?;
        let plugins = members(&settings[LOCATIONS]).filter_map(|(location, is_on)| {
            let folder = at.host.resolve(location.as_ref(), &at.host.project);
            let plugin = portable::read_folder(at, &folder, Scope::User)?.called(location);
            Some(plugin.enabled(*is_on == true && settings[ALL_PLUGINS] != false))
        });
        Ok(plugins.collect())
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let Native::Folder(folder) = native else { return Err(native.refused(at)) };
        if wish.replaces.is_none() && document::read(&settings(at))?[ALL_PLUGINS] == false {
            let message = format!("VS Code loads no plugins while its `{ALL_PLUGINS}` is false");
            return Err(Error::new(ErrorCode::CapabilityError, message));
        }
        let add = Edit::set(&settings(at), &[LOCATIONS, &folder.to_string_lossy()], json!(true));
        Ok(wish.replaces.is_none().then(|| add.into()).into_iter().collect())
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let is_last = members(&document::read(&settings(at))?[LOCATIONS]).count() == 1;
        let keys = [LOCATIONS, &plugin.handle];
        Ok(vec![Edit::remove(&settings(at), &keys[..if is_last { 1 } else { 2 }]).into()])
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        vec![Edit::set(&settings(at), &[LOCATIONS, &plugin.handle], json!(enabled)).into()]
    }
}

fn settings(at: &Target) -> PathBuf {
    at.facts.root.join("settings.json")
}
