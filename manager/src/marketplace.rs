//! Installs from the marketplaces that agents read themselves.
//!
//! amux reads the marketplace first, so that it knows the version to expect, never hands over an
//! entry whose source is a command, and can translate a plugin that the agent would refuse.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use amux_fetch::git::{self, Checkout};
use amux_model::{Error, Format, MarketplaceEntry, Result, Source, check_id};
use amux_package::{Marketplace, MarketplacePlugin, Package, PluginSource};

use crate::adapter::Native;
use crate::download::{Downloader, Staged};
use crate::origin::repository;
use crate::resolve::{Artefact, How, Resolver};
use crate::{Origin, Target};

/// The agent's marketplaces that have been fetched, by location. Many plugins come from each.
pub(crate) type Shops = Arc<tokio::sync::Mutex<BTreeMap<String, Result<Option<Arc<Shop>>>>>>;

/// A marketplace as it is right now.
pub(crate) struct Shop {
    marketplace: Marketplace,
    root: PathBuf,
    _checkout: Option<Checkout>,
}

impl Downloader<'_> {
    /// The marketplace at `location` in the dialect that the agent would pick, if it has one.
    async fn shop(&self, at: &Target, location: &str) -> Result<Option<Shop>> {
        let (root, checkout) = if let Some(folder) = self.folder_at(location) {
            (folder.to_owned(), None)
        } else {
            let checkout = self.git().checkout(&git::parse_source(location)?).await?;
            (checkout.root.clone(), Some(checkout))
        };
        let all: Vec<_> = Marketplace::read_all(&root).flatten().collect();
        let read =
            at.facts.marketplaces.iter().find_map(|m| all.iter().find(|one| one.manifest == *m));
        Ok(read.cloned().map(|marketplace| Shop { marketplace, root, _checkout: checkout }))
    }

    /// The files that the agent's marketplace offers for `id` right now, if amux can reach it.
    pub(crate) async fn offer(&self, at: &Target, id: &str) -> Result<Option<Staged>> {
        let Some((plugin, name)) = id.split_once('@') else { return Ok(None) };
        let Some(location) = at.adapter.marketplace(at, name) else { return Ok(None) };
        let location = if std::path::Path::new(&location).is_absolute() {
            location
        } else {
            git::expand(&location)
        };
        let mut shops = at.shops.lock().await;
        if !shops.contains_key(&location) {
            let shop = self.shop(at, &location).await.map(|shop| shop.map(Arc::new));
            shops.insert(location.clone(), shop);
        }
        let Some(shop) = shops[&location].clone()? else { return Ok(None) };
        drop(shops);
        self.stage_entry(&shop, shop.entry(plugin)?).await.map(Some)
    }

    async fn stage_entry(&self, shop: &Shop, entry: &MarketplacePlugin) -> Result<Staged> {
        let staged = match &entry.source {
            PluginSource::Folder(folder) => Staged::copy_of(&shop.root.join(folder), &shop.root)?,
            PluginSource::Remote(source) => {
                self.stage(&Origin::Source(source.clone()), None).await?
            }
        };
        let own = Package::load(&staged.folder).ok().and_then(|package| package.version);
        Ok(Staged { version: own.or(entry.version.clone()), ..staged })
    }
}

impl Shop {
    fn entry(&self, plugin: &str) -> Result<&MarketplacePlugin> {
        let Marketplace { name, plugins, skipped, .. } = &self.marketplace;
        plugins.iter().find(|entry| entry.name == plugin).ok_or_else(|| {
            Error::plugin(match skipped.iter().find(|entry| entry.name == plugin) {
                Some(entry) => format!("{plugin}@{name} cannot be installed: {}", entry.reason),
                None => format!("The marketplace {name} has no plugin '{plugin}'"),
            })
        })
    }
}

impl Resolver<'_> {
    /// `plugin@marketplace`, from a marketplace that the agent has.
    pub(crate) async fn registered_entry(&self, id: &str) -> Result<Artefact> {
        let (plugin, marketplace) = id.split_once('@').unwrap_or((id, ""));
        if let Some((_, version)) = marketplace.split_once('@') {
            let why = "a marketplace offers one version of each plugin";
            return Err(Error::plugin(format!("{plugin} cannot be pinned to {version}: {why}")));
        }
        check_id(marketplace)?;
        let offer = match self.from.offer(self.at, id).await {
            // The agent has a copy of the marketplace, and perhaps a way to it that amux lacks.
            Err(error) if error.recoverable && !self.at.host.settings.offline => None,
            offer => offer?,
        };
        Ok(native(plugin, marketplace, None, offer))
    }

    /// A listing's entry, if the agent's own installer would install just that.
    pub(crate) async fn listed_entry(&self, listed: &MarketplaceEntry) -> Result<Option<Artefact>> {
        let (at, MarketplaceEntry { plugin, marketplace, location, .. }) = (self.at, listed);
        let known = at.adapter.marketplace(at, marketplace);
        let is_namesake =
            known.as_ref().is_some_and(|known| repository(known) != repository(location));
        if is_namesake || !at.facts.marketplaces.contains(&listed.manifest.as_str()) {
            return Ok(None);
        }
        // No agent clones from a `file://` address.
        let is_cloneable = self.from.folder_at(location).is_some()
            || !(location.starts_with("file:") || std::path::Path::new(location).is_absolute());
        let shop = if is_cloneable { self.from.shop(at, location).await? } else { None };
        let Some(shop) = shop.filter(|shop| shop.marketplace.name == *marketplace) else {
            return Ok(None);
        };
        let entry = shop.entry(plugin)?;
        let offered = match &entry.source {
            PluginSource::Remote(source) => pinned_commit(source),
            PluginSource::Folder(_) => None,
        };
        let keeps_pin = pinned_commit(&listed.content).is_none_or(|pin| Some(pin) == offered);
        let has_scope = self.options.scope != Some(amux_model::Scope::Project)
            || at.facts.project_formats.contains(&Format::AgentPlugin);
        if !(keeps_pin && has_scope && at.adapter.accepts(&shop.marketplace, entry)) {
            return Ok(None);
        }
        let offer = self.from.stage_entry(&shop, entry).await?;
        let location = known.is_none().then(|| location.clone());
        Ok(Some(native(plugin, marketplace, location, Some(offer))))
    }
}

fn native(
    plugin: &str,
    marketplace: &str,
    location: Option<String>,
    offer: Option<Staged>,
) -> Artefact {
    let id = format!("{plugin}@{marketplace}");
    let (plugin, marketplace) = (plugin.to_owned(), marketplace.to_owned());
    let how = How::Native(Native::Marketplace { plugin, marketplace, location });
    let warnings = offer.iter().flat_map(|offer| crate::screen::screen(&offer.folder)).collect();
    let version = offer.and_then(|offer| offer.version);
    Artefact { warnings, ..Artefact::new(&id, Format::AgentPlugin, version, how) }
}

fn pinned_commit(source: &Source) -> Option<&str> {
    match source {
        Source::Git(git) => git.commit.as_deref(),
        _ => None,
    }
}
