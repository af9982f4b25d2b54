//! Grok Build.
//!
//! amux puts plugins in the folders that Grok documents for that, because `grok plugin update`
//! leaves a plugin that was installed from a folder as it is.

use std::path::PathBuf;

use amux_model::{Agent, Format, Result, Scope};
use async_trait::async_trait;
use serde_json::{Value, json};

use crate::adapter::{Adapter, Facts, Native, Wish};
use crate::document::{self, Edit, items};
use crate::installed::Upstream;
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target, files, portable};

const ENABLED: [&str; 2] = ["plugins", "enabled"];

pub(super) struct Grok;

#[async_trait]
impl Adapter for Grok {
    fn agent(&self) -> Agent {
        Agent::Grok
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("GROK_HOME", ".grok");
        let project = host.project.join(".grok");
        let servers = |scope, folder: &PathBuf| {
            ServerFile::new(scope, folder.join("config.toml"), &["mcp_servers"])
        };
        Facts {
            command: "grok",
            // Another program of this name has no plugins.
            gate: Some("plugin"),
            skills: vec![
                (Scope::User, root.join("skills")),
                (Scope::Project, project.join("skills")),
            ],
            servers: vec![servers(Scope::User, &root), servers(Scope::Project, &project)],
            dialect: Dialect { sse: Some(json!({"type": "sse"})), ..Dialect::untyped() },
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let listed = at.ask(&["plugin", "list", "--json"]).await?.stdout;
        let listed: Value = serde_json::from_str(&listed).map_err(amux_model::Error::plugin)?;
        let installed = items(&listed).filter_map(|row| {
            let (name, path) = (row["name"].as_str()?, row["path"].as_str()?);
            let plugin = Installed::new(at, name, Format::AgentPlugin, Scope::User, path.as_ref());
            Some(plugin.described_by(row).updated(Upstream::Agent(None)))
        });
        let placed = files::children(&at.facts.root.join("plugins")).into_iter();
        let placed = placed.filter_map(|folder| portable::read_folder(at, &folder, Scope::User));
        let settings = document::read(&settings(at))?;
        let is_in = |list: &str, name: &str| {
            let ids = items(&settings["plugins"][list]).filter_map(Value::as_str);
            ids.into_iter().any(|id| id.rsplit('/').next() == Some(name))
        };
        let all = installed.chain(placed).map(|plugin| {
            let is_on = is_in("enabled", &plugin.handle) && !is_in("disabled", &plugin.handle);
            plugin.enabled(is_on)
        });
        Ok(all.collect())
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        match native {
            Native::Folder(_) if wish.replaces.is_some() => Ok(Vec::new()),
            Native::Folder(_) => Ok(enable(at, wish.name)),
            other => Err(other.refused(at)),
        }
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let removal = if plugin.upstream == Upstream::Local {
            Step::Remove(plugin.path().to_owned())
        } else {
            at.run(["plugin", "uninstall", "--keep-data", "--", &plugin.handle]).into()
        };
        Ok(vec![removal, Edit::remove_item(&settings(at), &ENABLED, json!(plugin.handle)).into()])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![at.run(["plugin", "update", "--", &plugin.handle]).into()])
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        if enabled { enable(at, &plugin.handle) } else { Vec::new() }
    }
}

fn enable(at: &Target, name: &str) -> Vec<Step> {
    vec![
        Edit::remove_item(&settings(at), &["plugins", "disabled"], json!(name)).into(),
        Edit::append(&settings(at), &ENABLED, json!(name)).into(),
    ]
}

fn settings(at: &Target) -> PathBuf {
    at.facts.root.join("config.toml")
}
