//! Gemini CLI. Its plugins are extensions, from a folder or a git repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Format, GitSource, Result, Scope};
use amux_package::Layout;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::common::{Names, Toggle, first_install, switched_off, toggle};
use crate::document::{self, Edit};
use crate::files;
use crate::host::Host;
use crate::source::{Origin, Receipt};
use crate::target::{
    About, Adapter, Bundling, Dialect, Disabled, Executable, Facts, FolderRule, InstallParams,
    Installed, Installer, Kind, Manifest, Native, OffSwitch, Packaging, Route, Run, ServerNames,
    ServerTable, Setting, SkillNames, Skills, Step, Target, Unbundling, Upstream,
};

const MANIFEST: &str = "gemini-extension.json";
const RECORD: &str = ".gemini-extension-install.json";
/// Where it keeps the values that the user has given an extension.
const EXTENSION_SETTINGS: &str = ".env";
const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const SERVER_SWITCHES: &str = "mcp-server-enablement.json";
const EXTENSION_SWITCHES: &str = "extensions/extension-enablement.json";
/// The rule that disables an extension in every folder.
const NOWHERE: &str = "!/*";
const SKILLS_OFF: [&str; 2] = ["skills", "disabled"];

pub(super) struct Gemini;

/// `settings.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    skills: SkillSettings,
    mcp: ServerSettings,
    security: Security,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkillSettings {
    disabled: Names,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerSettings {
    excluded: Names,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Security {
    folder_trust: Toggle,
}

/// An extension's [`RECORD`].
#[derive(Default, Deserialize)]
#[serde(default)]
struct Install {
    r#type: String,
    source: String,
    r#ref: Option<String>,
}

/// An extension's entry in [`EXTENSION_SWITCHES`].
#[derive(Default, Deserialize)]
#[serde(default)]
struct Enablement {
    overrides: Names,
}

#[async_trait]
impl Adapter for Gemini {
    fn executable(&self) -> Executable {
        Executable { name: "gemini", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let home = host.folder("GEMINI_CLI_HOME", "");
        let root = home.join(".gemini");
        let skills = vec![(User, root.join("skills")), (User, home.join(".agents/skills"))];
        Facts {
            required_subcommand: Some("extensions"),
            skills: Skills::flat(
                [skills, host.in_project(&[".gemini/skills", ".agents/skills"])].concat(),
            ),
            servers: vec![
                ServerTable::new(User, root.join("settings.json"), &["mcpServers"]),
                ServerTable::new(
                    Project,
                    host.project.join(".gemini/settings.json"),
                    &["mcpServers"],
                ),
            ],
            dialect: Dialect { stdio: json!({}), ..Dialect::typed() },
            script_folders: Vec::new(),
            installer: Installer {
                clones: true,
                takes_from_add: FolderRule::None,
                bookkeeping: &[RECORD],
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
                rival_manifests: &[],
                server_names: ServerNames::PrefixedUnless(Layout::Gemini),
                ..Bundling::by(Route::Installer)
            }),
            Project => Packaging::Unbundled(Unbundling {
                skill_names: SkillNames::Bare,
                // The servers of its own extensions keep their names, which no project's can have.
                loads_both: |_, package| !package.servers.is_empty() && package.has(Layout::Gemini),
                ..Unbundling::PREFIXED
            }),
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let extensions = target.facts.root.join("extensions");
        let rules = extension_rules(target)?;
        let found = files::children(&extensions).into_iter().filter_map(|folder| {
            let Install { r#type, source, r#ref } = install_of(&folder);
            let content = if r#type == "link" { Path::new(&source) } else { &folder };
            let about: About = document::read_manifest(&content.join(MANIFEST))?;
            let name = about.name.as_ref()?;
            let upstream = match r#type.as_str() {
                "git" | "github-release" => Upstream::git(GitSource {
                    url: source,
                    reference: r#ref,
                    ..GitSource::default()
                }),
                "local" if Receipt::of_copy(&folder).is_none() => {
                    Upstream::Known(Origin::Path(source.into()))
                }
                _ => Upstream::Local,
            };
            let rule =
                rules.get(name).and_then(|it| deciding_rule(&it.overrides.0, &target.host.project));
            let is_on = rule.is_none_or(|rule| !rule.starts_with('!'));
            let extension = Installed::new(target, name, Format::AgentPlugin, User, &folder);
            Some(extension.described_by(&about).enabled(is_on).with_upstream(upstream))
        });
        Ok(found.collect())
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let file = target.facts.root.join(SERVER_SWITCHES);
        let mut switches = switched_off(Format::McpServer, &file, &[], &document::read(&file)?);
        for ServerTable { file, .. } in &target.facts.servers {
            let Settings { skills, mcp, .. } = document::read(file)?;
            switches.extend(OffSwitch::list(
                Format::SkillDirectory,
                file,
                &SKILLS_OFF,
                &skills.disabled.0,
            ));
            let bans =
                OffSwitch::list(Format::McpServer, file, &["mcp", "excluded"], &mcp.excluded.0);
            switches.extend(bans.into_iter().map(OffSwitch::into_rule));
        }
        let untrusted: &[Format] =
            if is_trusted(target)? { &[] } else { &[Format::SkillDirectory, Format::McpServer] };
        Ok(Disabled { untrusted, ignores_case: true, ..switches.into() })
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        Ok(Some(if matches!(part.kind, Kind::Skill) {
            Setting::item(
                &target.server_table(part.plugin.scope)?.file,
                &SKILLS_OFF,
                &*part.plugin.name,
            )
        } else {
            toggle(&target.facts.root.join(SERVER_SWITCHES), &[], &part.handle.to_lowercase())
        }))
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let About { name, version, .. } = document::read_manifest(&folder.join(MANIFEST))?;
        Some(Manifest {
            name: name?,
            version,
            format: Format::AgentPlugin,
            is_code: false,
            needs: Vec::new(),
            caveats: Vec::new(),
        })
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        let install = match native {
            Native::Folder(folder) => installer(target, &folder.to_string_lossy(), None),
            Native::Git(git) => {
                installer(target, &git.url, git.commit.clone().or(git.reference.clone()))
            }
            _ => return Err(native.refused(target)),
        };
        Ok(match params.replaces {
            Some(old) => replace(target, old, install)?,
            None => vec![
                first_install(install, extensions(target, "uninstall", params.name), params).into(),
            ],
        })
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![extensions(target, "uninstall", &plugin.handle).into()])
    }

    /// Its own `update` stops to ask whenever a skill or a server has changed, and then exits with 0.
    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let install = install_of(plugin.path());
        replace(target, plugin, installer(target, &install.source, install.r#ref))
    }

    /// Its own commands cover only the home folder, and drop the user's rules for folders in that.
    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        if !enabled {
            return Ok(last_rule(target, plugin, NOWHERE));
        }
        let mut rules =
            extension_rules(target)?.remove(&plugin.handle).unwrap_or_default().overrides.0;
        let mut steps = Vec::new();
        while let Some(rule) =
            deciding_rule(&rules, &target.host.project).filter(|it| it.starts_with('!')).cloned()
        {
            steps.extend(extension_rule(target, plugin, &rule).unset(target)?);
            rules.retain(|other| *other != rule);
        }
        Ok(steps)
    }
}

fn install_of(folder: &Path) -> Install {
    document::read_manifest(&folder.join(RECORD)).unwrap_or_default()
}

/// Without the variable, a folder raises a prompt, and `--consent` trusts the current folder for
/// good. With it, the current folder is trusted for this call, so that must be amux's own.
fn extensions(target: &Target, verb: &str, subject: &str) -> Run {
    target.run(["extensions", verb, subject]).env(TRUST, "true").in_folder(&target.state_folder())
}

fn installer(target: &Target, source: &str, reference: Option<String>) -> Run {
    let install = extensions(target, "install", source);
    install.args(reference.map(|it| format!("--ref={it}"))).args(["--consent", "--skip-settings"])
}

/// Gemini installs nothing over an extension, and its uninstall forgets the extension's settings.
/// Taking the folder away keeps those, and putting it back undoes the install.
fn replace(target: &Target, old: &Installed, install: Run) -> Result<Vec<Step>> {
    let folder = old.path().to_owned();
    let mut steps = vec![Step::Remove(folder.clone()), install.needing_no_undo().into()];
    if folder.join(EXTENSION_SETTINGS).exists() {
        steps.push(Step::CarryOver { folder, files: vec![EXTENSION_SETTINGS.to_owned()] });
    }
    // The install enables it in the home folder.
    let rules = extension_rules(target)?.remove(&old.handle).unwrap_or_default().overrides;
    if rules.0.last().is_some_and(|rule| rule == NOWHERE) {
        steps.extend(last_rule(target, old, NOWHERE));
    }
    Ok(steps)
}

fn extension_rules(target: &Target) -> Result<BTreeMap<String, Enablement>> {
    document::read(&target.facts.root.join(EXTENSION_SWITCHES))
}

fn extension_rule(target: &Target, extension: &Installed, rule: &str) -> Setting {
    Setting::item(
        &target.facts.root.join(EXTENSION_SWITCHES),
        &[&extension.handle, "overrides"],
        rule,
    )
}

/// The steps that put `rule` at the end of an extension's rules, wherever it was.
fn last_rule(target: &Target, extension: &Installed, rule: &str) -> Vec<Step> {
    let Setting { file, keys, .. } = extension_rule(target, extension, rule);
    vec![
        Edit::remove_item(&file, &keys, rule.into()).into(),
        Edit::append(&file, &keys, rule.into()).into(),
    ]
}

/// The last rule that covers the folder decides. `!` disables, and `*` takes in the folders below.
fn deciding_rule<'a>(rules: &'a [String], folder: &Path) -> Option<&'a String> {
    let folder = format!("/{}/", folder.to_string_lossy().replace('\\', "/").trim_matches('/'));
    let covers = |rule: &&String| match rule.trim_start_matches('!').strip_suffix('*') {
        Some(above) => folder.starts_with(above),
        None => folder == rule.trim_start_matches('!'),
    };
    rules.iter().rfind(covers)
}

fn is_trusted(target: &Target) -> Result<bool> {
    let settings: Settings = document::read(&target.facts.root.join("settings.json"))?;
    let rules: BTreeMap<PathBuf, String> =
        document::read(&target.facts.root.join("trustedFolders.json"))?;
    let covering = rules.iter().filter(|(path, rule)| {
        target
            .host
            .project
            .starts_with(path.parent().filter(|_| *rule == "TRUST_PARENT").unwrap_or(path))
    });
    let nearest = covering.max_by_key(|(path, _)| path.as_os_str().len());
    Ok(!settings.security.folder_trust.is_on()
        || target.host.variable(TRUST).is_some_and(|value| value == "true")
        || nearest.is_some_and(|(_, rule)| rule != "DO_NOT_TRUST"))
}
