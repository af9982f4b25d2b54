//! Hermes's reviewed plugins: one file of pinned commits, with a list of those it has withdrawn.

use amux_fetch::archive::relative_path;
use amux_fetch::shown;
use amux_model::{Agent, Format, GitSource, PluginDetail, PluginListing, Result, Source, Verdict};
use amux_package::repository_url;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::repository;
use crate::{Crawl, Crawler, Origin, Outcome, rows};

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
        let Some(file) = crawl.whole_file(&url).await?.required(&url)? else {
            return Ok(Outcome::Unchanged);
        };
        // The removal list may come after the entries.
        let mut entries: Vec<Entry> = Vec::new();
        let others = rows::each_row(file, Some("entries"), |row| {
            entries.extend(crawl.parse(row));
            Ok(())
        });
        let others = Value::Object(others.map_err(|error| error.context(shown(&url)))?);
        for entry in entries {
            let removal = removal(&others["removed"], &entry.name, &entry.repo);
            match removal.map_or_else(|| entry.detail(), Err) {
                Ok(detail) => crawl.put(detail)?,
                Err(reason) => crawl.skip(&entry.name, reason),
            }
        }
        Ok(Outcome::Complete)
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
    if let Some(reason) = removal(&removed, name, repo) {
        let verdict = Some(Verdict { blocked: true, reason });
        return Ok(Some(PluginDetail { verdict, ..known.clone() }));
    }
    match listed {
        Some(detail) => Ok(Some(repository::with_readme(origin, detail).await)),
        None => Ok(None),
    }
}

/// Why a plugin was withdrawn. Its repository counts too, or a new name would bring it back.
fn removal(removed: &Value, name: &str, repo: &str) -> Option<String> {
    let bare = |repo: &str| repo.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    let repo = bare(repo);
    let record = removed.as_array()?.iter().find(|record| {
        record["name"] == name || record["repo"].as_str().is_some_and(|it| bare(it) == repo)
    })?;
    let reason = record["reason"].as_str().unwrap_or("no reason is given");
    Some(format!("the catalogue has withdrawn it: {reason}"))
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
