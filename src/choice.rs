//! Decides what an id means: a path or address first, then an exact id in the index, then an id of
//! the agent's own. It never guesses.

use amux_config::SERVER;
use amux_manager::{InstallOptions, Listed, Origin, Plan, Target};
use amux_model::{
    Agent, Deprecation, Error, Format, NpmSpec, PluginDetail, PluginListing, Result, Source,
};
use amux_search::Found;

use crate::Amux;

/// The one thing that an id means to one agent, checked with its registry.
pub struct Choice {
    /// What gets installed.
    pub origin: Origin,
    /// How. A version that was written after the id is in here.
    pub options: InstallOptions,
    /// What its registry says of it, if it is from one.
    pub detail: Option<PluginDetail>,
    /// What speaks against it, and what could not be checked.
    pub warnings: Vec<String>,
    listed: Option<Listed>,
}

impl Choice {
    /// Works out the install. The plan's warnings include this choice's.
    pub async fn plan(&self, target: &Target) -> Result<Plan> {
        let mut plan =
            target.plan_install(&self.origin, self.listed.as_ref(), &self.options).await?;
        plan.warnings.retain(|warning| !self.warnings.contains(warning));
        plan.warnings.splice(0..0, self.warnings.iter().cloned());
        Ok(plan)
    }

    fn unlisted(origin: Origin, options: InstallOptions) -> Self {
        Self { origin, options, detail: None, warnings: Vec::new(), listed: None }
    }
}

impl Amux {
    /// What `id` means to `target`, within `registry` if one is named.
    ///
    /// An id that could mean different things is refused with a list of them, and so is a plugin
    /// that its registry has blocked.
    pub async fn choose(
        &self,
        target: &Target,
        id: &str,
        registry: Option<&str>,
        options: &InstallOptions,
    ) -> Result<Choice> {
        let mut options = options.clone();
        if let Some(format) = options.format.filter(|format| !target.agent.takes(*format)) {
            return Err(target.wrong_format(format));
        }
        if let Some(origin) = Origin::explicit(id, options.format, self.host())? {
            return Ok(Choice::unlisted(origin, options));
        }
        let catalogue = self.catalogue()?;
        catalogue.check_registry(registry)?;
        let (mut name, mut rows) = (id, catalogue.index().lookup(id)?);
        if let Some((bare, version)) = split_version(id).filter(|_| rows.is_empty()) {
            let flag = options.version.get_or_insert_with(|| version.to_owned());
            if flag != version {
                return Err(Error::validation(format!("{id} and `--version {flag}` disagree")));
            }
            (name, rows) = (bare, catalogue.index().lookup(bare)?);
        }
        rows.retain(|Found { feed, listing }| {
            registry
                .is_none_or(|r| [feed, &listing.registry].iter().any(|n| n.eq_ignore_ascii_case(r)))
        });
        let is_npm_name = registry.is_none() && reads_as_npm(name, target.agent, options.format);
        if let Some(found) = pick(target, name, rows, options.format, is_npm_name)? {
            let (detail, warning) = self.vet(&found).await?;
            return self.of_listing(target, &found.feed, detail, options, warning).await;
        }
        let qualifier =
            name.split_once(':').map(|(qualifier, _)| qualifier).filter(|q| *q != "npm");
        let is_qualified = registry.is_some()
            || qualifier.is_some_and(|q| self.host().settings.registry(q).is_ok());
        let own = target.read_id(id, options.format);
        // Without a fresh copy, only the server knows its own registries and marketplaces.
        let may_be_servers =
            catalogue.asks_server() && (qualifier.is_some() || matches!(own, Ok(Origin::Id(_))));
        if let (Ok(origin), false) = (&own, is_qualified || may_be_servers) {
            let warnings = match origin {
                Origin::Source(Source::Npm { package, .. }) => {
                    self.objections_to_package(package)?
                }
                _ => Vec::new(),
            };
            return Ok(Choice { warnings, ..Choice::unlisted(origin.clone(), options) });
        }
        match (catalogue.info(name, Some(target.agent), registry).await, own) {
            (Ok((detail, _)), _) => {
                let configured = self.host().settings.registry(&detail.listing.registry);
                let feed = configured.map_or(SERVER, |registry| &registry.name);
                self.of_listing(target, feed, detail, options, None).await
            }
            (Err(live), Ok(origin)) if !is_qualified => {
                let warnings = Vec::from_iter(live.recoverable.then_some(live.message));
                Ok(Choice { warnings, ..Choice::unlisted(origin, options) })
            }
            (Err(live), Err(own)) if !is_qualified && !live.recoverable => Err(own),
            (Err(live), _) => Err(live),
        }
    }

    /// What the index holds against an npm package, however the user has come to name it.
    pub(crate) fn objections_to_package(&self, name: &str) -> Result<Vec<String>> {
        let catalogue = self.catalogue()?;
        let rows = catalogue.index().lookup(name)?;
        let own = rows.iter().find(|row| is_npm_package(&row.listing, name));
        own.map_or(Ok(Vec::new()), |row| objections(&catalogue.kept(row)))
    }

    /// What the row's registry says now. If it cannot be asked: what it said last, and a warning.
    pub(crate) async fn vet(&self, found: &Found) -> Result<(PluginDetail, Option<String>)> {
        let catalogue = self.catalogue()?;
        match catalogue.check(found, &amux_fetch::git::Checkouts::default()).await {
            Ok(detail) => Ok((detail, None)),
            Err(error) if error.recoverable => {
                let registry = &found.listing.registry;
                let warning = format!(
                    "Could not ask {registry} for the current version and verdict: {error}"
                );
                Ok((catalogue.kept(found), Some(warning)))
            }
            Err(gone) => Err(gone),
        }
    }

    async fn of_listing(
        &self,
        target: &Target,
        feed: &str,
        detail: PluginDetail,
        options: InstallOptions,
        unchecked: Option<String>,
    ) -> Result<Choice> {
        let (listing, agent) = (&detail.listing, target.agent);
        let mut warnings = Vec::from_iter(unchecked);
        warnings.extend(objections(&detail)?);
        if !listing.agents.contains(&agent) {
            let agents: Vec<_> = listing.agents.iter().map(|agent| agent.as_str()).collect();
            warnings.push(format!("It is listed for {}, and not for {agent}", agents.join(", ")));
        }
        if let Some(minimum) = detail.agent_min_versions.as_ref().and_then(|all| all.get(&agent)) {
            warnings.extend(target.too_old_for(minimum).await);
        }
        if let Some(famous) = self.catalogue()?.index().lookalike(listing)? {
            let famous = famous.reference();
            let which = "a far more popular plugin by another author";
            warnings.push(format!("Its name is one edit away from {famous}, {which}"));
        }
        let listed = Listed {
            feed: feed.to_owned(),
            reference: listing.reference(),
            formats: listing.formats.clone(),
        };
        Ok(Choice {
            origin: origin_of(listing),
            options,
            warnings,
            listed: Some(listed),
            detail: Some(detail),
        })
    }
}

pub(crate) fn origin_of(listing: &PluginListing) -> Origin {
    listing.source.clone().map_or_else(|| Origin::Id(listing.plugin_id.clone()), Origin::Source)
}

/// The registry's and the publisher's warnings, or the error for a plugin that is blocked.
pub(crate) fn objections(detail: &PluginDetail) -> Result<Vec<String>> {
    let PluginListing { plugin_id: id, registry, deprecated, .. } = &detail.listing;
    let suspicion = match &detail.verdict {
        Some(verdict) if verdict.blocked => {
            return Err(Error::plugin(format!("{registry} has blocked {id}: {}", verdict.reason)));
        }
        verdict => {
            verdict.as_ref().map(|it| format!("{registry} finds {id} suspicious: {}", it.reason))
        }
    };
    let deprecation = deprecated.as_ref().map(|notice| match notice {
        Deprecation::Reason(reason) => format!("{id} is deprecated: {reason}"),
        Deprecation::Flag(_) => format!("{id} is deprecated"),
    });
    Ok(suspicion.into_iter().chain(deprecation).collect())
}

/// The one artefact among the rows of an id, or nothing if the id is the agent's own.
fn pick(
    target: &Target,
    id: &str,
    mut rows: Vec<Found>,
    format: Option<Format>,
    is_npm_name: bool,
) -> Result<Option<Found>> {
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
    let mut meanings: Vec<_> = rows.iter().map(|row| meaning(&row.listing)).collect();
    if is_npm_name && !rows.is_empty() && !rows.iter().any(|row| is_npm_package(&row.listing, id)) {
        meanings.push(format!("npm:{id}  (the npm package of that name, if there is one)"));
    }
    if meanings.len() > 1 {
        let meanings = meanings.join("\n  ");
        let message =
            format!("'{id}' could mean different things for {agent}. Name one of:\n  {meanings}");
        return Err(Error::plugin(message));
    }
    Ok(rows.pop())
}

fn meaning(listing: &PluginListing) -> String {
    let by =
        if listing.author.is_empty() { String::new() } else { format!(", by {}", listing.author) };
    format!("{}  ({}{by})", listing.reference(), origin_of(listing))
}

fn reads_as_npm(id: &str, agent: Agent, format: Option<Format>) -> bool {
    agent.takes(Format::NpmPackage)
        && format.is_none_or(|format| format.is_akin_to(Format::NpmPackage))
        && NpmSpec::parse(id).is_some_and(|spec| spec.version.is_none())
}

fn is_npm_package(listing: &PluginListing, name: &str) -> bool {
    match &listing.source {
        Some(Source::Npm { package, .. }) => package == name,
        Some(_) => false,
        None => listing.formats.iter().any(|format| format.is_akin_to(Format::NpmPackage)),
    }
}

fn names_registry(listing: &PluginListing) -> bool {
    matches!(listing.source, Some(Source::Npm { registry: Some(_), .. }))
}

/// `id@1.2.0` is a version of `id`, but `id@tools` is an entry of a marketplace.
fn split_version(id: &str) -> Option<(&str, &str)> {
    let (name, version) = id.rsplit_once('@')?;
    let options = InstallOptions { version: Some(version.to_owned()), ..InstallOptions::default() };
    (!name.is_empty() && options.validate().is_ok()).then_some((name, version))
}
