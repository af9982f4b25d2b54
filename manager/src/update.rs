//! Finds out whether there is a newer version, and plans the update to it.

use amux_config::Kind as RegistryKind;
use amux_model::{Error, Result, Source, UNVERSIONED};
use nodejs_semver::{Range, Version};
use serde_json::Value;

use crate::adapter::Native;
use crate::document::members;
use crate::download::Downloader;
use crate::install::Placement;
use crate::installed::{Kind, Upstream, text};
use crate::plan::{Goal, Plan, State, Step};
use crate::resolve::{Artefact, How, Resolver};
use crate::{InstallOptions, Installed, Origin, Target, files, servers};

/// How a plugin stands to its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// The source has nothing newer.
    Current,
    /// It has no source: it is the user's own.
    Local,
    /// The source has changed, to this version if it has one.
    Outdated(Option<String>),
    /// It could not be checked, for this reason.
    Unknown(String),
}

/// What looking at the source has shown.
enum Ahead {
    Settled(Freshness),
    /// Installing this from that origin is the update.
    Install(Box<(Artefact, Origin)>),
    /// A step of another kind leads to this version.
    Step(Option<String>),
}

impl Target {
    /// Asks the plugin's source whether it has something newer. This changes nothing.
    pub async fn check(&self, plugin: &Installed) -> Freshness {
        match self.look_ahead(plugin).await {
            Ok(Ahead::Settled(freshness)) => freshness,
            Ok(Ahead::Install(found)) => Freshness::Outdated(found.0.version),
            Ok(Ahead::Step(version)) => Freshness::Outdated(version),
            Err(error) => Freshness::Unknown(error.message),
        }
    }

    /// Works out the update of `plugin`, which stays enabled or disabled as it is. Where there is
    /// nothing to do, it gives the reason in place of a plan.
    pub async fn plan_update(&self, plugin: &Installed) -> Result<Result<Plan, Freshness>> {
        let ahead = self.look_ahead(plugin).await?;
        let is_blind = matches!(ahead, Ahead::Settled(_));
        let version = match ahead {
            Ahead::Install(found) => {
                let (artefact, origin) = *found;
                let listed = plugin.receipt.as_ref().and_then(|receipt| receipt.listed.as_ref());
                let (scope, updates) = (plugin.plugin.scope, Some(plugin));
                let placement = Placement {
                    at: self,
                    origin: &origin,
                    listed,
                    scope,
                    updates,
                    runs_scripts: false,
                };
                return placement.plan(artefact).await.map(Ok);
            }
            Ahead::Step(version) => version,
            Ahead::Settled(Freshness::Unknown(_))
                if !matches!(plugin.kind, Kind::Server { .. }) =>
            {
                None
            }
            Ahead::Settled(freshness) => return Ok(Err(freshness)),
        };
        let steps = match (&plugin.kind, &version) {
            (Kind::Server { file, entry }, Some(version)) => {
                let edit =
                    servers::Package::of(entry).map(|p| p.repin(file, &plugin.handle, version));
                Vec::from_iter(edit.map(Step::Edit))
            }
            _ => self.adapter.update(self, plugin)?,
        };
        let amux_model::InstalledPlugin { plugin_id, format, scope, enabled, .. } =
            plugin.plugin.clone();
        let goal =
            Goal { id: plugin_id, format, scope, state: State::Present { version, enabled } };
        Ok(Ok(Plan { is_blind, ..Plan::new(self, goal, steps) }))
    }

    async fn look_ahead(&self, plugin: &Installed) -> Result<Ahead> {
        let listed = plugin.receipt.as_ref().and_then(|receipt| receipt.listed.as_ref());
        let from = Downloader::new(&self.host, listed).await?;
        let installed = plugin.plugin.version.as_str();
        let (format, is_skill) = (Some(plugin.plugin.format), plugin.kind == Kind::Skill);
        let name = is_skill.then(|| plugin.handle.clone());
        let options = &InstallOptions { format, name, ..InstallOptions::default() };
        let resolver =
            Resolver { at: self, from, listed, options, translates: plugin.kind == Kind::Portable };
        let current = Ahead::Settled(Freshness::Current);
        Ok(match (&plugin.receipt, &plugin.upstream) {
            (Some(receipt), _) => {
                if matches!(&receipt.origin, Origin::Path(path) if !path.exists()) {
                    return Ok(Ahead::Settled(Freshness::Local));
                }
                let artefact = resolver.files(&receipt.origin).await?;
                let is_same = match &artefact.how {
                    How::Skill(staged) | How::Copy(staged) | How::Package(staged) => {
                        files::digest(&staged.folder)? == receipt.digest
                            && artefact.version == receipt.version
                    }
                    _ => false,
                };
                match (is_same, &receipt.origin) {
                    (true, Origin::Path(_)) => Ahead::Settled(Freshness::Local),
                    (true, _) => current,
                    (false, origin) => Ahead::Install(Box::new((artefact, origin.clone()))),
                }
            }
            (None, Upstream::Again(origin @ Origin::Source(Source::Npm { package, .. }))) => {
                let version = resolver.from.npm(package, None)?.release(None).await?.version;
                if !is_newer(&version, installed) {
                    current
                } else if plugin.kind == Kind::Native {
                    let version = Some(version);
                    let (package, registry) = (package.clone(), None);
                    let npm = Native::Npm {
                        package,
                        version: version.clone(),
                        is_pinned: false,
                        registry,
                    };
                    let artefact = Artefact::new(
                        &plugin.plugin.plugin_id,
                        plugin.plugin.format,
                        version,
                        How::Native(npm),
                    );
                    Ahead::Install(Box::new((artefact, origin.clone())))
                } else {
                    Ahead::Step(Some(version))
                }
            }
            (None, Upstream::Agent(Some(Origin::Source(Source::Extension { id })))) => {
                match self.extension_version(id, None).await {
                    Ok(version) if is_newer(&version, installed) => Ahead::Step(Some(version)),
                    Ok(_) => current,
                    Err(error) => Ahead::Settled(Freshness::Unknown(error.message)),
                }
            }
            (None, Upstream::Agent(Some(Origin::Source(Source::Mcp(server))))) => {
                match servers::listed_version(server, plugin.listed_package().unwrap_or_default()) {
                    Some(version) if is_newer(version, installed) => {
                        Ahead::Step(Some(version.to_owned()))
                    }
                    Some(_) => current,
                    None => Ahead::Settled(unknown()),
                }
            }
            (None, Upstream::Agent(Some(origin))) => {
                self.compare(&resolver.from, plugin, origin).await?
            }
            (None, Upstream::Agent(None)) => Ahead::Settled(unknown()),
            (None, Upstream::Local | Upstream::Again(_)) => Ahead::Settled(Freshness::Local),
        })
    }

    /// Compares a plugin that the agent updates with what its origin has now.
    async fn compare(
        &self,
        from: &Downloader<'_>,
        plugin: &Installed,
        origin: &Origin,
    ) -> Result<Ahead> {
        let (offer, version) = if let Origin::Id(id) = origin {
            let Some(offer) = from.offer(self, id).await? else {
                return Ok(Ahead::Settled(unknown()));
            };
            let version = offer.version.clone();
            (offer, version)
        } else {
            let offer = from.stage(origin, None).await?;
            let version =
                self.adapter.recognise(&offer.folder).and_then(|manifest| manifest.version);
            (offer, version)
        };
        // Agents go by versions where there are some, except in a clone.
        let has_changed = match version.as_deref().filter(|_| !plugin.path().join(".git").exists())
        {
            Some(version) => version != plugin.plugin.version,
            None => !files::is_copied(&offer.folder, plugin.path()),
        };
        Ok(match (has_changed, origin) {
            (true, _) => Ahead::Step(version),
            (false, Origin::Path(_)) => Ahead::Settled(Freshness::Local),
            (false, _) => Ahead::Settled(Freshness::Current),
        })
    }

    /// The newest version of an extension, within `range`, in the user's Open VSX registry.
    pub(crate) async fn extension_version(&self, id: &str, range: Option<&str>) -> Result<String> {
        let registry = self.registry_of(RegistryKind::OpenVsx);
        let registry =
            registry.ok_or_else(|| Error::plugin("No registry of kind `open-vsx` is enabled"))?;
        let client = Downloader::new(&self.host, None).await?.client.for_registry(registry)?;
        let root = registry.url.as_deref().unwrap_or_default().trim_end_matches('/');
        let about: Value =
            client.get(format!("{root}/api/{}", id.replacen('.', "/", 1))).expect_json().await?;
        let version = match range {
            None if about["preRelease"] != true => text(&about["version"]),
            range => {
                let range = Range::parse(range.unwrap_or("*")).map_err(Error::validation)?;
                let all =
                    members(&about["allVersions"]).filter_map(|(v, _)| Version::parse(v).ok());
                let is_preview =
                    |v: &Version| about["preRelease"] == true && about["version"] == v.to_string();
                all.filter(|v| range.satisfies(v) && !is_preview(v)).max().map(|v| v.to_string())
            }
        };
        version.ok_or_else(|| {
            Error::plugin(format!("{id} has no version '{}'", range.unwrap_or("latest")))
        })
    }
}

fn unknown() -> Freshness {
    Freshness::Unknown("amux cannot ask its source".to_owned())
}

/// An update never goes back, as it would from a preview to the latest release.
fn is_newer(offered: &str, installed: &str) -> bool {
    match (Version::parse(offered), Version::parse(installed)) {
        (Ok(offered), Ok(installed)) => offered > installed,
        _ => offered != installed && offered != UNVERSIONED,
    }
}
