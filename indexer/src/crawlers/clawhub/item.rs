//! A row of ClawHub's lists, which is also how it describes a plugin.

use amux_model::{Agent, ClawhubItem, Format, NpmSpec, PluginListing, Result, Source};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::Origin;
use crate::crawlers::fields::{Fields, classify};

#[derive(Deserialize)]
pub(super) struct Item {
    /// A plugin's whole name, or a skill's bare slug.
    pub name: String,
    pub family: String,
    #[serde(flatten)]
    pub fields: Value,
}

impl Item {
    /// Slugs are unique only for each owner.
    pub fn id(&self) -> String {
        match self.fields.text("/ownerHandle").filter(|_| self.family == "skill") {
            Some(owner) => format!("@{owner}/{}", self.name),
            None => self.name.clone(),
        }
    }

    /// The listing, or the reason why there can be none.
    pub fn listing(&self, origin: &Origin) -> Result<Result<PluginListing, String>> {
        let (id, fields) = (self.id(), &self.fields);
        if NpmSpec::parse(&id).is_none_or(|spec| spec.version.is_some()) {
            return Ok(Err("its id is not of the form `@owner/slug` or `slug`".to_owned()));
        }
        let categories = fields.texts("/categories");
        let formats = match self.family.as_str() {
            "skill" => vec![Format::SkillFile, Format::SkillDirectory],
            "code-plugin" if categories.iter().any(|it| it == "channels") => {
                vec![Format::ChannelPlugin]
            }
            "code-plugin" => vec![Format::NpmPackage],
            "bundle-plugin" => vec![Format::AgentPlugin],
            family => return Ok(Err(format!("its family, '{family}', is not known"))),
        };
        let owner = fields.text("/ownerHandle").unwrap_or_default();
        let (item, agents, page) = if self.family == "skill" {
            let page = [owner.as_str(), "skills", &self.name];
            let page = origin.page(&page[usize::from(owner.is_empty())..])?;
            (ClawhubItem::Skill, Agent::taking(Format::SkillDirectory), page)
        } else {
            let page: Vec<_> = ["plugins"].into_iter().chain(id.split('/')).collect();
            (ClawhubItem::Plugin, vec![Agent::OpenClaw], origin.page(&page)?)
        };
        let (category, tags) = classify(&categories, &fields.texts("/topics"));
        let millisecond = fields.count("/updatedAt").and_then(|count| count.try_into().ok());
        let contents =
            ["/pluginManifestSummary/bundledSkills", "/pluginManifestSummary/mcpServers"];
        let contents = contents.iter().flat_map(|list| fields.each(list));
        let contents = contents.filter_map(|part| part.text("/name"));
        Ok(Ok(PluginListing {
            plugin_id: id.clone(),
            name: fields.text("/displayName").unwrap_or_else(|| self.name.clone()),
            latest_version: fields.text("/latestVersion").unwrap_or_default(),
            description: fields.text("/summary").unwrap_or_default(),
            author: owner,
            total_downloads: fields.count("/stats/downloads"),
            url: page,
            updated_at: millisecond.and_then(|time| Timestamp::from_millisecond(time).ok()),
            repository: fields
                .text("/verification/sourceRepo")
                .map(|it| amux_fetch::git::expand(&it)),
            verified: fields.is("/isOfficial").then_some(true),
            provides: fields.text("/runtimeId").into_iter().chain(contents).collect(),
            source: Some(Source::Clawhub { site: origin.page(&[])?, item, id }),
            agents,
            formats,
            tags,
            category,
            ..PluginListing::default()
        }))
    }
}
