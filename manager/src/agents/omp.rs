//! omp (oh-my-pi). Its plugins are npm packages, and entries of marketplaces.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Format, Result, Scope, Source};
use amux_package::PluginSource;
use async_trait::async_trait;
use serde::Deserialize;

use super::common::{
    Names, PackageJson, Toggle, first_install, git_spec, marketplace_plugin, parse_git_spec,
    switch_by, with_marketplace, with_npm_settings,
};
use crate::document;
use crate::host::Host;
use crate::source::{Origin, versioned};
use crate::target::{
    Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer,
    Kind, Manifest, Marketplaces, Native, OffSwitch, Packaging, Route, Run, ServerNames,
    ServerTable, Setting, SkillNames, Skills, Step, Target, Unbundling, Upstream,
};

const SERVERS_OFF: &str = "disabledServers";
const SKILLS_OFF: [&str; 2] = ["skills", "ignoredSkills"];
/// A list of `KIND:NAME`.
const EXTENSIONS_OFF: &str = "disabledExtensions";
const SCRIPT: &str = "extension-module";

pub(super) struct Omp;

/// `installed_plugins.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Installs {
    plugins: BTreeMap<String, Vec<Record>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    install_path: PathBuf,
    version: Option<String>,
    installed_at: Option<String>,
    enabled: Option<bool>,
}

/// The `package.json` that lists its npm plugins.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Packages {
    dependencies: BTreeMap<String, String>,
}

/// `omp-plugins.lock.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Lock {
    plugins: BTreeMap<String, Toggle>,
}

/// `marketplaces.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct KnownMarketplaces {
    marketplaces: Vec<KnownMarketplace>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KnownMarketplace {
    name: String,
    source_uri: Option<String>,
}

/// `config.yml` and `mcp.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    disabled_servers: Names,
    disabled_extensions: Names,
    skills: SkillSettings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SkillSettings {
    ignored_skills: Names,
}

#[async_trait]
impl Adapter for Omp {
    fn executable(&self) -> Executable {
        Executable { name: "omp", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.home.join(host.variable("PI_CONFIG_DIR").unwrap_or(".omp".as_ref()));
        let agent = host.folder("PI_CODING_AGENT_DIR", &root.join("agent").to_string_lossy());
        let skills = vec![(User, agent.join("skills")), (User, host.home.join(".agents/skills"))];
        let project_skills =
            [".omp/skills", ".agents/skills", ".claude/skills", ".codex/skills", ".github/skills"];
        Facts {
            required_subcommand: None,
            skills: Skills::flat([skills, host.in_project(&project_skills)].concat()),
            servers: vec![
                ServerTable::new(User, agent.join("mcp.json"), &["mcpServers"]),
                ServerTable::new(Project, host.project.join(".omp/mcp.json"), &["mcpServers"]),
            ],
            dialect: Dialect::typed(),
            script_folders: vec![
                (User, agent.join("extensions")),
                (Project, host.project.join(".omp/extensions")),
            ],
            installer: Installer {
                marketplaces: Some(Marketplaces {
                    manifests: &[".claude-plugin/marketplace.json"],
                    refresh_reinstalls: false,
                    takes_branch: false,
                    locate: marketplace,
                    accepts: |_, entry| {
                        matches!(
                            entry.source,
                            PluginSource::Folder(_) | PluginSource::Remote(Source::Git(_))
                        )
                    },
                }),
                project_formats: &[Format::AgentPlugin],
                clones: true,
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
                server_names: ServerNames::Kept,
                ..Bundling::by(Route::Marketplace)
            }),
            Project => Packaging::Unbundled(Unbundling {
                skill_names: SkillNames::Bare,
                server_prefix: Some(""),
                // It keeps the user's skill of the same name too, as `NAME/SKILL`.
                loads_both: |_, package| !package.skills.is_empty(),
                ..Unbundling::PREFIXED
            }),
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let plugins = target.facts.root.join("plugins");
        let projects = Some(target.host.project.join(".omp/plugins")).filter(|it| *it != plugins);
        let mut found = Vec::new();
        for (scope, folder) in
            [(User, plugins.clone())].into_iter().chain(projects.map(|it| (Project, it)))
        {
            let installs: Installs = document::read(&folder.join("installed_plugins.json"))?;
            for (id, installs) in installs.plugins {
                found.extend(installs.iter().map(|install| {
                    marketplace_plugin(target, &id, scope, &install.install_path)
                        .at_version(install.version.as_deref())
                        .since(install.installed_at.as_deref())
                        .enabled(install.enabled != Some(false))
                }));
            }
        }
        let Packages { dependencies } = document::read(&plugins.join("package.json"))?;
        let Lock { plugins: toggles } = document::read(&plugins.join("omp-plugins.lock.json"))?;
        let linked = toggles.keys().filter(|name| !dependencies.contains_key(*name));
        for name in dependencies.keys().chain(linked) {
            let folder = plugins.join("node_modules").join(name);
            // A marketplace's plugins are linked here too.
            let real = fs_err::canonicalize(&folder).ok();
            if real.is_none() || found.iter().any(|it| fs_err::canonicalize(it.path()).ok() == real)
            {
                continue;
            }
            let upstream = match dependencies.get(name) {
                Some(spec) if spec.starts_with("git") => {
                    Upstream::git(parse_git_spec(spec.trim_start_matches("git+"), '#'))
                }
                Some(spec) if !spec.contains([':', '/']) => Upstream::npm(name),
                _ => Upstream::Local,
            };
            let plugin = Installed::new(target, name, Format::NpmPackage, User, &folder)
                .described_by(&PackageJson::of(&folder).about)
                .enabled(toggles.get(name).is_none_or(Toggle::is_on));
            found.push(plugin.with_upstream(upstream));
        }
        Ok(found)
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let file = &target.server_table(User)?.file;
        let servers = document::read::<Settings>(file)?.disabled_servers;
        let mut switches = OffSwitch::list(Format::McpServer, file, &[SERVERS_OFF], &servers.0);
        for scope in [User, Project] {
            let file = &config_file(target, scope)?;
            let Settings { skills, disabled_extensions, .. } = document::read(file)?;
            switches.extend(OffSwitch::list(
                Format::SkillDirectory,
                file,
                &SKILLS_OFF,
                &skills.ignored_skills.0,
            ));
            for id in &disabled_extensions.0 {
                let setting = Setting::item(file, &[EXTENSIONS_OFF], &**id);
                match id.split_once(':') {
                    Some(("skill", name)) => {
                        switches.push(setting.switches_off(Format::SkillDirectory, name));
                    }
                    Some((SCRIPT, name)) => switches.extend(["", ".ts", ".js"].map(|ending| {
                        setting
                            .clone()
                            .switches_off(Format::ExtensionTs, &format!("{name}{ending}"))
                    })),
                    _ => {}
                }
            }
        }
        Ok(switches.into())
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        let (keys, name) = match part.kind {
            Kind::Server { .. } => {
                let file = &target.server_table(User)?.file;
                return Ok(Some(Setting::item(file, &[SERVERS_OFF], &*part.handle)));
            }
            Kind::Skill => (&SKILLS_OFF[..], part.plugin.name.clone()),
            _ => {
                let name = part.handle.trim_end_matches(".ts").trim_end_matches(".js");
                (&[EXTENSIONS_OFF][..], format!("{SCRIPT}:{name}"))
            }
        };
        // A project's list takes the place of the user's, so amux starts none there.
        let own = Setting::item(&config_file(target, part.plugin.scope)?, keys, &*name);
        let has_list = !document::at(&document::read_value(&own.file)?, &own.keys).is_null();
        Ok(Some(if has_list {
            own
        } else {
            Setting::item(&config_file(target, User)?, keys, name)
        }))
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let package = PackageJson::of(folder);
        let is_own = package.field("omp").is_object() || package.field("pi").is_object();
        package.into_manifest().filter(|_| is_own)
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        let spec = match native {
            Native::Npm { package, version, .. } => versioned(package, version.as_deref()),
            Native::Git(source) => format!("git+{}", git_spec(source, '#')),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            Native::Marketplace { plugin, marketplace, location } => {
                let id = format!("{plugin}@{marketplace}");
                let run =
                    |verb| target.run(["plugin", verb, &id, "--scope", params.scope.as_str()]);
                let verb = if params.replaces.is_some() { "upgrade" } else { "install" };
                let install = first_install(run(verb), run("uninstall"), params);
                return with_marketplace(target, &id, location.as_deref(), "update", install);
            }
            Native::Id { .. } => return Err(native.refused(target)),
        };
        let install = with_npm_settings(
            target.run(["plugin", "install", &spec]),
            Some(native),
            params.runs_scripts,
        );
        Ok(vec![
            first_install(install, target.run(["plugin", "uninstall", params.name]), params).into(),
        ])
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![command(target, "uninstall", plugin).into()])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        if let Upstream::Known(Origin::Source(Source::Git(source))) = &plugin.upstream {
            let params = InstallParams {
                name: &plugin.handle,
                scope: User,
                replaces: Some(plugin),
                runs_scripts: false,
            };
            return self.install(target, &Native::Git(source.clone()), &params);
        }
        with_marketplace(target, &plugin.handle, None, "update", command(target, "upgrade", plugin))
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        Ok(switch_by(enabled, |verb| command(target, verb, plugin)))
    }
}

fn marketplace(target: &Target, name: &str) -> Result<Option<String>> {
    let known: KnownMarketplaces = document::read(&target.facts.root.join("marketplaces.json"))?;
    let known = known.marketplaces.into_iter().find(|known| known.name == name);
    Ok(known.and_then(|known| known.source_uri).map(|uri| amux_fetch::git::expand(&uri)))
}

/// It reads `config.yaml` where there is no `config.yml`.
fn config_file(target: &Target, scope: Scope) -> Result<PathBuf> {
    let servers = &target.server_table(scope)?.file;
    let [usual, other] = ["config.yml", "config.yaml"].map(|name| servers.with_file_name(name));
    Ok(if scope == User && !usual.exists() && other.exists() { other } else { usual })
}

/// Only a marketplace's plugins have a scope.
fn command(target: &Target, verb: &str, plugin: &Installed) -> Run {
    let scope = ["--scope", plugin.plugin.scope.as_str()];
    let scope = (plugin.plugin.format == Format::AgentPlugin).then_some(scope);
    target.run(["plugin", verb, &plugin.handle]).args(scope.into_iter().flatten())
}
