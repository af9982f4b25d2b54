//! A plugin as a row of a chooser, and as its preview.

use amux_model::{Candidate, PluginDetail, PluginListing};

use super::details;
use super::listings::downloads;
use crate::cli::chooser::Row;
use crate::cli::table;

/// A description is cut to this, so that it cannot push what the plugin will run out of sight.
const MAX_DESCRIPTION_COLUMNS: usize = 200;

pub fn choice(candidate: &Candidate) -> (Row, Vec<(&'static str, String)>) {
    let id = candidate.id.clone();
    match &candidate.detail {
        Some(detail) => (Row { id, ..row(&detail.listing) }, preview(detail)),
        None => (
            Row { id: id.clone(), facts: candidate.about.clone(), ..Row::default() },
            vec![("Id", id)],
        ),
    }
}

pub fn row(listing: &PluginListing) -> Row {
    let facts = [listing.what(), downloads(listing)];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    Row { id: listing.plugin_id.clone(), facts: facts.join(" · "), ..Row::default() }
}

/// What a plugin is and what it will run.
pub fn preview(detail: &PluginDetail) -> Vec<(&'static str, String)> {
    let about = table::cut(&detail.listing.description, MAX_DESCRIPTION_COLUMNS);
    let mut facts = vec![("Id", detail.listing.reference().to_string()), ("About", about)];
    facts.extend(details::facts(detail, false));
    facts
}
