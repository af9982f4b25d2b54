//! The `[serve]` table.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::time::Duration;

use amux_model::{Error, Result};
use serde::Deserialize;

use crate::registry::secret;

/// How `amux serve` listens, and whom it lets in.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ServeSettings {
    /// The address to listen on.
    pub listen: SocketAddr,
    /// Whether anyone who can reach the server may read it.
    pub public: bool,
    /// The environment variable that holds the read tokens, separated by commas.
    pub read_tokens_env: Option<String>,
    /// The environment variable that holds the token that may start a refresh.
    pub admin_token_env: Option<String>,
    /// The host names that the server answers to, besides loopback's.
    pub allowed_hosts: Vec<String>,
    /// The most connections that it holds open.
    pub max_connections: NonZeroU16,
    /// How long it waits for a request to arrive, and for its answer to be ready.
    #[serde(with = "humantime_serde")]
    pub timeout: Duration,
}

impl Default for ServeSettings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 7700).into(),
            public: false,
            read_tokens_env: None,
            admin_token_env: None,
            allowed_hosts: Vec::new(),
            max_connections: const { NonZeroU16::new(4096).unwrap() },
            timeout: Duration::from_secs(30),
        }
    }
}

impl ServeSettings {
    /// The tokens that may read.
    pub fn read_tokens(&self) -> Result<Vec<String>> {
        let Some(variable) = &self.read_tokens_env else { return Ok(Vec::new()) };
        let all = secret(variable)?;
        let tokens = all.split([',', '\n']).map(str::trim).filter(|token| !token.is_empty());
        let tokens: Vec<_> = tokens.map(str::to_owned).collect();
        if tokens.is_empty() {
            return Err(Error::config(format!("The token variable `{variable}` holds no token")));
        }
        Ok(tokens)
    }

    /// The token that may start a refresh.
    pub fn admin_token(&self) -> Result<Option<String>> {
        self.admin_token_env.as_deref().map(secret).transpose()
    }
}
