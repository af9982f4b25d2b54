//! Hermes's reviewed plugins: one file of pinned commits, with a list of those it has withdrawn.

use std::collections::HashMap;

use amux_fetch::archive::relative_path;
use amux_model::{Agent, Format, GitSource, PluginDetail, PluginListing, Result, Source, Verdict};
use amux_package::repository_url;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::repository;
use crate::whole_file::{MAX_JSON_BYTES, envelope};
use crate::{Crawl, Crawler, Origin, Outcome};

pub(crate) struct HermesPlugins;

#[derive(Deserialize)]
struct File {
    entries: Vec<Value>,
    #[serde(default)]
    removed: Value,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    repo: String,
    sha: String,
    #[serde(flatten)]
    fields: Value,
}

#[async_trait]
impl Crawler for HermesPlugins {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let url = crawl.url()?;
        let Some(mut file) = crawl.whole_file(&url, MAX_JSON_BYTES).await?.required(&url)? else {
            return Ok(Outcome::Unchanged);
        };
        let removals = Removals::new(&envelope(&url, &mut file, "entries")?["removed"]);
        crawl.take_rows(&url, file, Some("entries"), |entry: Entry| {
            let removal = removals.reason(&entry.name, &entry.repo);
            crawl.put_or_skip(&entry.name, removal.map_or_else(|| entry.detail(), Err))
        })
    }

    fn owns(&self, id: &str) -> bool {
        !id.contains(['/', '@', '.', ' '])
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        current(origin, id, None).await
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        current(origin, &row.listing.plugin_id, Some(row)).await
    }
}

/// What the catalogue says now. A withdrawn plugin is blocked, with the reason, rather than gone.
async fn current(
    origin: &Origin,
    name: &str,
    stored: Option<&PluginDetail>,
) -> Result<Option<PluginDetail>> {
    let File { entries, removed } = origin.client.get(origin.url()?).expect_json().await?;
    let own = entries.into_iter().find(|entry| entry["name"] == name);
    let listed = own.and_then(|entry| Entry::deserialize(entry).ok()?.detail().ok());
    let Some(known) = listed.as_ref().or(stored) else { return Ok(None) };
    let repo = known.listing.repository.as_deref().unwrap_or_default();
    if let Some(reason) = Removals::new(&removed).reason(name, repo) {
        let verdict = Some(Verdict { blocked: true, reason });
        return Ok(Some(PluginDetail { verdict, ..known.clone() }));
    }
    match listed {
        Some(detail) => Ok(Some(repository::with_readme(origin, detail).await)),
        None => Ok(None),
    }
}

/// Why plugins were withdrawn. A repository counts too, or a new name would bring one back.
#[derive(Default)]
struct Removals {
    by_name: HashMap<String, String>,
    by_repo: HashMap<String, String>,
}

impl Removals {
    fn new(records: &Value) -> Self {
        let mut all = Self::default();
        for record in records.each("") {
            let reason = record.text("/reason").unwrap_or_else(|| "no reason is given".to_owned());
            all.by_name.extend(record.text("/name").map(|name| (name, reason.clone())));
            all.by_repo.extend(record.text("/repo").map(|repo| (bare(&repo), reason)));
        }
        all
    }

    fn reason(&self, name: &str, repo: &str) -> Option<String> {
        let reason = self.by_name.get(name).or_else(|| self.by_repo.get(&bare(repo)))?;
        Some(format!("the catalogue has withdrawn it: {reason}"))
    }
}

fn bare(repo: &str) -> String {
    repo.trim_end_matches('/').trim_end_matches(".git").to_lowercase()
}

impl Entry {
    /// The error is the reason to skip it.
    fn detail(&self) -> Result<PluginDetail, String> {
        let text = |field| self.fields.text(field);
        if self.sha.len() != 40 || !self.sha.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err("its `sha` is not a whole commit hash".to_owned());
        }
        let path = text("/subdir");
        relative_path(path.as_deref().unwrap_or_default()).map_err(|error| error.message)?;
        let url = repository_url(&self.repo).ok_or("its `repo` is not a remote git repository")?;
        let commit = Some(self.sha.to_ascii_lowercase());
        let listing = PluginListing {
            plugin_id: self.name.clone(),
            latest_version: text("/version").unwrap_or_default(),
            description: text("/description").unwrap_or_default(),
            author: text("/maintainer").unwrap_or_default(),
            agents: vec![Agent::Hermes],
            formats: vec![Format::AgentPlugin],
            category: text("/category"),
            url: text("/docs_url").unwrap_or_else(|| self.repo.clone()),
            repository: Some(self.repo.clone()),
            verified: matches!(text("/tier").as_deref(), Some("official" | "verified"))
                .then_some(true),
            provides: self.fields.texts("/capabilities/provides_tools"),
            source: Some(Source::Git(GitSource { url, path, reference: None, commit })),
            ..PluginListing::default()
        };
        let minimum = text("/requires_hermes").and_then(|range| {
            let lowest = range.split(',').find_map(|bound| bound.trim().strip_prefix(">="))?;
            Some([(Agent::Hermes, lowest.trim().to_owned())].into())
        });
        Ok(PluginDetail { agent_min_versions: minimum, ..listing.into() })
    }
}
