//! Codex CLI. Its plugins come from marketplaces, and all its state is in `config.toml`.

use std::path::{Path, PathBuf};

use amux_model::Scope::User;
use amux_model::{Agent, Format, Result};
use async_trait::async_trait;

use super::{entry, first_install, marketplace_of, prepare_marketplace};
use crate::adapter::{Adapter, Facts, Native, Off, Wish};
use crate::document::{self, Edit, items, members};
use crate::installed::text;
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target, files};

pub(super) struct Codex;

#[async_trait]
impl Adapter for Codex {
    fn agent(&self) -> Agent {
        Agent::Codex
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("CODEX_HOME", ".codex");
        let skills = vec![(User, root.join("skills")), (User, host.home.join(".agents/skills"))];
        let user = [(User, root.join("config.toml"))];
        let configs = user.into_iter().chain(host.in_repository(&[".codex/config.toml"]));
        Facts {
            command: "codex",
            gate: Some("plugin"),
            skills: [skills, host.in_repository(&[".codex/skills", ".agents/skills"])].concat(),
            nests_skills: true,
            servers: configs
                .map(|(scope, f)| ServerFile::new(scope, f, &["mcp_servers"]))
                .collect(),
            dialect: Dialect { headers: "http_headers", variable: None, ..Dialect::untyped() },
            marketplaces: &[
                ".agents/plugins/marketplace.json",
                ".claude-plugin/marketplace.json",
                ".cursor-plugin/marketplace.json",
            ],
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let config = document::read(&config_file(at))?;
        let plugins = members(&config["plugins"]).filter_map(|(id, settings)| {
            let (name, marketplace) = id.split_once('@')?;
            let versions =
                files::children(&at.facts.root.join("plugins/cache").join(marketplace).join(name));
            let folder = versions.into_iter().max_by_key(|folder| files::created_at(folder))?;
            let version = Some(files::name_of(&folder)).filter(|version| version != "local");
            let plugin =
                entry(at, id, User, &folder).described_by(&serde_json::json!({"version": version}));
            Some(plugin.enabled(settings["enabled"] != false))
        });
        Ok(plugins.collect())
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let Native::Marketplace { plugin, marketplace, location } = native else {
            return Err(native.refused(at));
        };
        let id = format!("{plugin}@{marketplace}");
        // Codex does not make a home that `CODEX_HOME` names.
        let mut steps = Vec::from_iter(
            (!at.facts.root.exists()).then(|| Step::MakeFolder(at.facts.root.clone())),
        );
        steps.extend(prepare_marketplace(at, marketplace, location.as_deref(), "upgrade"));
        steps.push(first_install(
            at.run(["plugin", "add", &id]),
            at.run(["plugin", "remove", &id]),
            wish,
        ));
        Ok(steps)
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![at.run(["plugin", "remove", &plugin.handle]).into()])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let mut steps = Vec::from_iter(prepare_marketplace(
            at,
            marketplace_of(&plugin.handle),
            None,
            "upgrade",
        ));
        steps.push(at.run(["plugin", "add", &plugin.handle]).into());
        // Adding enables it.
        if !plugin.plugin.enabled {
            steps.extend(self.switch(at, plugin, false));
        }
        Ok(steps)
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        let keys = ["plugins", &plugin.handle, "enabled"];
        vec![Edit::set(&config_file(at), &keys, enabled.into()).into()]
    }

    fn turned_off(&self, at: &Target) -> Off {
        let config = document::peek(&config_file(at));
        let off = items(&config["skills"]["config"]).filter(|skill| skill["enabled"] == false);
        let off = off.filter_map(|skill| text(&skill["path"]).or_else(|| text(&skill["name"])));
        let folder_of = |skill: String| {
            skill.trim_end_matches("SKILL.md").trim_end_matches(['/', '\\']).to_owned()
        };
        let is_trusted = |(_, folder): (_, PathBuf)| {
            members(&config["projects"])
                .any(|(path, p)| Path::new(path) == folder && p["trust_level"] == "trusted")
        };
        let is_trusted = at.host.in_repository(&[""]).into_iter().any(is_trusted);
        let untrusted: &[Format] = if is_trusted { &[] } else { &[Format::McpServer] };
        Off { skills: off.map(folder_of).collect(), untrusted, ..Off::default() }
    }

    fn marketplace(&self, at: &Target, name: &str) -> Option<String> {
        let known = &document::peek(&config_file(at))["marketplaces"][name];
        super::location(&serde_json::json!({"url": known["source"], "ref": known["ref"]}))
    }
}

fn config_file(at: &Target) -> PathBuf {
    at.facts.root.join("config.toml")
}
