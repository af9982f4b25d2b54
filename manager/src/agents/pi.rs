//! Pi. Its plugins are packages from npm, git or a folder, named in a list in its settings.
//!
//! Any word that it does not know is a prompt for a model, and a bare `pi update` updates Pi.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::secret::redact_address;
use amux_model::{Format, NpmSpec, RepoUrl, Result, Scope};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::common::{
    Names, PackageJson, first_install, git_spec, parse_git_spec, with_npm_settings,
};
use crate::document::{self, Edit, members};
use crate::files;
use crate::host::Host;
use crate::source::versioned;
use crate::target::{
    Adapter, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer, Kind,
    LockKind, Manifest, Native, OffSwitch, Packaging, Run, ServerTable, Setting, Skills, Step,
    Target, Unbundling, Upstream,
};

/// A package is disabled by choosing nothing of each of these.
const RESOURCES: [&str; 4] = ["extensions", "skills", "prompts", "themes"];

pub(super) struct Pi;

/// `settings.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    /// Each is a package's source, or a table with a `source` and the user's filters.
    packages: Vec<Value>,
    /// Paths, of which those with `-` or `!` in front are left out.
    skills: Names,
    /// The same for scripts.
    extensions: Names,
}

#[async_trait]
impl Adapter for Pi {
    fn executable(&self) -> Executable {
        Executable { name: "pi", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("PI_CODING_AGENT_DIR", ".pi/agent");
        let skills = vec![(User, root.join("skills")), (User, host.home.join(".agents/skills"))];
        let project = host.project.join(".pi");
        Facts {
            required_subcommand: None,
            skills: Skills::nested(
                [skills, host.in_project(&[".pi/skills"]), host.in_repository(&[".agents/skills"])]
                    .concat(),
            ),
            servers: vec![
                ServerTable::new(User, root.join("mcp.json"), &["mcpServers"]),
                ServerTable::new(Project, project.join("mcp.json"), &["mcpServers"]),
            ],
            dialect: Dialect::untyped(),
            script_folders: vec![
                (User, root.join("extensions")),
                (Project, project.join("extensions")),
            ],
            installer: Installer {
                project_formats: &[Format::NpmPackage],
                clones: true,
                ..Installer::LOCAL
            },
            project_default: None,
            drops_comments_in: Vec::new(),
            locks: [&root, &project].map(|it| (it.join("settings.json"), LockKind::Folder)).into(),
            root,
        }
    }

    fn packaging(&self, _scope: Scope) -> Packaging {
        Packaging::Unbundled(Unbundling::PREFIXED)
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let mut found = Vec::new();
        for scope in [User, Project] {
            let items = settings(target, scope)?.packages;
            found.extend(items.iter().filter_map(|item| package(target, item, scope)));
        }
        Ok(found)
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let mut switches = Vec::new();
        for scope in [User, Project] {
            let (Settings { skills, extensions, .. }, file) =
                (settings(target, scope)?, settings_file(target, scope));
            for (format, key, rules) in [
                (Format::SkillDirectory, "skills", skills),
                (Format::ExtensionTs, "extensions", extensions),
            ] {
                let is_forced = |name: &str| {
                    rules
                        .0
                        .iter()
                        .any(|it| it.strip_prefix('+').is_some_and(|it| subject_of(it) == name))
                };
                switches.extend(rules.0.iter().filter_map(|rule| {
                    let name = subject_of(rule.strip_prefix(['-', '!'])?);
                    let off = Setting::item(&file, &[key], &**rule).switches_off(format, &name);
                    (rule.starts_with('-') || !is_forced(&name))
                        .then_some(OffSwitch { scope: Some(scope), ..off })
                }));
            }
        }
        Ok(switches.into())
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        let path = part.path();
        let (key, top) = match part.kind {
            Kind::Server { .. } => return Ok(Setting::in_entry(part)),
            Kind::Skill => {
                let mut folders = target.facts.skills.all_folders().map(|(_, folder)| folder);
                ("skills", folders.find(|folder| path.starts_with(folder)))
            }
            _ => ("extensions", path.parent()),
        };
        // A rule starts above the folder that the thing was found in.
        let inside = top.and_then(Path::parent).and_then(|base| path.strip_prefix(base).ok());
        let inside = inside.unwrap_or(path).to_string_lossy().replace('\\', "/");
        let is_script_folder = key == "extensions" && path.is_dir();
        let rule = if is_script_folder { format!("!{inside}/**") } else { format!("-{inside}") };
        Ok(Some(Setting::item(&settings_file(target, part.plugin.scope), &[key], rule)))
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let package = PackageJson::of(folder);
        let is_own = package.field("pi").is_object()
            || Names::from(package.field("keywords").clone()).has("pi-package");
        package.into_manifest().filter(|_| is_own)
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        let was_pinned = params.replaces.is_some_and(|old| is_pinned(&old.handle));
        let source = match native {
            Native::Npm { package, version, is_pinned, .. } => {
                format!(
                    "npm:{}",
                    versioned(package, version.as_deref().filter(|_| *is_pinned || was_pinned))
                )
            }
            Native::Git(source) => format!("git:{}", git_spec(source, '@')),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            _ => return Err(native.refused(target)),
        };
        // Installing an unpinned package again leaves it as it is, and so does updating a pinned one.
        let is_update =
            params.replaces.is_some() && source.starts_with("npm:") && !is_pinned(&source);
        let run = if is_update {
            updater(target, &source, params.scope)
        } else {
            command(target, "install", &source, params.scope)
        };
        let run = with_npm_settings(run, Some(native), params.runs_scripts);
        Ok(vec![first_install(run, remover(target, &source, params.scope), params).into()])
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![remover(target, &plugin.handle, plugin.plugin.scope).into()])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let update = updater(target, &plugin.handle, plugin.plugin.scope);
        Ok(vec![with_npm_settings(update, None, false).into()])
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        let scope = plugin.plugin.scope;
        let is_it = |item: &Value| {
            package(target, item, scope).is_some_and(|it| it.handle == plugin.handle)
        };
        let Some(item) = settings(target, scope)?.packages.into_iter().find(is_it) else {
            return Ok(Vec::new());
        };
        let file = settings_file(target, scope);
        // Switching off takes the place of the user's filters.
        let subject = format!("the filters of {} in {}", plugin.plugin.plugin_id, file.display());
        let (filters, to_keep) = if enabled {
            (target.remembered(&subject)?, Value::Null)
        } else {
            let own = members(&item).filter(|(key, _)| RESOURCES.contains(&key.as_str()));
            let own: Map<_, _> = own.map(|(key, filter)| (key.clone(), filter.clone())).collect();
            let nothing = RESOURCES.map(|resource| (resource, json!([])));
            (nothing.into_iter().collect(), if own.is_empty() { Value::Null } else { own.into() })
        };
        let switch =
            Edit::replace_item(&file, &["packages"], item.clone(), with_filters(item, &filters));
        Ok(target.remember(&subject, to_keep)?.into_iter().chain([switch.into()]).collect())
    }
}

/// An item of the list of packages, with `filters` in the place of its own.
fn with_filters(item: Value, filters: &Value) -> Value {
    let mut fields = match item {
        Value::Object(fields) => fields,
        source => Map::from_iter([("source".to_owned(), source)]),
    };
    fields.retain(|key, _| !RESOURCES.contains(&key.as_str()) || filters.get(key).is_some());
    fields.extend(members(filters).map(|(key, filter)| (key.clone(), filter.clone())));
    if fields.len() == 1 { fields["source"].clone() } else { fields.into() }
}

/// The name of the skill or the script that a rule's path leads to.
fn subject_of(path: &str) -> String {
    let insides = ["/SKILL.md", "/index.ts", "/index.js"];
    let folder = insides.iter().find_map(|inside| path.strip_suffix(inside));
    let whole = || path.strip_suffix("/**").filter(|folder| folder.contains('/'));
    files::name_of(folder.or_else(whole).unwrap_or(path).as_ref())
}

fn settings(target: &Target, scope: Scope) -> Result<Settings> {
    document::read(&settings_file(target, scope))
}

fn settings_file(target: &Target, scope: Scope) -> PathBuf {
    let folder =
        if scope == User { target.facts.root.clone() } else { target.host.project.join(".pi") };
    folder.join("settings.json")
}

/// The package that one item of the list stands for. Its handle is its source.
fn package(target: &Target, item: &Value, scope: Scope) -> Option<Installed> {
    let source = item.get("source").unwrap_or(item).as_str()?;
    let file = settings_file(target, scope);
    let base = file.with_file_name("");
    let new = |id: &str, folder: &Path| {
        let about = PackageJson::of(folder).about;
        let id = about.name.clone().unwrap_or_else(|| redact_address(id));
        Installed::new(target, &id, Format::NpmPackage, scope, folder).described_by(&about)
    };
    let package = if let Some(spec) = source.strip_prefix("npm:").and_then(NpmSpec::parse) {
        let folder = base.join("npm/node_modules").join(spec.name);
        new(spec.name, &folder).with_upstream(Upstream::npm(spec.name)).called(source)
    } else if source.starts_with("git:") || source.contains("://") {
        let address = source.strip_prefix("git:").filter(|rest| !rest.starts_with("//"));
        let git = parse_git_spec(address.unwrap_or(source), '@');
        let clone = RepoUrl::parse(&git.url).map(|url| format!("{}/{}", url.host(), url.path()));
        let folder = base.join("git").join(clone.as_deref().unwrap_or("unknown"));
        new(source, &folder).with_upstream(Upstream::git(git)).called(source)
    } else {
        let folder = target.host.resolve(source.as_ref(), &base);
        new(&files::name_of(&folder), &folder).called(&folder.to_string_lossy())
    };
    let is_on = !RESOURCES.iter().all(|resource| item[resource] == json!([]));
    Some(package.enabled(is_on).with_options_in(is_on && item.is_object(), &file, "packages"))
}

fn is_pinned(source: &str) -> bool {
    source.strip_prefix("npm:").and_then(NpmSpec::parse).is_some_and(|spec| spec.version.is_some())
}

/// Trust lasts for this one call. Without either flag, Pi runs the user's extensions to decide.
fn approval(scope: Scope) -> &'static str {
    if scope == Project { "--approve" } else { "--no-approve" }
}

fn command(target: &Target, verb: &str, source: &str, scope: Scope) -> Run {
    target.run([verb, source, approval(scope)]).args((scope == Project).then_some("--local"))
}

fn remover(target: &Target, source: &str, scope: Scope) -> Run {
    with_npm_settings(command(target, "remove", source, scope), None, false)
}

fn updater(target: &Target, source: &str, scope: Scope) -> Run {
    target.run(["update", "--extension", source, approval(scope)])
}
