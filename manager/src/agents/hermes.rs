//! Hermes. Its plugins are Python packages in a folder, enabled in `config.yaml`.
//!
//! Its own commands prompt, cannot pin a commit and drop comments, so amux uses the files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use amux_model::Scope::User;
use amux_model::{Format, GitSource, Result, Scope, Source};
use amux_package::Package;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{Names, code, toggle};
use crate::document::{self, Edit, items, members};
use crate::files;
use crate::host::Host;
use crate::source::Origin;
use crate::target::{
    About, Adapter, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer,
    Kind, Manifest, Native, OffSwitch, Packaging, ServerTable, Setting, Skills, Step, Target,
    Unbundling, Upstream,
};

const SKILLS_OFF: [&str; 2] = ["skills", "disabled"];

pub(super) struct Hermes;

/// `config.yaml`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    plugins: PluginLists,
    skills: SkillSettings,
    mcp_servers: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PluginLists {
    enabled: Names,
    disabled: Names,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkillSettings {
    disabled: Names,
    external_dirs: Names,
}

/// A skill's entry in `.usage.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    created_by: String,
    agent_created: bool,
}

/// The hub's `lock.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct HubLock {
    installed: BTreeMap<String, HubSkill>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HubSkill {
    install_path: Option<PathBuf>,
    identifier: Option<String>,
}

/// `plugin.yaml`.
#[derive(Deserialize)]
struct PluginYaml {
    #[serde(flatten)]
    about: About,
    /// Names, or tables with a `name`.
    #[serde(default)]
    requires_env: Value,
    #[serde(default)]
    python_dependencies: Value,
}

#[async_trait]
impl Adapter for Hermes {
    fn executable(&self) -> Executable {
        Executable { name: "hermes", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = active_profile(host.folder("HERMES_HOME", ".hermes"));
        let file = root.join("config.yaml");
        // A broken file is reported as soon as anything is listed.
        let config: Config = document::read(&file).unwrap_or_default();
        Facts {
            required_subcommand: None,
            skills: Skills {
                needs_names: false,
                folders: vec![(User, root.join("skills"))],
                external: config.skills.external_dirs.folders(host, &root),
                is_nested: true,
                single_files: Some(root.join("skills/auto")),
                refine: Some(mark_own_and_hub_skills),
            },
            servers: vec![ServerTable::new(User, file.clone(), &["mcp_servers"])],
            dialect: Dialect { sse: Some(json!({"transport": "sse"})), ..Dialect::untyped() },
            script_folders: Vec::new(),
            installer: Installer {
                has_hub: true,
                copies_to: Some(root.join("plugins")),
                ..Installer::LOCAL
            },
            project_default: None,
            drops_comments_in: vec![file],
            locks: Vec::new(),
            root,
        }
    }

    fn packaging(&self, _scope: Scope) -> Packaging {
        Packaging::Unbundled(Unbundling { server_fields, ..Unbundling::PREFIXED })
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let lists = config(target)?.plugins;
        let mut found = Vec::new();
        for top in files::children(&target.facts.root.join("plugins")) {
            // A folder without a manifest is a category.
            let is_category = plugin_yaml(&top).is_none();
            for folder in if is_category { files::children(&top) } else { vec![top.clone()] } {
                let Some(PluginYaml { about, .. }) = plugin_yaml(&folder) else { continue };
                let own = files::name_of(&folder);
                let key = if is_category {
                    format!("{}/{own}", files::name_of(&top))
                } else {
                    about.name.clone().unwrap_or(own)
                };
                let plugin = Installed::new(target, &key, Format::AgentPlugin, User, &folder)
                    .described_by(&about)
                    .enabled(lists.enabled.has(&key) && !lists.disabled.has(&key));
                found
                    .push(plugin.with_upstream(
                        cloned_from(&folder).map_or(Upstream::Local, Upstream::git),
                    ));
            }
        }
        Ok(found)
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let (Config { skills, mcp_servers, .. }, file) = (config(target)?, config_file(target));
        // It reads a word in quotes as a switch too.
        let is_off =
            |word: &str| ["false", "no", "off", "0"].contains(&&*word.trim().to_lowercase());
        let off =
            members(&mcp_servers).filter(|(_, it)| it["enabled"].as_str().is_some_and(is_off));
        let servers = off.map(|(name, _)| {
            toggle(&file, &["mcp_servers".to_owned()], name).switches_off(Format::McpServer, name)
        });
        let skills =
            OffSwitch::list(Format::SkillDirectory, &file, &SKILLS_OFF, &skills.disabled.0);
        Ok(servers.chain(skills).collect::<Vec<_>>().into())
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        let skill = || Setting::item(&config_file(target), &SKILLS_OFF, &*part.plugin.name);
        Ok(Setting::in_entry(part).or_else(|| Some(skill())))
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let PluginYaml { about, requires_env, python_dependencies } = plugin_yaml(folder)?;
        let needs = items(&requires_env).filter_map(|it| it.get("name").unwrap_or(it).as_str());
        let needs = needs.map(str::to_owned).collect();
        let name = about.name?;
        let caveats =
            Vec::from_iter(python_packages(folder, &python_dependencies).map(|packages| {
                format!(
                    "{name} needs the Python packages {packages}, which amux does not install; newer \
                 versions of Hermes do on `hermes plugins enable {name}`"
                )
            }));
        Some(Manifest { needs, caveats, ..code(name, about.version, Format::AgentPlugin) })
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        match native {
            Native::Folder(_) if params.replaces.is_some() => Ok(Vec::new()),
            Native::Folder(_) => enable(target, params.name),
            Native::Id { id, .. } => {
                Ok(vec![target.run(["skills", "install", id, "--yes"]).into()])
            }
            _ => Err(native.refused(target)),
        }
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let mut steps = vec![Step::Remove(plugin.path().to_owned())];
        if matches!(plugin.kind, Kind::Skill) {
            steps.push(Edit::remove(&hub_lock(target), &["installed", &plugin.handle]).into());
        } else {
            let lists = config(target)?.plugins;
            steps.extend(unlist(target, "enabled", &lists.enabled, &plugin.handle));
            steps.extend(unlist(target, "disabled", &lists.disabled, &plugin.handle));
        }
        Ok(steps)
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![match plugin.kind {
            Kind::Skill => target.run(["skills", "update", &plugin.handle]).into(),
            _ => target.run(["plugins", "update", &files::name_of(plugin.path())]).into(),
        }])
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        if enabled {
            return enable(target, &plugin.handle);
        }
        Setting::item(&config_file(target), &["plugins", "disabled"], &*plugin.handle).set(target)
    }
}

fn mark_own_and_hub_skills(target: &Target, skills: &mut Vec<Installed>) -> Result<()> {
    let folder = target.facts.root.join("skills");
    let usage: BTreeMap<String, Usage> = document::read(&folder.join(".usage.json"))?;
    let hub: HubLock = document::read(&hub_lock(target))?;
    for skill in skills {
        let usage = usage.get(&skill.plugin.name);
        let is_own_work = usage.is_some_and(|it| it.created_by == "agent" || it.agent_created);
        if is_own_work || skill.path().starts_with(folder.join("auto")) {
            skill.plugin.mark_auto_generated();
        }
        let is_here = |(_, it): &(&String, &HubSkill)| {
            it.install_path.as_ref().is_some_and(|path| folder.join(path) == skill.path())
        };
        if let Some((name, HubSkill { identifier, .. })) = hub.installed.iter().find(is_here) {
            let origin = identifier
                .clone()
                .map(|identifier| Origin::Source(Source::HermesSkill { identifier }));
            skill.handle.clone_from(name);
            skill.alias.clone_from(identifier);
            (skill.copy, skill.upstream) = (None, origin.map_or(Upstream::Hidden, Upstream::Known));
        }
    }
    Ok(())
}

fn config(target: &Target) -> Result<Config> {
    document::read(&config_file(target))
}

fn config_file(target: &Target) -> PathBuf {
    target.facts.root.join("config.yaml")
}

/// Hermes refuses to install a skill that is still in this record.
fn hub_lock(target: &Target) -> PathBuf {
    target.facts.root.join("skills/.hub/lock.json")
}

fn plugin_yaml(folder: &Path) -> Option<PluginYaml> {
    ["plugin.yaml", "plugin.yml"]
        .iter()
        .find_map(|name| document::read_manifest(&folder.join(name)))
}

/// The packages that the plugin in `folder` needs, from its `plugin.yaml` and its `pyproject.toml`.
fn python_packages(folder: &Path, declared: &Value) -> Option<String> {
    let project: Value =
        document::read_manifest(&folder.join("pyproject.toml")).unwrap_or_default();
    let packages = items(declared).chain(items(&project["project"]["dependencies"]));
    let packages: BTreeSet<_> = packages.filter_map(Value::as_str).collect();
    (!packages.is_empty()).then(|| Vec::from_iter(packages).join(", "))
}

/// With `trust: untrusted`, Hermes asks before each tool that may write. A package may ask for
/// that and for a time limit, but never for more trust, so no update lifts it from `present`.
fn server_fields(package: &Package, server: &str, present: &Value) -> Value {
    let mut fields = Value::Null;
    if present["trust"] == "untrusted" {
        fields["trust"] = "untrusted".into();
    }
    for manifest in &package.manifests {
        let asked = &manifest.fields["extensions"]["com.nousresearch.hermes"]["servers"][server];
        if asked.get("trust").is_some_and(|trust| trust != "full") {
            fields["trust"] = "untrusted".into();
        }
        if asked["timeout"].as_f64().is_some_and(|seconds| seconds > 0.0) {
            fields["timeout"] = asked["timeout"].clone();
        }
    }
    fields
}

fn cloned_from(folder: &Path) -> Option<GitSource> {
    let config = fs_err::read_to_string(folder.join(".git/config")).ok()?;
    let url = config.lines().find_map(|line| line.trim().strip_prefix("url = "))?;
    Some(GitSource { url: url.to_owned(), ..GitSource::default() })
}

fn enable(target: &Target, name: &str) -> Result<Vec<Step>> {
    let list = Edit::append(&config_file(target), &["plugins", "enabled"], name.into());
    let unlist = unlist(target, "disabled", &config(target)?.plugins.disabled, name);
    Ok(unlist.into_iter().chain([list.into()]).collect())
}

fn unlist(target: &Target, key: &str, list: &Names, name: &str) -> Option<Step> {
    let edit = Edit::remove_item(&config_file(target), &["plugins", key], name.into());
    list.has(name).then(|| if key == "disabled" { edit.pruning() } else { edit }.into())
}

/// After `hermes profile use NAME`, it reads only that profile's folder.
fn active_profile(home: PathBuf) -> PathBuf {
    let name = fs_err::read_to_string(home.join("active_profile")).unwrap_or_default();
    let profile = files::plain_name(name.trim()).map(|name| home.join("profiles").join(name));
    profile.ok().filter(|folder| folder.is_dir()).unwrap_or(home)
}
