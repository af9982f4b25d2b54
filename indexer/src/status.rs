//! How each registry is doing.

use amux_config::{Kind, Registry, Settings};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::SkippedRow;
use crate::manifest::{Feed, Manifest};
use crate::starter::is_starter;
use crate::{Model, ModelStatus};

/// The state of the local copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The rows in the index, before duplicates are merged.
    pub listings: u64,
    /// When the index was built, or null while there is only the starter catalogue.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub built_at: Option<Timestamp>,
    /// The configured registries, in order of precedence.
    pub registries: Vec<RegistryStatus>,
    /// Whether searches use a ranking model.
    #[serde(default)]
    pub ranking_model: ModelStatus,
}

/// The state of one registry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegistryStatus {
    /// Its configured name.
    pub name: String,
    /// Its protocol.
    pub kind: Kind,
    /// How it is doing.
    pub state: State,
    /// Its rows, before duplicates are merged.
    pub listings: u64,
    /// The rows that could not be used, since its last full pass began.
    pub skipped: u64,
    /// The first of those, with their reasons.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_rows: Vec<SkippedRow>,
    /// When a crawl of it last ended without an error.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_success: Option<Timestamp>,
    /// Why its last crawl failed, or was partial.
    pub error: Option<String>,
}

amux_model::named_enum! {
    /// How a registry is doing.
    pub enum State ("state", ValidationError) {
        /// Its last crawl was complete, and is fresh.
        Ok = "ok",
        /// Its last crawl could not reach every row.
        Partial = "partial",
        /// Its last crawl is older than its `refresh-every`.
        Stale = "stale",
        /// Its last crawl failed, and the rows from before are kept.
        Failed = "failed",
        /// No crawl of it has ended yet.
        Never = "never",
    }
}

impl Status {
    pub(crate) fn new(settings: &Settings, manifest: &Manifest) -> Self {
        let of = |registry: &Registry| RegistryStatus::new(registry, manifest.feed(&registry.name));
        let registries: Vec<_> = settings.registries.iter().map(of).collect();
        Self {
            listings: registries.iter().map(|registry| registry.listings).sum(),
            built_at: manifest.index.as_ref().map(|index| index.built_at),
            registries,
            ranking_model: Model::new(settings).status(),
        }
    }
}

impl RegistryStatus {
    pub(crate) fn new(registry: &Registry, feed: Option<&Feed>) -> Self {
        let health = feed.map_or_default(|feed| feed.health.clone());
        let state = match health.last_success {
            _ if is_starter(registry) => State::Ok,
            _ if health.error.is_some() => State::Failed,
            None => State::Never,
            Some(at) if age(at) > registry.refresh_every => State::Stale,
            Some(_) if health.partial.is_some() => State::Partial,
            Some(_) => State::Ok,
        };
        Self {
            name: registry.name.clone(),
            kind: registry.kind,
            state,
            listings: feed.map_or(0, Feed::rows),
            skipped: health.skipped,
            skipped_rows: health.skipped_rows,
            last_success: health.last_success,
            error: health.error.or(health.partial),
        }
    }
}

/// A time in the future comes from a wrong clock, and must not count as fresh for ever.
pub(crate) fn age(since: Timestamp) -> std::time::Duration {
    Timestamp::now().duration_since(since).unsigned_abs()
}

/// How long ago `moment` was, in its largest unit: `9 days`.
pub fn elapsed(moment: Timestamp) -> String {
    let seconds = age(moment).as_secs();
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(it, _)| seconds >= *it).unwrap_or((1, "second"));
    let count = seconds / length;
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}
