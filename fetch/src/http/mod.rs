//! The one HTTP client.
//!
//! A [`Client`] knows which origins the user named. Only those may be private, and only they get
//! a token. Any other address, whether a listing or a redirect supplies it, must be public.

mod exchange;
mod failure;
mod guard;
mod pace;
mod reply;
mod request;
mod transport;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use amux_config::{Registry, Settings};
use amux_model::{Error, Result};
use url::{Origin, Url};

pub use self::guard::is_private;
use self::pace::Lanes;
pub use self::pace::Patience;
pub use self::reply::{Reply, Validators, shown};
pub use self::request::{MAX_BYTES_IN_A_FILE, Request};
use self::transport::Transport;
pub(crate) use self::transport::install_tls_provider;

/// Sends requests politely. Clones share connections and rate limits.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    trusted: Vec<Origin>,
    token: Option<(Origin, String)>,
    requests_per_second: Option<f64>,
    patience: Patience,
    budget: Option<Arc<AtomicU32>>,
}

struct Shared {
    offline: bool,
    timeout_factor: f64,
    transport: Transport,
    lanes: Lanes,
}

impl Client {
    /// A client for public addresses. It costs nothing until its first request.
    pub fn new(settings: &Settings) -> Self {
        let shared = Shared {
            offline: settings.offline,
            timeout_factor: settings.timeout_factor,
            transport: Transport::new(settings.ca_bundle.clone()),
            lanes: Lanes::default(),
        };
        Self {
            shared: Arc::new(shared),
            trusted: Vec::new(),
            token: None,
            requests_per_second: None,
            patience: Patience::CRAWL.scaled(settings.timeout_factor),
            budget: None,
        }
    }

    /// A client with the registry's token and rate, which trusts the addresses in its settings.
    pub fn for_registry(&self, registry: &Registry) -> Result<Self> {
        let root = registry.url.as_deref().and_then(|url| Url::parse(url).ok());
        let own = [&root, &registry.replication_url, &registry.downloads_url];
        Ok(Self {
            trusted: own.into_iter().flatten().map(Url::origin).collect(),
            token: root.as_ref().map(Url::origin).zip(registry.token()?),
            requests_per_second: registry.requests_per_second,
            ..self.clone()
        })
    }

    /// A client that may also reach the origin of `url`, which the user gave, if that is private.
    #[must_use]
    pub fn trusting(&self, url: &Url) -> Self {
        let mut client = self.clone();
        client.trusted.push(url.origin());
        client
    }

    /// A client that waits and retries as `patience` says, scaled by the `timeout-factor` setting.
    #[must_use]
    pub fn with_patience(&self, patience: Patience) -> Self {
        Self { patience: patience.scaled(self.shared.timeout_factor), ..self.clone() }
    }

    /// A client that, with its clones, refuses to send more than `requests`.
    #[must_use]
    pub fn with_budget(&self, requests: u32) -> Self {
        Self { budget: Some(Arc::new(requests.into())), ..self.clone() }
    }

    /// Whether the budget is used up.
    pub fn is_spent(&self) -> bool {
        self.budget.as_ref().is_some_and(|left| left.load(Ordering::Relaxed) == 0)
    }

    /// Starts a `GET`.
    pub fn get(&self, url: impl AsRef<str>) -> Request {
        Request::new(self.clone(), url.as_ref(), None)
    }

    /// Starts a `POST` of JSON. It may be sent twice, so it must change nothing.
    pub fn post(&self, url: impl AsRef<str>, body: &serde_json::Value) -> Request {
        Request::new(self.clone(), url.as_ref(), Some(body.to_string()))
    }

    /// Refuses to go on to `target` in offline mode. All use of the network passes through here.
    pub fn ensure_online(&self, target: impl std::fmt::Display) -> Result<()> {
        if self.shared.offline {
            let message = format!("amux is offline (`--offline`), so it did not fetch {target}");
            return Err(Error::plugin(message).recoverable());
        }
        Ok(())
    }

    fn spend(&self) -> Result<()> {
        let Some(left) = &self.budget else { return Ok(()) };
        let spent = left.try_update(Ordering::Relaxed, Ordering::Relaxed, |n| n.checked_sub(1));
        spent.map(drop).map_err(|_| Error::plugin("The limit on requests is reached"))
    }
}
