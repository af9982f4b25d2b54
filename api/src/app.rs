//! What every request shares, and how searches and descriptions are kept within limits.

use std::num::NonZero;
use std::sync::Arc;

use amux_config::Settings;
use amux_fetch::git::Checkouts;
use amux_fetch::process::Command;
use amux_indexer::Status;
use amux_model::{Agent, Error, ErrorKind, Notice, NoticeKind, PluginDetail, Result};
use amux_search::{Page, Query};
use governor::{DefaultDirectRateLimiter, Quota};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::access::Access;
use crate::export::Exports;
use crate::failure::{Answer, Failure};
use crate::lane::Lane;
use crate::live::{Live, Snapshot};
use crate::metrics::Metrics;
use crate::refresher::{Faults, Requested};
use crate::{ServeOptions, child};

const BUSY: &str = "The server is busy, so it did not ask the registry";
/// Up to these sizes, a search takes less time than handing it to another thread is worth.
const LIGHT_TEXT_BYTES: usize = 256;
const LIGHT_DEPTH: usize = 250;

/// How hard callers can make the server press on registries for details.
const FETCHES_AT_ONCE: usize = 8;
const FETCH_RATE: Quota =
    Quota::per_second(NonZero::new(5).unwrap()).allow_burst(NonZero::new(50).unwrap());

pub(crate) struct App {
    pub live: Arc<Live>,
    pub access: Access,
    pub metrics: Metrics,
    pub lane: Lane,
    pub exports: Exports,
    pub amux: Command,
    pub requested: Requested,
    pub faults: Faults,
    /// Whether it refreshes each registry on its interval.
    pub is_scheduled: bool,
    fetches: Arc<Semaphore>,
    fetch_rate: DefaultDirectRateLimiter,
}

impl App {
    pub fn open(settings: Settings, options: &ServeOptions) -> Result<Self> {
        let serve = &settings.serve;
        let access = Access::new(serve, &serve.read_tokens()?, serve.admin_token()?.as_deref())?;
        let amux = child::amux(&options.program, &settings);
        let is_scheduled = options.scheduled_refresh && !settings.offline;
        Ok(Self {
            live: Arc::new(Live::open(settings)?),
            access,
            metrics: Metrics::new(),
            lane: Lane::new(),
            exports: Exports::default(),
            amux,
            requested: Requested::default(),
            faults: Faults::default(),
            is_scheduled,
            fetches: Arc::new(Semaphore::new(FETCHES_AT_ONCE)),
            fetch_rate: DefaultDirectRateLimiter::direct(FETCH_RATE),
        })
    }

    /// Each registry's health, with the failures that only this server knows of.
    pub fn status(&self) -> Status {
        self.faults.added_to(self.live.snapshot().catalogue.status())
    }

    pub async fn search(&self, snapshot: &Arc<Snapshot>, query: Query) -> Answer<Page> {
        let is_light = !query.facets
            && query.offset.saturating_add(query.clamped_limit()) <= LIGHT_DEPTH
            && query.text.as_ref().is_none_or(|text| text.len() <= LIGHT_TEXT_BYTES);
        if is_light {
            return Ok(snapshot.search(&query)?);
        }
        let snapshot = Arc::clone(snapshot);
        self.lane.run(move || snapshot.search(&query)).await
    }

    /// Describes a plugin of the index, with notices on how fresh the description is.
    ///
    /// An id that the index lacks is never looked up live: callers choose ids, and could otherwise
    /// send the server's requests, with its credentials, wherever they liked.
    pub async fn info(
        &self,
        id: &str,
        agent: Option<Agent>,
        registry: Option<&str>,
    ) -> Answer<(PluginDetail, Vec<Notice>)> {
        let snapshot = self.live.snapshot();
        let found = snapshot.catalogue.find(id, agent, registry)?;
        let Some(turn) = self.turn_to_fetch() else {
            let notices = vec![NoticeKind::Unreachable.says(BUSY)];
            return self.lane.run(move || Ok((snapshot.catalogue.kept(&found), notices))).await;
        };
        // Reading the store blocks, between the waits for the network.
        let describing = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            Handle::current().block_on(snapshot.catalogue.describe(&found))
        });
        Ok(describing.await.map_err(Error::internal)?)
    }

    /// What the plugin's registry says now, for a laptop that is about to install it. If the
    /// registry cannot be asked this fails, so that the laptop does not take old news for new,
    /// unless the last news was a block.
    pub async fn check(
        &self,
        id: &str,
        agent: Option<Agent>,
        registry: Option<&str>,
    ) -> Answer<PluginDetail> {
        let snapshot = self.live.snapshot();
        let found = snapshot.catalogue.find(id, agent, registry)?;
        let turn = self.turn_to_fetch();
        let checking = tokio::task::spawn_blocking(move || {
            let catalogue = &snapshot.catalogue;
            let live = match turn {
                Some(_) => Handle::current()
                    .block_on(catalogue.check(&found, &Checkouts::default()))
                    .map_err(Failure::from),
                None => Err(Failure::busy(BUSY)),
            };
            live.or_else(|failure| {
                let kept = catalogue.kept(&found);
                if kept.is_blocked() && failure.error.kind == ErrorKind::Unreachable {
                    Ok(kept)
                } else {
                    Err(failure)
                }
            })
        });
        checking.await.map_err(Error::internal)?
    }

    fn turn_to_fetch(&self) -> Option<OwnedSemaphorePermit> {
        let turn = Arc::clone(&self.fetches).try_acquire_owned();
        turn.ok().filter(|_| self.fetch_rate.check().is_ok())
    }
}
