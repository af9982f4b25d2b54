//! The columns that find a row by its whole name or id.

use std::borrow::Cow;
use std::ops::Range;

use amux_model::{PluginListing, Result, Source, bare_name};
use tantivy::DocId;

use super::orders::head;
use super::{place, unwritten};
use crate::analysis;
use crate::columns::{NewColumns, Subject, bucket_of, fingerprint};
use crate::lexicon::Lexicon;

/// A description names its own products first, and those that it only works with later.
const MAX_MENTIONS: usize = 4;
const MENTIONS_WITHIN_BYTES: usize = 160;

const FINGERPRINTS_A_BUCKET: usize = 8;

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

            let bare = match bare_name(name) {
                Cow::Borrowed(_) => key,
                Cow::Owned(bare) => {
                    let bare = analysis::key(&bare);
                    self.add_key(Subject::BareName, &bare, row);
                    bare
                }
            };
            if listing.official {
                self.add_key(Subject::Product, &bare, row);
            } else if listing.private {
                self.add_key(Subject::Private, &bare, row);
            }
        }
        // Anyone can have a namespace, so it vouches for its own name and for no other.
        match listing.own_namespace() {
            Some(owner) => self.add_key(Subject::Product, &analysis::key(owner), row),
            None if listing.official => {
                for (end, _) in listing.slug().match_indices('-').take(2) {
                    self.add_key(Subject::Brand, &analysis::key(&listing.slug()[..end]), row);
                }
                for noun in proper_nouns(&listing.description).take(MAX_MENTIONS) {
                    self.add_key(Subject::Mention, &analysis::key(noun), row);
                }
            }
            None => {}
        }
    }

    fn add_key(&mut self, subject: Subject, key: &str, row: DocId) {
        self.fingerprints.extend((!key.is_empty()).then(|| (fingerprint(subject, key), row)));
    }

    pub fn fill(mut self, columns: &mut NewColumns) -> Result<()> {
        self.fingerprints.sort_unstable();
        self.fingerprints.dedup();
        (columns.fingerprints, columns.fingerprinted) = self.fingerprints.into_iter().unzip();
        let (all, mut start) = (&columns.fingerprints, 0);
        let buckets = all.len() / FINGERPRINTS_A_BUCKET + 1;
        columns.buckets.extend((0..place(buckets)).map(|bucket| {
            start += all[start..].iter().take_while(|it| bucket_of(**it, buckets) < bucket).count();
            place(start)
        }));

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

/// The words with a capital inside a sentence, such as `Jira` in "Works with Jira".
fn proper_nouns(text: &str) -> impl Iterator<Item = &str> {
    let text = &text[..text.floor_char_boundary(MENTIONS_WITHIN_BYTES)];
    let sentences = text.split(['.', ':', '!', '?', '\n']);
    let words = sentences.flat_map(|it| it.trim().split(|c: char| !c.is_alphanumeric()).skip(1));
    words.filter(|word| word.starts_with(char::is_uppercase))
}
