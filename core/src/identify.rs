//! Decides what an id means: a path or address first, then an exact id in the index or on the
//! organisation's server, then an id of the agent's own. It never guesses.

use amux_config::{SERVER, STARTER};
use amux_manager::resolve::{InstallOptions, read_id};
use amux_manager::{Address, Listed, Origin, Provenance, Target};
use amux_model::{
    Agent, Error, Format, NpmSpec, PluginListing, Result, Source, Warning, WarningKind, is_name,
};
use amux_search::Found;

use crate::Job;
use crate::names::npm_package;

impl Job<'_> {
    /// What `id` means to `target`, within `registry` if one is named, and what speaks against it.
    /// A version that is written after the id goes into `options`.
    pub(crate) async fn identify(
        &self,
        target: &Target,
        id: &str,
        registry: Option<&str>,
        options: &mut InstallOptions,
    ) -> Result<(Provenance, Vec<Warning>)> {
        if let Some(format) = options.format.filter(|format| !target.agent.takes(*format)) {
            return Err(target.wrong_format(format));
        }
        if let Some(origin) = self.explicit(id, options.format).await? {
            return Ok((Provenance::typed(origin), Vec::new()));
        }
        let catalogue = self.catalogue()?;
        catalogue.check_registry(registry)?;
        let (name, rows) = self.indexed_rows(id, registry, options)?;
        let is_deliberate = self.names_agents || options.format.is_some() || !is_name(name);
        let is_npm_name =
            is_deliberate && registry.is_none() && reads_as_npm(name, target.agent, options.format);
        if let Some(found) = self.pick(target, name, rows, options.format, is_npm_name).await? {
            return self.of_row(target, &found, options).await;
        }

        let qualifier = name.split_once(':').map(|(first, _)| first).filter(|it| *it != "npm");
        let is_qualified = registry.is_some()
            || qualifier.is_some_and(|it| self.amux.host().settings.registry(it).is_ok());
        let own = self.own_reading(target, id, options.format);
        let mut warnings = Vec::new();
        // The id may be a private one, so only the organisation's own server gets to hear it.
        let is_servers = catalogue.asks_server() && !is_qualified;
        if is_qualified || is_servers || own.is_err() && is_deliberate {
            let only = if is_servers { Some(SERVER) } else { registry };
            match self.look_up(target, name, only).await {
                Ok(row) => {
                    if let Some(found) =
                        self.pick(target, name, vec![row], options.format, is_npm_name).await?
                    {
                        return self.of_row(target, &found, options).await;
                    }
                }
                Err(error) if is_qualified => return Err(error),
                Err(error) if !error.recoverable => {}
                // With an old copy of the catalog, or no place to look but the agent's own
                // marketplaces, there is no namesake to mistake it for.
                Err(error)
                    if own.is_ok() && catalogue.has_crawled(SERVER)
                        || matches!(own, Ok(Origin::Id(_) | Origin::Path(_))) =>
                {
                    warnings.push(WarningKind::Unchecked.says(error));
                }
                Err(error) => return Err(error),
            }
        }
        let mut provenance = Provenance::typed(self.fetcher.locate(id, own?).await?);
        let format = match provenance.origin.content() {
            Some(Source::Mcp(_)) => Format::McpServer,
            _ => Format::NpmPackage,
        };
        let scope = options.scope.unwrap_or_else(|| target.default_scope(format));
        self.follow_npmrc(&mut provenance, scope)?;
        Ok((provenance, warnings))
    }

    /// The one artefact among the rows of an id, or nothing if the id is the agent's own.
    async fn pick(
        &self,
        target: &Target,
        id: &str,
        rows: Vec<Found>,
        format: Option<Format>,
        is_npm_name: bool,
    ) -> Result<Option<Found>> {
        let rows = artefacts(target, id, rows, format, is_npm_name)?;
        let mut candidates: Vec<_> = rows.iter().map(|row| row.listing.clone().into()).collect();
        if is_npm_name
            && !rows.is_empty()
            && !rows.iter().any(|row| is_npm_package(&row.listing, id))
        {
            candidates.push(npm_package(id));
        }
        let place = if candidates.len() > 1 { self.choose(id, &candidates).await? } else { 0 };
        Ok(rows.into_iter().nth(place))
    }

    /// What `id` names if it is a path, an address, or one plugin at either.
    async fn explicit(&self, id: &str, format: Option<Format>) -> Result<Option<Origin>> {
        let Some((plugin, typed)) = Origin::split_offer(id) else {
            return match Origin::explicit(id, format, self.amux.host())? {
                Some(origin) => self.fetcher.locate(id, origin).await.map(Some),
                None => Ok(None),
            };
        };
        let offers = self.discover(Address { typed, ..Address::default() }).await?;
        offers.origin(offers.named(plugin)?).map(Some)
    }

    /// The rows of `id`, and the id without any version.
    fn indexed_rows<'a>(
        &self,
        id: &'a str,
        registry: Option<&str>,
        options: &mut InstallOptions,
    ) -> Result<(&'a str, Vec<Found>)> {
        let catalogue = self.catalogue()?;
        let (mut name, mut rows) = (id, catalogue.index().lookup(id)?);
        if let Some((bare, version)) = split_version(id).filter(|_| rows.is_empty()) {
            let flag = options.version.get_or_insert_with(|| version.to_owned());
            if flag != version {
                return Err(Error::validation(format!("{id} and `--version {flag}` disagree")));
            }
            (name, rows) = (bare, catalogue.index().lookup(bare)?);
        }
        rows.retain(|Found { feed, listing }| {
            let is_wanted = |it: &str| {
                [feed, &listing.registry].iter().any(|name| name.eq_ignore_ascii_case(it))
            };
            // The organisation may mean something else by a name than the starter catalogue does.
            registry.is_none_or(is_wanted) && !(feed == STARTER && catalogue.asks_server())
        });
        Ok((name, rows))
    }

    /// Asks the registries for an id that the index lacks.
    async fn look_up(&self, target: &Target, id: &str, registry: Option<&str>) -> Result<Found> {
        let agent = (registry != Some(SERVER)).then_some(target.agent);
        let listing = self.catalogue()?.info(id, agent, registry).await?.0.listing;
        let configured = self.amux.host().settings.registry(&listing.registry);
        let feed = configured.ok().filter(|_| registry != Some(SERVER));
        Ok(Found { feed: feed.map_or(SERVER, |it| &it.name).to_owned(), listing })
    }

    async fn of_row(
        &self,
        target: &Target,
        found: &Found,
        options: &InstallOptions,
    ) -> Result<(Provenance, Vec<Warning>)> {
        let (detail, mut warnings) = self.check_row(found).await?;
        let (listing, agent) = (&detail.listing, target.agent);
        let mut warn = |kind: WarningKind, text: String| warnings.push(kind.says(text));
        if !listing.agents.contains(&agent) {
            let agents: Vec<_> = listing.agents.iter().map(|agent| agent.as_str()).collect();
            let text = format!("It is listed for {}, and not for {agent}", agents.join(", "));
            warn(WarningKind::Incompatible, text);
        }
        if let Some(minimum) = detail.agent_min_versions.as_ref().and_then(|all| all.get(&agent))
            && let Some((needed, version)) = target.older_than(minimum).await
        {
            let text = format!("It needs {agent} {needed} or newer, and this is {version}");
            warn(WarningKind::Incompatible, text);
        }
        if let Some(famous) = self.catalogue()?.index().lookalike(listing)? {
            let which = "a far more popular plugin by another author";
            let text = format!("Its name is one edit away from {}, {which}", famous.reference());
            warn(WarningKind::Lookalike, text);
        }
        let origin = if let Some(source) = listing.source.clone() {
            Origin::Source(source)
        } else {
            let listed = listing.formats.iter().copied().filter(|it| agent.takes(*it)).min();
            read_id(target, &listing.plugin_id, options.format.or(listed))?
        };
        let listed = Some(listed_as(&found.feed, listing));
        Ok((Provenance { origin, listed, is_projects_word: false }, warnings))
    }
}

/// What a receipt remembers of a row.
pub(crate) fn listed_as(feed: &str, listing: &PluginListing) -> Listed {
    Listed {
        feed: feed.to_owned(),
        reference: listing.reference(),
        formats: listing.formats.clone(),
        author: listing.author.clone(),
    }
}

/// A row for each different thing that the rows of an id offer this agent.
fn artefacts(
    target: &Target,
    id: &str,
    mut rows: Vec<Found>,
    format: Option<Format>,
    is_npm_name: bool,
) -> Result<Vec<Found>> {
    let agent = target.agent;
    let fits = |row: &Found| {
        let is_wanted =
            |one: &Format| agent.takes(*one) && format.is_none_or(|f| f.is_akin_to(*one));
        row.listing.formats.iter().any(is_wanted)
    };
    if is_npm_name {
        // To npm, other letter case is another package.
        rows.retain(|row| {
            row.listing.plugin_id == id || row.listing.former_ids.iter().any(|f| f == id)
        });
        rows.retain(|row| row.listing.agents.contains(&agent) || is_npm_package(&row.listing, id));
    }
    if let (Some(row), false, None) = (rows.first(), is_npm_name || rows.iter().any(fits), format) {
        let formats: Vec<_> = row.listing.formats.iter().map(|format| format.as_str()).collect();
        return Err(target.wrong_format(format_args!("{id} ({})", formats.join(", "))));
    }
    rows.retain(fits);
    if rows.iter().any(|row| row.listing.agents.contains(&agent)) {
        rows.retain(|row| row.listing.agents.contains(&agent));
    }
    let mut artefacts = std::collections::HashSet::new();
    rows.retain(|row| {
        let by_id = || format!("{:?}", row.listing.formats.iter().min());
        let is_plain_npm = is_npm_package(&row.listing, id) && !names_registry(&row.listing);
        artefacts.insert(if is_plain_npm {
            String::new()
        } else {
            row.listing.artefact().unwrap_or_else(by_id)
        })
    });
    Ok(rows)
}

fn reads_as_npm(id: &str, agent: Agent, format: Option<Format>) -> bool {
    agent.takes(Format::NpmPackage)
        && format.is_none_or(|format| format.is_akin_to(Format::NpmPackage))
        && NpmSpec::parse(id).is_some_and(|spec| spec.version.is_none())
}

pub(crate) fn is_npm_package(listing: &PluginListing, name: &str) -> bool {
    match &listing.source {
        Some(Source::Npm { package, .. }) => package == name,
        Some(_) => false,
        None => listing.formats.iter().any(|format| format.is_akin_to(Format::NpmPackage)),
    }
}

pub(crate) fn names_registry(listing: &PluginListing) -> bool {
    matches!(listing.source, Some(Source::Npm { registry: Some(_), .. }))
}

/// `id@1.2.0` is a version of `id`, but `id@tools` is an entry of a marketplace.
pub(crate) fn split_version(id: &str) -> Option<(&str, &str)> {
    let (name, version) = id.rsplit_once('@')?;
    let options = InstallOptions { version: Some(version.to_owned()), ..InstallOptions::default() };
    (!name.is_empty() && options.validate().is_ok()).then_some((name, version))
}
