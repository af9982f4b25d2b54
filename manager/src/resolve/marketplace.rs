//! Entries of the marketplaces that agents read themselves.
//!
//! amux reads the marketplace first, so that it knows the version to expect and what will run,
//! never hands over an entry whose source is a command, and can translate a plugin that the agent
//! would refuse.

use std::path::Path;

use amux_model::secret::login;
use amux_model::{
    Error, ErrorKind, Format, GitSource, MarketplaceEntry, RepoUrl, Result, Scope, Source,
    WarningKind, check_id,
};
use amux_package::{Marketplace, MarketplacePlugin, PluginSource};

use super::{Artefact, Method, Preference, Resolver, actions, screen};
use crate::source::{Downloader, FetchedMarketplace, Origin, Staged};
use crate::state;
use crate::target::Native;

/// What a marketplace offers for one entry right now.
pub(super) struct Offer {
    pub files: Staged,
    origin: Origin,
}

impl Resolver<'_> {
    /// `plugin@marketplace`, from a marketplace that the agent has.
    pub(super) async fn known_entry(&self, id: &str) -> Result<Artefact> {
        let (plugin, marketplace) = id.split_once('@').unwrap_or((id, ""));
        if let Some((_, version)) = marketplace.split_once('@') {
            let why = "a marketplace offers one version of each plugin";
            return Err(Error::plugin(format!("{plugin} cannot be pinned to {version}: {why}")));
        }
        check_id(marketplace)?;
        let offer = match self.offer(id).await {
            // The agent has a copy of the marketplace, and perhaps a way to it that amux lacks.
            Err(error) if error.recoverable && !self.target.host.settings.offline => None,
            offer => offer?,
        };
        let native = Native::Marketplace {
            plugin: plugin.to_owned(),
            marketplace: marketplace.to_owned(),
            location: None,
        };
        Ok(self.entry_artefact(id, offer.as_ref(), Method::Native(native)))
    }

    /// A listing's entry, if the agent's own installer would install just that.
    pub(super) async fn listed_entry(&self, listed: &MarketplaceEntry) -> Result<Option<Artefact>> {
        let MarketplaceEntry { plugin, marketplace, .. } = listed;
        let location = &listed.marketplace_address();
        let installer = &self.target.facts.installer;
        let Some(facts) = installer.marketplaces else { return Ok(None) };
        if self.preference_for(listed).await? == Preference::Translated {
            return Ok(None);
        }
        let known = self.target.marketplace(marketplace)?;
        let is_namesake =
            known.as_ref().is_some_and(|it| RepoUrl::key_of(it) != RepoUrl::key_of(location));
        // No agent clones from a `file://` address, and a login would show in its arguments.
        let can_be_told = self.downloader.folder_at(location).is_some()
            || !(location.starts_with("file:")
                || Path::new(location).is_absolute()
                || login(location).is_some()
                || location.contains('#') && !facts.takes_branch);
        let has_scope = self.options.scope != Some(Scope::Project)
            || installer.project_formats.contains(&Format::AgentPlugin);
        if is_namesake
            || !can_be_told
            || !has_scope
            || !facts.manifests.contains(&listed.manifest.as_str())
        {
            return Ok(None);
        }
        let fetched = self.downloader.marketplace(location).await?;
        // An agent that follows another branch of the marketplace would install other files.
        if let Some(known) = known.as_ref().filter(|it| branch_of(it) != branch_of(location)) {
            let agents = self.downloader.of_user().marketplace(known).await;
            if !agents.is_ok_and(|it| it.commit == fetched.commit) {
                return Ok(None);
            }
        }
        let Some(manifest) = self.dialect_of(&fetched).filter(|it| it.name == *marketplace) else {
            return Ok(None);
        };
        let entry = match entry_of(manifest, plugin) {
            // The agent prefers another of the repository's manifests, which lacks the entry.
            Err(_) if manifest.manifest != listed.manifest => return Ok(None),
            entry => entry?,
        };
        let offered = match &entry.source {
            PluginSource::Remote(source) => pinned_commit(source),
            PluginSource::Folder(_) => None,
        };
        let keeps_pin = pinned_commit(&listed.content).is_none_or(|pin| Some(pin) == offered);
        if !keeps_pin || leads_elsewhere(entry, listed) || !(facts.accepts)(manifest, entry) {
            return Ok(None);
        }
        let offer = stage_entry(&self.downloader, &fetched, location, manifest, entry).await?;
        let location = known.is_none().then(|| location.clone());
        let native = Native::Marketplace {
            plugin: plugin.clone(),
            marketplace: marketplace.clone(),
            location,
        };
        Ok(Some(self.entry_artefact(
            &format!("{plugin}@{marketplace}"),
            Some(&offer),
            Method::Native(native),
        )))
    }

    /// An entry that the agent has already keeps its way, or the agent would load it twice.
    async fn preference_for(&self, entry: &MarketplaceEntry) -> Result<Preference> {
        let id = format!("{}@{}", entry.plugin, entry.marketplace);
        let installed = state::read(self.target, Some(Format::AgentPlugin)).await?;
        let scope = self.options.scope.unwrap_or(Scope::User);
        let mut here = installed.iter().filter(|it| it.plugin.scope == scope);
        let preference = here.find_map(|it| match &it.copy {
            Some(copy) => {
                copy.provenance().is_same(self.provenance).then_some(Preference::Translated)
            }
            None => (it.handle == id).then_some(Preference::Native),
        });
        Ok(preference.unwrap_or(self.preference))
    }

    /// What the agent's marketplace offers for `id` right now, if the agent's settings say where
    /// that is.
    pub(super) async fn offer(&self, id: &str) -> Result<Option<Offer>> {
        let Some((plugin, name)) = id.split_once('@') else { return Ok(None) };
        let Some(location) = self.target.marketplace(name)? else { return Ok(None) };
        let downloader = self.downloader.of_user();
        let fetched = downloader.marketplace(&location).await?;
        let Some(manifest) = self.dialect_of(&fetched) else { return Ok(None) };
        stage_entry(&downloader, &fetched, &location, manifest, entry_of(manifest, plugin)?)
            .await
            .map(Some)
    }

    /// What its marketplace says now, of an entry that no listing follows. The entry may point
    /// somewhere else, or pick other skills.
    pub(super) async fn moved_entry(&self) -> Result<Option<Source>> {
        let entry = self.provenance.origin.entry().filter(|_| self.provenance.listed.is_none());
        let Some(old) = entry.filter(|it| Origin::archive_at(&it.location).is_none()) else {
            return Ok(None);
        };
        let address = old.marketplace_address();
        let fetched = self.downloader.marketplace(&address).await?;
        let manifest = fetched.manifests.iter().find(|it| it.manifest == old.manifest);
        let inside = files_inside(old);
        let manifest = manifest.cloned().map(|manifest| match inside {
            Some(files) => {
                let top = GitSource { path: None, ..files.clone() };
                manifest.with_own_files(&fetched.root, Some(&top))
            }
            None => manifest,
        });
        let lists_it =
            |it: &Marketplace| it.name == old.marketplace && entry_of(it, &old.plugin).is_ok();
        // A folder of the repository can still be updated if its marketplace is not at the top.
        if inside.is_some() && !manifest.as_ref().is_some_and(lists_it) {
            return Ok(None);
        }
        let gone = || Error::plugin(format!("{} has no marketplace at its top", old.location));
        let manifest = manifest.ok_or_else(|| gone().with_kind(ErrorKind::NotFound))?;
        let entry = entry_of(&manifest, &old.plugin)?;
        Ok(Some(source_of(&address, &manifest, entry)))
    }

    /// The artefact of the entry `id`. Without its files, nothing is known of what it runs.
    pub(super) fn entry_artefact(
        &self,
        id: &str,
        offer: Option<&Offer>,
        method: Method,
    ) -> Artefact {
        let version = offer.and_then(|offer| offer.files.version.clone());
        let mut artefact = self.artefact(id, Format::AgentPlugin, version, method);
        let Some(Offer { files, origin }) = offer else {
            artefact.resolved.actions.push(actions::unread(&Origin::Id(id.to_owned())));
            return artefact;
        };
        let resolved = &mut artefact.resolved;
        resolved.commit.clone_from(&files.commit);
        resolved.actions = actions::of_folder(self.target, &files.folder, origin.entry());
        artefact.warnings = screen::screen(&files.folder);
        if let Ok(package) = actions::load(&files.folder, origin.entry(), &[]) {
            resolved.contents = actions::contents(Some(&package), files, origin);
            artefact.warnings.extend(actions::missing_programs(&package));
            let is_empty = package.components().is_empty();
            artefact
                .warnings
                .extend(is_empty.then(|| WarningKind::NotLoaded.says(actions::is_empty(id))));
        }
        if let Origin::Source(entry) = origin {
            resolved.contents.push(entry.clone());
            // The receipt then has the entry's own fields, which the installed files do not.
            resolved.provenance.origin = origin.clone();
        }
        artefact
    }

    /// The manifest that the agent would pick.
    fn dialect_of<'a>(&self, fetched: &'a FetchedMarketplace) -> Option<&'a Marketplace> {
        let mut readable = self.target.facts.installer.marketplaces?.manifests.iter();
        readable.find_map(|file| fetched.manifests.iter().find(|it| it.manifest == *file))
    }
}

async fn stage_entry(
    downloader: &Downloader<'_>,
    fetched: &FetchedMarketplace,
    location: &str,
    manifest: &Marketplace,
    entry: &MarketplacePlugin,
) -> Result<Offer> {
    let files = match &entry.source {
        PluginSource::Remote(source) => {
            downloader.stage(&Origin::Source(source.clone()), None).await?
        }
        PluginSource::Folder(folder) => {
            let (root, folder) = (&fetched.root, fetched.root.join(folder));
            match fetched.commit.clone() {
                Some(commit) => Staged::of_commit(&folder, root, commit)?,
                None => downloader.stage_folder(&folder, root).await?,
            }
        }
    };
    let own = amux_package::Package::describe(&files.folder).ok().and_then(|it| it.version);
    let origin = Origin::Source(source_of(location, manifest, entry));
    Ok(Offer { files: Staged { version: own.or(entry.version.clone()), ..files }, origin })
}

/// `entry` of the marketplace at `location`, which may end in `#branch`.
fn source_of(location: &str, manifest: &Marketplace, entry: &MarketplacePlugin) -> Source {
    let is_folder = Path::new(location).is_dir();
    let (url, branch) = location.split_once('#').filter(|_| !is_folder).unzip();
    let (location, branch) = (url.unwrap_or(location), branch.map(str::to_owned));
    let content = match &entry.source {
        PluginSource::Remote(source) => source.clone(),
        PluginSource::Folder(folder) => Source::Git(GitSource {
            url: location.to_owned(),
            path: Some(folder.clone()).filter(|folder| !folder.is_empty()),
            reference: branch.clone(),
            commit: None,
        }),
    };
    Source::Marketplace(MarketplaceEntry {
        plugin: entry.name.clone(),
        marketplace: manifest.name.clone(),
        location: location.to_owned(),
        branch,
        manifest: manifest.manifest.clone(),
        content: Box::new(content),
        components: entry.components.clone(),
        fields: entry.fields.clone(),
    })
}

fn entry_of<'a>(marketplace: &'a Marketplace, plugin: &str) -> Result<&'a MarketplacePlugin> {
    let Marketplace { name, plugins, skipped, .. } = marketplace;
    plugins.iter().find(|entry| entry.name == plugin).ok_or_else(|| {
        match skipped.iter().find(|entry| entry.name == plugin) {
            Some(entry) => {
                Error::plugin(format!("{plugin}@{name} cannot be installed: {}", entry.reason))
            }
            None => Error::plugin(format!("The marketplace {name} has no plugin '{plugin}'"))
                .with_kind(ErrorKind::NotFound),
        }
    })
}

/// The files of `entry`, if they are in its marketplace's own repository or folder.
fn files_inside(entry: &MarketplaceEntry) -> Option<&GitSource> {
    match &*entry.content {
        Source::Git(git) if git.url == entry.location && git.reference == entry.branch => Some(git),
        _ => None,
    }
}

/// Whether an agent that follows `entry` would miss the fork or the branch that is `wanted`.
fn leads_elsewhere(entry: &MarketplacePlugin, wanted: &MarketplaceEntry) -> bool {
    let PluginSource::Remote(Source::Git(named)) = &entry.source else { return false };
    files_inside(wanted).is_some_and(|files| {
        RepoUrl::key_of(&files.url) != RepoUrl::key_of(&named.url)
            || (files.reference.is_some() && named.reference.is_none())
    })
}

fn branch_of(location: &str) -> Option<&str> {
    Some(location.rsplit_once('#')?.1)
}

fn pinned_commit(source: &Source) -> Option<&str> {
    match source {
        Source::Git(git) => git.commit.as_deref(),
        _ => None,
    }
}
