//! Blocked is blocked, under any of its names: the registries' verdicts at the time of a change.

use std::collections::BTreeSet;

use amux_config::SERVER;
use amux_fetch::npmrc::NpmSettings;
use amux_manager::resolve::Resolved;
use amux_manager::{Origin, Provenance};
use amux_model::{
    Deprecation, Error, ErrorKind, NoticeKind, PluginDetail, PluginListing, Result, Source,
    Warning, WarningKind,
};
use amux_search::{Found, Query};

use crate::Job;
use crate::identify::is_npm_package;
use crate::project::npm_package;

impl Job<'_> {
    /// What the row's registry says now, and the warnings that follow. If it cannot be asked, what
    /// it said last holds. A plugin that is blocked or gone is an error.
    pub(crate) async fn check_row(&self, found: &Found) -> Result<(PluginDetail, Vec<Warning>)> {
        let ask = async {
            let catalogue = self.catalogue()?;
            match catalogue.check(found, self.fetcher.checkouts()).await {
                Err(error) if error.kind == ErrorKind::Unreachable => {
                    let registry = &found.listing.registry;
                    let warning = WarningKind::Unchecked.says(format!(
                        "Could not ask {registry} for the current version and verdict: {error}"
                    ));
                    Ok((catalogue.kept(found), Some(warning)))
                }
                // Registries often take down what they have blocked.
                Err(gone) => objections(&catalogue.kept(found)).and(Err(gone)),
                Ok(detail) => Ok((detail, None)),
            }
        };
        let key = format!("{} {}", found.feed, found.listing.reference());
        let (detail, unchecked) = self.verdicts.get(key, ask).await?;
        let warnings = unchecked.into_iter().chain(objections(&detail)?).collect();
        Ok((detail, warnings))
    }

    /// Checks every row that lists the same thing, whatever name it goes by there.
    pub(crate) async fn check_origin(&self, provenance: &Provenance) -> Result<Vec<Warning>> {
        if let Origin::Source(source) = &provenance.origin {
            self.catalogue()?.ensure_not_withdrawn(source)?;
        }
        self.check_rows(&self.other_rows(provenance)?).await
    }

    /// The rows that list the same thing, apart from the one that it is taken from.
    pub(crate) fn other_rows(&self, provenance: &Provenance) -> Result<Vec<Found>> {
        let mut rows = match &provenance.origin {
            Origin::Source(source) => self.rows_of(source)?,
            Origin::Id(id) => self.rows_called(id, |_| true)?,
            Origin::Path(_) => Vec::new(),
        };
        let own = provenance.listed.as_ref().map(|listed| &listed.reference);
        rows.retain(|row| own != Some(&row.listing.reference()));
        Ok(rows)
    }

    /// Checks what a plugin has turned out to hold or to run.
    pub(crate) async fn check_contents(&self, resolved: &Resolved) -> Result<Vec<Warning>> {
        let (mut rows, mut warnings) = (Vec::new(), Vec::new());
        for source in &resolved.contents {
            self.catalogue()?.ensure_not_withdrawn(source)?;
            rows.extend(self.rows_of(source)?);
        }
        if self.catalogue()?.asks_server() {
            rows.extend(self.servers_rows(resolved, &mut warnings).await?);
        }
        warnings.extend(self.check_rows(&rows).await?);
        Ok(warnings)
    }

    /// The rows in the index that list `source`, or a folder that it is in.
    pub(crate) fn rows_of(&self, source: &Source) -> Result<Vec<Found>> {
        let aliases = source.aliases_with_parents();
        let mut rows = self.catalogue()?.index().rows_known_as(&aliases)?;
        if let Source::Npm { package, .. } = source {
            let is_it = |row: &PluginListing| row.source.is_none() && is_npm_package(row, package);
            rows.extend(self.rows_called(package, is_it)?);
        }
        if let Source::Marketplace(entry) = source {
            let id = format!("{}@{}", entry.plugin, entry.marketplace);
            rows.extend(self.rows_called(&id, |row| row.source.is_none())?);
        }
        rows.retain(|row| self.is_same_registry(source, row.listing.source.as_ref()));
        Ok(rows)
    }

    fn rows_called(&self, id: &str, is_it: impl Fn(&PluginListing) -> bool) -> Result<Vec<Found>> {
        let mut rows = self.catalogue()?.index().lookup(id)?;
        rows.retain(|row| row.listing.plugin_id == id && is_it(&row.listing));
        Ok(rows)
    }

    /// Without a copy of the server's catalog, its rows can only be found by searching.
    async fn servers_rows(
        &self,
        resolved: &Resolved,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Found>> {
        let sources = resolved.provenance.origin.content().into_iter().chain(&resolved.contents);
        let sources: Vec<_> = sources.collect();
        let is_wanted = |listing: &PluginListing| {
            let theirs = listing.source.as_ref().map_or_default(Source::aliases);
            let own = resolved.provenance.listed.as_ref().map(|listed| &listed.reference);
            own != Some(&listing.reference())
                && sources.iter().any(|source| {
                    source.aliases_with_parents().iter().any(|alias| theirs.contains(alias))
                        && self.is_same_registry(source, listing.source.as_ref())
                })
        };
        // A row is most likely called after its package or its folder.
        let aliases = sources.iter().flat_map(|source| source.aliases());
        let names = aliases.filter_map(|alias| Some(alias.rsplit([':', '/']).next()?.to_owned()));
        let own_name = sources.first().map(|_| resolved.name.clone());
        let (catalogue, mut rows) = (self.catalogue()?, Vec::new());
        for name in names.chain(own_name).filter(|name| !name.is_empty()).collect::<BTreeSet<_>>() {
            let query = Query { text: Some(name), ..Query::default() };
            let (page, notices) = catalogue.search(&query).await?;
            if notices.iter().any(|notice| notice.kind == NoticeKind::Unreachable) {
                warnings
                    .push(WarningKind::Unchecked.says("Could not ask the server for a verdict"));
                break;
            }
            for hit in &page.results {
                let listing = Some(hit.listing()?).filter(is_wanted);
                rows.extend(listing.map(|listing| Found { feed: SERVER.to_owned(), listing }));
            }
        }
        Ok(rows)
    }

    /// A verdict on a public package is none on its private namesake, nor the other way round.
    fn is_same_registry(&self, ours: &Source, theirs: Option<&Source>) -> bool {
        let named = [ours.npm_registry(), theirs.and_then(Source::npm_registry)];
        let Some(package) = npm_package(ours).filter(|_| named[0] != named[1]) else { return true };
        let Ok(usual) = NpmSettings::read(&self.amux.host().variables) else { return true };
        let usual = usual.registry_for(package).as_str();
        let [ours, theirs] = named.map(|registry| registry.unwrap_or(usual).trim_end_matches('/'));
        ours == theirs
    }

    async fn check_rows(&self, rows: &[Found]) -> Result<Vec<Warning>> {
        let (catalogue, mut warnings) = (self.catalogue()?, Vec::new());
        for row in rows {
            warnings.extend(if catalogue.has_live_verdict(row) {
                match self.check_row(row).await {
                    // That one registry has dropped it is no verdict.
                    Err(gone) if gone.kind == ErrorKind::NotFound => Vec::new(),
                    checked => checked?.1,
                }
            } else {
                objections(&catalogue.kept(row))?
            });
        }
        Ok(warnings)
    }
}

/// The registry's and the publisher's warnings, or the error for a plugin that is blocked.
pub(crate) fn objections(detail: &PluginDetail) -> Result<Vec<Warning>> {
    let PluginListing { plugin_id: id, registry, deprecated, .. } = &detail.listing;
    let suspicion = match &detail.verdict {
        Some(verdict) if verdict.blocked => {
            let message = format!("{registry} has blocked {id}: {}", verdict.reason);
            return Err(Error::plugin(message).with_kind(ErrorKind::Blocked));
        }
        Some(verdict) => Some(format!("{registry} finds {id} suspicious: {}", verdict.reason)),
        None => None,
    };
    let deprecation = deprecated.as_ref().map(|notice| match notice {
        Deprecation::Reason(reason) => format!("{id} is deprecated: {reason}"),
        Deprecation::Flag(_) => format!("{id} is deprecated"),
    });
    let warnings = [(WarningKind::Suspicious, suspicion), (WarningKind::Deprecated, deprecation)];
    Ok(warnings.into_iter().filter_map(|(kind, text)| Some(kind.says(text?))).collect())
}
