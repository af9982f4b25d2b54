//! What a registry says of a plugin at the moment when it is about to be installed.

use amux_config::{Kind, SERVER};
use amux_fetch::git::Checkouts;
use amux_model::{Error, ErrorKind, PluginDetail, Result, Source, plain_line};
use amux_search::Found;

use super::Catalogue;
use super::details::{Asking, gone};
use crate::store::Withdrawn;

impl Catalogue {
    /// Asks the row's registry now, for its current version and verdict. Any repository that this
    /// fetches is left in `checkouts`.
    ///
    /// The error is `Unreachable` if the registry cannot be asked, and `NotFound` if the plugin is
    /// gone. `found` may be a row that has left the index since it was installed.
    pub async fn check(&self, found: &Found, checkouts: &Checkouts) -> Result<PluginDetail> {
        let unreachable = |error: Error| error.recoverable().with_kind(ErrorKind::Unreachable);
        let registry = self.source_of(found);
        let live = if registry.is_some_and(|it| it.kind != Kind::Catalog || it.name == SERVER) {
            let stored = self.stored(found).unwrap_or_else(|_| found.listing.clone().into());
            let answer = self.fetch(found, &stored, Asking::ToInstall(checkouts)).await;
            answer.map_err(unreachable)?.map(|answer| answer.detail)
        } else if !self.index.lookup(&found.listing.reference().to_string())?.is_empty() {
            // A catalog's row is all that there is to know.
            Some(self.stored(found).map_err(unreachable)?)
        } else if self.has_crawled(&found.feed) {
            None
        } else {
            return Err(unreachable(Error::plugin("it is not enabled, or not indexed yet")));
        };
        let live = live.map(|detail| self.explained_offline(found, detail));
        live.ok_or_else(|| Error::plugin(gone(&found.listing)).with_kind(ErrorKind::NotFound))
    }

    /// Refuses a repository's folder that a registry has withdrawn, though no row lists it any more.
    pub fn ensure_not_withdrawn(&self, source: &Source) -> Result<()> {
        let aliases = source.aliases_with_parents();
        let feeds = self.settings.registries.iter().filter_map(|it| self.manifest.feed(&it.name));
        let found = feeds.flat_map(|it| &it.withdrawn).find(|it| aliases.contains(&it.alias));
        let Some(Withdrawn { registry, id, reason, .. }) = found else { return Ok(()) };
        let message = plain_line(&format!("{registry} has blocked {id}: {reason}"));
        Err(Error::plugin(message).with_kind(ErrorKind::Blocked))
    }

    /// Whether the row's registry gives verdicts that may be newer than its last crawl.
    pub fn has_live_verdict(&self, found: &Found) -> bool {
        self.source_of(found).is_some_and(|registry| match registry.kind {
            Kind::Clawhub | Kind::HermesPlugins | Kind::WellKnown | Kind::PluginApi => true,
            _ => registry.name == SERVER,
        })
    }

    /// Whether a registry that is enabled has ever been read to its end.
    pub fn has_crawled(&self, name: &str) -> bool {
        let feed = self.manifest.feed(name).filter(|_| self.settings.registry(name).is_ok());
        feed.is_some_and(|feed| feed.health.last_success.is_some())
    }
}
