//! Keeps strangers' addresses away from this machine and its network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const PRIVATE_SUFFIXES: &[&str] = &[".localhost", ".local", ".internal", ".home.arpa", ".lan"];

/// Whether `url` is a local file, or its host is on this machine or a private network.
///
/// A name that does not resolve here counts as public, as public names do behind a proxy.
pub async fn is_private(url: &Url) -> bool {
    let Some(name) = url.domain().filter(|_| !looks_private(url)) else {
        return looks_private(url);
    };
    let lookup = tokio::time::timeout(Duration::from_secs(2), tokio::net::lookup_host((name, 0)));
    let found = lookup.await.ok().and_then(Result::ok);
    found.into_iter().flatten().any(|address| !is_public(address.ip()))
}

/// What can be told without a name lookup.
pub(super) fn looks_private(url: &Url) -> bool {
    match url.host() {
        None => true,
        Some(Host::Ipv4(address)) => !is_public_v4(address),
        Some(Host::Ipv6(address)) => !is_public_v6(address),
        Some(Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            !name.contains('.') || PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        }
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", carrier-grade NAT, protocol assignments, and multicast with all above it.
    let is_special =
        matches!(address.octets(), [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _]);
    !(is_special || address.is_loopback() || address.is_private() || address.is_link_local())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => is_public_v4((u32::from(high) << 16 | u32::from(low)).into()),
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// Checks the very addresses that are connected to, so a name cannot change after its check.
pub(super) struct PublicOnly;

#[derive(Debug)]
pub(super) struct PrivateHost;

impl std::fmt::Display for PrivateHost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("refused, as it is a private address that the settings do not name")
    }
}

impl std::error::Error for PrivateHost {}

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !found.iter().all(|address| is_public(address.ip())) {
                return Err(PrivateHost.into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looks(host: &str) -> bool {
        looks_private(&format!("http://{host}/").parse().unwrap())
    }

    #[test]
    fn private_hosts_are_known_in_every_spelling() {
        let hosts = "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 \
            169.254.0.9 100.64.0.1 224.0.0.1 [::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1] \
            [64:ff9b::7f00:1] [2002:c0a8:101::] localhost LOCALHOST. a.localhost wiki db.internal";
        for host in hosts.split_whitespace() {
            assert!(looks(host), "{host}");
        }
    }

    #[test]
    fn public_hosts_pass() {
        for host in ["example.com", "203.0.113.7", "172.32.0.1", "[2001:db8::1]"] {
            assert!(!looks(host), "{host}");
        }
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_a_private_address_is_refused() {
        let refusal = PublicOnly.resolve("localhost".parse().unwrap()).await.err().unwrap();
        assert!(refusal.is::<PrivateHost>());
    }
}
