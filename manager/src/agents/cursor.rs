//! Cursor. It has an editor's extensions, and agent plugins that it loads from a folder.

use std::collections::BTreeMap;
use std::path::Path;

use amux_model::Scope::{Project, User};
use amux_model::{Format, Result, Scope, Source};
use async_trait::async_trait;
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;
use serde_json::json;

use super::common::{PackageJson, bundle_manifest, code, editor_settings, first_install};
use crate::host::Host;
use crate::source::{Origin, versioned};
use crate::target::{
    Adapter, Bundling, Dialect, Disabled, Executable, Facts, InstallParams, Installed, Installer,
    Kind, Manifest, Native, OffSwitch, Packaging, Route, ServerTable, Setting, Skills, Step,
    Target, Unbundling, Upstream,
};
use crate::{document, files};

const LOCAL_PLUGINS: &str = "plugins/local";
/// The editor's database, which is the only record of the extensions that are disabled.
const STATE: &str = "Cursor/User/globalStorage/state.vscdb";
const DISABLED: &str = "extensionsIdentifiers/disabled";

pub(super) struct Cursor;

/// One row of `extensions.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Extension {
    identifier: Identifier,
    version: Option<String>,
    relative_location: Option<String>,
    location: Location,
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identifier {
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Location {
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    source: String,
}

#[async_trait]
impl Adapter for Cursor {
    fn executable(&self) -> Executable {
        Executable { name: "cursor", is_editor: true }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.home.join(".cursor");
        let folders = [".cursor/skills", ".agents/skills", ".claude/skills", ".codex/skills"];
        let skills = folders.map(|folder| (User, host.home.join(folder))).to_vec();
        Facts {
            required_subcommand: None,
            skills: Skills::flat([skills, host.in_project(&folders)].concat()),
            servers: vec![
                ServerTable::new(User, root.join("mcp.json"), &["mcpServers"]),
                ServerTable::new(Project, host.project.join(".cursor/mcp.json"), &["mcpServers"]),
            ],
            dialect: Dialect {
                sse: Some(json!({})),
                variable: Some("${env:NAME}"),
                ..Dialect::untyped()
            },
            script_folders: Vec::new(),
            installer: Installer::LOCAL,
            project_default: None,
            drops_comments_in: Vec::new(),
            locks: Vec::new(),
            root,
        }
    }

    fn packaging(&self, scope: Scope) -> Packaging {
        match scope {
            User => Packaging::Bundle(Bundling::by(Route::Found(LOCAL_PLUGINS))),
            // No project setting is known that turns a local plugin off.
            Project => {
                Packaging::Unbundled(Unbundling { loads_both: |_, _| true, ..Unbundling::PREFIXED })
            }
        }
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        let mut found = extensions(target).await?;
        for folder in files::children(&target.facts.root.join(LOCAL_PLUGINS)) {
            let about = bundle_manifest(&folder).unwrap_or_default();
            if let Some(name) = &about.name {
                let plugin = Installed::new(target, name, Format::AgentPlugin, User, &folder);
                found.push(plugin.described_by(&about).held_as(Kind::Files));
            }
        }
        Ok(found)
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        let file = editor_settings(&target.host).join(STATE);
        // Until an extension is first disabled, the file or its row does not exist.
        let extensions = disabled_extensions(&file).unwrap_or_else(|cause| {
            tracing::debug!("{}: {cause}", file.display());
            Vec::new()
        });
        let switches = OffSwitch::list(Format::ExtensionTs, &file, &[DISABLED], &extensions);
        let switches = switches.into_iter().map(OffSwitch::into_rule).collect();
        Ok(Disabled { switches, ignores_case: true, ..Disabled::default() })
    }

    fn off_switch(&self, _target: &Target, _part: &Installed) -> Result<Option<Setting>> {
        Ok(None)
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let mut packages = [&folder.join("extension"), folder].map(PackageJson::of).into_iter();
        let package = packages.find(|package| package.field("engines")["vscode"].is_string())?;
        let name =
            format!("{}.{}", package.field("publisher").as_str()?, package.about.name.as_ref()?);
        Some(code(name, package.about.version, Format::ExtensionTs))
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        let install = target.run(["--install-extension"]);
        let install = match native {
            Native::Id { id, version } => install.arg(versioned(id, version.as_deref())),
            Native::Folder(file) => install.arg(file),
            _ => return Err(native.refused(target)),
        };
        // Without `--force`, going back to an older version does nothing.
        let uninstall = target.run(["--uninstall-extension", params.name]);
        Ok(vec![first_install(install.arg("--force"), uninstall, params).into()])
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![target.run(["--uninstall-extension", &plugin.handle]).into()])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![target.run(["--install-extension", &plugin.handle, "--force"]).into()])
    }

    fn switch(&self, _target: &Target, _plugin: &Installed, _enabled: bool) -> Result<Vec<Step>> {
        Ok(Vec::new())
    }
}

async fn extensions(target: &Target) -> Result<Vec<Installed>> {
    let folder = target.facts.root.join("extensions");
    let extension = |id: &str, folder: &Path| {
        let origin = Origin::Source(Source::Extension { id: id.to_owned() });
        Installed::new(target, id, Format::ExtensionTs, User, folder)
            .with_upstream(Upstream::Known(origin))
    };
    let rows: Option<Vec<Extension>> = document::read(&folder.join("extensions.json"))?;
    if rows.is_none() && target.executable.is_some() {
        let listed = target.ask(&["--list-extensions", "--show-versions"]).await?.stdout;
        let lines = listed.lines().map(str::trim).filter(|line| !line.contains(' '));
        let found = lines.filter_map(|line| line.split_once('@')).map(|(id, version)| {
            extension(id, &folder.join(format!("{id}-{version}"))).at_version(Some(version))
        });
        return Ok(found.collect());
    }
    let obsolete: BTreeMap<String, bool> = document::read(&folder.join(".obsolete"))?;
    let found = rows.into_iter().flatten().filter_map(|row| {
        let own = folder.join(row.relative_location.unwrap_or(row.location.path));
        let found = extension(&row.identifier.id, &own)
            .described_by(&PackageJson::of(&own).about)
            .at_version(row.version.as_deref());
        let is_there =
            !row.identifier.id.is_empty() && obsolete.get(&files::name_of(&own)) != Some(&true);
        is_there.then(|| {
            if row.metadata.source == "vsix" { found.with_upstream(Upstream::Local) } else { found }
        })
    });
    Ok(found.collect())
}

fn disabled_extensions(file: &Path) -> rusqlite::Result<Vec<String>> {
    let query = "SELECT CAST(value AS TEXT) FROM ItemTable WHERE key = ?1";
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let json: String = database.query_row(query, [DISABLED], |row| row.get(0))?;
    let disabled: Vec<Identifier> = serde_json::from_str(&json).unwrap_or_default();
    Ok(disabled.into_iter().map(|it| it.id).collect())
}
