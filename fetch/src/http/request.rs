//! One request: its options, and its retries.

use std::io::Seek;
use std::path::Path;
use std::time::Duration;

use amux_model::{Error, Result};
use backon::{ExponentialBuilder, Retryable};
use serde::de::DeserializeOwned;
use url::Url;

use super::failure::{Failure, Kind};
use super::pace::Lane;
use super::{Client, Reply, Validators, shown};

const DEFAULT_REQUESTS_PER_SECOND: f64 = 10.0;
const MAX_BYTES_IN_MEMORY: u64 = 16 << 20;
/// The largest download.
pub const MAX_BYTES_IN_A_FILE: u64 = 2 << 30;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// Turns the backoff into the floor under `Retry-After`, which servers do send as zero.
const THROTTLED_FACTOR: u32 = 5;

/// A request that is being put together.
#[must_use]
pub struct Request {
    pub(super) client: Client,
    url: Result<Url>,
    pub(super) body: Option<String>,
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) authorization: Option<String>,
    pub(super) is_listed: bool,
    pub(super) accepted: &'static [u16],
    limit: Option<u64>,
    rate: (&'static str, f64),
}

impl Request {
    pub(super) fn new(client: Client, url: &str, body: Option<String>) -> Self {
        let no_address = |error| Error::plugin(format!("'{url:.200}' is no address: {error}"));
        Self {
            client,
            url: Url::parse(url).map_err(no_address),
            body,
            headers: Vec::new(),
            authorization: None,
            is_listed: false,
            accepted: &[],
            limit: None,
            rate: ("", DEFAULT_REQUESTS_PER_SECOND),
        }
    }

    /// Adds a parameter to the query.
    pub fn query(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        if let Ok(url) = &mut self.url {
            url.query_pairs_mut().append_pair(name, &value.to_string());
        }
        self
    }

    /// Adds a header that holds no secret.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sets the `Authorization` header, which follows no redirect to another origin.
    pub fn authorization(self, value: impl Into<String>) -> Self {
        Self { authorization: Some(value.into()), ..self }
    }

    /// Names the endpoint and the rate that it bears, unless the registry's settings give one.
    pub fn rate(self, endpoint: &'static str, per_second: f64) -> Self {
        Self { rate: (endpoint, per_second), ..self }
    }

    /// Marks the address as a listing's, so that not even a private registry may redirect it to
    /// another private origin.
    pub fn listed(self) -> Self {
        Self { is_listed: true, ..self }
    }

    /// Sets the size past which the decompressed body is refused.
    pub fn limit(self, bytes: u64) -> Self {
        Self { limit: Some(bytes), ..self }
    }

    /// Makes replies of these statuses, which would otherwise be failures.
    pub fn accept(self, statuses: &'static [u16]) -> Self {
        Self { accepted: statuses, ..self }
    }

    /// Asks for the body only if it is no longer the version that `known` names.
    pub fn if_changed(self, known: &Validators) -> Self {
        match (&known.etag, &known.last_modified) {
            (Some(etag), _) => self.header("if-none-match", etag),
            (None, Some(date)) => self.header("if-modified-since", date),
            (None, None) => self,
        }
    }

    /// The JSON body, or `None` if there is no such resource.
    pub async fn json<T: DeserializeOwned>(self) -> Result<Option<T>> {
        self.send().await?.found().map(|reply| reply.json()).transpose()
    }

    /// The JSON body of a resource that must exist.
    pub async fn expect_json<T: DeserializeOwned>(self) -> Result<T> {
        self.send().await?.required()?.json()
    }

    /// The body as text, or `None` if there is no such resource.
    pub async fn text(self) -> Result<Option<String>> {
        Ok(self.bytes().await?.map(|body| amux_model::decode(&body).into_owned()))
    }

    /// The body, or `None` if there is no such resource.
    pub async fn bytes(self) -> Result<Option<Vec<u8>>> {
        Ok(self.send().await?.found().map(|reply| reply.body))
    }

    /// Reads the reply into memory: at most 16 MB, unless a limit is set.
    pub async fn send(self) -> Result<Reply> {
        self.run(self.limit.unwrap_or(MAX_BYTES_IN_MEMORY), || Ok(Vec::new())).await
    }

    /// Streams the reply to a nameless file in `folder`: at most 2 GB, unless a limit is set.
    pub async fn download(self, folder: &Path) -> Result<Reply<fs_err::File>> {
        let open = || Ok(fs_err::File::from_parts(tempfile::tempfile_in(folder)?, folder));
        let mut reply = self.run(self.limit.unwrap_or(MAX_BYTES_IN_A_FILE), open).await?;
        reply.body.rewind()?;
        Ok(reply)
    }

    async fn run<Body: std::io::Write>(
        &self,
        limit: u64,
        open: impl Fn() -> std::io::Result<Body>,
    ) -> Result<Reply<Body>> {
        let (client, url) = (&self.client, self.url.clone()?);
        client.ensure_online(shown(&url))?;
        let per_second = client.requests_per_second.unwrap_or(self.rate.1);
        let lane = client.shared.lanes.get(&url, self.rate.0, per_second);
        let attempt = || async {
            client.spend()?;
            lane.wait_for_turn().await;
            let exchange = self.exchange(&url, limit, open()?);
            let reply = tokio::time::timeout(client.patience.total, exchange).await;
            reply.unwrap_or_else(|_| Err(Failure::timeout("timed out before the answer's end")))
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_BACKOFF)
            .with_max_times(client.patience.retries)
            .with_jitter();
        let mut failures = 0;
        let outcome = attempt
            .retry(backoff)
            .adjust(|failure, backoff| {
                failures += 1;
                self.wait_after(failure, failures, backoff?, &lane)
            })
            .notify(|failure, wait| {
                tracing::debug!("{}: {}; trying again in {wait:.1?}", shown(&url), failure.error);
            })
            .await;
        outcome.inspect(|_| lane.note_answer()).map_err(|failed| failed.error.context(shown(&url)))
    }

    /// An endpoint that has never worked is given up soon, so that no network means a quick end.
    fn wait_after(
        &self,
        failure: &Failure,
        failures: u32,
        backoff: Duration,
        lane: &Lane,
    ) -> Option<Duration> {
        let retries = match failure.kind {
            _ if self.client.is_spent() => 0,
            Kind::Throttled(asked) if asked <= self.client.patience.longest_wait => {
                let wait = asked.max(backoff * THROTTLED_FACTOR);
                lane.pause(wait);
                return Some(wait);
            }
            Kind::Passing | Kind::Unreachable if lane.has_answered() => 4,
            Kind::Passing => 2,
            Kind::Lasting | Kind::Unreachable | Kind::Throttled(_) => 0,
        };
        (failures <= retries).then_some(backoff)
    }
}
