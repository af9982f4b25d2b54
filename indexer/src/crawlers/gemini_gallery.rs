//! Gemini CLI's gallery: one file of extensions, each a git repository.

use amux_model::{Agent, Format, GitSource, PluginDetail, PluginListing, Result, Source};
use amux_package::repository_url;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::repository;
use crate::{Crawl, Crawler, Origin, Outcome};

/// The flags that say what an extension holds, and the tags that they become.
const CONTENTS: &[(&str, &str)] = &[
    ("/hasMCP", "mcp"),
    ("/hasSkills", "skills"),
    ("/hasHooks", "hooks"),
    ("/hasCustomCommands", "commands"),
];

pub(crate) struct GeminiGallery;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    full_name: String,
    url: String,
    /// The gallery is itself crawled from GitHub, so any other field may be missing or odd.
    #[serde(flatten)]
    fields: Value,
}

#[async_trait]
impl Crawler for GeminiGallery {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let take = |it: Extension| crawl.put_or_skip(&it.full_name, it.listing());
        crawl.read_rows(&crawl.url()?, None, take).await
    }

    fn owns(&self, id: &str) -> bool {
        id.split_once('/').is_some_and(|(owner, name)| {
            owner.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') && !name.contains('/')
        })
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        current(origin, id, None).await
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        current(origin, &row.listing.plugin_id, Some(&row.listing)).await
    }
}

async fn current(
    origin: &Origin,
    id: &str,
    stored: Option<&PluginListing>,
) -> Result<Option<PluginDetail>> {
    let listing = match origin.changed_file::<Vec<Value>>().await? {
        Some(all) => {
            let own = all.into_iter().find(|row| row["fullName"] == id);
            own.and_then(|row| Extension::deserialize(row).ok()?.listing().ok())
        }
        None => stored.cloned(),
    };
    let Some(listing) = listing else { return Ok(None) };
    Ok(Some(repository::with_readme(origin, listing.into()).await))
}

impl Extension {
    /// The error is the reason to skip it.
    fn listing(&self) -> Result<PluginListing, String> {
        let text = |field| self.fields.text(field);
        let has = |flag| self.fields.is(flag);
        let (owner, name) = self.full_name.split_once('/').unwrap_or(("", &self.full_name));
        let tags = CONTENTS.iter().filter(|(flag, _)| has(flag)).map(|(_, tag)| (*tag).to_owned());
        let is_portable = has("/hasSkills") || has("/hasMCP");
        let url = repository_url(&self.url).ok_or("its `url` is not a remote git repository")?;
        let source = GitSource { url, ..GitSource::default() };
        Ok(PluginListing {
            plugin_id: self.full_name.clone(),
            name: text("/extensionName").unwrap_or_else(|| name.to_owned()),
            latest_version: text("/extensionVersion").unwrap_or_default(),
            description: text("/extensionDescription")
                .or(text("/repoDescription"))
                .unwrap_or_default(),
            author: owner.to_owned(),
            stars: self.fields.count("/stars"),
            agents: if is_portable {
                Agent::taking(Format::AgentPlugin)
            } else {
                vec![Agent::Gemini]
            },
            formats: vec![Format::AgentPlugin],
            tags: tags.collect(),
            url: self.url.clone(),
            updated_at: text("/lastUpdated").and_then(|date| date.parse().ok()),
            repository: Some(self.url.clone()),
            license: text("/licenseKey"),
            verified: has("/isGoogleOwned").then_some(true),
            source: Some(Source::Git(source)),
            ..PluginListing::default()
        })
    }
}
