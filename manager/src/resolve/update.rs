//! Resolves a plugin again from where it came, and sees whether that is anything new.

use amux_model::{ErrorKind, McpServer, Result, Source, UNVERSIONED};
use nodejs_semver::Version;
use serde_json::Value;

use super::{Action, Artefact, InstallOptions, Method, Preference, Resolver, actions};
use crate::files;
use crate::source::{Fetcher, Origin, Provenance, Receipt, Staged};
use crate::target::{Installed, Kind, Native, Runner, ServerPackage, Target, Upstream};

const CANNOT_ASK: &str = "amux cannot ask its source";

/// How a plugin stands to its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// The source has nothing newer.
    Current,
    /// It is the user's own, or from a folder of theirs that has not changed.
    Local,
    /// The source has changed, to this version if it has one.
    Outdated(Option<String>),
    /// It could not be checked, for this reason.
    Unknown(String),
}

/// What looking at a plugin's source has shown.
pub enum Update {
    /// There is nothing to install, for this reason.
    None(Freshness),
    /// Installing this is the update.
    Found(Box<Artefact>),
}

impl Artefact {
    /// Why amux cannot tell whether this update is needed, if only the agent can.
    pub fn blindness(&self) -> Option<&str> {
        let is_agents = matches!(self.method, Method::AgentsUpdate);
        self.doubt.as_deref().filter(|_| is_agents)
    }
}

/// Asks the source of `old` for something newer. `provenance` is what its listing names now, or
/// else where it came from.
pub async fn update(
    target: &Target,
    fetcher: &Fetcher,
    old: &Installed,
    provenance: Option<&Provenance>,
) -> Result<Update> {
    let unnamed = Provenance::typed(Origin::Id(old.plugin.plugin_id.clone()));
    let provenance = provenance.unwrap_or(&unnamed);
    let name = matches!(old.kind, Kind::Skill).then(|| old.handle.clone());
    let options =
        &InstallOptions { format: Some(old.plugin.format), name, ..InstallOptions::default() };
    let downloader = fetcher.downloader(provenance).await?;
    let resolver = Resolver {
        target,
        downloader,
        provenance,
        options,
        preference: Preference::Native,
        updates: Some(old),
    };
    match resolver.update(old).await {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(unknown(error.message)),
        outcome => outcome,
    }
}

impl Resolver<'_> {
    async fn update(&self, old: &Installed) -> Result<Update> {
        if let Some(copy) = &old.copy {
            return self.newer_copy(old, copy).await;
        }
        let origin = match (&old.kind, &old.upstream) {
            (Kind::Server { entry, .. }, _) => return self.newer_server(old, entry).await,
            (_, Upstream::Local) if old.path().exists() => {
                return Ok(Update::None(Freshness::Local));
            }
            (_, Upstream::Local) => {
                return Ok(unknown(format!("{} does not exist", old.path().display())));
            }
            // Only a receipt tells which site the agent had it from.
            (_, Upstream::Hidden)
                if let Some(Source::Clawhub { site, id, .. }) =
                    self.provenance.origin.content() =>
            {
                let artefact = self.clawhub_plugin(site, id).await?;
                let offered = artefact.resolved.version.as_deref();
                let is_news = offered.is_some_and(|it| is_newer(it, &old.plugin.version));
                return Ok(if is_news {
                    found(artefact)
                } else {
                    Update::None(Freshness::Current)
                });
            }
            (_, Upstream::Hidden) => return Ok(self.blind(old, CANNOT_ASK)),
            (_, Upstream::Known(origin)) => origin,
        };
        match origin {
            Origin::Source(Source::Npm { package, .. }) => self.newer_package(old, package).await,
            Origin::Source(Source::Extension { id }) => {
                Ok(match self.downloader.extension_version(id, None).await {
                    Ok(version) if is_newer(&version, &old.plugin.version) => found(self.code(
                        &old.plugin.plugin_id,
                        old.plugin.format,
                        Some(version),
                        Method::AgentsUpdate,
                    )),
                    Ok(_) => Update::None(Freshness::Current),
                    Err(error) => self.blind(old, &error.message),
                })
            }
            Origin::Id(id) => Ok(match self.offer(id).await? {
                Some(offer) if differs(old, &offer.files, offer.files.version.as_deref()) => {
                    found(self.entry_artefact(id, Some(&offer), Method::AgentsUpdate))
                }
                Some(_) => Update::None(Freshness::Current),
                None => self.blind(old, CANNOT_ASK),
            }),
            Origin::Source(Source::Git(_)) | Origin::Path(_) => self.newer_clone(old, origin).await,
            Origin::Source(_) => Ok(self.blind(old, CANNOT_ASK)),
        }
    }

    async fn newer_copy(&self, old: &Installed, copy: &Receipt) -> Result<Update> {
        let artefact = match self.moved_entry().await? {
            Some(source) => self.folder_instead(Origin::Source(source)).await?,
            None => self.follow(old).await?,
        };
        let is_same = artefact.resolved.is_content_of(copy);
        Ok(if is_same { unchanged(&self.provenance.origin) } else { found(artefact) })
    }

    async fn newer_package(&self, old: &Installed, package: &str) -> Result<Update> {
        let (pin, registry) = match self.provenance.origin.content() {
            Some(Source::Npm { package: listed, version, registry }) if listed == package => {
                (version, registry)
            }
            _ => return Ok(no_longer_offers(package)),
        };
        // A version that the user typed was for the install, and only a listing's holds on.
        let pin = pin.as_deref().filter(|_| self.provenance.listed.is_some());
        let mut artefact = self.npm(package, pin, registry.as_deref()).await?;
        let installed = &old.plugin.version;
        if !artefact.resolved.version.as_ref().is_some_and(|offered| is_newer(offered, installed)) {
            return Ok(Update::None(Freshness::Current));
        }
        let npm = self.downloader.npm(package, registry.as_deref())?;
        let inferred = npm.unusual_registry().filter(|_| self.provenance.listed.is_some());
        artefact.doubt = match inferred.filter(|_| !old.has_receipt()) {
            Some(registry) => {
                Some(format!("nothing records that it is from {registry}, which lists it"))
            }
            None => self.namesake_doubt(old, package, registry.as_deref()).await?,
        };
        Ok(found(artefact))
    }

    /// Without a receipt, the installed package may be another registry's namesake.
    async fn namesake_doubt(
        &self,
        old: &Installed,
        package: &str,
        registry: Option<&str>,
    ) -> Result<Option<String>> {
        let installed = &old.plugin.version;
        let is_known = old.has_receipt()
            || installed == UNVERSIONED
            || self.downloader.npm(package, registry)?.has_version(installed).await?;
        Ok((!is_known).then(|| {
            format!("its registry never had {package}@{installed}, so that may be a namesake")
        }))
    }

    /// An entry without a pin is left alone, since its runner fetches the newest by itself.
    async fn newer_server(&self, old: &Installed, entry: &Value) -> Result<Update> {
        let listed = self.provenance.listed.as_ref().and(self.provenance.origin.content());
        let Some(package) = ServerPackage::of(entry).filter(|package| package.version.is_some())
        else {
            let before =
                old.receipt().and_then(|it| it.origin.content()).map_or_default(Source::aliases);
            return Ok(match listed.map(Source::aliases) {
                Some(now) if before.is_empty() || now.iter().any(|it| before.contains(it)) => {
                    Update::None(Freshness::Current)
                }
                Some(_) => no_longer_offers("this server"),
                None => Update::None(Freshness::Local),
            });
        };
        let pin = match listed {
            Some(Source::Mcp(server)) => match listed_version(server, &package) {
                Some(pin) => pin,
                None => return Ok(no_longer_offers(package.name)),
            },
            _ => None,
        };
        let named = self.provenance.origin.content().and_then(Source::npm_registry);
        let registry = package.registry.or(named);
        let version = match (pin, package.runner) {
            (Some(version), _) => version.to_owned(),
            (None, Runner::Npx) => {
                self.downloader.npm(package.name, registry)?.release(None).await?.version
            }
            (None, Runner::Uvx | Runner::Docker) => return Ok(unknown(CANNOT_ASK)),
        };
        amux_package::launch::check_version(&version)?;
        if !is_newer(&version, &old.plugin.version) {
            return Ok(Update::None(Freshness::Current));
        }
        let mut artefact =
            self.artefact(&old.plugin.plugin_id, old.plugin.format, Some(version), Method::Repin);
        if pin.is_none() {
            artefact.doubt = self.namesake_doubt(old, package.name, registry).await?;
        }
        Ok(found(artefact))
    }

    /// A plugin that the agent has cloned or copied from `recorded`. A listing may have moved its
    /// pin since, and then the agent must be given the new one.
    async fn newer_clone(&self, old: &Installed, recorded: &Origin) -> Result<Update> {
        let moved = match &self.provenance.origin {
            origin @ Origin::Source(Source::Git(source))
                if self.provenance.listed.is_some()
                    && (source.commit.is_some() || origin.key() != recorded.key()) =>
            {
                Some(source)
            }
            _ => None,
        };
        let origin = if moved.is_some() { &self.provenance.origin } else { recorded };
        let files = self.stage(origin, None).await?;
        let version = self.target.adapter.recognise(&files.folder).and_then(|it| it.version);
        if !differs(old, &files, version.as_deref()) {
            return Ok(unchanged(origin));
        }
        let method = moved
            .map_or(Method::AgentsUpdate, |source| Method::Native(Native::Git(source.clone())));
        let mut artefact = self.artefact(&old.plugin.plugin_id, old.plugin.format, version, method);
        artefact.resolved.actions = actions::of_folder(self.target, &files.folder, None);
        let package = actions::load(&files.folder, None, &[]).ok();
        artefact.resolved.contents = actions::contents(package.as_ref(), &files, origin);
        (artefact.resolved.commit, artefact.resolved.is_release) = (files.commit, files.is_release);
        artefact.warnings = super::screen::screen(&files.folder);
        Ok(found(artefact))
    }

    /// Leaves the update to the agent, since amux cannot look at the source.
    fn blind(&self, old: &Installed, why: &str) -> Update {
        let mut artefact =
            self.artefact(&old.plugin.plugin_id, old.plugin.format, None, Method::AgentsUpdate);
        artefact.resolved.actions.push(Action::Unknown(why.to_owned()));
        artefact.doubt = Some(why.to_owned());
        found(artefact)
    }
}

/// Agents go by versions where there are some, except in a clone.
fn differs(old: &Installed, offered: &Staged, version: Option<&str>) -> bool {
    let recorded = old.record.as_ref().filter(|record| record.version.as_deref() == version);
    match version.filter(|_| !old.path().join(".git").exists()) {
        Some(version) => version != old.plugin.version,
        // At the commit that was installed, any difference is the user's.
        None if offered.commit.is_some()
            && recorded.is_some_and(|it| it.commit == offered.commit) =>
        {
            false
        }
        None => !files::is_copied(&offered.folder, old.path()),
    }
}

/// The version of `package` that a listing pins, if it still offers that package from that
/// registry. An image has its version in its name.
#[expect(clippy::option_option, reason = "a listing may offer a package, and pin no version")]
fn listed_version<'a>(server: &'a McpServer, package: &ServerPackage) -> Option<Option<&'a str>> {
    server.packages.iter().find_map(|listed| {
        match listed.identifier.strip_prefix(package.name)? {
            "" => Some(listed.version.as_deref().filter(|it| !matches!(*it, "" | "latest"))),
            tag => Some(Some(tag.strip_prefix(':')?).filter(|tag| *tag != "latest")),
        }
    })
}

fn found(artefact: Artefact) -> Update {
    Update::Found(Box::new(artefact))
}

fn unchanged(origin: &Origin) -> Update {
    Update::None(if matches!(origin, Origin::Path(_)) {
        Freshness::Local
    } else {
        Freshness::Current
    })
}

fn unknown(why: impl Into<String>) -> Update {
    Update::None(Freshness::Unknown(why.into()))
}

fn no_longer_offers(what: &str) -> Update {
    unknown(format!(
        "its listing no longer offers {what}; to take what it offers now, uninstall it and install it again"
    ))
}

/// An update never goes back, as it would from a preview to the latest release.
fn is_newer(offered: &str, installed: &str) -> bool {
    match (Version::parse(offered), Version::parse(installed)) {
        (Ok(offered), Ok(installed)) => offered > installed,
        _ => offered != installed && offered != UNVERSIONED,
    }
}
