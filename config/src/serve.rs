//! The `[serve]` table.

use std::net::SocketAddr;

use amux_model::Result;
use serde::Deserialize;

use crate::registry::secret;

/// How `amux serve` listens, and whom it lets in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ServeSettings {
    /// The address to listen on.
    pub listen: Option<SocketAddr>,
    /// Whether anyone who can reach the server may read it.
    pub public: bool,
    /// The environment variable that holds the read tokens, separated by commas.
    pub read_tokens_env: Option<String>,
    /// The environment variable that holds the token that may start a refresh.
    pub admin_token_env: Option<String>,
}

impl ServeSettings {
    /// The tokens that may read.
    pub fn read_tokens(&self) -> Result<Vec<String>> {
        let all = self.read_tokens_env.as_deref().map(secret).transpose()?.unwrap_or_default();
        Ok(all.split(',').map(str::trim).filter(|t| !t.is_empty()).map(str::to_owned).collect())
    }

    /// The token that may start a refresh.
    pub fn admin_token(&self) -> Result<Option<String>> {
        self.admin_token_env.as_deref().map(secret).transpose()
    }
}
