//! One configured registry.

use std::time::Duration;

use amux_model::{Agent, Error, Result};
use serde::{Deserialize, Serialize};
use url::Url;

/// The name of the catalogue that is compiled into amux.
pub const STARTER: &str = "starter";
/// The name under which the organisation's server is crawled.
pub const SERVER: &str = "server";

amux_model::named_enum! {
    /// The protocol that a registry speaks.
    pub enum Kind ("registry kind", ConfigError) {
        /// An npm registry.
        Npm = "npm",
        /// ClawHub.
        Clawhub = "clawhub",
        /// The skills index that Hermes searches.
        SkillsIndex = "skills-index",
        /// Open VSX.
        OpenVsx = "open-vsx",
        /// The MCP Registry, or a sub-registry.
        Mcp = "mcp",
        /// A `marketplace.json` in a git repository or a folder.
        Marketplace = "marketplace",
        /// Gemini CLI's gallery.
        GeminiGallery = "gemini-gallery",
        /// Hermes's plugin catalogue.
        HermesPlugins = "hermes-plugins",
        /// A site's `/.well-known/agent-skills/` index.
        WellKnown = "well-known",
        /// The JSON API that `amux serve` speaks.
        PluginApi = "plugin-api",
        /// A file of listings.
        Catalog = "catalog",
    }
}

/// A registry that amux crawls.
#[derive(Clone, Debug, PartialEq)]
pub struct Registry {
    /// Its name, in lower case.
    pub name: String,
    /// Its protocol.
    pub kind: Kind,
    /// An address or an absolute path. The starter has none, and npm may leave it to `.npmrc`.
    pub url: Option<String>,
    /// For a marketplace, the branch or tag that its `url` names after a `#`.
    pub branch: Option<String>,
    /// npm's replication service.
    pub replication_url: Option<Url>,
    /// Its download counts: npm's service, a marketplace's installs, or Docker's catalogue.
    pub downloads_url: Option<Url>,
    /// For an MCP registry, another one whose rows have GitHub's stars.
    pub stars_url: Option<Url>,
    /// Replaces the default rate of each of its endpoints.
    pub requests_per_second: Option<f64>,
    /// How long a crawl stays fresh.
    pub refresh_every: Duration,
    /// The environment variable that holds its token.
    pub token_env: Option<String>,
    /// The user's additions to the built-in npm conventions.
    pub conventions: Vec<NpmConvention>,
}

impl Registry {
    /// A registry with default settings.
    pub fn new(name: &str, kind: Kind, url: Option<&str>) -> Self {
        Self {
            name: name.to_ascii_lowercase(),
            kind,
            url: url.map(str::to_owned),
            branch: None,
            replication_url: None,
            downloads_url: None,
            stars_url: None,
            requests_per_second: None,
            refresh_every: Duration::from_hours(24),
            token_env: None,
            conventions: Vec::new(),
        }
    }

    /// Whether the user added it, and amux does not know it by itself.
    pub fn is_private(&self) -> bool {
        self.name != SERVER && self.built_in().is_none()
    }

    /// Whether it is a built-in registry that the settings have not moved.
    pub fn is_at_default_address(&self) -> bool {
        self.built_in().is_some_and(|known| known.url == self.url)
    }

    fn built_in(&self) -> Option<Self> {
        crate::built_in::registries().into_iter().find(|known| known.name == self.name)
    }

    /// Its token, if it names a variable for one.
    pub fn token(&self) -> Result<Option<String>> {
        self.token_env.as_deref().map(secret).transpose()
    }
}

/// The value of the variable that a setting names.
pub(crate) fn secret(variable: &str) -> Result<String> {
    let value = std::env::var(variable).unwrap_or_default();
    match value.trim() {
        "" => Err(Error::config(format!("The token variable `{variable}` is not set"))),
        token => Ok(token.to_owned()),
    }
}

/// How to recognise one agent's plugins among npm packages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NpmConvention {
    /// The agent that loads such packages.
    pub agent: Agent,
    /// Keywords that mark a plugin.
    #[serde(default)]
    pub keywords: Vec<String>,
    /// Beginnings of names that suggest one, such as `opencode-` or `@acme/`.
    #[serde(default)]
    pub prefixes: Vec<String>,
    /// Dotted keys of `package.json` that prove one, such as `openclaw.extensions`.
    #[serde(default)]
    pub manifest_keys: Vec<String>,
}
