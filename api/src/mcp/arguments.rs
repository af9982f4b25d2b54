//! What the tools take. Names arrive as text, so that a near miss gets a suggestion.

use amux_model::{Agent, Format, Result};
use amux_search::{Query, Sort};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

/// An agent reads every result, so it gets fewer than a person does.
const DEFAULT_LIMIT: i64 = 10;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Search {
    /// A name, or what the plugin should do.
    pub query: String,
    #[serde(flatten)]
    pub filters: Browse,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Browse {
    /// Only plugins that this agent can use. Without it, those for the user's agents come first.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = [Agent::NAMES, &["all"]].concat()), skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    /// Only plugins of this format.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = Format::NAMES), skip_serializing_if = "Option::is_none")]
    format: Option<String>,
    /// Only the listings of this registry.
    registry: Option<String>,
    /// coding, communication, automation, data, testing, security, or a registry's own category.
    category: Option<String>,
    /// Another order than the default.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = Sort::NAMES), skip_serializing_if = "Option::is_none")]
    sort: Option<String>,
    /// How many results to give; 10 by default.
    limit: Option<i64>,
    /// How many results to pass over first.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Info {
    /// A result's `pluginId`, or `REGISTRY:ID`.
    pub id: String,
    /// The agent that the install command is for.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = Agent::NAMES), skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The result's `registry`, since ids can collide.
    pub registry: Option<String>,
}

impl Browse {
    pub fn query(self, text: Option<String>, users: Vec<Agent>) -> Result<Query> {
        Query {
            text,
            format: self.format.as_deref().map(str::parse).transpose()?,
            registry: self.registry,
            category: self.category,
            sort: self.sort.as_deref().map(str::parse).transpose()?,
            limit: self.limit.or(Some(DEFAULT_LIMIT)),
            offset: self.offset.unwrap_or(0),
            ..Query::default()
        }
        .for_agents(self.agent.as_slice(), || users)
    }
}
