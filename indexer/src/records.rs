//! The rows of all configured registries at one moment: what an index is built from.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use amux_config::{Registry, Settings};
use amux_model::{Error, PluginListing, Result, Source, Unavailable};
use amux_search::{Builder, Index, Shelf};

use crate::folder::Folder;
use crate::manifest::{Feed, Manifest};
use crate::relay::{Give, relay};
use crate::starter::{self, is_starter};
use crate::store::{Fault, Snapshot};

pub(crate) struct Records<'a> {
    settings: &'a Settings,
    snapshots: HashMap<&'a str, Snapshot>,
    /// The registries whose stores are damaged, and how.
    pub damage: HashMap<&'a str, Error>,
}

impl<'a> Records<'a> {
    /// No rows but the starter's.
    pub fn none(settings: &'a Settings) -> Self {
        Self { settings, snapshots: HashMap::new(), damage: HashMap::new() }
    }

    pub fn read(settings: &'a Settings) -> Result<Self> {
        let mut records = Self::none(settings);
        for registry in settings.registries.iter().filter(|registry| !is_starter(registry)) {
            let (name, path) = (&*registry.name, Folder(&settings.data_dir).store(&registry.name));
            match Snapshot::open(&path) {
                Ok(snapshot) => records.snapshots.extend(snapshot.map(|it| (name, it))),
                Err(fault @ Fault::Damaged(_)) => {
                    records.damage.insert(name, fault.at(&path));
                }
                Err(fault) => return Err(fault.at(&path)),
            }
        }
        Ok(records)
    }

    /// The stores, in precedence.
    pub fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        self.named_snapshots().map(|(_, snapshot)| snapshot)
    }

    /// The same, each with its registry's name.
    pub fn named_snapshots(&self) -> impl Iterator<Item = (&str, &Snapshot)> {
        let names = self.settings.registries.iter().map(|registry| &*registry.name);
        names.filter_map(|name| Some((name, self.snapshots.get(name)?)))
    }

    /// Whether a shelf holds a private registry's own rows, and not its copies of another's.
    pub fn is_private(&self, feed: &str, registry: &str) -> bool {
        feed == registry && self.settings.registry(feed).is_ok_and(Registry::is_private)
    }

    /// Each registry's entry for the manifest. One whose store is lost keeps its rows in `old`.
    pub fn feeds(&self, old: Option<&Manifest>) -> Vec<Feed> {
        let registries = &self.settings.registries;
        let mut feeds: Vec<_> = registries.iter().map(|it| self.feed(&it.name, old)).collect();
        if let Some(place) = registries.iter().position(is_starter) {
            feeds[place] = starter::feed(&registries[place].name, &feeds);
        }
        feeds
    }

    fn feed(&self, name: &str, old: Option<&Manifest>) -> Feed {
        let meta = self.snapshots.get(name).map_or_default(|it| it.meta.clone());
        let mut feed = Feed {
            name: name.to_owned(),
            digest: meta.digest,
            shelves: meta.shelves,
            has_details: meta.has_details,
            health: meta.health,
            withdrawn: meta.withdrawn,
        };
        let damage = self.damage.get(name).map(|error| error.message.clone());
        feed.health.error = damage.or(feed.health.error);
        let is_lost = feed.shelves.is_empty() && feed.health.last_success.is_none();
        if let Some(old) = old.and_then(|old| old.feed(name)).filter(|_| is_lost) {
            let error = feed.health.error.take();
            feed = old.clone();
            feed.health.error = error.or(feed.health.error);
        }
        feed
    }

    /// Indexes the rows of `feeds` in a new folder, or else in memory.
    pub fn build(&self, feeds: &[Feed], folder: Option<&Path>) -> Result<Index> {
        let shelves: Vec<_> = feeds
            .iter()
            .flat_map(|feed| {
                let names = feed.shelves.iter().map(|shelf| shelf.name.clone());
                names.map(|registry| Shelf { feed: feed.name.clone(), registry })
            })
            .collect();
        let mut builder = match folder {
            Some(folder) => Builder::in_folder(folder, shelves.clone())?,
            None => Builder::in_memory(shelves.clone())?,
        };
        relay(|give| self.each_listing(&shelves, give), |(place, row)| builder.add(place, row))?;
        builder.finish()
    }

    fn each_listing(&self, shelves: &[Shelf], give: Give<(usize, PluginListing)>) -> Result<()> {
        let starter = std::cell::LazyCell::new(|| starter::listings().collect::<Vec<_>>());
        let withdrawn = self.snapshots().flat_map(|it| &it.meta.withdrawn);
        let withdrawn: HashSet<_> = withdrawn.map(|it| &it.alias).collect();
        let is_withdrawn = |source: &Source| {
            source.aliases_with_parents().iter().any(|alias| withdrawn.contains(alias))
        };
        let mut give = |(place, mut listing): (usize, PluginListing), size| {
            if !withdrawn.is_empty() && listing.source.as_ref().is_some_and(is_withdrawn) {
                listing.unavailable.get_or_insert(Unavailable::Withdrawn);
            }
            give((place, listing), size)
        };
        for (place, Shelf { feed, registry }) in shelves.iter().enumerate() {
            if let Some(snapshot) = self.snapshots.get(&**feed) {
                let is_private = self.is_private(feed, registry);
                snapshot.each_listing(registry, |mut listing, size| {
                    listing.private |= is_private;
                    give((place, listing), size)
                })?;
            } else {
                let mut rows = starter.iter().filter(|listing| listing.registry == *registry);
                rows.try_for_each(|listing| give((place, listing.clone()), 0))?;
            }
        }
        Ok(())
    }
}
