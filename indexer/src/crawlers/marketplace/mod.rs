//! A `marketplace.json` in a git repository or a folder.

mod row;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use amux_fetch::git::{Checkout, Git, Reach, expand};
use amux_model::secret::without_login;
use amux_model::{Error, GitSource, PluginDetail, Result, Source};
use amux_package::{Marketplace, MarketplacePlugin, Package, PluginSource};
use async_trait::async_trait;
use futures_util::{StreamExt, stream};

use super::repository;
use crate::{Crawl, Crawler, Origin, Outcome};

/// How many other repositories one crawl fetches for entries that have no description.
const MAX_VISITS: usize = 200;
const VISITS_AT_ONCE: usize = 4;

pub(crate) struct GitMarketplace;

#[async_trait]
impl Crawler for GitMarketplace {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        // This question is quick to fail, which a fetch is not.
        if let Some(source) = repository_of(crawl) {
            let head = git(crawl)?.head(&source).await?;
            if !crawl.is_full() && crawl.state::<Option<String>>() == Some(head) {
                return Ok(Outcome::Unchanged);
            }
        }
        let files = Files::fetch(crawl, crawl.scratch()).await?;
        let (marketplaces, fault) = files.marketplaces()?;
        crawl.start_over();

        // A repository may list one plugin again in each agent's dialect.
        let mut ids = HashSet::new();
        let mut undescribed = Vec::new();
        for marketplace in &marketplaces {
            for entry in &marketplace.skipped {
                crawl.skip(&format!("{}@{}", entry.name, marketplace.name), &entry.reason);
            }
            for plugin in &marketplace.plugins {
                if !ids.insert((&plugin.name, &marketplace.name)) {
                    continue;
                }
                let is_elsewhere = matches!(plugin.source, PluginSource::Remote(_));
                if is_elsewhere && plugin.description.is_none() && undescribed.len() < MAX_VISITS {
                    undescribed.push(files.visit(crawl, marketplace, plugin, false));
                    continue;
                }
                let package = files.folder(plugin).and_then(|folder| load(&folder, plugin));
                crawl.put(row::detail(&files, marketplace, plugin, package))?;
            }
        }
        let mut visits = stream::iter(undescribed).buffered(VISITS_AT_ONCE);
        while let Some(detail) = visits.next().await {
            // A repository that cannot be reached takes nothing from a stored row.
            let id = &detail.listing.plugin_id;
            let is_blank = crawl.outage.get().is_some() && detail.listing.description.is_empty();
            let stored = if is_blank { crawl.get(id)? } else { None };
            crawl.put(
                stored.filter(|it| it.listing.source == detail.listing.source).unwrap_or(detail),
            )?;
        }
        if let Some(fault) = fault {
            return Ok(Outcome::Partial(fault.message));
        }
        // After an outage, the next refresh must not take this commit for read.
        let read = files.checkout.as_ref().filter(|_| crawl.outage.get().is_none());
        crawl.checkpoint(&read.map(|checkout| &checkout.commit))?;
        Ok(Outcome::Complete)
    }

    fn depends_on(&self, origin: &Origin) -> String {
        origin.registry.branch.clone().unwrap_or_default()
    }

    fn owns(&self, id: &str) -> bool {
        id.split_once('@').is_some_and(|(plugin, _)| !plugin.is_empty())
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        // Otherwise every marketplace would be fetched for any id with an `@`.
        match id.split_once('@') {
            Some((_, name)) if name.eq_ignore_ascii_case(&origin.registry.name) => {
                current(origin, id).await
            }
            _ => Ok(None),
        }
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        current(origin, &row.listing.plugin_id).await
    }
}

/// What the marketplace says now of `id`, which it may have renamed.
async fn current(origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
    let Some((name, marketplace)) = id.split_once('@') else { return Ok(None) };
    let files = Files::fetch(origin, &std::env::temp_dir()).await?;
    let (marketplaces, fault) = files.marketplaces()?;
    for marketplace in marketplaces.iter().filter(|it| it.name == marketplace) {
        let is_named = |plugin: &&MarketplacePlugin| {
            plugin.name == name || plugin.former_names.iter().any(|former| former == name)
        };
        if let Some(plugin) = marketplace.plugins.iter().find(is_named) {
            return Ok(Some(files.visit(origin, marketplace, plugin, true).await));
        }
    }
    fault.map_or(Ok(None), Err)
}

/// A marketplace's files, on this machine.
struct Files {
    /// Its git URL or folder, as listings give it.
    location: String,
    branch: Option<String>,
    root: PathBuf,
    /// Where other repositories are checked out.
    scratch: PathBuf,
    checkout: Option<Checkout>,
}

impl Files {
    async fn fetch(origin: &Origin, scratch: &Path) -> Result<Self> {
        let (location, scratch) = (without_login(&address(origin)), scratch.to_owned());
        let branch = origin.registry.branch.clone();
        let Some(source) = repository_of(origin) else {
            fs_err::read_dir(&location).map_err(Error::plugin)?;
            let root = location.clone().into();
            return Ok(Self { location, branch, root, scratch, checkout: None });
        };
        let checkout = git(origin)?.checkout_in(&scratch, &source).await?;
        Ok(Self {
            location,
            branch,
            root: checkout.root.clone(),
            scratch,
            checkout: Some(checkout),
        })
    }

    /// The manifests that can be read, at least one, and the fault of the first that cannot.
    fn marketplaces(&self) -> Result<(Vec<Marketplace>, Option<Error>)> {
        let (mut read, mut fault) = (Vec::new(), None);
        for marketplace in Marketplace::read_all(&self.root) {
            match marketplace {
                Ok(marketplace) => read.push(marketplace),
                Err(error) => _ = fault.get_or_insert(Error::plugin(error).context(&self.location)),
            }
        }
        if read.is_empty() {
            let none = || Error::plugin(format!("{} has no marketplace.json", self.location));
            return Err(fault.unwrap_or_else(none));
        }
        Ok((read, fault))
    }

    fn folder(&self, plugin: &MarketplacePlugin) -> Option<PathBuf> {
        match &plugin.source {
            PluginSource::Folder(folder) => Some(self.root.join(folder)),
            PluginSource::Remote(_) => None,
        }
    }

    /// A plugin as its own files describe it, even if they are in another repository.
    async fn visit(
        &self,
        origin: &Origin,
        marketplace: &Marketplace,
        plugin: &MarketplacePlugin,
        with_readme: bool,
    ) -> PluginDetail {
        let elsewhere = match &plugin.source {
            PluginSource::Remote(Source::Git(source)) => {
                repository::files(origin, &self.scratch, source).await
            }
            _ => None,
        };
        let folder = elsewhere.as_ref().map(|it| it.folder.clone()).or(self.folder(plugin));
        let package = folder.as_deref().and_then(|folder| load(folder, plugin));
        let readme = folder.filter(|_| with_readme).and_then(|it| repository::readme(&it));
        PluginDetail { readme, ..row::detail(self, marketplace, plugin, package) }
    }
}

/// A package that amux cannot read may still suit the marketplace's own agent.
fn load(folder: &Path, plugin: &MarketplacePlugin) -> Option<Package> {
    let package = Package::load_entry(folder, plugin);
    package.inspect_err(|error| tracing::debug!("{}: {error}", plugin.name)).ok()
}

fn address(origin: &Origin) -> String {
    expand(origin.registry.url.as_deref().unwrap_or_default())
}

/// `None` for a folder without a branch, which is read where it is.
fn repository_of(origin: &Origin) -> Option<GitSource> {
    let (url, reference) = (address(origin), origin.registry.branch.clone());
    let path = Path::new(&url);
    let is_bare_repository = path.join("HEAD").is_file() && path.join("objects").is_dir();
    (!path.is_absolute() || is_bare_repository || reference.is_some()).then(|| GitSource {
        url,
        reference,
        ..GitSource::default()
    })
}

fn git(origin: &Origin) -> Result<Git> {
    Ok(origin.git(Reach::Anywhere).with_token(origin.registry.token()?))
}
