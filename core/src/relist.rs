//! The same thing, from the same place: finds the listing that an installed plugin follows.

use amux_manager::{Installed, Listed, Origin, Provenance};
use amux_model::{PluginDetail, PluginListing, Result, Scope, Source, Warning};
use amux_search::Found;

use crate::Job;
use crate::identify::{listed_as, names_registry};

impl Job<'_> {
    /// What the listing of `old` names now, with its warnings. Without one, where it came from.
    pub(crate) async fn relist(
        &self,
        old: &Installed,
    ) -> Result<(Option<Provenance>, Vec<Warning>)> {
        let Some(mut recorded) = old.provenance() else { return Ok((None, Vec::new())) };
        let indexed = match &recorded.listed {
            Some(listed) => self.row_of(listed)?,
            None if old.has_receipt() => None,
            None => self.inferred_row(&recorded.origin)?,
        };
        let is_indexed = indexed.is_some();
        let Some(found) = indexed.or_else(|| remembered_row(&recorded)) else {
            if !old.has_receipt() && old.plugin.scope == Scope::Project {
                self.follow_npmrc(&mut recorded, Scope::Project)?;
            }
            return Ok((Some(recorded), Vec::new()));
        };
        let (PluginDetail { listing, .. }, warnings) = self.check_row(&found).await?;
        // What is known of a row that is not in the index may all be from the project's receipt.
        let (origin, is_projects_word) = match listing.source.clone() {
            Some(source) if is_indexed => (Origin::Source(source), false),
            Some(source) => (Origin::Source(source), recorded.is_projects_word),
            None => (recorded.origin, recorded.is_projects_word),
        };
        let listed = Some(listed_as(&found.feed, &listing));
        Ok((Some(Provenance { origin, listed, is_projects_word }), warnings))
    }

    /// Another registry's row of the same name is another plugin, unless a mirror passes it on.
    pub(crate) fn row_of(&self, listed: &Listed) -> Result<Option<Found>> {
        let mut rows = self.catalogue()?.index().lookup(&listed.reference.to_string())?;
        rows.retain(|row| row.listing.registry == listed.reference.registry);
        Ok(rows.into_iter().min_by_key(|row| row.feed != listed.feed))
    }

    /// The row of a package that has no receipt, as when the agent installed it.
    fn inferred_row(&self, origin: &Origin) -> Result<Option<Found>> {
        Ok(match origin {
            // The agent has not noted the registry. Where a private one lists the name, the public
            // package may be a stranger's.
            Origin::Source(source @ Source::Npm { .. }) => {
                let rows = self.catalogue()?.index().rows_known_as(&source.aliases())?;
                rows.into_iter().find(|row| names_registry(&row.listing))
            }
            Origin::Source(source @ Source::Mcp(server)) if !server.packages.is_empty() => {
                let is_server = |row: &Found| matches!(row.listing.source, Some(Source::Mcp(_)));
                self.rows_of(source)?.into_iter().find(is_server)
            }
            _ => None,
        })
    }
}

/// The row as the receipt remembers it. A withdrawn plugin leaves the index, but its registry may
/// still have a verdict on it.
pub(crate) fn remembered_row(recorded: &Provenance) -> Option<Found> {
    let Listed { feed, reference, formats, author } = recorded.listed.clone()?;
    let source = match &recorded.origin {
        Origin::Source(source) => Some(source.clone()),
        Origin::Id(_) | Origin::Path(_) => None,
    };
    let (plugin_id, registry) = (reference.plugin_id, reference.registry);
    let listing =
        PluginListing { plugin_id, registry, formats, author, source, ..PluginListing::default() };
    Some(Found { feed, listing })
}
