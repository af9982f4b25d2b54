//! Pi. Its plugins are packages from npm, git or a folder, named in a list in its settings.
//!
//! Any word that it does not know is a prompt for a model, and a bare `pi update` updates Pi.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Agent, Format, NpmSpec, Result, Scope};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{
    first_install, from_git, git_spec, manifest, package_json, parse_git_spec, strings,
    with_npm_settings,
};
use crate::adapter::{Adapter, Facts, Manifest, Native, Off, Wish, versioned};
use crate::document::{self, Edit, items};
use crate::installed::text;
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Run, Step, Target};

/// A package is disabled by choosing nothing of each of these.
const RESOURCES: [&str; 4] = ["extensions", "skills", "prompts", "themes"];

pub(super) struct Pi;

#[async_trait]
impl Adapter for Pi {
    fn agent(&self) -> Agent {
        Agent::Pi
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("PI_CODING_AGENT_DIR", ".pi/agent");
        let skills = vec![(User, root.join("skills")), (User, host.home.join(".agents/skills"))];
        Facts {
            command: "pi",
            skills: [
                skills,
                host.in_project(&[".pi/skills"]),
                host.in_repository(&[".agents/skills"]),
            ]
            .concat(),
            nests_skills: true,
            servers: vec![
                ServerFile::new(User, root.join("mcp.json"), &["mcpServers"]),
                ServerFile::new(Project, host.project.join(".pi/mcp.json"), &["mcpServers"]),
            ],
            dialect: Dialect::untyped(),
            scripts: vec![
                (User, root.join("extensions")),
                (Project, host.project.join(".pi/extensions")),
            ],
            project_formats: &[Format::NpmPackage],
            clones: true,
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let mut found = Vec::new();
        for scope in [User, Project] {
            let settings = document::read(&settings_file(at, scope))?;
            found.extend(items(&settings["packages"]).filter_map(|item| package(at, item, scope)));
        }
        Ok(found)
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let was_pinned = wish.replaces.is_some_and(|old| is_pinned(&old.handle));
        let source = match native {
            Native::Npm { package, version, is_pinned, .. } => {
                format!(
                    "npm:{}",
                    versioned(package, version.as_deref().filter(|_| *is_pinned || was_pinned))
                )
            }
            Native::Git(source) => format!("git:{}", git_spec(source, '@')),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            _ => return Err(native.refused(at)),
        };
        // Installing an unpinned package again leaves it as it is, and so does updating a pinned one.
        let is_update =
            wish.replaces.is_some() && source.starts_with("npm:") && !is_pinned(&source);
        let run = if is_update {
            updater(at, &source, wish.scope)
        } else {
            command(at, "install", &source, wish.scope)
        };
        let run = with_npm_settings(run, Some(native), wish.runs_scripts);
        Ok(vec![first_install(run, remover(at, &source, wish.scope), wish)])
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![remover(at, &plugin.handle, plugin.plugin.scope).into()])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![
            with_npm_settings(updater(at, &plugin.handle, plugin.plugin.scope), None, false).into(),
        ])
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        let (scope, file) = (plugin.plugin.scope, settings_file(at, plugin.plugin.scope));
        let is_it =
            |item: &&Value| package(at, item, scope).is_some_and(|p| p.handle == plugin.handle);
        let switch = |item: &Value| {
            let source = item.get("source").unwrap_or(item).clone();
            let nothing = RESOURCES.map(|resource| (resource, json!([])));
            let off = [("source", source.clone())].into_iter().chain(nothing).collect();
            let new = if enabled { source } else { off };
            Edit::replace_item(&file, &["packages"], item.clone(), new).into()
        };
        items(&document::peek(&file)["packages"]).filter(is_it).map(switch).collect()
    }

    fn turned_off(&self, at: &Target) -> Off {
        let mut off = Off::default();
        for file in [User, Project].map(|scope| settings_file(at, scope)) {
            let settings = document::peek(&file);
            off.skills.extend(strings(&settings["skills"]).filter_map(|rule| {
                let path = Path::new(rule.strip_prefix(['-', '!'])?.trim_end_matches("SKILL.md"));
                Some(crate::files::name_of(path))
            }));
        }
        off
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let package = package_json(folder);
        let is_marked = strings(&package["keywords"]).any(|keyword| keyword == "pi-package");
        manifest(&package, Format::NpmPackage).filter(|_| package["pi"].is_object() || is_marked)
    }
}

fn settings_file(at: &Target, scope: Scope) -> PathBuf {
    let folder = if scope == User { at.facts.root.clone() } else { at.host.project.join(".pi") };
    folder.join("settings.json")
}

/// The package that one item of the list stands for. Its handle is its source.
fn package(at: &Target, item: &Value, scope: Scope) -> Option<Installed> {
    let source = text(item.get("source").unwrap_or(item))?;
    let base = settings_file(at, scope).with_file_name("");
    let new = |id: &str, folder: &Path| {
        let package = package_json(folder);
        let id = text(&package["name"]).unwrap_or_else(|| amux_model::secret::without_login(id));
        Installed::new(at, &id, Format::NpmPackage, scope, folder).described_by(&package)
    };
    let package = if let Some(spec) = source.strip_prefix("npm:").and_then(NpmSpec::parse) {
        new(spec.name, &base.join("npm/node_modules").join(spec.name))
            .by_npm(spec.name)
            .called(&source)
    } else if source.starts_with("git:") || source.contains("://") {
        let address = source.strip_prefix("git:").filter(|rest| !rest.starts_with("//"));
        let git = parse_git_spec(address.unwrap_or(&source), '@');
        new(&source, &base.join("git").join(clone_path(&git.url)))
            .updated(from_git(git))
            .called(&source)
    } else {
        let folder = at.host.resolve(source.as_ref(), &base);
        new(&crate::files::name_of(&folder), &folder).called(&folder.to_string_lossy())
    };
    let is_empty = |resource: &&str| item[*resource] == json!([]);
    Some(package.enabled(!RESOURCES.iter().all(is_empty)))
}

/// `host/owner/repository`, without a port.
fn clone_path(address: &str) -> String {
    let path = match url::Url::parse(address) {
        Ok(url) => format!("{}{}", url.host_str().unwrap_or_default(), url.path()),
        Err(_) => address.trim_start_matches("git@").replace(':', "/"),
    };
    path.trim_end_matches('/').trim_end_matches(".git").to_owned()
}

fn is_pinned(source: &str) -> bool {
    source.strip_prefix("npm:").and_then(NpmSpec::parse).is_some_and(|spec| spec.version.is_some())
}

/// Trust lasts for this one call. Without either flag, Pi runs the user's extensions to decide.
fn approval(scope: Scope) -> &'static str {
    if scope == Project { "--approve" } else { "--no-approve" }
}

fn command(at: &Target, verb: &str, source: &str, scope: Scope) -> Run {
    at.run([verb, source, approval(scope)]).args((scope == Project).then_some("--local"))
}

fn remover(at: &Target, source: &str, scope: Scope) -> Run {
    with_npm_settings(command(at, "remove", source, scope), None, false)
}

fn updater(at: &Target, source: &str, scope: Scope) -> Run {
    at.run(["update", "--extension", source, approval(scope)])
}
