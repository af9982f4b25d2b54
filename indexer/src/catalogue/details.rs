//! What is known of one plugin: stored, fetched on first use and kept, or looked up live.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use amux_config::{Registry, SERVER};
use amux_model::{Agent, Error, ErrorCode, PluginDetail, PluginListing, Result, check_id};
use amux_search::Found;
use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Catalogue;
use crate::folder::replace;
use crate::starter::is_starter;
use crate::status::age;
use crate::store::{Reader, Row};
use crate::whole_file::sha256;
use crate::{Origin, crawlers, elapsed};

/// The longest that all the requests for one plugin may take.
const FETCH_TIMEOUT: Duration = Duration::from_secs(20);

/// An answer of a registry, in a file of its own: many processes write these, with no lock.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kept {
    fetched_at: Timestamp,
    /// The version and the date that the index had then.
    indexed: (String, Option<Timestamp>),
    detail: PluginDetail,
}

impl Catalogue {
    /// Describes the first row of that id, and tells what could not be fetched.
    ///
    /// An id that the index lacks is looked up live; to avoid that, check the index first.
    pub async fn info(
        &self,
        id: &str,
        agent: Option<Agent>,
        registry: Option<&str>,
    ) -> Result<(PluginDetail, Vec<String>)> {
        check_id(id)?;
        let suits = |listing: &PluginListing| agent.is_none_or(|it| listing.agents.contains(&it));
        let mut rows = self.index.lookup(id)?;
        rows.retain(|Found { feed, listing }| {
            registry.is_none_or(|it| {
                [feed, &listing.registry].iter().any(|name| name.eq_ignore_ascii_case(it))
            })
        });
        if let Some(found) = rows.iter().find(|found| suits(&found.listing)) {
            return Ok(self.describe(found).await);
        }
        let live = self.look_up(id, registry, suits).await;
        match (live, rows.first().zip(agent)) {
            (Ok(Some(detail)), _) => {
                let notice = format!("'{id}' is not in the index, so it was looked up live");
                Ok((detail, vec![notice]))
            }
            (_, Some((other, agent))) => {
                let agents: Vec<_> = other.listing.agents.iter().map(|it| it.as_str()).collect();
                Err(Error::plugin(format!(
                    "Plugin '{id}' is not for {agent}, but for {}",
                    agents.join(", ")
                )))
            }
            (Ok(None), None) => {
                Err(Error::plugin(format!("Plugin '{id}' not found in any registry")))
            }
            (Err(error), None) => Err(Error::plugin(format!(
                "Plugin '{id}' not found in the index, and it could not be looked up at {error}"
            ))
            .recoverable()),
        }
    }

    /// Asks the row's registry now, for its current version and verdict.
    ///
    /// The error is recoverable if the registry cannot be asked, and not if the plugin is gone.
    pub async fn check(&self, found: &Found) -> Result<PluginDetail> {
        let stored = self.stored(found).unwrap_or_else(|_| found.listing.clone().into());
        let live = self.fetch(found, &stored).await.map_err(Error::recoverable)?;
        live.ok_or_else(|| Error::plugin(gone(&found.listing)))
    }

    /// All that is known of a row without the network.
    pub fn kept(&self, found: &Found) -> PluginDetail {
        let detail =
            self.read_kept(found).map(|kept| kept.detail).or_else(|| self.stored(found).ok());
        PluginDetail { listing: found.listing.clone(), ..detail.unwrap_or_default() }
    }

    async fn describe(&self, found: &Found) -> (PluginDetail, Vec<String>) {
        let lasts = self.source_of(found).map(|it| it.refresh_every).unwrap_or_default();
        let kept = match self.read_kept(found) {
            Some(kept) if kept.indexed == version(found) && age(kept.fetched_at) < lasts => {
                return (placed(kept.detail, found), Vec::new());
            }
            kept => kept,
        };
        let mut notices = Vec::new();
        let stored = self.stored(found).unwrap_or_else(|error| {
            notices.push(error.message);
            found.listing.clone().into()
        });
        notices.push(match (self.fetch(found, &stored).await, &kept) {
            (Ok(Some(detail)), _) => return (detail, notices),
            (Ok(None), _) => gone(&found.listing),
            (Err(error), None) => format!("Only what is indexed can be shown: {error}"),
            (Err(error), Some(kept)) => {
                format!("These details are {} old: {error}", elapsed(kept.fetched_at))
            }
        });
        let known = kept.map_or(stored, |kept| kept.detail);
        (PluginDetail { listing: found.listing.clone(), ..known }, notices)
    }

    /// The registry to ask about a row. For the starter's, that is the one that it stands in for.
    fn source_of(&self, found: &Found) -> Option<&Registry> {
        let named = |name: &str| self.settings.registries.iter().find(|it| it.name == name);
        let feed = named(&found.feed).filter(|feed| !is_starter(feed));
        feed.or_else(|| named(&found.listing.registry)).or_else(|| named(SERVER))
    }

    async fn fetch(&self, found: &Found, stored: &PluginDetail) -> Result<Option<PluginDetail>> {
        let Some(registry) = self.source_of(found) else { return Ok(Some(stored.clone())) };
        let (origin, crawler) = (self.origin(registry)?, crawlers::for_registry(registry)?);
        let Some(detail) = vetted(&origin, crawler.detail(&origin, stored)).await? else {
            return Ok(None);
        };
        let detail = placed(detail, found);
        if detail != *stored {
            let kept = Kept { fetched_at: Timestamp::now(), indexed: version(found), detail };
            if let Err(cause) = self.write_kept(found, &kept) {
                tracing::debug!("the details were not kept: {cause}");
            }
            return Ok(Some(kept.detail));
        }
        Ok(Some(detail))
    }

    /// Asks every registry whose ids have this form at once, and takes the first in precedence.
    async fn look_up(
        &self,
        id: &str,
        only: Option<&str>,
        suits: impl Fn(&PluginListing) -> bool,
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
            let crawler = crawlers::for_registry(registry)?;
            if crawler.owns(&id) {
                answers.push_back(async move {
                    let ask = async {
                        let origin = self.origin(registry)?;
                        vetted(&origin, crawler.lookup(&origin, &id)).await
                    };
                    ask.await.map_err(|error| error.context(&registry.name))
                });
            }
        }
        let mut failure = None;
        while let Some(answer) = answers.next().await {
            match answer {
                Ok(Some(detail)) if suits(&detail.listing) => return Ok(Some(detail)),
                Ok(_) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(None), Err)
    }

    /// The row with whatever its registry gave beyond the listing.
    fn stored(&self, Found { feed, listing }: &Found) -> Result<PluginDetail> {
        let path = self.folder().store(feed);
        let read = || {
            let mut readers = self.readers.lock().unwrap();
            if !readers.contains_key(feed) {
                readers.extend(Reader::open(&path)?.map(|reader| (feed.clone(), reader)));
            }
            let Some(reader) = readers.get(feed).cloned() else { return Ok(None) };
            drop(readers);
            reader.snapshot()?.get(&listing.registry, &listing.plugin_id)
        };
        let has_details = self.manifest.feed(feed).is_some_and(|feed| feed.has_details);
        let row = if has_details { read().map_err(|fault| fault.at(&path))? } else { None };
        Ok(PluginDetail { listing: listing.clone(), ..row.unwrap_or_default() })
    }

    fn kept_path(&self, found: &Found) -> Result<PathBuf> {
        let name = sha256(found.listing.reference().to_string().as_bytes())?;
        Ok(self.folder().details(&found.feed).join(name).with_extension("json"))
    }

    fn read_kept(&self, found: &Found) -> Option<Kept> {
        serde_json::from_slice(&fs_err::read(self.kept_path(found).ok()?).ok()?).ok()
    }

    fn write_kept(&self, found: &Found, kept: &Kept) -> Result<()> {
        fs_err::create_dir_all(self.folder().details(&found.feed))?;
        let json = serde_json::to_vec(kept).map_err(Error::internal)?;
        replace(&self.kept_path(found)?, |file| Ok(file.write_all(&json)?))
    }
}

/// A live answer is held to the same rules as a crawled row.
async fn vetted(
    origin: &Origin,
    answer: impl Future<Output = Result<Option<PluginDetail>>>,
) -> Result<Option<PluginDetail>> {
    let late = |_| Error::new(ErrorCode::Timeout, "the registry did not answer in time");
    let mut answer = tokio::time::timeout(FETCH_TIMEOUT, answer).await.map_err(late)??;
    if let Some(detail) = &mut answer {
        Row::vet(detail, &origin.registry.name, origin.is_remote()).map_err(Error::plugin)?;
    }
    Ok(answer)
}

/// Only the index knows where a row stands among the others.
fn placed(mut detail: PluginDetail, found: &Found) -> PluginDetail {
    detail.listing.registry.clone_from(&found.listing.registry);
    detail.listing.also_in.clone_from(&found.listing.also_in);
    detail
}

fn version(found: &Found) -> (String, Option<Timestamp>) {
    (found.listing.latest_version.clone(), found.listing.updated_at)
}

fn gone(listing: &PluginListing) -> String {
    format!("'{}' is no longer listed in {}", listing.plugin_id, listing.registry)
}
