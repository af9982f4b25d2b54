//! OpenCode. Its plugins are npm packages or folders, named in a list in its settings.
//!
//! Its only plugin command installs, and would take `list` for a package's name.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::secret::redact_address;
use amux_model::{Error, Format, NpmSpec, Result, Scope};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{PackageJson, cannot_update, with_npm_settings};
use crate::document::{self, Edit, members};
use crate::host::Host;
use crate::source::versioned;
use crate::target::{
    Adapter, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer, Kind,
    Manifest, Native, Override, Packaging, ProjectDefault, ServerTable, Setting, SkillNames,
    Skills, Step, Target, Unbundling, Upstream,
};

/// Ends the name of a project's skill. Of two skills with one name, OpenCode may load either.
const PROJECT_SUFFIX: &str = "-project";
/// Its rules for skills. Under plain `skill`, a project's would replace all of the user's.
const SKILL_RULES: &str = "skill*";

pub(super) struct OpenCode;

/// `opencode.json` and `tui.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    /// Each is a plugin's spec, or a pair of that and the user's options.
    plugin: Vec<Value>,
    /// One rule for everything, or a table of rules or tables.
    permission: Value,
}

/// One item of a plugin list.
struct Item {
    file: PathBuf,
    written: Value,
    plugin: Installed,
}

#[async_trait]
impl Adapter for OpenCode {
    fn executable(&self) -> Executable {
        Executable { name: "opencode", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("XDG_CONFIG_HOME", ".config").join("opencode");
        let is_set = |name| host.variable(name).is_some_and(|it| it == "1" || it == "true");
        let reads_shared = !is_set("OPENCODE_DISABLE_EXTERNAL_SKILLS");
        let reads_claudes = reads_shared
            && !["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"]
                .into_iter()
                .any(is_set);
        let others =
            [reads_claudes.then_some(".claude/skills"), reads_shared.then_some(".agents/skills")];
        let others: Vec<_> = others.into_iter().flatten().collect();
        let own = [root.join("skills"), root.join("skill")].into_iter();
        let skills = own.chain(others.iter().map(|it| host.home.join(it))).map(|it| (User, it));
        let project_skills = [&[".opencode/skills", ".opencode/skill"], &others[..]].concat();
        let scripts = vec![(User, root.join("plugins")), (User, root.join("plugin"))];
        let configs = config_files(host, &root, "opencode").into_iter();
        let remote = json!({"type": "remote"});
        Facts {
            required_subcommand: None,
            skills: Skills {
                needs_names: true,
                ..Skills::nested(skills.chain(host.in_repository(&project_skills)).collect())
            },
            servers: configs.map(|(scope, file)| ServerTable::new(scope, file, &["mcp"])).collect(),
            dialect: Dialect {
                stdio: json!({"type": "local"}),
                http: remote.clone(),
                sse: Some(remote),
                joins_command: true,
                env: "environment",
                headers: "headers",
                variable: Some("{env:NAME}"),
            },
            script_folders: [
                scripts,
                host.in_repository(&[".opencode/plugins", ".opencode/plugin"]),
            ]
            .concat(),
            installer: Installer { project_formats: &[Format::NpmPackage], ..Installer::LOCAL },
            project_default: Some(ProjectDefault {
                formats: &[Format::NpmPackage, Format::SkillDirectory],
                markers: &["opencode.json", "opencode.jsonc", ".opencode"],
            }),
            drops_comments_in: Vec::new(),
            locks: Vec::new(),
            root,
        }
    }

    fn packaging(&self, scope: Scope) -> Packaging {
        Packaging::Unbundled(match scope {
            User => Unbundling::PREFIXED,
            Project => Unbundling {
                skill_names: SkillNames::Suffixed(PROJECT_SUFFIX),
                overrides: deny_users_skills,
                ..Unbundling::PREFIXED
            },
        })
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let mut found: Vec<Installed> = Vec::new();
        for Item { plugin, .. } in items(target)? {
            if !found.iter().any(|other| is_same(other, &plugin)) {
                found.push(plugin);
            }
        }
        Ok(found)
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let mut switches = Vec::new();
        for table in &target.facts.servers {
            let Config { permission, .. } = document::read(&table.file)?;
            for rules in ["skill", SKILL_RULES] {
                let denied = members(&permission[rules])
                    .filter(|(name, rule)| *rule == "deny" && !name.contains('*'));
                switches.extend(denied.map(|(name, _)| {
                    denial(&table.file, rules, name).switches_off(Format::SkillDirectory, name)
                }));
            }
        }
        Ok(switches.into())
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        if !matches!(part.kind, Kind::Skill) {
            return Ok(Setting::in_entry(part));
        }
        let scope = part.plugin.scope;
        let file = rules_file(target, scope)?.ok_or_else(|| {
    Error::plugin(format!("opencode's `permission` for the {scope} is one word, which leaves no room for a skill; write it as {{\"*\": WORD}}"))
})?;
        let Config { permission, .. } = document::read(file)?;
        let is_plain = scope == User && !permission["skill"].is_string();
        Ok(Some(denial(file, if is_plain { "skill" } else { SKILL_RULES }, &part.plugin.name)))
    }

    /// It loads any package with an entry point, which a skill or a bundle may also have.
    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let package = PackageJson::of(folder);
        let has_entry = package.field("main").is_string() || !package.field("exports").is_null();
        let is_other = folder.join("SKILL.md").exists() || amux_package::has_manifest(folder);
        let uses_sdk =
            package.rest.values().any(|it| it.to_string().contains("@opencode-ai/plugin"));
        package.into_manifest().filter(|_| has_entry && (uses_sdk || !is_other))
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        let spec = match native {
            // A bare name would stay at the version that is in the cache.
            Native::Npm { package, version, .. } => versioned(package, version.as_deref()),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            _ => return Err(native.refused(target)),
        };
        // `--pure` keeps it from running the other plugins, and `--force` moves an old pin.
        let install = target
            .run(["plugin", &spec, "--pure", "--force"])
            .args((params.scope == User).then_some("--global"));
        let mut steps = vec![with_npm_settings(install, Some(native), params.runs_scripts).into()];
        // It writes to one file of each scope, whichever file had the plugin.
        let is_written = |file: &Path| {
            file.parent().is_some_and(|it| it == target.facts.root || it.ends_with(".opencode"))
        };
        let stale = items(target)?.into_iter().filter(|item| {
            params.replaces.is_some_and(|old| is_same(old, &item.plugin))
                && !is_written(&item.file)
                && item.written != spec
        });
        steps.extend(stale.map(Item::remove));
        Ok(steps)
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let own = items(target)?.into_iter().filter(|item| is_same(&item.plugin, plugin));
        Ok(own.map(Item::remove).collect())
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Err(cannot_update(target, plugin))
    }

    fn switch(&self, _target: &Target, _plugin: &Installed, _enabled: bool) -> Result<Vec<Step>> {
        Ok(Vec::new())
    }
}

impl Item {
    fn remove(self) -> Step {
        Edit::remove_item(&self.file, &["plugin"], self.written).into()
    }
}

fn denial(file: &Path, rules: &str, skill: &str) -> Setting {
    Setting::value(file, &["permission", rules, skill], "deny")
}

/// The file of `scope` that has rules for skills already, or else one that can take them.
fn rules_file(target: &Target, scope: Scope) -> Result<Option<&PathBuf>> {
    let is_near = |file: &Path| scope == User || file.starts_with(&target.host.project);
    let mut open = Vec::new();
    for table in target.facts.servers.iter().filter(|it| it.scope == scope && is_near(&it.file)) {
        let Config { permission, .. } = document::read(&table.file)?;
        if !permission.is_string() {
            open.push((permission[SKILL_RULES].is_null(), &table.file));
        }
    }
    Ok(open.into_iter().min_by_key(|(lacks_rules, _)| *lacks_rules).map(|(_, file)| file))
}

/// Rules that keep the user's skills from the model in this project.
fn deny_users_skills(target: &Target, _package: &str, links: &[String]) -> Result<Vec<Override>> {
    let Some(file) = rules_file(target, Project)? else { return Ok(Vec::new()) };
    let users = links.iter().filter_map(|link| link.strip_suffix(PROJECT_SUFFIX));
    let deny =
        |skill| Override::new(file.clone(), &["permission", SKILL_RULES, skill], "deny".into());
    Ok(users.map(deny).collect())
}

/// The settings files called `stem`. Of each scope, those that exist come first.
fn config_files(host: &Host, root: &Path, stem: &str) -> Vec<(Scope, PathBuf)> {
    let names = [format!("{stem}.json"), format!("{stem}.jsonc")];
    let folders = [vec![(User, root.to_owned())], host.in_repository(&[".opencode", ""])].concat();
    let files = folders
        .into_iter()
        .flat_map(|(scope, it)| names.clone().map(|name| (scope, it.join(name))));
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|(scope, file)| (*scope, !file.exists()));
    files
}

fn items(target: &Target) -> Result<Vec<Item>> {
    let mut found = Vec::new();
    let files =
        ["opencode", "tui"].map(|stem| config_files(&target.host, &target.facts.root, stem));
    for (scope, file) in files.concat() {
        for written in document::read::<Config>(&file)?.plugin {
            if let Some(spec) = written.get(0).unwrap_or(&written).as_str() {
                let plugin = plugin(target, spec, scope, &file).with_options_in(
                    written.is_array(),
                    &file,
                    "plugin",
                );
                found.push(Item { file: file.clone(), written, plugin });
            }
        }
    }
    Ok(found)
}

fn plugin(target: &Target, spec: &str, scope: Scope, file: &Path) -> Installed {
    if let Some(NpmSpec { name, version }) = NpmSpec::parse(spec) {
        let cache = target.host.folder("XDG_CACHE_HOME", ".cache").join("opencode/packages");
        let folder =
            cache.join(versioned(name, version.or(Some("latest")))).join("node_modules").join(name);
        let path = if folder.exists() { &folder } else { file };
        return Installed::new(target, name, Format::NpmPackage, scope, path)
            .at_version(version.filter(|version| nodejs_semver::Version::parse(version).is_ok()))
            .described_by(&PackageJson::of(&folder).about)
            .with_upstream(Upstream::npm(name));
    }
    let url = url::Url::parse(spec).ok().and_then(|url| url.to_file_path().ok());
    let shown = redact_address(spec);
    let path = target
        .host
        .resolve(url.as_deref().unwrap_or(shown.as_ref()), file.parent().unwrap_or(file));
    let about = PackageJson::of(&path).about;
    Installed::new(target, about.name.as_ref().unwrap_or(&shown), Format::NpmPackage, scope, &path)
        .described_by(&about)
}

fn is_same(a: &Installed, b: &Installed) -> bool {
    (&a.handle, a.plugin.scope) == (&b.handle, b.plugin.scope)
}
