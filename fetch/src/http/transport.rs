//! Connections: TLS, proxies and name lookups.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use amux_model::{Error, Result};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Certificate;
use url::Url;

use super::failure::root_cause;
use super::guard::PublicOnly;

const USER_AGENT: &str = concat!("amux/", env!("CARGO_PKG_VERSION"), " (agent plugin indexer)");
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// How a connection is made.
#[derive(Clone, Copy)]
pub(super) enum Route {
    /// Without TLS or a proxy. It loads no certificates, which a small container may not have.
    Plain,
    /// To any address, through the user's proxy if one applies.
    Any,
    /// Directly, and only to public addresses.
    Public,
}

pub(super) struct Transport {
    ca_bundle: Option<PathBuf>,
    proxies: OnceLock<Matcher>,
    clients: [OnceLock<Result<reqwest::Client>>; 3],
}

impl Transport {
    pub fn new(ca_bundle: Option<PathBuf>) -> Self {
        Self { ca_bundle, proxies: OnceLock::new(), clients: Default::default() }
    }

    pub fn is_proxied(&self, url: &Url) -> bool {
        let proxies = self.proxies.get_or_init(Matcher::from_system);
        url.as_str().parse().is_ok_and(|uri| proxies.intercept(&uri).is_some())
    }

    pub fn client(&self, route: Route) -> Result<reqwest::Client> {
        self.clients[route as usize].get_or_init(|| self.build(route)).clone()
    }

    fn build(&self, route: Route) -> Result<reqwest::Client> {
        install_tls_provider();
        let builder = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        let builder = match route {
            Route::Plain => builder.tls_certs_only([]).no_proxy(),
            Route::Any => builder.tls_certs_merge(self.extra_roots()?),
            Route::Public => {
                builder.tls_certs_merge(self.extra_roots()?).no_proxy().dns_resolver(PublicOnly)
            }
        };
        let unusable = |error| Error::config(format!("Cannot set up TLS: {}", root_cause(&error)));
        builder.build().map_err(unusable)
    }

    fn extra_roots(&self) -> Result<Vec<Certificate>> {
        let Some(path) = &self.ca_bundle else { return Ok(Vec::new()) };
        let pem = fs_err::read(path).map_err(|error| Error::config(error).context("ca-bundle"))?;
        let roots = Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
        roots.ok_or_else(|| {
            Error::config(format!("ca-bundle: {} holds no PEM certificate", path.display()))
        })
    }
}

pub(crate) fn install_tls_provider() {
    // This fails only if a provider is installed already, which serves as well.
    #[expect(deprecated, reason = "ring lacks post-quantum exchange, but builds without CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
