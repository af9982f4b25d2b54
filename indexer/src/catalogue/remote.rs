//! Searches the organisation's server, while there is no fresh copy of its catalog.

use std::time::Duration;

use amux_config::{Registry, SERVER};
use amux_fetch::Patience;
use amux_model::{Error, ErrorCode, Notice, NoticeKind, PluginListing, Result};
use amux_search::{Builder, MAX_LIMIT, Page, Query, Shelf};
use serde::Deserialize;
use serde_json::Value;

use super::{Catalogue, open_index};
use crate::starter::is_starter;
use crate::status::age;

/// With start-up and the local search, a dead server then costs less than a second.
const SERVER_TIMEOUT: Duration = Duration::from_millis(800);

#[derive(Deserialize)]
struct Refusal {
    error: Error,
}

impl Catalogue {
    /// Whether [`Self::search`] would use the network.
    pub fn asks_server(&self) -> bool {
        self.server_to_ask().is_some()
    }

    /// Answers from a fresh copy, else from the server, else from an old copy or the starter.
    pub async fn search(&self, query: &Query) -> Result<(Page, Vec<Notice>)> {
        query.check()?;
        let Some(server) = self.server_for(query) else { return self.search_here(query) };
        let cause = match self.search_within(SERVER_TIMEOUT, server, query).await {
            Ok(page) => return Ok((page, self.notices_beside_server())),
            Err(error) if error.code == ErrorCode::ValidationError => return Err(error),
            Err(error) => error.message,
        };
        let mut notices = vec![NoticeKind::Unreachable.says(format_args!(
            "The server cannot be asked ({cause}), so these results are local"
        ))];
        notices.extend(self.notices());
        Ok((self.marked(self.index.search_with(query, Some(&self.model))?)?, notices))
    }

    /// The server, if `query` is one for it.
    pub(super) fn server_for(&self, query: &Query) -> Option<&Registry> {
        let is_own = |name: &str| self.settings.registry(name).is_ok_and(is_own);
        self.server_to_ask().filter(|_| !query.registry.as_deref().is_some_and(is_own))
    }

    pub(super) async fn search_within(
        &self,
        limit: Duration,
        server: &Registry,
        query: &Query,
    ) -> Result<Page> {
        let late = |_| Error::new(ErrorCode::Timeout, "it did not answer in time");
        self.marked(
            tokio::time::timeout(limit, self.search_with(server, query)).await.map_err(late)??,
        )
    }

    fn server_to_ask(&self) -> Option<&Registry> {
        let server = self.settings.registries.iter().find(|registry| registry.name == SERVER)?;
        let pulled = self.manifest.feed(SERVER).and_then(|feed| feed.health.last_success);
        let is_fresh = pulled.is_some_and(|at| age(at) <= server.refresh_every);
        (!is_fresh && !self.settings.offline).then_some(server)
    }

    /// The server knows nothing of the user's own registries, so their best rows and its best rows
    /// are ranked together here.
    async fn search_with(&self, server: &Registry, query: &Query) -> Result<Page> {
        let best = Query { offset: 0, limit: Some(MAX_LIMIT), facets: false, ..query.clone() };
        let has_own = self.settings.registries.iter().any(is_own) && self.manifest.index.is_some();
        let own = if has_own
            && query.offset.saturating_add(query.clamped_limit()) <= best.clamped_limit()
        {
            open_index(&self.settings, &self.manifest, is_own)?.search(&best)?.results
        } else {
            Vec::new()
        };
        if own.is_empty() {
            return self.ask(server, query).await;
        }
        let theirs = self.ask(server, &best).await?.results;
        let (mut shelves, mut rows) = (Vec::<Shelf>::new(), Vec::<(usize, PluginListing)>::new());
        for (feed, hits) in [("", own), (SERVER, theirs)] {
            for hit in hits {
                let listing = hit.listing()?;
                let is_its = |it: &Shelf| it.feed == feed && it.registry == listing.registry;
                let place = shelves.iter().position(is_its).unwrap_or_else(|| {
                    shelves
                        .push(Shelf { feed: feed.to_owned(), registry: listing.registry.clone() });
                    shelves.len() - 1
                });
                rows.push((place, listing));
            }
        }
        let mut builder = Builder::in_memory(shelves)?;
        rows.sort_by_key(|(place, _)| *place);
        rows.into_iter().try_for_each(|(place, listing)| builder.add(place, listing))?;
        builder.finish()?.search_with(query, Some(&self.model))
    }

    async fn ask(&self, server: &Registry, query: &Query) -> Result<Page> {
        let origin = self.origin(server)?;
        let route = if query.text.is_some() { "search" } else { "browse" };
        let url = origin.url()?.join(route).map_err(Error::config)?;
        let client = origin.client.with_patience(Patience { retries: 0, ..Patience::INTERACTIVE });
        let formats: Vec<_> = query.formats().iter().map(ToString::to_string).collect();
        let options = [
            ("q", query.text.clone()),
            ("format", Some(formats.join(",")).filter(|formats| !formats.is_empty())),
            ("registry", query.registry.clone().filter(|name| !name.eq_ignore_ascii_case(SERVER))),
            ("category", query.category.clone()),
            ("sort", query.sort.map(|sort| sort.to_string())),
            ("limit", Some(query.clamped_limit().to_string())),
            ("offset", (query.offset > 0).then(|| query.offset.to_string())),
            ("facets", query.facets.then(|| true.to_string())),
        ];
        let agents = query.agents.iter().map(|agent| ("agent", Some(agent.to_string())));
        let given = options.into_iter().chain(agents).filter_map(|(name, it)| Some((name, it?)));
        let given: Vec<_> = given.collect();
        let send = async |more: &[(&str, String)]| {
            let request = given
                .iter()
                .chain(more)
                .fold(client.get(&url), |request, (name, it)| request.query(name, it));
            request.accept(&[400]).send().await?.required()
        };
        // Told of no agents, the server would prefer those in its own settings.
        let preference = match &query.preferred_agents[..] {
            [] if query.agents.is_empty() => vec![("agent", "all".to_owned())],
            agents => agents.iter().map(|agent| ("prefer", agent.to_string())).collect(),
        };
        let mut reply = send(&preference).await?;
        // A laptop may be upgraded before its server, which then knows neither.
        if reply.status == 400 && !preference.is_empty() {
            reply = send(&[]).await?;
        }
        if reply.status == 400 {
            return Err(reply.json::<Refusal>()?.error);
        }
        let page: Page = reply.json()?;
        // A server that has only just started finds nothing, which is not the same as no match.
        let is_unbuilt = |all: Value| all.pointer("/index/builtAt") == Some(&Value::Null);
        if page.results.is_empty() && is_unbuilt(reply.json()?) {
            return Err(Error::plugin("it has no index yet"));
        }
        Ok(page)
    }
}

fn is_own(registry: &Registry) -> bool {
    registry.name != SERVER && !is_starter(registry)
}
