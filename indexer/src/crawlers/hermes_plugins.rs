//! Hermes's reviewed plugins: one file of pinned commits, with a list of those it has withdrawn.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use amux_fetch::archive::relative_path;
use amux_model::{Agent, Format, GitSource, PluginDetail, PluginListing, Result, Source, Verdict};
use amux_package::{Package, repository_url};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::repository;
use crate::store::Withdrawn;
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
        let mut listed = HashSet::new();
        let mut by_name = removals.known_folders(crawl)?;
        let outcome = crawl.take_rows(&url, file, Some("entries"), |entry: Entry| {
            let detail = entry.detail();
            let Some(reason) = removals.reason(&entry.name, &entry.repo) else {
                listed.extend(detail.iter().filter_map(alias));
                return crawl.put_or_skip(&entry.name, detail);
            };
            by_name.extend(detail.iter().filter_map(alias).map(|it| (entry.name.clone(), it)));
            crawl.put_or_skip(&entry.name, Err::<PluginDetail, _>(reason))
        })?;
        // A plugin that was only renamed is still listed under its new name.
        by_name.retain(|_, alias| !listed.contains(alias));
        crawl.work().store.meta.withdrawn = removals.withdrawn(&crawl.registry.name, by_name);
        Ok(outcome)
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
    let Some(File { entries, removed }) = origin.changed_file().await? else {
        return Ok(with_files(origin, stored.cloned()).await);
    };
    let own = entries.into_iter().find(|entry| entry["name"] == name);
    let listed = own.and_then(|entry| Entry::deserialize(entry).ok()?.detail().ok());
    let Some(known) = listed.as_ref().or(stored) else { return Ok(None) };
    let repo = known.listing.repository.as_deref().unwrap_or_default();
    if let Some(reason) = Removals::new(&removed).reason(name, repo) {
        let verdict = Some(Verdict { blocked: true, reason });
        return Ok(Some(PluginDetail { verdict, ..known.clone() }));
    }
    Ok(with_files(origin, listed).await)
}

/// Adds what only the plugin's own files tell: its readme, and the agents that can use it.
async fn with_files(origin: &Origin, detail: Option<PluginDetail>) -> Option<PluginDetail> {
    let mut detail = detail?;
    let Some(Source::Git(source)) = &detail.listing.source else { return Some(detail) };
    let files = repository::files(origin, &std::env::temp_dir(), source).await;
    repository::add_readme(&mut detail, files.as_ref());
    if let Some(files) = files {
        let package = Package::load(&files.folder).ok().filter(|it| !it.manifests.is_empty());
        let others = package.iter().flat_map(Package::usable_by).filter(|it| *it != Agent::Hermes);
        detail.listing.agents = others.chain([Agent::Hermes]).collect();
        detail.listing.agents.sort();
    }
    Some(detail)
}

fn alias(detail: &PluginDetail) -> Option<String> {
    detail.listing.source.as_ref()?.aliases().pop()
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

    /// The folders of the withdrawn names, as far as earlier crawls tell. Most records name none.
    fn known_folders(&self, crawl: &Crawl) -> Result<BTreeMap<String, String>> {
        let earlier = crawl.work().store.meta.withdrawn.clone();
        let mut folders: BTreeMap<_, _> = earlier.into_iter().map(|it| (it.id, it.alias)).collect();
        folders.retain(|name, _| self.by_name.contains_key(name));
        for name in self.by_name.keys() {
            folders.extend(crawl.get(name)?.as_ref().and_then(alias).map(|it| (name.clone(), it)));
        }
        Ok(folders)
    }

    /// The withdrawn repositories, and the `folders` of withdrawn names.
    fn withdrawn(&self, registry: &str, folders: BTreeMap<String, String>) -> BTreeSet<Withdrawn> {
        let repositories = self.by_repo.keys().filter_map(|repo| {
            let whole = GitSource { url: repository_url(repo)?, ..GitSource::default() };
            Some((repo.clone(), Source::Git(whole).aliases().pop()?))
        });
        let withdrawn = |(id, alias): (String, String)| {
            Some(Withdrawn {
                registry: registry.to_owned(),
                reason: self.reason(&id, &id)?,
                id,
                alias,
            })
        };
        folders.into_iter().chain(repositories).filter_map(withdrawn).collect()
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
        let description = text("/description").unwrap_or_default();
        // No field tells a portable package from Python code, but its description usually does.
        let is_portable = description.contains("Agent Plugins")
            && ["tools", "hooks", "middleware"].iter().all(|kind| {
                self.fields.texts(&format!("/capabilities/provides_{kind}")).is_empty()
            });
        let listing = PluginListing {
            plugin_id: self.name.clone(),
            name: text("/title").unwrap_or_default(),
            latest_version: text("/version").unwrap_or_default(),
            description,
            author: text("/maintainer").unwrap_or_default(),
            agents: if is_portable {
                Agent::taking(Format::AgentPlugin)
            } else {
                vec![Agent::Hermes]
            },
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
        let mut needs = self.fields.texts("/capabilities/requires_env");
        let platforms = self.fields.texts("/platforms");
        needs.extend((!platforms.is_empty()).then(|| platforms.join(" or ")));
        let issues = self.fields.texts("/known_issues");
        Ok(PluginDetail {
            agent_min_versions: minimum,
            dependencies: (!needs.is_empty()).then_some(needs),
            readme: (!issues.is_empty())
                .then(|| format!("## Known issues\n\n- {}\n", issues.join("\n- "))),
            ..listing.into()
        })
    }
}
