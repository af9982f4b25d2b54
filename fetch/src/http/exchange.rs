//! One attempt at a request: its redirects, each checked by itself, and its body.

use std::io::Write;
use std::time::Duration;

use amux_model::Error;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, ETAG, HeaderValue, LAST_MODIFIED, LOCATION};
use reqwest::{Response, StatusCode};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::failure::Failure;
use super::guard::{PrivateHost, is_private, looks_private};
use super::transport::Route;
use super::{Reply, Request, Validators, shown};

const MAX_REDIRECTS: usize = 10;
const MIN_BYTES_PER_SECOND: u64 = 4096;

impl Request {
    pub(super) async fn exchange<Body: Write>(
        &self,
        first: &Url,
        limit: u64,
        mut body: Body,
    ) -> Result<Reply<Body>, Failure> {
        let mut response = self.follow_redirects(first).await?;
        let status = response.status();
        if status.is_success() || self.accepted.contains(&status.as_u16()) {
            self.read_body(&mut response, limit, &mut body).await?;
        } else if !matches!(status.as_u16(), 304 | 404 | 410) {
            let start = timeout(Duration::from_secs(1), response.chunk()).await;
            let start = start.ok().and_then(Result::ok).flatten().unwrap_or_default();
            return Err(Failure::of_status(status, response.headers(), &start));
        }
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let validators = Validators { etag: header(ETAG), last_modified: header(LAST_MODIFIED) };
        Ok(Reply { url: response.url().clone(), status: status.as_u16(), validators, body })
    }

    async fn follow_redirects(&self, first: &Url) -> Result<Response, Failure> {
        let mut response = self.hop(first, first).await?;
        for _ in 0..MAX_REDIRECTS {
            let status = response.status();
            let is_redirect = status.is_redirection() && status != StatusCode::NOT_MODIFIED;
            let Some(location) = response.headers().get(LOCATION).filter(|_| is_redirect) else {
                return Ok(response);
            };
            let next = response.url().join(&String::from_utf8_lossy(location.as_bytes()));
            let next = next.map_err(|_| Error::plugin("redirected to what is no address"))?;
            if response.url().scheme() == "https" && next.scheme() == "http" {
                return Err(Error::plugin("refused a redirect from HTTPS to plain HTTP").into());
            }
            response = self.hop(first, &next).await.map_err(|failure| Failure {
                error: failure.error.context(format_args!("redirected to {}", shown(&next))),
                ..failure
            })?;
        }
        Err(Error::plugin(format!("redirected {MAX_REDIRECTS} times")).into())
    }

    async fn hop(&self, first: &Url, url: &Url) -> Result<Response, Failure> {
        let http = self.client.shared.transport.client(self.route(first, url).await?)?;
        let mut request = match &self.body {
            Some(json) => {
                http.post(url.clone()).header(CONTENT_TYPE, "application/json").body(json.clone())
            }
            None => http.get(url.clone()),
        };
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        if let Some(secret) = self.authorization_for(first, url) {
            let mut value = HeaderValue::try_from(secret)
                .map_err(|_| Error::config("the token has characters that no header takes"))?;
            value.set_sensitive(true);
            request = request.header(AUTHORIZATION, value);
        }
        let response = timeout(self.client.patience.stall, request.send()).await;
        let response = response.map_err(|_| Failure::timeout("timed out without an answer"))??;
        tracing::debug!("{} {}", response.status().as_u16(), shown(url));
        Ok(response)
    }

    fn authorization_for(&self, first: &Url, url: &Url) -> Option<String> {
        let own = self.authorization.clone().filter(|_| url.origin() == first.origin());
        let token = self.client.token.as_ref().filter(|(origin, _)| *origin == url.origin());
        own.or_else(|| token.map(|(_, token)| format!("Bearer {token}")))
    }

    async fn route(&self, first: &Url, url: &Url) -> Result<Route, Failure> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::plugin("refused, as it is no http:// or https:// address").into());
        }
        let is_proxied = self.client.shared.transport.is_proxied(url);
        let is_trusted = |url: &Url| self.client.trusted.contains(&url.origin());
        // A private registry may keep its files on another private host.
        if is_trusted(url) || !self.is_listed && is_trusted(first) && is_private(first).await {
            let is_plain = url.scheme() == "http" && !is_proxied;
            return Ok(if is_plain { Route::Plain } else { Route::Any });
        }
        if looks_private(url) || is_proxied && is_private(url).await {
            return Err(Error::plugin(PrivateHost).into());
        }
        Ok(if is_proxied { Route::Any } else { Route::Public })
    }

    async fn read_body(
        &self,
        response: &mut Response,
        limit: u64,
        body: &mut impl Write,
    ) -> Result<(), Failure> {
        let (began, stall) = (Instant::now(), self.client.patience.stall);
        let mut size = 0;
        loop {
            if size.max(response.content_length().unwrap_or(0)) > limit {
                let limit = limit.div_ceil(1 << 20);
                return Err(Error::plugin(format!("the answer is larger than {limit} MB")).into());
            }
            let earned = began + Duration::from_millis(size * 1000 / MIN_BYTES_PER_SECOND);
            let chunk = timeout_at(earned.min(Instant::now()) + stall, response.chunk()).await;
            let chunk =
                chunk.map_err(|_| Failure::timeout("timed out, as the answer stalled"))??;
            let Some(chunk) = chunk else { return Ok(()) };
            size += chunk.len() as u64;
            if size <= limit {
                body.write_all(&chunk)?;
            }
        }
    }
}
