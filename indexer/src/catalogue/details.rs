//! What is known of one plugin: stored, fetched on first use and kept, or looked up live.

use std::time::Duration;

use amux_config::{Kind, Registry, SERVER};
use amux_fetch::Validators;
use amux_fetch::git::Checkouts;
use amux_model::NoticeKind::{Damaged, NotListed, Unreachable};
use amux_model::{
    Agent, Error, ErrorCode, ErrorKind, Notice, PluginDetail, PluginListing, Result, Unavailable,
    check_id,
};
use amux_search::Found;
use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;

use super::Catalogue;
use super::kept::Kept;
use crate::starter::is_starter;
use crate::store::{Fault, Reader, Row, Snapshot};
use crate::{Origin, crawlers, elapsed};

/// The longest that all the requests for one plugin may take.
const FETCH_TIMEOUT: Duration = Duration::from_secs(20);

/// What a registry has just said of a row.
pub(super) struct Answer {
    pub detail: PluginDetail,
    /// Why a part of it could not be fetched.
    outage: Option<Error>,
}

/// Why a registry is asked about a row.
#[derive(Clone, Copy)]
pub(super) enum Asking<'a> {
    ToShow(&'a Checkouts),
    ToInstall(&'a Checkouts),
}

impl Catalogue {
    /// Describes the first row of that id, and tells what could not be fetched.
    ///
    /// An id that the index lacks is looked up live, unless it is the name of listed plugins.
    /// [`Self::find`] never does that.
    pub async fn info(
        &self,
        id: &str,
        agent: Option<Agent>,
        registry: Option<&str>,
    ) -> Result<(PluginDetail, Vec<Notice>)> {
        let absent = match self.find(id, agent, registry) {
            Ok(found) => return Ok(self.describe(&found).await),
            Err(error) if error.kind == ErrorKind::NotFound => error,
            Err(error) => return Err(error),
        };
        if registry.is_none() && self.hint(id, agent, None)?.is_some() {
            return Err(absent);
        }
        match self.look_up(id, agent, registry).await {
            Ok(Some(detail)) => Ok((
                detail,
                vec![
                    NotListed.says(format!("'{id}' is not in the index, so it was looked up live")),
                ],
            )),
            Ok(None) => Err(absent),
            Err(error) => {
                Err(Error::plugin(format!("{absent}, and the live lookup failed at {error}"))
                    .recoverable())
            }
        }
    }

    /// The first row of that id in the index, among those for `agent` and in `registry`.
    pub fn find(&self, id: &str, agent: Option<Agent>, registry: Option<&str>) -> Result<Found> {
        check_id(id)?;
        self.check_registry(registry)?;
        let mut rows = self.index.lookup(id)?;
        if let Some(wanted) = registry {
            let is_wanted = |name: &str| name.eq_ignore_ascii_case(wanted);
            rows.retain(|found| is_wanted(&found.feed) || is_wanted(&found.listing.registry));
        }
        if let Some(place) = rows.iter().position(|found| suits(&found.listing, agent)) {
            return Ok(rows.swap_remove(place));
        }
        let absent = match rows.first().zip(agent) {
            Some((other, agent)) => {
                let agents: Vec<_> = other.listing.agents.iter().map(|it| it.as_str()).collect();
                format!("Plugin '{id}' not found for {agent}; it is for {}", agents.join(", "))
            }
            None => format!("Plugin '{id}' not found in {}", registry.unwrap_or("any registry")),
        };
        let message = self.hint(id, agent, registry)?.unwrap_or(absent);
        Err(Error::plugin(message).with_kind(ErrorKind::NotFound))
    }

    /// All that is known of a row without the network.
    pub fn kept(&self, found: &Found) -> PluginDetail {
        let stored = self.stored(found).unwrap_or_default();
        let mut listing = found.listing.clone();
        listing.unavailable = listing.unavailable.or(self.marks.of(&listing));
        self.explained_offline(found, last_known(listing, stored, self.read_kept(found)))
    }

    /// A row with its details: kept, or else fetched. The notices tell what could not be fetched.
    pub async fn describe(&self, found: &Found) -> (PluginDetail, Vec<Notice>) {
        // The registry and the plugin's files are often in one repository.
        let checkouts = Checkouts::default();
        let (detail, mut notices) = self.ask_about(found, &checkouts).await;
        (self.explained(found, detail, &checkouts, &mut notices).await, notices)
    }

    async fn ask_about(&self, found: &Found, checkouts: &Checkouts) -> (PluginDetail, Vec<Notice>) {
        let is_gone = self.marks.of(&found.listing) == Some(Unavailable::Withdrawn);
        let kept = match self.read_kept(found) {
            Some(kept)
                if self.is_fresh(found, &kept)
                    && !is_gone
                    && !self.server_owes_behaviour(found) =>
            {
                return (placed(kept.detail, found), Vec::new());
            }
            kept => kept,
        };
        let mut listing = found.listing.clone();
        listing.unavailable = listing.unavailable.or(self.marks.of(&listing));
        let mut notices = Vec::new();
        let stored = self.stored(found).unwrap_or_else(|error| {
            notices.push(Damaged.says(error));
            found.listing.clone().into()
        });
        notices.push(match (self.fetch(found, &stored, Asking::ToShow(checkouts)).await, &kept) {
            (Ok(Some(Answer { detail, outage })), _) => {
                let lacking = |error| {
                    Unreachable.says(format!("Some details may be old or missing: {error}"))
                };
                notices.extend(outage.map(lacking));
                return (detail, notices);
            }
            (Ok(None), _) => {
                listing.unavailable = Some(Unavailable::Withdrawn);
                NotListed.says(gone(&listing))
            }
            (Err(error), None) => {
                Unreachable.says(format!("Only what is indexed can be shown: {error}"))
            }
            (Err(error), Some(kept)) => Unreachable
                .says(format!("These details are {} old: {error}", elapsed(kept.fetched_at))),
        });
        (last_known(listing, stored, kept), notices)
    }

    /// The registry to ask about a row. For the starter's, that is the one that it stands in for.
    pub(super) fn source_of(&self, found: &Found) -> Option<&Registry> {
        let named = |name: &str| self.settings.registries.iter().find(|it| it.name == name);
        let feed = named(&found.feed).filter(|feed| !is_starter(feed));
        feed.or_else(|| named(&found.listing.registry)).or_else(|| named(SERVER))
    }

    pub(super) async fn fetch(
        &self,
        found: &Found,
        stored: &PluginDetail,
        asking: Asking<'_>,
    ) -> Result<Option<Answer>> {
        // A catalog's row is all that there is to know.
        let has_more = |it: &&Registry| it.kind != Kind::Catalog || it.name == SERVER;
        let Some(registry) = self.source_of(found).filter(has_more) else {
            return Ok(Some(Answer { detail: stored.clone(), outage: None }));
        };
        let (mut origin, crawler) = (self.origin(registry)?, crawlers::for_registry(registry));
        if matches!(registry.kind, Kind::HermesPlugins | Kind::GeminiGallery) {
            origin.crawled = self.crawled_from(found, &registry.name).unwrap_or_default();
        }
        let (Asking::ToShow(checkouts) | Asking::ToInstall(checkouts)) = asking;
        origin.checkouts = Some(checkouts.clone());
        let answer = match asking {
            Asking::ToShow(_) => crawler.detail(&origin, stored),
            Asking::ToInstall(_) => crawler.check(&origin, stored),
        };
        let Some(detail) = vetted(&origin, answer).await? else {
            self.note(found, Some(Unavailable::Withdrawn));
            return Ok(None);
        };
        self.note(found, detail.is_blocked().then_some(Unavailable::Blocked));
        let (mut detail, outage) = (placed(detail, found), origin.outage.take());
        self.keep_servers_reading(found, &mut detail);
        // A check before an install need not fetch the readme.
        let is_whole = outage.is_none() && matches!(asking, Asking::ToShow(_));
        if let Some(Kept { detail: old, .. }) =
            self.read_kept::<PluginDetail>(found).filter(|_| !is_whole)
        {
            detail.readme = detail.readme.or(old.readme);
            detail.changelog = detail.changelog.or(old.changelog);
            if detail.versions.is_empty() {
                detail.versions = old.versions;
            }
        }
        let mut kept = Kept::new(found, detail);
        if !is_whole {
            kept.indexed.clear();
        }
        self.keep(found, &kept);
        Ok(Some(Answer { detail: kept.detail, outage }))
    }

    /// The version of the file of `registry` that the indexed row came from.
    fn crawled_from(&self, found: &Found, registry: &str) -> Option<Validators> {
        let store = self.snapshot(registry).ok()??;
        let is_published = self.manifest.feed(registry)?.digest == store.meta.digest;
        store.get(registry, &found.listing.plugin_id).ok()??;
        let file = store.meta.file.clone().filter(|_| is_published && found.feed == registry)?;
        // A date counts whole seconds, so it would hide a withdrawal made in the same second.
        Some(Validators { last_modified: None, ..file.validators })
    }

    /// Asks every registry whose ids have this form at once, and takes the first in precedence.
    async fn look_up(
        &self,
        id: &str,
        agent: Option<Agent>,
        only: Option<&str>,
    ) -> Result<Option<PluginDetail>> {
        let qualified = id.split_once(':').filter(|(name, _)| self.settings.registry(name).is_ok());
        let (only, id) = qualified.map_or((only, id), |(name, id)| (Some(name), id));
        let mut answers = FuturesOrdered::new();
        for registry in &self.settings.registries {
            let id = match only {
                Some(only) if only.eq_ignore_ascii_case(&registry.name) => id.to_owned(),
                // The server has registries of its own.
                Some(only) if registry.name == SERVER && self.settings.registry(only).is_err() => {
                    format!("{only}:{id}")
                }
                Some(_) => continue,
                None => id.to_owned(),
            };
            let crawler = crawlers::for_registry(registry);
            if crawler.owns(&id) {
                answers.push_back(async move {
                    let ask = async {
                        let origin = self.origin(registry)?;
                        let found = vetted(&origin, crawler.lookup(&origin, &id)).await?;
                        Ok::<_, Error>(found.map(|detail| (registry, detail)))
                    };
                    ask.await.map_err(|error| error.context(&registry.name))
                });
            }
        }
        let mut failure = None;
        while let Some(answer) = answers.next().await {
            match answer {
                Ok(Some((registry, detail))) if suits(&detail.listing, agent) => {
                    return Ok(Some(self.explained_live(registry, detail).await));
                }
                Ok(_) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(None), Err)
    }

    /// The row with whatever its registry gave beyond the listing.
    pub(super) fn stored(&self, Found { feed, listing }: &Found) -> Result<PluginDetail> {
        let path = self.folder().store(feed);
        let read = || match self.snapshot(feed)? {
            Some(store) => store.get(&listing.registry, &listing.plugin_id),
            None => Ok(None),
        };
        let has_details = self.manifest.feed(feed).is_some_and(|feed| feed.has_details);
        let row = if has_details { read().map_err(|fault| fault.at(&path))? } else { None };
        Ok(PluginDetail { listing: listing.clone(), ..row.unwrap_or_default() })
    }

    pub(super) fn snapshot(&self, feed: &str) -> Result<Option<Snapshot>, Fault> {
        let mut readers = self.readers.lock().unwrap();
        if !readers.contains_key(feed) {
            let reader = Reader::open(&self.folder().store(feed))?;
            readers.extend(reader.map(|reader| (feed.to_owned(), reader)));
        }
        let Some(reader) = readers.get(feed).cloned() else { return Ok(None) };
        drop(readers);
        reader.snapshot().map(Some)
    }
}

/// The kept details, or else the stored ones. A block holds whichever has it, since either may be
/// the newer.
fn last_known(
    listing: PluginListing,
    stored: PluginDetail,
    kept: Option<Kept<PluginDetail>>,
) -> PluginDetail {
    let block = stored.verdict.clone().filter(|verdict| verdict.blocked);
    let detail = kept.map_or(stored, |kept| kept.detail);
    PluginDetail { listing, verdict: block.or(detail.verdict), ..detail }
}

/// A live answer is held to the same rules as a crawled row.
async fn vetted(
    origin: &Origin,
    answer: impl Future<Output = Result<Option<PluginDetail>>>,
) -> Result<Option<PluginDetail>> {
    let late = |_| Error::new(ErrorCode::Timeout, "the registry did not answer in time");
    let limit = FETCH_TIMEOUT.mul_f64(origin.settings.timeout_factor);
    let mut answer = tokio::time::timeout(limit, answer).await.map_err(late)??;
    if let Some(detail) = &mut answer {
        // The organisation's server is an amux, which reads plugins' files for its laptops.
        let read = detail.take_behaviour().filter(|_| origin.registry.name == SERVER);
        let unavailable = detail.listing.unavailable.filter(|_| origin.registry.name == SERVER);
        Row::vet(detail, &origin.registry.name, origin.is_remote()).map_err(Error::plugin)?;
        detail.listing.unavailable = detail.listing.unavailable.or(unavailable);
        if let Some(read) = read {
            (detail.runs, detail.needs) = (Some(read.runs), read.needs);
        }
    }
    Ok(answer)
}

/// Only the index knows where a row stands among the others.
fn placed(mut detail: PluginDetail, found: &Found) -> PluginDetail {
    detail.listing.registry.clone_from(&found.listing.registry);
    detail.listing.also_in.clone_from(&found.listing.also_in);
    detail.listing.keep_standing_of(&found.listing);
    detail
}

fn suits(listing: &PluginListing, agent: Option<Agent>) -> bool {
    agent.is_none_or(|agent| listing.agents.contains(&agent))
}

pub(super) fn gone(listing: &PluginListing) -> String {
    format!("'{}' is no longer listed in {}", listing.plugin_id, listing.registry)
}
