//! OpenClaw. Its plugins are npm packages, channels and bundles, known by the id in their manifest.
//!
//! Its record of installs is a private database, so listing them takes its own command.

use std::path::Path;

use amux_model::Scope::User;
use amux_model::{Agent, Format, NpmSpec, Result};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{
    first_install, from_git, git_spec, names_where, package_json, parse_git_spec, with_npm_settings,
};
use crate::adapter::{Adapter, Facts, Manifest, Native, Off, Wish, versioned};
use crate::document::{self, items};
use crate::installed::{Upstream, text};
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Receipt, Step, Target, files};

pub(super) struct OpenClaw;

#[async_trait]
impl Adapter for OpenClaw {
    fn agent(&self) -> Agent {
        Agent::OpenClaw
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("OPENCLAW_STATE_DIR", ".openclaw");
        let config =
            host.folder("OPENCLAW_CONFIG_PATH", &root.join("openclaw.json").to_string_lossy());
        let skills =
            [root.join("skills"), root.join("workspace/skills"), host.home.join(".agents/skills")];
        Facts {
            command: "openclaw",
            skills: skills.map(|folder| (User, folder)).to_vec(),
            nests_skills: true,
            servers: vec![ServerFile::new(User, config.clone(), &["mcp", "servers"])],
            dialect: Dialect {
                http: json!({"transport": "streamable-http"}),
                sse: Some(json!({"transport": "sse"})),
                ..Dialect::untyped()
            },
            clones: true,
            names_by_manifest: true,
            copies_to: Some(root.join("amux-copies")),
            rewrites: vec![config],
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let homes = ["extensions", "npm", "git", "workspace/.openclaw/extensions"];
        let is_bare =
            homes.iter().all(|home| files::children(&at.facts.root.join(home)).is_empty());
        if is_bare && document::read(&at.facts.servers[0].file)?["plugins"].is_null() {
            return Ok(Vec::new());
        }
        let output = at.ask(&["plugins", "list", "--json"]).await?;
        // Warnings may come before the JSON.
        let start =
            if output.stdout.starts_with('{') { 0 } else { output.stdout.find("\n{").unwrap_or(0) };
        let listed: Value = serde_json::from_str(&output.stdout[start..]).map_err(|cause| {
            amux_model::Error::plugin(format!("openclaw printed no list of plugins: {cause}"))
        })?;
        let own = items(&listed["plugins"]).filter(|row| row["origin"] != "bundled");
        Ok(own.filter_map(|row| plugin(at, row)).collect())
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let spec = match native {
            Native::Npm { package, version, is_pinned, .. } => {
                let is_exact = *is_pinned || wish.replaces.is_some();
                format!("npm:{}", versioned(package, version.as_deref().filter(|_| is_exact)))
            }
            Native::Git(source) => format!("git:{}", git_spec(source, '@')),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            _ => return Err(native.refused(at)),
        };
        // Both flags are consent, for this one plugin. amux has checked that `--force` overwrites no other.
        let install = at.run(["plugins", "install", &spec, "--force", "--accept-capabilities"]);
        let install = with_npm_settings(install, Some(native), wish.runs_scripts);
        Ok(vec![first_install(
            install,
            at.run(["plugins", "uninstall", wish.name, "--force"]),
            wish,
        )])
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![at.run(["plugins", "uninstall", &plugin.handle, "--force"]).into()])
    }

    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![at.run(["plugins", "update", &plugin.handle, "--accept-capabilities"]).into()])
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        vec![at.run(["plugins", if enabled { "enable" } else { "disable" }, &plugin.handle]).into()]
    }

    fn turned_off(&self, at: &Target) -> Off {
        let config = document::peek(&at.facts.servers[0].file);
        let skills = names_where(&config["skills"]["entries"], |skill| skill["enabled"] == false);
        Off { skills, ..Off::default() }
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let (package, own) =
            (package_json(folder), document::peek(&folder.join("openclaw.plugin.json")));
        package["openclaw"]["extensions"].as_array()?;
        let version = text(&package["version"]).or_else(|| text(&own["version"]));
        Some(Manifest { name: text(&own["id"])?, version, format: format(&own["channels"]) })
    }
}

fn format(channels: &Value) -> Format {
    if items(channels).next().is_some() { Format::ChannelPlugin } else { Format::NpmPackage }
}

fn plugin(at: &Target, row: &Value) -> Option<Installed> {
    let (handle, folder) =
        (text(&row["id"])?, Path::new(row["rootDir"].as_str().unwrap_or_default()));
    let is_bundle = row["format"] == "bundle";
    let name = text(&package_json(folder)["name"]).filter(|_| !is_bundle);
    let format = if is_bundle { Format::AgentPlugin } else { format(&row["channelIds"]) };
    let plugin = Installed::new(at, name.as_ref().unwrap_or(&handle), format, User, folder);
    let plugin = plugin.described_by(row).enabled(row["enabled"] == true).called(&handle);
    let spec = text(&row["trust"]["installSpec"]).unwrap_or_default();
    Some(match row["trust"]["installSource"].as_str() {
        Some("npm") => plugin.by_npm(
            NpmSpec::parse(spec.trim_start_matches("npm:")).map_or(name.as_deref()?, |s| s.name),
        ),
        Some("git") => {
            plugin.updated(from_git(parse_git_spec(spec.trim_start_matches("git:"), '@')))
        }
        Some("clawhub" | "marketplace") => plugin.updated(Upstream::Agent(None)),
        // The list does not tell where a bundle came from.
        None if is_bundle && Receipt::read(folder).is_none() => {
            plugin.updated(Upstream::Agent(None))
        }
        _ => plugin,
    })
}
