//! What callers ask, and what they get.

use std::collections::BTreeMap;

use amux_model::{Agent, Error, Format, PluginListing, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;
use utoipa::ToSchema;

/// How many results a query gets unless it says.
pub const DEFAULT_LIMIT: i64 = 25;
/// The most results that a query gets.
pub const MAX_LIMIT: i64 = 200;
/// The longest query text.
pub const MAX_QUERY_BYTES: usize = 16 * 1024;

amux_model::named_enum! {
    /// An order of results other than relevance.
    pub enum Sort ("sort order", ValidationError) {
        /// Most downloaded first.
        Downloads = "downloads",
        /// Most recently updated first.
        Updated = "updated",
        /// By name.
        Name = "name",
    }
}

/// A search, or without `text` a browse.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    /// Free text. Nothing in it is syntax.
    pub text: Option<String>,
    /// Keeps plugins for any of these agents; all plugins if empty.
    pub agents: Vec<Agent>,
    /// The user's agents. Without `agents`, a search ranks plugins for none of them last.
    pub preferred_agents: Vec<Agent>,
    /// Keeps plugins of this format.
    pub format: Option<Format>,
    /// Keeps plugins of these formats too.
    pub other_formats: Vec<Format>,
    /// Keeps the rows of this registry.
    pub registry: Option<String>,
    /// Keeps one of the six common categories, or a registry's own.
    pub category: Option<String>,
    /// By default, relevance for a search and downloads for a browse.
    pub sort: Option<Sort>,
    /// How many results to give, clamped to 1 to 200.
    pub limit: Option<i64>,
    /// How many results to pass over first.
    pub offset: usize,
    /// Whether to count all results, in total and by facet.
    pub facets: bool,
    /// Whether each result should carry the parts of its score.
    pub explain: bool,
}

impl Query {
    /// Keeps the plugins for the agents with these names. With none, it prefers the `users` own,
    /// and with `all` it treats every agent alike.
    pub fn for_agents(
        mut self,
        names: &[impl AsRef<str>],
        users: impl FnOnce() -> Vec<Agent>,
    ) -> Result<Self> {
        let is_all = |name: &&str| name.trim().eq_ignore_ascii_case("all");
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        let agents = names.iter().filter(|name| !is_all(name)).map(|name| name.parse());
        self.agents = agents.collect::<Result<_>>()?;
        if names.iter().any(is_all) {
            self.agents.clear();
        } else if names.is_empty() && self.text.is_some() {
            self.preferred_agents = users();
        }
        Ok(self)
    }

    /// The formats to keep; all if empty.
    pub fn formats(&self) -> Vec<Format> {
        self.format.iter().chain(&self.other_formats).copied().collect()
    }

    /// The limit in effect.
    pub fn clamped_limit(&self) -> usize {
        usize::try_from(self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT)).unwrap_or(1)
    }

    /// Refuses a text that is empty or too long.
    pub fn check(&self) -> Result<()> {
        match &self.text {
            Some(text) if text.trim().is_empty() => Err(Error::validation("The query is empty")),
            Some(text) if text.len() > MAX_QUERY_BYTES => Err(Error::validation(format!(
                "The query has {} bytes; the limit is {MAX_QUERY_BYTES}",
                text.len()
            ))),
            _ => Ok(()),
        }
    }
}

/// One page of results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Page {
    /// The results, best first.
    pub results: Vec<Hit>,
    /// How many results there are on all pages, if facets were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    /// The same count by facet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub facets: Option<Facets>,
}

/// How many results have each value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Facets {
    /// By agent.
    pub agents: BTreeMap<String, usize>,
    /// By format.
    pub formats: BTreeMap<String, usize>,
    /// By registry.
    pub registries: BTreeMap<String, usize>,
    /// By common category.
    pub categories: BTreeMap<String, usize>,
}

/// One result. It is kept as a [`PluginListing`]'s JSON, so that serving it costs only a copy.
#[derive(Clone, Debug)]
pub struct Hit(pub(crate) String);

impl Serialize for Hit {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(ser::Error::custom)?.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Hit {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(from).map(|json| Self(json.get().to_owned()))
    }
}

/// One reason for a result's score. The parts' points add up to the score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScorePart {
    /// What earned the points.
    pub reason: String,
    /// How many.
    pub points: f32,
}

impl Hit {
    /// The listing's JSON.
    pub fn json(&self) -> &str {
        &self.0
    }

    /// The listing.
    pub fn listing(&self) -> Result<PluginListing> {
        serde_json::from_str(self.json()).map_err(Error::internal)
    }

    /// The listing's id, if that can be had without parsing it.
    pub fn plugin_id(&self) -> Option<&str> {
        let (id, _) = self.0.strip_prefix(r#"{"pluginId":""#)?.split_once('"')?;
        (!id.contains('\\')).then_some(id)
    }

    /// Adds `unavailable` to a listing that lacks it.
    pub fn mark(&mut self, why: amux_model::Unavailable) {
        self.0.insert_str(self.0.len() - 1, &format!(r#","unavailable":"{why}""#));
    }

    /// The parts of the score, if the query asked for them.
    pub fn explanation(&self) -> Vec<ScorePart> {
        #[derive(Deserialize)]
        struct Explained {
            explain: Vec<ScorePart>,
        }
        serde_json::from_str(self.json()).map_or(Vec::new(), |hit: Explained| hit.explain)
    }
}
