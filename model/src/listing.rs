//! What a registry says about a plugin.

use std::borrow::Cow;
use std::ops::Not;
use std::str::FromStr;

use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{Agent, Category, Error, Format, Result, Source, check_id, quoted};

/// The version of a plugin that has none.
pub const UNVERSIONED: &str = "0.0.0";

/// A lifetime count stands for this many weeks of downloads.
const WEEKS_PER_LIFETIME: u64 = 26;

/// A plugin as `search` and `browse` show it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginListing {
    /// The registry's own id.
    pub plugin_id: String,
    /// The display name.
    #[serde(default, deserialize_with = "null_as_default")]
    pub name: String,
    /// The newest version, or `0.0.0` where the registry has none.
    #[serde(default, deserialize_with = "null_as_default")]
    pub latest_version: String,
    /// A short description.
    #[serde(default, deserialize_with = "null_as_default")]
    pub description: String,
    /// The person or organisation that publishes it.
    #[serde(default, deserialize_with = "null_as_default")]
    pub author: String,
    /// Downloads in the last week, only where the registry counts by week.
    #[serde(default, deserialize_with = "count", skip_serializing_if = "Option::is_none")]
    pub weekly_downloads: Option<u64>,
    /// Downloads since it was first published.
    #[serde(default, deserialize_with = "count", skip_serializing_if = "Option::is_none")]
    pub total_downloads: Option<u64>,
    /// The GitHub stars of the repository that it installs, where its registry counts them.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Option::is_none")]
    pub stars: Option<u64>,
    /// The agents that amux can install it into.
    #[serde(deserialize_with = "known")]
    pub agents: Vec<Agent>,
    /// The formats that it comes in.
    #[serde(deserialize_with = "known")]
    pub formats: Vec<Format>,
    /// The name of the registry that lists it.
    #[serde(default, deserialize_with = "null_as_default")]
    pub registry: String,
    /// Keywords, and the registry's own categories.
    #[serde(default, deserialize_with = "null_as_default")]
    pub tags: Vec<String>,
    /// Its home page, or its page in the registry.
    #[serde(default, deserialize_with = "null_as_default")]
    pub url: String,
    /// One of the six common categories.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    /// When it last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub updated_at: Option<Timestamp>,
    /// The source repository that its publisher names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// Its licence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// Whether the registry vouches for it or for its publisher.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    /// Whether someone other than its publisher vouches for who made it.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Not::not")]
    pub official: bool,
    /// Whether it is from a registry that the user or their organisation added.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Not::not")]
    pub private: bool,
    /// `true`, or the publisher's reason, if it should no longer be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Deprecation>,
    /// Why it cannot be installed, if that is known.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<Unavailable>,
    /// Names of the skills, tools, servers and channels inside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub provides: Vec<String>,
    /// Ids that it had before its registry renamed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_ids: Vec<String>,
    /// The other places where the same plugin is listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_in: Vec<PluginRef>,
    /// What gets installed. Without it, the plugin installs by its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

impl PluginListing {
    /// Checks a row that comes from outside, and fills in what it may leave out.
    ///
    /// The row's own category becomes a tag, and one of the six takes its place.
    pub fn normalise(&mut self, registry: &str) -> Result<()> {
        check_id(&self.plugin_id)?;
        if self.agents.is_empty() || self.formats.is_empty() {
            return Err(Error::validation("it names no agent or no format"));
        }
        fill(&mut self.name, &self.plugin_id);
        fill(&mut self.latest_version, UNVERSIONED);
        fill(&mut self.registry, registry);
        self.mark_official();
        self.deprecated.take_if(|deprecation| !deprecation.applies());
        if let Some(label) = self.category.take().filter(|label| !label.is_empty()) {
            self.category = Category::of_label(&label).map(|common| common.to_string());
            if label.parse::<Category>().is_err() && !self.tags.contains(&label) {
                self.tags.push(label);
            }
        }
        Ok(())
    }

    /// Downloads a week, for sorting: the true figure, or else a 26th of the lifetime count.
    pub fn popularity(&self) -> u64 {
        let estimate = || self.total_downloads.unwrap_or(0).div_ceil(WEEKS_PER_LIFETIME);
        self.weekly_downloads.unwrap_or_else(estimate)
    }

    /// Takes from the `indexed` row what its registry alone does not tell.
    pub fn keep_standing_of(&mut self, indexed: &Self) {
        self.weekly_downloads = self.weekly_downloads.or(indexed.weekly_downloads);
        self.total_downloads = self.total_downloads.or(indexed.total_downloads);
        self.stars = self.stars.or(indexed.stars);
        self.official |= indexed.official;
        self.private |= indexed.private;
    }

    /// The id without its owner, path or marketplace: `pdf` of `@ada/pdf` and `pdf@official`.
    pub fn slug(&self) -> &str {
        let last = self.plugin_id.rsplit('/').next().unwrap_or_default();
        let before_marketplace = last.split('@').find(|part| !part.is_empty()).unwrap_or(last);
        match before_marketplace.split_once('.') {
            Some((_, name)) if self.formats == [Format::ExtensionTs] => name,
            _ => before_marketplace,
        }
    }

    /// Its name in words and its description, as a language model reads them.
    pub fn summary(&self) -> String {
        format!("{}: {}", self.name.replace(['-', '_'], " "), self.description)
    }

    /// The command that installs it, into `agent` or else into all of the user's. One that is
    /// unavailable has none.
    pub fn install_command(&self, agent: Option<Agent>) -> Option<String> {
        let agent = agent.map_or_default(|agent| format!("{agent} "));
        let command = format!("amux install {agent}{}", quoted(&self.reference().to_string()));
        self.unavailable.is_none().then_some(command)
    }

    /// The registry and id that name this row and no other.
    pub fn reference(&self) -> PluginRef {
        PluginRef { registry: self.registry.clone(), plugin_id: self.plugin_id.clone() }
    }
}

/// One row of one registry. It prints as `REGISTRY:ID`, which is accepted wherever an id is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginRef {
    /// The registry's name.
    pub registry: String,
    /// The id in that registry.
    pub plugin_id: String,
}

impl std::fmt::Display for PluginRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.registry, self.plugin_id)
    }
}

/// A publisher's notice that a plugin should no longer be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Deprecation {
    /// No reason was given.
    Flag(bool),
    /// The reason.
    Reason(String),
}

impl Deprecation {
    /// Registries write `false` or an empty reason to take a notice back.
    fn applies(&self) -> bool {
        match self {
            Self::Flag(flag) => *flag,
            Self::Reason(reason) => !reason.is_empty(),
        }
    }
}

/// Why a plugin cannot be installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Unavailable {
    /// Its registry forbids it.
    Blocked,
    /// A registry has taken it down.
    Withdrawn,
}

impl std::fmt::Display for Unavailable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Blocked => "blocked",
            Self::Withdrawn => "withdrawn",
        })
    }
}

fn fill(field: &mut String, default: &str) {
    if field.trim().is_empty() {
        default.clone_into(field);
    }
}

/// Data tools write whole numbers as `1200.0`.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
fn count<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    let number = Option::<serde_json::Number>::deserialize(from)?;
    Ok(number.and_then(|it| it.as_u64().or(Some(it.as_f64()? as u64))))
}

/// A catalog may use one of these names for something else, which must not cost the row.
pub(crate) fn or_default<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: serde::de::DeserializeOwned + Default,
{
    Ok(serde_json::from_value(serde_json::Value::deserialize(from)?).unwrap_or_default())
}

/// The names that this version knows, since a newer server's rows may have others too. It is an
/// error if it knows none.
fn known<'de, D, T>(from: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = Error>,
{
    let names = Vec::<Parsed<T>>::deserialize(from)?;
    match names.first() {
        Some(Parsed(Err(first))) if names.iter().all(|it| it.0.is_err()) => {
            Err(D::Error::custom(first))
        }
        _ => Ok(names.into_iter().filter_map(|it| it.0.ok()).collect()),
    }
}

/// A name, read without copying it.
struct Parsed<T>(Result<T>);

impl<'de, T: FromStr<Err = Error>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        Ok(Self(Name::deserialize(from)?.0.parse()))
    }
}

pub(crate) fn null_as_default<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn normalised(row: serde_json::Value) -> Result<PluginListing> {
        let mut listing: PluginListing = serde_json::from_value(row).unwrap();
        listing.normalise("ours").map(|()| listing)
    }

    #[test]
    fn an_unknown_name_or_a_field_of_another_type_costs_only_itself() {
        let row = json!({"pluginId": "a", "agents": ["new", "pi"], "formats": ["skill-file", "new"],
            "official": "yes", "private": "no", "stars": "many"});
        let listing = normalised(row).unwrap();
        assert_eq!((listing.agents, listing.formats), (vec![Agent::Pi], vec![Format::SkillFile]));
        assert_eq!((listing.official, listing.private, listing.stars), (false, false, None));
    }

    #[test]
    fn a_minimal_row_is_filled_in() {
        let row = json!({"pluginId": "a", "agents": ["Pi"], "formats": ["npm-package"],
            "description": null, "deprecated": false});
        let expected = json!({"pluginId": "a", "name": "a", "latestVersion": "0.0.0",
            "description": "", "author": "", "agents": ["pi"], "formats": ["npm-package"],
            "registry": "ours", "tags": [], "url": ""});
        assert_eq!(json!(normalised(row).unwrap()), expected);
    }

    #[test]
    fn an_own_category_becomes_a_tag_once() {
        let row = json!({"pluginId": "a", "agents": ["pi"], "formats": ["npm-package"],
            "category": "Linters"});
        let listing = normalised(row).unwrap();
        assert_eq!(listing.category.as_deref(), Some("coding"));
        assert_eq!(listing.tags, ["Linters"]);
        assert_eq!(normalised(json!(listing)).unwrap(), listing);
    }

    #[test]
    fn a_row_for_no_agent_is_refused() {
        let row = json!({"pluginId": "a", "agents": [], "formats": ["npm-package"]});
        assert!(normalised(row).unwrap_err().message.contains("no agent"));
    }

    #[test]
    fn a_weekly_count_wins_over_a_lifetime_one() {
        let mut listing = PluginListing { total_downloads: Some(2600), ..Default::default() };
        assert_eq!(listing.popularity(), 100);
        listing.weekly_downloads = Some(7);
        assert_eq!(listing.popularity(), 7);
    }
}
