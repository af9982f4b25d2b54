//! Hermes. Its plugins are Python packages in a folder, enabled in `config.yaml`.
//!
//! Its own commands prompt, cannot pin a commit and drop comments, so amux uses the files.

use std::path::{Path, PathBuf};

use amux_model::Scope::User;
use amux_model::{Agent, Format, GitSource, Result};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{folders, from_git, manifest, strings};
use crate::adapter::{Adapter, Facts, Manifest, Native, Off, Wish};
use crate::document::{self, Edit, members};
use crate::installed::{Kind, Upstream, text};
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target, files};

pub(super) struct Hermes;

#[async_trait]
impl Adapter for Hermes {
    fn agent(&self) -> Agent {
        Agent::Hermes
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("HERMES_HOME", ".hermes");
        let config = root.join("config.yaml");
        Facts {
            command: "hermes",
            skills: vec![(User, root.join("skills"))],
            lent_skills: folders(host, &root, &document::peek(&config)["skills"]["external_dirs"]),
            nests_skills: true,
            has_hub: true,
            servers: vec![ServerFile::new(User, config.clone(), &["mcp_servers"])],
            dialect: Dialect { sse: Some(json!({"transport": "sse"})), ..Dialect::untyped() },
            copies_to: Some(root.join("plugins")),
            rewrites: vec![config],
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let switches = &document::read(&config_file(at))?["plugins"];
        let lists = |list: &str, key: &str| strings(&switches[list]).any(|name| name == key);
        let mut found = Vec::new();
        for top in files::children(&at.facts.root.join("plugins")) {
            // A folder without a manifest is a category.
            let is_category = plugin_yaml(&top).is_null();
            for folder in if is_category { files::children(&top) } else { vec![top.clone()] } {
                let manifest = plugin_yaml(&folder);
                let own = files::name_of(&folder);
                let key = match text(&manifest["name"]) {
                    _ if manifest.is_null() => continue,
                    _ if is_category => format!("{}/{own}", files::name_of(&top)),
                    name => name.unwrap_or(own),
                };
                let plugin = Installed::new(at, &key, Format::AgentPlugin, User, &folder)
                    .described_by(&manifest);
                let plugin = plugin.enabled(lists("enabled", &key) && !lists("disabled", &key));
                found.push(plugin.updated(cloned_from(&folder).map_or(Upstream::Local, from_git)));
            }
        }
        Ok(found)
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        match native {
            Native::Folder(_) if wish.replaces.is_some() => Ok(Vec::new()),
            Native::Folder(_) => Ok(enable(at, wish.name)),
            Native::Id { id, .. } => Ok(vec![at.run(["skills", "install", id, "--yes"]).into()]),
            _ => Err(native.refused(at)),
        }
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let mut steps = vec![Step::Remove(plugin.path().to_owned())];
        if plugin.kind == Kind::Skill {
            steps.push(Edit::remove(&hub_record(at), &["installed", &plugin.handle]).into());
        } else {
            steps.extend(
                ["enabled", "disabled"].iter().filter_map(|list| unlist(at, list, &plugin.handle)),
            );
        }
        Ok(steps)
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![match plugin.kind {
            Kind::Skill => at.run(["skills", "update", &plugin.handle]).into(),
            _ => at.run(["plugins", "update", &files::name_of(plugin.path())]).into(),
        }])
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        if enabled && plugin.kind == Kind::Native { enable(at, &plugin.handle) } else { Vec::new() }
    }

    fn turned_off(&self, at: &Target) -> Off {
        let skills = strings(&document::peek(&config_file(at))["skills"]["disabled"]).collect();
        Off { skills, ..Off::default() }
    }

    fn annotate_skills(&self, at: &Target, skills: &mut Vec<Installed>) {
        let folder = at.facts.root.join("skills");
        let (usage, hub) =
            (document::peek(&folder.join(".usage.json")), document::peek(&hub_record(at)));
        for skill in skills {
            let record = &usage[&skill.plugin.name];
            let is_own_work = record["created_by"] == "agent" || record["agent_created"] == true;
            if is_own_work || skill.path().starts_with(folder.join("auto")) {
                skill.plugin.mark_auto_generated();
            }
            let is_here = |(_, record): &(&String, &Value)| {
                text(&record["install_path"]).is_some_and(|path| folder.join(path) == skill.path())
            };
            if let Some((name, record)) = members(&hub["installed"]).find(is_here) {
                skill.handle.clone_from(name);
                skill.alias = text(&record["identifier"]);
                skill.upstream = Upstream::Agent(None);
            }
        }
    }

    fn loose_skills(&self, at: &Target) -> Vec<PathBuf> {
        let mut written = files::children(&at.facts.root.join("skills/auto"));
        written.retain(|file| file.is_file());
        written
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        manifest(&plugin_yaml(folder), Format::AgentPlugin)
    }
}

fn config_file(at: &Target) -> PathBuf {
    at.facts.root.join("config.yaml")
}

/// Hermes refuses to install a skill that is still in this record.
fn hub_record(at: &Target) -> PathBuf {
    at.facts.root.join("skills/.hub/lock.json")
}

fn plugin_yaml(folder: &Path) -> Value {
    let mut manifests =
        ["plugin.yaml", "plugin.yml"].iter().map(|name| document::peek(&folder.join(name)));
    manifests.find(Value::is_object).unwrap_or_default()
}

fn cloned_from(folder: &Path) -> Option<GitSource> {
    let config = fs_err::read_to_string(folder.join(".git/config")).ok()?;
    let url = config.lines().find_map(|line| line.trim().strip_prefix("url = "))?;
    Some(GitSource { url: url.to_owned(), ..GitSource::default() })
}

fn enable(at: &Target, name: &str) -> Vec<Step> {
    let list = Edit::append(&config_file(at), &["plugins", "enabled"], name.into());
    unlist(at, "disabled", name).into_iter().chain([list.into()]).collect()
}

fn unlist(at: &Target, list: &str, name: &str) -> Option<Step> {
    let is_listed =
        strings(&document::peek(&config_file(at))["plugins"][list]).any(|other| other == name);
    is_listed.then(|| Edit::remove_item(&config_file(at), &["plugins", list], name.into()).into())
}
