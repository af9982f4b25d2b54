//! Kimi Code. Only its interactive screen installs plugins, so amux edits its list of them.

use std::path::PathBuf;

use amux_model::{Agent, Format, Result, Scope};
use async_trait::async_trait;
use serde_json::{Value, json};

use crate::adapter::{Adapter, Facts, Native, Wish};
use crate::document::{self, Edit, items};
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target, portable};

pub(super) struct Kimi;

#[async_trait]
impl Adapter for Kimi {
    fn agent(&self) -> Agent {
        Agent::Kimi
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("KIMI_CODE_HOME", ".kimi-code");
        let folders =
            [(Scope::User, root.clone()), (Scope::Project, host.project.join(".kimi-code"))];
        Facts {
            command: "kimi",
            skills: folders.iter().map(|(scope, folder)| (*scope, folder.join("skills"))).collect(),
            servers: folders
                .map(|(scope, at)| ServerFile::new(scope, at.join("mcp.json"), &["mcpServers"]))
                .into(),
            dialect: Dialect {
                stdio: json!({"transport": "stdio"}),
                http: json!({"transport": "http"}),
                sse: Some(json!({"transport": "sse"})),
                variable: None,
                ..Dialect::default()
            },
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let list = document::read(&list(at))?;
        let plugins = items(&list["plugins"]).filter_map(|row| {
            let (id, folder) = (row["id"].as_str()?, row["root"].as_str()?.as_ref());
            let unreadable = || Installed::new(at, id, Format::AgentPlugin, Scope::User, folder);
            let plugin = portable::read_folder(at, folder, Scope::User).unwrap_or_else(unreadable);
            Some(plugin.called(id).since(&row["installedAt"]).enabled(row["enabled"] == true))
        });
        Ok(plugins.collect())
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let Native::Folder(folder) = native else { return Err(native.refused(at)) };
        let row = json!({
            "id": wish.name,
            "root": folder,
            "source": "local-path",
            "enabled": true,
            "installedAt": jiff::Timestamp::now(),
        });
        let add = wish.replaces.is_none().then(|| Edit::append(&list(at), &["plugins"], row));
        let version = (!list(at).exists()).then(|| Edit::set(&list(at), &["version"], json!(1)));
        Ok(version.into_iter().chain(add).map(Step::from).collect())
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let unlist =
            row_of(at, plugin).map(|row| Edit::remove_item(&list(at), &["plugins"], row).into());
        let is_managed = plugin.path().parent() == Some(&at.facts.root.join("plugins/managed"));
        Ok(unlist
            .into_iter()
            .chain(is_managed.then(|| Step::Remove(plugin.path().into())))
            .collect())
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        let Some(mut row) = row_of(at, plugin) else { return Vec::new() };
        let unlist = Edit::remove_item(&list(at), &["plugins"], row.clone());
        row["enabled"] = json!(enabled);
        vec![unlist.into(), Edit::append(&list(at), &["plugins"], row).into()]
    }
}

fn row_of(at: &Target, plugin: &Installed) -> Option<Value> {
    items(&document::peek(&list(at))["plugins"]).find(|row| row["id"] == *plugin.handle).cloned()
}

fn list(at: &Target) -> PathBuf {
    at.facts.root.join("plugins/installed.json")
}
