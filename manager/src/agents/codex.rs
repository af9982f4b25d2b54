//! Codex CLI. Its plugins come from marketplaces, and all its state is in `config.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::Scope::User;
use amux_model::{Format, Result, Scope};
use amux_package::Layout;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{Toggle, first_install, location, marketplace_plugin, with_marketplace};
use crate::document::{self, Edit};
use crate::files;
use crate::host::Host;
use crate::target::{
    Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer,
    Manifest, Marketplaces, Native, Override, Packaging, Route, ServerNames, ServerTable, Setting,
    Skills, Step, Target, Unbundling,
};

pub(super) struct Codex;

/// `config.toml`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    plugins: BTreeMap<String, Toggle>,
    marketplaces: BTreeMap<String, KnownMarketplace>,
    projects: BTreeMap<PathBuf, ProjectSettings>,
    skills: SkillSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct KnownMarketplace {
    source: Option<String>,
    r#ref: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProjectSettings {
    trust_level: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkillSettings {
    /// Each has a `path` or a `name`, and says whether that is `enabled`.
    config: Vec<Value>,
}

#[async_trait]
impl Adapter for Codex {
    fn executable(&self) -> Executable {
        Executable { name: "codex", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("CODEX_HOME", ".codex");
        let skills = vec![(User, root.join("skills")), (User, host.home.join(".agents/skills"))];
        let user = [(User, root.join("config.toml"))];
        let configs = user.into_iter().chain(host.in_repository(&[".codex/config.toml"]));
        Facts {
            required_subcommand: Some("plugin"),
            skills: Skills::nested(
                [skills, host.in_repository(&[".codex/skills", ".agents/skills"])].concat(),
            ),
            servers: configs
                .map(|(scope, file)| ServerTable::new(scope, file, &["mcp_servers"]))
                .collect(),
            dialect: Dialect { headers: "http_headers", variable: None, ..Dialect::untyped() },
            script_folders: Vec::new(),
            installer: Installer {
                asks_about_hooks: true,
                marketplaces: Some(Marketplaces {
                    manifests: &[
                        ".agents/plugins/marketplace.json",
                        ".claude-plugin/marketplace.json",
                        ".cursor-plugin/marketplace.json",
                    ],
                    refresh_reinstalls: true,
                    takes_branch: true,
                    locate: marketplace,
                    accepts: |_, _| true,
                }),
                ..Installer::LOCAL
            },
            project_default: None,
            drops_comments_in: Vec::new(),
            locks: Vec::new(),
            root,
        }
    }

    fn packaging(&self, scope: Scope) -> Packaging {
        match scope {
            User => Packaging::Bundle(Bundling {
                server_names: ServerNames::PrefixedUnless(Layout::Codex),
                always_own_dialect: true,
                ..Bundling::by(Route::Marketplace)
            }),
            Scope::Project => Packaging::Unbundled(Unbundling {
                overrides: |target, name, _| {
                    let file = target.host.project.join(".codex/config.toml");
                    let keys = ["plugins", &Override::users_id(name)];
                    Ok(vec![Override::new(file, &keys, json!({"enabled": false}))])
                },
                ..Unbundling::PREFIXED
            }),
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let plugins = config(target)?.plugins.into_iter().filter_map(|(id, toggle)| {
            let (name, marketplace) = id.split_once('@')?;
            let cache = target.facts.root.join("plugins/cache").join(marketplace).join(name);
            let folder =
                files::children(&cache).into_iter().max_by_key(|it| files::created_at(it))?;
            let version = Some(files::name_of(&folder)).filter(|version| version != "local");
            let plugin = marketplace_plugin(target, &id, User, &folder);
            Some(plugin.at_version(version.as_deref()).enabled(toggle.is_on()))
        });
        Ok(plugins.collect())
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let Config { skills, projects, .. } = config(target)?;
        let off =
            skills.config.into_iter().filter(|rule| rule["enabled"] == false).filter_map(|rule| {
                let skill = rule["path"].as_str().or(rule["name"].as_str())?;
                let folder = skill.trim_end_matches("SKILL.md").trim_end_matches(['/', '\\']);
                Some(
                    skill_switch(target, rule.clone()).switches_off(Format::SkillDirectory, folder),
                )
            });
        let is_trusted = target.host.in_repository(&[""]).iter().any(|(_, folder)| {
            projects.get(folder).is_some_and(|project| project.trust_level == "trusted")
        });
        let untrusted: &[Format] = if is_trusted { &[] } else { &[Format::McpServer] };
        Ok(Disabled { switches: off.collect(), untrusted, ..Disabled::default() })
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        let rule = || json!({"path": part.path().join("SKILL.md"), "enabled": false});
        Ok(Setting::in_entry(part).or_else(|| Some(skill_switch(target, rule()))))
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
        let id = format!("{plugin}@{marketplace}");
        let run = |verb| target.run(["plugin", verb, &id]);
        let add = first_install(run("add"), run("remove"), params);
        with_marketplace(target, &id, location.as_deref(), "upgrade", add)
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![target.run(["plugin", "remove", &plugin.handle]).into()])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let add = target.run(["plugin", "add", &plugin.handle]);
        let mut steps = with_marketplace(target, &plugin.handle, None, "upgrade", add)?;
        // Adding enables it.
        if !plugin.plugin.enabled {
            steps.extend(self.switch(target, plugin, false)?);
        }
        Ok(steps)
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        let keys = ["plugins", &plugin.handle, "enabled"];
        Ok(vec![Edit::set(&config_file(target), &keys, enabled.into()).into()])
    }
}

fn marketplace(target: &Target, name: &str) -> Result<Option<String>> {
    let known = config(target)?.marketplaces.remove(name).unwrap_or_default();
    Ok(known.source.map(|source| location(&source, known.r#ref.as_deref())))
}

fn skill_switch(target: &Target, rule: Value) -> Setting {
    Setting::item(&config_file(target), &["skills", "config"], rule)
}

fn config(target: &Target) -> Result<Config> {
    document::read(&config_file(target))
}

fn config_file(target: &Target) -> PathBuf {
    target.facts.root.join("config.toml")
}
