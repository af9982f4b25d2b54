//! OpenCode. Its plugins are npm packages or folders, named in a list in its settings.
//!
//! Its only plugin command installs, and would take `list` for a package's name.

use std::path::{Path, PathBuf};

use amux_model::Scope::User;
use amux_model::{Agent, Format, NpmSpec, Result, Scope};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{bundle_manifest, manifest, names_where, package_json, with_npm_settings};
use crate::adapter::{Adapter, Facts, Manifest, Native, Off, Wish, versioned};
use crate::document::{self, Edit, items};
use crate::installed::text;
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Step, Target};

pub(super) struct OpenCode;

#[async_trait]
impl Adapter for OpenCode {
    fn agent(&self) -> Agent {
        Agent::OpenCode
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("XDG_CONFIG_HOME", ".config").join("opencode");
        let skills = [
            root.join("skills"),
            root.join("skill"),
            host.home.join(".claude/skills"),
            host.home.join(".agents/skills"),
        ];
        let project_skills =
            [".opencode/skills", ".opencode/skill", ".claude/skills", ".agents/skills"];
        let scripts = vec![(User, root.join("plugins")), (User, root.join("plugin"))];
        let configs = settings_files(host, &root, "opencode").into_iter();
        let remote = json!({"type": "remote"});
        Facts {
            command: "opencode",
            skills: [
                skills.map(|folder| (User, folder)).to_vec(),
                host.in_repository(&project_skills),
            ]
            .concat(),
            nests_skills: true,
            servers: configs.map(|(scope, file)| ServerFile::new(scope, file, &["mcp"])).collect(),
            dialect: Dialect {
                stdio: json!({"type": "local"}),
                http: remote.clone(),
                sse: Some(remote),
                joins_command: true,
                env: "environment",
                variable: Some("{env:NAME}"),
                ..Dialect::default()
            },
            scripts: [scripts, host.in_repository(&[".opencode/plugins", ".opencode/plugin"])]
                .concat(),
            project_formats: &[Format::NpmPackage],
            project_by_default: &[Format::NpmPackage, Format::SkillDirectory],
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let mut found: Vec<Installed> = Vec::new();
        for (_, _, plugin) in entries(at)? {
            if !found.iter().any(|other| is_same(other, &plugin)) {
                found.push(plugin);
            }
        }
        Ok(found)
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let spec = match native {
            // A bare name would stay at the version that is in the cache.
            Native::Npm { package, version, .. } => versioned(package, version.as_deref()),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            _ => return Err(native.refused(at)),
        };
        // `--pure` keeps it from running the other plugins, and `--force` moves an old pin.
        let install = at
            .run(["plugin", &spec, "--pure", "--force"])
            .args((wish.scope == User).then_some("--global"));
        let mut steps = vec![with_npm_settings(install, Some(native), wish.runs_scripts).into()];
        // It writes to one file of each scope, whichever file had the plugin.
        let written = |file: &Path| {
            file.parent().is_some_and(|f| f == at.facts.root || f.ends_with(".opencode"))
        };
        let stale = entries(at)?.into_iter().filter(|(file, item, plugin)| {
            wish.replaces.is_some_and(|old| is_same(old, plugin)) && !written(file) && *item != spec
        });
        steps.extend(
            stale.map(|(file, item, _)| Edit::remove_item(&file, &["plugin"], item).into()),
        );
        Ok(steps)
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        let own = entries(at)?.into_iter().filter(|(_, _, other)| is_same(other, plugin));
        Ok(own.map(|(file, item, _)| Edit::remove_item(&file, &["plugin"], item).into()).collect())
    }

    fn turned_off(&self, at: &Target) -> Off {
        let denied = at.facts.servers.iter().flat_map(|table| {
            names_where(&document::peek(&table.file)["permission"]["skill"], |rule| rule == "deny")
        });
        Off { skills: denied.collect(), ..Off::default() }
    }

    /// It loads any package with an entry point, which a skill or a bundle may also have.
    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let package = package_json(folder);
        let has_entry = package["main"].is_string() || !package["exports"].is_null();
        let is_other = folder.join("SKILL.md").exists() || bundle_manifest(folder).is_object();
        let uses_sdk = package.to_string().contains("@opencode-ai/plugin");
        manifest(&package, Format::NpmPackage).filter(|_| has_entry && (uses_sdk || !is_other))
    }
}

/// The settings files called `stem`. Of each scope, those that exist come first.
fn settings_files(host: &Host, root: &Path, stem: &str) -> Vec<(Scope, PathBuf)> {
    let names = [format!("{stem}.json"), format!("{stem}.jsonc")];
    let folders = [vec![(User, root.to_owned())], host.in_repository(&[".opencode", ""])].concat();
    let files =
        folders.into_iter().flat_map(|(scope, f)| names.clone().map(|name| (scope, f.join(name))));
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|(scope, file)| (*scope, !file.exists()));
    files
}

/// Each item of each plugin list, with its file.
fn entries(at: &Target) -> Result<Vec<(PathBuf, Value, Installed)>> {
    let mut found = Vec::new();
    for (scope, file) in
        ["opencode", "tui"].iter().flat_map(|s| settings_files(&at.host, &at.facts.root, s))
    {
        for item in items(&document::read(&file)?["plugin"]) {
            if let Some(spec) = text(item.get(0).unwrap_or(item)) {
                found.push((file.clone(), item.clone(), plugin(at, &spec, scope, &file)));
            }
        }
    }
    Ok(found)
}

fn plugin(at: &Target, spec: &str, scope: Scope, file: &Path) -> Installed {
    if let Some(NpmSpec { name, version }) = NpmSpec::parse(spec) {
        let cache = at.host.folder("XDG_CACHE_HOME", ".cache").join("opencode/packages");
        let folder =
            cache.join(versioned(name, version.or(Some("latest")))).join("node_modules").join(name);
        let plugin = Installed::new(
            at,
            name,
            Format::NpmPackage,
            scope,
            if folder.exists() { &folder } else { file },
        );
        let pin = version.filter(|version| nodejs_semver::Version::parse(version).is_ok());
        return plugin
            .described_by(&json!({"version": pin}))
            .described_by(&package_json(&folder))
            .by_npm(name);
    }
    let url = url::Url::parse(spec).ok().and_then(|url| url.to_file_path().ok());
    let path =
        at.host.resolve(url.as_deref().unwrap_or(spec.as_ref()), file.parent().unwrap_or(file));
    let package = package_json(&path);
    let id = text(&package["name"]).unwrap_or_else(|| amux_model::secret::without_login(spec));
    Installed::new(at, &id, Format::NpmPackage, scope, &path).described_by(&package)
}

fn is_same(a: &Installed, b: &Installed) -> bool {
    (&a.handle, a.plugin.scope) == (&b.handle, b.plugin.scope)
}
