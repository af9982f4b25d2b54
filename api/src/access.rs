//! Who may ask for what: tokens, and the checks that keep other sites' pages out.

use std::net::IpAddr;

use amux_config::ServeSettings;
use amux_model::{Error, Result};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use sha2::{Digest, Sha256};
use subtle::{Choice, ConstantTimeEq};

use crate::failure::{Answer, Failure};

/// What a route asks of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// The route says nothing about the catalogue.
    Nothing,
    Reader,
    Admin,
}

/// Tokens are compared by their digests, so that not even their length shows in the timing.
type Fingerprint = [u8; 32];

pub(crate) struct Access {
    readers: Vec<Fingerprint>,
    admin: Option<Fingerprint>,
    allowed_hosts: Vec<String>,
    checks_host: bool,
}

impl Access {
    /// Refuses settings that would show the catalogue to strangers without saying so.
    pub fn new(serve: &ServeSettings, readers: &[String], admin: Option<&str>) -> Result<Self> {
        let is_loopback = serve.listen.ip().to_canonical().is_loopback();
        let fault = if serve.public && !readers.is_empty() {
            "`public = true` and `read-tokens-env` contradict each other; keep one".to_owned()
        } else if readers.iter().any(|reader| Some(reader.as_str()) == admin) {
            "The admin token must not be one of the read tokens".to_owned()
        } else if let Some(host) = serve.allowed_hosts.iter().find(|host| !is_bare_host(host)) {
            format!("`allowed-hosts` takes names such as 'amux.example.com', not '{host}'")
        } else if serve.public
            || !readers.is_empty()
            || is_loopback && serve.allowed_hosts.is_empty()
        {
            return Ok(Self {
                readers: readers.iter().map(|token| fingerprint(token)).collect(),
                admin: admin.map(fingerprint),
                allowed_hosts: serve.allowed_hosts.clone(),
                checks_host: is_loopback || !serve.allowed_hosts.is_empty(),
            });
        } else {
            let reach = serve.allowed_hosts.first().cloned().unwrap_or(serve.listen.to_string());
            format!(
                "Others could reach the catalogue at {reach}, and it may hold private listings. \
                 Under [serve], name a variable of tokens with `read-tokens-env`, or set \
                 `public = true`"
            )
        };
        Err(Error::config(fault))
    }

    pub fn needs_read_token(&self) -> bool {
        !self.readers.is_empty()
    }

    /// Stops a page on another site, and one whose name has been rebound to this address.
    pub fn check_site(&self, headers: &HeaderMap) -> Answer<()> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST).unwrap_or_default();
        let is_ours = |origin: &str| {
            let site = origin.split_once("://").map_or("", |(_, site)| site);
            site.eq_ignore_ascii_case(host) || self.is_known(site)
        };
        let (name, value) = match text(header::ORIGIN) {
            _ if self.checks_host && !self.is_known(host) => ("Host", host),
            Some(origin) if origin.is_empty() || !is_ours(origin) => ("Origin", origin),
            _ => return Ok(()),
        };
        let message = format!("The {name} '{value}' is not in this server's `allowed-hosts`");
        Err(Failure::refused(StatusCode::FORBIDDEN, message))
    }

    pub fn check_token(&self, need: Need, headers: &HeaderMap) -> Answer<()> {
        if need == Need::Nothing || need == Need::Reader && !self.needs_read_token() {
            return Ok(());
        }
        let offered = bearer(headers).map(fingerprint);
        let is_among = |known: &[Fingerprint]| {
            offered.is_some_and(|offered| {
                known.iter().fold(Choice::from(0), |any, token| any | token.ct_eq(&offered)).into()
            })
        };
        let (is_admin, is_reader) = (is_among(self.admin.as_slice()), is_among(&self.readers));
        let (status, message) = match need {
            _ if is_admin => return Ok(()),
            Need::Reader if is_reader => return Ok(()),
            Need::Admin if self.admin.is_none() => {
                (StatusCode::FORBIDDEN, "Refreshing is off: this server has no `admin-token-env`")
            }
            _ if is_reader => (StatusCode::FORBIDDEN, "A read token cannot start a refresh"),
            _ if offered.is_some() => (StatusCode::UNAUTHORIZED, "The token is not accepted"),
            _ => (StatusCode::UNAUTHORIZED, "Send a token as `Authorization: Bearer TOKEN`"),
        };
        Err(Failure::refused(status, message))
    }

    fn is_known(&self, site: &str) -> bool {
        let Ok(site) = site.parse::<Authority>() else { return false };
        let host = site.host();
        host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
            || host.eq_ignore_ascii_case("localhost")
            || self.allowed_hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(host))
    }
}

fn is_bare_host(text: &str) -> bool {
    text.parse::<Authority>().is_ok_and(|site| site.host() == text && !text.contains('*'))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn fingerprint(token: &str) -> Fingerprint {
    Sha256::digest(token).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn serving(listen: &str, hosts: &[&str], public: bool) -> ServeSettings {
        let allowed_hosts = hosts.iter().map(ToString::to_string).collect();
        let listen = listen.parse().unwrap();
        ServeSettings { listen, public, allowed_hosts, ..ServeSettings::default() }
    }

    fn admits(serve: &ServeSettings, host: &str, origin: Option<&str>) -> bool {
        let mut headers = HeaderMap::from_iter([(header::HOST, host.parse().unwrap())]);
        headers.extend(origin.map(|origin| (header::ORIGIN, origin.parse().unwrap())));
        Access::new(serve, &[], None).unwrap().check_site(&headers).is_ok()
    }

    #[test]
    fn a_reachable_server_needs_tokens_or_to_be_public() {
        for serve in [serving("0.0.0.0:1", &[], false), serving("127.0.0.1:1", &["a.test"], false)]
        {
            let refusal = Access::new(&serve, &[], Some("admin")).err().unwrap();
            assert!(refusal.message.contains("read-tokens-env"), "{refusal}");
            assert!(Access::new(&serve, &["reader".into()], None).is_ok());
            assert!(Access::new(&ServeSettings { public: true, ..serve }, &[], None).is_ok());
        }
    }

    #[test]
    fn contradictory_settings_are_refused() {
        let tokens = ["same".to_owned()];
        assert!(Access::new(&serving("[::1]:1", &[], true), &tokens, None).is_err());
        assert!(Access::new(&serving("[::1]:1", &[], false), &tokens, Some("same")).is_err());
        assert!(Access::new(&serving("[::1]:1", &["https://a.test"], true), &[], None).is_err());
    }

    #[test]
    fn loopback_answers_to_its_own_names_alone() {
        let serve = serving("127.0.0.1:1", &[], false);
        for host in ["localhost:1", "LOCALHOST", "127.0.0.1:1", "[::1]:1"] {
            assert!(admits(&serve, host, Some(&format!("http://{host}"))), "{host}");
        }
        for host in ["a.test", "localhost.a.test", "127.0.0.1.a.test", "localhost@a.test", ""] {
            assert!(!admits(&serve, host, None), "{host}");
            assert!(!admits(&serve, "localhost", Some(&format!("http://{host}"))), "{host}");
        }
        assert!(!admits(&serve, "localhost", Some("null")));
    }

    #[test]
    fn elsewhere_an_origin_must_be_the_host_or_an_allowed_one() {
        let any_host = serving("0.0.0.0:1", &[], true);
        assert!(admits(&any_host, "a.test", Some("https://a.test")));
        assert!(!admits(&any_host, "a.test", Some("https://b.test")));
        let proxied = serving("127.0.0.1:1", &["A.test"], true);
        assert!(admits(&proxied, "127.0.0.1:1", Some("https://a.test")));
        assert!(!admits(&proxied, "b.test", None));
    }
}
