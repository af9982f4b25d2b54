//! Cursor. It has an editor's extensions, and agent plugins that it loads from a folder.

use std::path::Path;

use amux_model::Scope::{Project, User};
use amux_model::{Agent, Format, Result, Source};
use async_trait::async_trait;
use serde_json::json;

use super::{bundle_manifest, first_install, package_json};
use crate::adapter::{Adapter, Facts, Manifest, Native, Wish, versioned};
use crate::document::{self, items};
use crate::installed::{Kind, Upstream, text};
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Origin, Step, Target, files};

pub(super) struct Cursor;

#[async_trait]
impl Adapter for Cursor {
    fn agent(&self) -> Agent {
        Agent::Cursor
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.home.join(".cursor");
        let folders = [".cursor/skills", ".agents/skills", ".claude/skills", ".codex/skills"];
        let skills = folders.map(|folder| (User, host.home.join(folder))).to_vec();
        Facts {
            command: "cursor",
            is_editor: true,
            skills: [skills, host.in_project(&folders)].concat(),
            servers: vec![
                ServerFile::new(User, root.join("mcp.json"), &["mcpServers"]),
                ServerFile::new(Project, host.project.join(".cursor/mcp.json"), &["mcpServers"]),
            ],
            dialect: Dialect {
                sse: Some(json!({})),
                variable: Some("${env:NAME}"),
                ..Dialect::untyped()
            },
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let mut found = extensions(at).await?;
        for folder in files::children(&at.facts.root.join("plugins/local")) {
            let manifest = bundle_manifest(&folder);
            if let Some(name) = text(&manifest["name"]) {
                let plugin = Installed::new(at, &name, Format::AgentPlugin, User, &folder);
                found.push(plugin.described_by(&manifest).held_as(Kind::Files));
            }
        }
        Ok(found)
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let install = at.run(["--install-extension"]);
        let install = match native {
            Native::Id { id, version } => install.arg(versioned(id, version.as_deref())),
            Native::Folder(file) => install.arg(file),
            _ => return Err(native.refused(at)),
        };
        // Without `--force`, going back to an older version does nothing.
        Ok(vec![first_install(
            install.arg("--force"),
            at.run(["--uninstall-extension", wish.name]),
            wish,
        )])
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![at.run(["--uninstall-extension", &plugin.handle]).into()])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![at.run(["--install-extension", &plugin.handle, "--force"]).into()])
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let mut manifests =
            [folder.join("extension"), folder.to_owned()].into_iter().map(|f| package_json(&f));
        let manifest = manifests.find(|manifest| manifest["engines"]["vscode"].is_string())?;
        let name = format!("{}.{}", text(&manifest["publisher"])?, text(&manifest["name"])?);
        Some(Manifest { name, version: text(&manifest["version"]), format: Format::ExtensionTs })
    }
}

async fn extensions(at: &Target) -> Result<Vec<Installed>> {
    let folder = at.facts.root.join("extensions");
    let extension = |id: &str, folder: &Path, is_from_file: bool| {
        let source = Origin::Source(Source::Extension { id: id.to_owned() });
        let upstream = if is_from_file { Upstream::Local } else { Upstream::Agent(Some(source)) };
        Installed::new(at, id, Format::ExtensionTs, User, folder).updated(upstream)
    };
    let records = document::read(&folder.join("extensions.json"))?;
    if records.is_null() && at.executable.is_some() {
        let listed = at.ask(&["--list-extensions", "--show-versions"]).await?.stdout;
        let lines = listed.lines().map(str::trim).filter(|line| !line.contains(' '));
        let found = lines.filter_map(|line| line.split_once('@'));
        let found = found.map(|(id, version)| {
            extension(id, &folder, false).described_by(&json!({"version": version}))
        });
        return Ok(found.collect());
    }
    let obsolete = document::peek(&folder.join(".obsolete"));
    let found = items(&records).filter_map(|record| {
        let place = text(&record["relativeLocation"]).or_else(|| text(&record["location"]["path"]));
        let own = folder.join(place.unwrap_or_default());
        let is_from_file = record["metadata"]["source"] == "vsix";
        let found = extension(&text(&record["identifier"]["id"])?, &own, is_from_file);
        let found = found.described_by(&package_json(&own)).described_by(record);
        (obsolete[files::name_of(&own)] != true).then_some(found)
    });
    Ok(found.collect())
}
