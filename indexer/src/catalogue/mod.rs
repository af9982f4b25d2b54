//! The published index, as searches use it.

mod behaviour;
mod contents;
mod details;
mod kept;
mod marks;
mod names;
mod notices;
mod remote;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, OnceLock};

use amux_config::{Registry, Settings};
use amux_fetch::{Client, Patience};
use amux_model::{Error, Notice, Result, unknown_name};
use amux_search::{Index, Page, Query};

use self::marks::Marks;
use crate::folder::Folder;
use crate::manifest::Manifest;
use crate::publish::publish;
use crate::records::Records;
use crate::starter::is_starter;
use crate::store::{Reader, Snapshot};
use crate::{Model, Origin, Status};

/// Everything that can be searched, as it was published when this was opened.
pub struct Catalogue {
    settings: Settings,
    index: Index,
    model: Model,
    /// Describes `index`.
    manifest: Manifest,
    /// What the data folder said, which differs where `index` had to be built in memory.
    published: Option<Manifest>,
    repair: Option<String>,
    marks: Marks,
    client: OnceLock<Client>,
    /// Opening a store checks all of it, which a server should do only once.
    readers: Mutex<HashMap<String, Reader>>,
}

impl Catalogue {
    /// Opens the index, or the starter catalogue while there is none.
    ///
    /// It takes no lock and writes nothing, unless the index is unusable: then it is rebuilt from
    /// the stores, in memory if the folder is read-only.
    pub fn open(settings: &Settings) -> Result<Self> {
        let folder = Folder(&settings.data_dir);
        let mut published = Manifest::read(folder)?;
        let usable = loop {
            match Self::as_published(settings, published.clone()) {
                Ok(catalogue) if !catalogue.lacks_a_store() => return Ok(catalogue),
                Ok(catalogue) => break Some(catalogue),
                Err(error) => {
                    // A refresh may just have swapped in another index, and removed this one.
                    let now = Manifest::read(folder)?;
                    if now == std::mem::replace(&mut published, now.clone()) {
                        tracing::debug!("{error}");
                        break None;
                    }
                }
            }
        };
        let rebuilt = match (folder.index_lock(), usable) {
            // A refresh is about to publish what is lacking.
            (Ok(lock), Some(usable)) if !lock.try_take()? => return Ok(usable),
            (Ok(lock), _) => lock.take().and_then(|()| {
                Self::as_published(settings, Some(publish(settings, &BTreeMap::new(), drop)?))
            }),
            (Err(error), _) => Err(error),
        };
        let repair = "The index was missing, damaged or outdated, so it was rebuilt from the store";
        match rebuilt {
            Ok(catalogue) => Ok(Self { repair: Some(repair.to_owned()), ..catalogue }),
            Err(error) => Ok(Self {
                repair: Some(format!("{repair}, for this command only. {error}")),
                ..Self::in_memory(&Records::read(settings)?, settings, published)?
            }),
        }
    }

    fn as_published(settings: &Settings, published: Option<Manifest>) -> Result<Self> {
        match published {
            Some(manifest) if manifest.index.is_some() => {
                let index = open_index(settings, &manifest, |_| true)?;
                Ok(Self::new(settings, index, manifest.clone(), Some(manifest)))
            }
            _ => Self::in_memory(&Records::none(settings), settings, published),
        }
    }

    fn in_memory(
        records: &Records,
        settings: &Settings,
        published: Option<Manifest>,
    ) -> Result<Self> {
        let mut feeds = records.feeds(None);
        for feed in feeds.iter_mut().filter(|feed| feed.shelves.is_empty()) {
            let known = published.as_ref().and_then(|it| it.feed(&feed.name));
            feed.health.error = feed.health.error.take().or_else(|| known?.health.error.clone());
        }
        let index = records.build(&feeds, None)?;
        Ok(Self::new(settings, index, Manifest { feeds, ..Manifest::default() }, published))
    }

    fn new(
        settings: &Settings,
        index: Index,
        manifest: Manifest,
        published: Option<Manifest>,
    ) -> Self {
        let (client, readers) = Default::default();
        Self {
            settings: settings.clone(),
            index,
            model: Model::new(settings),
            marks: Marks::read(Folder(&settings.data_dir), &manifest),
            manifest,
            published,
            repair: None,
            client,
            readers,
        }
    }

    /// Whether a registry that was crawled is not published, as after a run with other settings.
    fn lacks_a_store(&self) -> bool {
        let is_published = |name| self.published.as_ref().is_some_and(|it| it.feed(name).is_some());
        self.settings.registries.iter().any(|registry| {
            !is_published(&registry.name)
                && Snapshot::open(&self.folder().store(&registry.name))
                    .is_ok_and(|it| it.is_some_and(|it| it.meta.health.last_success.is_some()))
        })
    }

    /// The local index.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The ranking model, which need not be here.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Searches the local index alone, and gives the notices that go with the results.
    pub fn search_here(&self, query: &Query) -> Result<(Page, Vec<Notice>)> {
        self.check_registry(query.registry.as_deref())?;
        Ok((self.marked(self.index.search_with(query, Some(&self.model))?)?, self.notices()))
    }

    /// Refuses a name that no configured registry and no row has, unless the server may know it.
    pub fn check_registry(&self, name: Option<&str>) -> Result<()> {
        let Some(name) = name.filter(|_| !self.asks_server()) else { return Ok(()) };
        let mut known = BTreeSet::new();
        for registry in &self.settings.registries {
            let shelves = self.manifest.feed(&registry.name).into_iter().flat_map(|it| &it.shelves);
            known.extend(shelves.map(|shelf| &*shelf.name).chain([&*registry.name]));
        }
        if known.contains(&*name.to_ascii_lowercase()) {
            return Ok(());
        }
        Err(Error::validation(unknown_name("registry", name, &Vec::from_iter(known))))
    }

    /// How each registry is doing.
    pub fn status(&self) -> Status {
        Status { ranking_model: self.model.status(), ..Status::new(&self.settings, &self.manifest) }
    }

    /// What had to be done to open it, if the published index was unusable.
    pub fn repair(&self) -> Option<&str> {
        self.repair.as_deref()
    }

    /// False once another index, status or mark has been published.
    pub fn is_current(&self) -> bool {
        self.marks.are_current(self.folder())
            && Manifest::read(self.folder()).is_ok_and(|now| now == self.published)
    }

    fn folder(&self) -> Folder<'_> {
        Folder(&self.settings.data_dir)
    }

    fn starter(&self) -> Option<&Registry> {
        self.settings.registries.iter().find(|registry| is_starter(registry))
    }

    fn origin(&self, registry: &Registry) -> Result<Origin> {
        let interactive = || Client::new(&self.settings).with_patience(Patience::INTERACTIVE);
        Origin::new(&self.settings, registry, self.client.get_or_init(interactive))
    }
}

/// The published index, with only the configured registries that are `wanted`.
fn open_index(
    settings: &Settings,
    manifest: &Manifest,
    wanted: impl Fn(&Registry) -> bool,
) -> Result<Index> {
    let built = manifest.index.as_ref().filter(|index| index.format == amux_search::FORMAT);
    let built = built.ok_or_else(|| Error::config("it is from an older amux"))?;
    let mut index = Index::open(&Folder(&settings.data_dir).indexes().join(&built.folder))?;
    index.keep_shelves(|it| settings.registries.iter().any(|r| r.name == it.feed && wanted(r)));
    Ok(index)
}
