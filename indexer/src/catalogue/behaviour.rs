//! Adds to a plugin's details what amux works out itself: what it runs and needs, and where from.

use amux_config::{Registry, SERVER};
use amux_fetch::git::Checkouts;
use amux_model::NoticeKind::Unreachable;
use amux_model::secret::redact;
use amux_model::{
    Action, Behaviour, Error, Notice, PluginDetail, RepoUrl, Result, Source, Unavailable,
};
use amux_package::behaviour::{depends_on_files, of_listing};
use amux_package::repository_url;
use amux_search::Found;

use super::kept::Kept;
use super::{Catalogue, contents};
use crate::elapsed;

const NOT_READ: &str = "its files have not been read";

impl Catalogue {
    /// With what its files show: kept, or else fetched.
    pub(super) async fn explained(
        &self,
        found: &Found,
        mut detail: PluginDetail,
        checkouts: &Checkouts,
        notices: &mut Vec<Notice>,
    ) -> PluginDetail {
        self.mark_unavailable(&mut detail);
        let kept = self.reading(found);
        // Details that came later may be those of another version, or name another source.
        let is_current = |kept: &Kept<Behaviour>| {
            let details = self.read_kept::<PluginDetail>(found);
            self.is_fresh(found, kept) && details.is_none_or(|it| it.fetched_at <= kept.fetched_at)
        };
        let is_wanted = depends_on_files(&detail.listing)
            && detail.listing.unavailable.is_none()
            && !self.is_servers(found)
            && !kept.as_ref().is_some_and(is_current);
        if !is_wanted {
            return explain(detail, kept.map(|kept| kept.detail));
        }
        let feed = self.source_of(found).map_or(&found.feed, |it| &it.name);
        let read = match (self.read_files(feed, &detail, checkouts).await, kept) {
            (Ok(read), _) => {
                let kept = Kept::new(found, read);
                self.keep(found, &kept);
                kept.detail
            }
            (Err(error), Some(kept)) => {
                let age = elapsed(kept.fetched_at);
                notices.push(Unreachable.says(format!("What it runs was read {age} ago: {error}")));
                kept.detail
            }
            (Err(error), None) => Behaviour::unknown(error.message),
        };
        explain(detail, Some(read))
    }

    /// With what its files showed when they were last read.
    pub(super) fn explained_offline(
        &self,
        found: &Found,
        mut detail: PluginDetail,
    ) -> PluginDetail {
        self.mark_unavailable(&mut detail);
        explain(detail, self.reading(found).map(|kept| kept.detail))
    }

    /// For a plugin that is not in the index, of which nothing is kept.
    pub(super) async fn explained_live(
        &self,
        feed: &Registry,
        mut detail: PluginDetail,
    ) -> PluginDetail {
        self.mark_unavailable(&mut detail);
        let mut read = detail.take_behaviour();
        let listing = &detail.listing;
        if feed.name != SERVER && depends_on_files(listing) && listing.unavailable.is_none() {
            let files = self.read_files(&feed.name, &detail, &Checkouts::default()).await;
            read = Some(files.unwrap_or_else(|error| Behaviour::unknown(error.message)));
        }
        explain(detail, read)
    }

    /// Moves what the server has read of the files out of its answer, to where readings are kept.
    pub(super) fn keep_servers_reading(&self, found: &Found, answer: &mut PluginDetail) {
        if let Some(read) = answer.take_behaviour().filter(|_| depends_on_files(&answer.listing)) {
            self.keep(found, &Kept::new(found, read));
        }
    }

    /// Whether the server has yet to tell all that the row's files show, so it is asked again.
    pub(super) fn server_owes_behaviour(&self, found: &Found) -> bool {
        let is_unknown = |action: &Action| matches!(action, Action::Unknown(_));
        self.is_servers(found)
            && found.listing.source.is_some()
            && depends_on_files(&found.listing)
            && self.reading(found).is_none_or(|kept| kept.detail.runs.iter().any(is_unknown))
    }

    fn is_servers(&self, found: &Found) -> bool {
        self.source_of(found).is_some_and(|registry| registry.name == SERVER)
    }

    /// A reading of another version of the listing tells nothing of this one.
    fn reading(&self, found: &Found) -> Option<Kept<Behaviour>> {
        self.read_kept(found).filter(|kept| kept.is_about(found))
    }

    async fn read_files(
        &self,
        feed: &str,
        detail: &PluginDetail,
        checkouts: &Checkouts,
    ) -> Result<Behaviour> {
        let mut origin = self.origin(self.settings.registry(feed).map_err(Error::plugin)?)?;
        origin.checkouts = Some(checkouts.clone());
        contents::read(&origin, &detail.listing).await
    }

    fn mark_unavailable(&self, detail: &mut PluginDetail) {
        let is_blocked = detail.is_blocked();
        let listing = &mut detail.listing;
        if is_blocked {
            listing.unavailable = Some(Unavailable::Blocked);
        } else if listing.source.as_ref().is_some_and(|it| self.ensure_not_withdrawn(it).is_err()) {
            listing.unavailable = Some(Unavailable::Withdrawn);
        }
    }
}

/// What the listing shows always counts, whatever was `read` from the files.
fn explain(mut detail: PluginDetail, read: Option<Behaviour>) -> PluginDetail {
    let listing = &detail.listing;
    let mut all = of_listing(listing);
    if depends_on_files(listing) {
        all.add(match (&listing.source, read) {
            (None, _) => Behaviour::unknown("its listing names no source"),
            (_, read) => read.unwrap_or_else(|| Behaviour::unknown(NOT_READ)),
        });
    }
    let source = listing.source.as_ref().map(Source::content);
    detail.installs_from = source.map(in_words).filter(|words| !words.is_empty());
    detail.repository_matches =
        source.zip(listing.repository.as_deref()).and_then(|(source, claim)| is_in(source, claim));
    detail.install = listing.install_command(None);
    (detail.runs, detail.needs) = (Some(all.runs), all.needs);
    detail
}

fn in_words(source: &Source) -> String {
    let shown = |word: &str| match redact("", &word.into()) {
        serde_json::Value::String(address) if word.contains("://") => address,
        _ => word.to_owned(),
    };
    source.to_string().split(' ').map(shown).collect::<Vec<_>>().join(" ")
}

/// Whether `source` is in the repository of which `claim` is the address, or one of the pages.
fn is_in(source: &Source, claim: &str) -> Option<bool> {
    let url = match source {
        Source::Git(git) => git.url.clone(),
        other => other.named_skill()?.0.url,
    };
    let key = |address: &str| Some(RepoUrl::parse(&repository_url(address)?)?.key());
    let (own, claimed) = (key(&url)?, key(claim)?);
    let page = claimed.strip_prefix(&own).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    // A browser would follow these out of the repository.
    Some(page.is_some_and(|page| !page.contains("..") && !page.contains(['%', '\\'])))
}

#[cfg(test)]
mod tests {
    use amux_model::GitSource;

    use super::*;

    #[test]
    fn a_claim_matches_in_any_spelling_and_no_further() {
        let url = "https://github.com/ada/kit.git".to_owned();
        let source = Source::Git(GitSource { url, ..GitSource::default() });
        for (claim, expected) in [
            ("git+ssh://git@github.com/Ada/Kit.git", Some(true)),
            ("https://github.com/ada/kit/tree/main/pdf", Some(true)),
            ("ada/kit", Some(true)),
            ("https://github.com/ada/kit-pro", Some(false)),
            ("https://github.com/ada", Some(false)),
            ("https://github.com/ada/kit/../../acme/tools", Some(false)),
            ("https://git.example.com/ada/kit", Some(false)),
            ("see the readme", None),
        ] {
            assert_eq!(is_in(&source, claim), expected, "{claim}");
        }
    }
}
