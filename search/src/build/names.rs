//! The columns that find a row by its whole name or id.

use std::ops::Range;

use amux_model::{PluginListing, Result, Source};
use tantivy::DocId;

use super::orders::head;
use super::{place, unwritten};
use crate::analysis;
use crate::columns::{NewColumns, Subject, fingerprint};
use crate::lexicon::Lexicon;

#[derive(Default)]
pub(super) struct Names {
    text: String,
    /// Each key's head, its place in `text`, and its row.
    keys: Vec<(u64, Range<usize>, DocId)>,
    fingerprints: Vec<(u64, DocId)>,
}

impl Names {
    pub fn add(&mut self, row: DocId, listing: &PluginListing) {
        let former = listing.former_ids.iter().map(String::as_str);
        let ids = former.clone().chain([listing.plugin_id.as_str()]);
        self.fingerprints.extend(ids.map(|id| (fingerprint(Subject::Id, id), row)));
        self.fingerprints.push((fingerprint(Subject::Name, &listing.name), row));
        let aliases = listing.source.iter().flat_map(Source::aliases);
        self.fingerprints.extend(aliases.map(|alias| (fingerprint(Subject::Alias, &alias), row)));

        let slug = Some(listing.slug()).filter(|slug| *slug != listing.name);
        for name in [listing.name.as_str()].into_iter().chain(slug).chain(former) {
            let (key, start) = (analysis::key(name), self.text.len());
            self.text.push_str(&key);
            self.keys.push((head(&key), start..self.text.len(), row));
        }
    }

    pub fn fill(mut self, columns: &mut NewColumns) -> Result<()> {
        self.fingerprints.sort_unstable();
        self.fingerprints.dedup();
        (columns.fingerprints, columns.fingerprinted) = self.fingerprints.into_iter().unzip();

        let key = |at: &Range<usize>| &self.text[at.clone()];
        self.keys.retain(|(_, at, _)| !at.is_empty());
        self.keys.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| (key(&a.1), a.2).cmp(&(key(&b.1), b.2)))
        });
        self.keys.dedup_by(|a, b| a.2 == b.2 && key(&a.1) == key(&b.1));
        let names = self.keys.chunk_by(|a, b| a.0 == b.0 && key(&a.1) == key(&b.1)).map(|rows| {
            let start = columns.named.len() as u64;
            columns.named.push(place(rows.len()));
            columns.named.extend(rows.iter().map(|(.., row)| row));
            (key(&rows[0].1), start)
        });
        columns.names = Lexicon::write(names).map_err(unwritten)?;
        Ok(())
    }
}
