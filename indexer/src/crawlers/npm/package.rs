//! A package as a search hit or its document shows it, in all the forms that npm has allowed.

use std::collections::BTreeMap;

use amux_fetch::npmrc::NpmSettings;
use amux_model::RepoUrl;
use amux_model::{Agent, Format, NpmSpec, PluginListing, Source, sort_newest_first};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

use super::conventions::Agents;
use crate::crawlers::fields::{Fields, classify};

const NO_README: &str = "ERROR: No README data found!";

/// The newest version's `package.json`, or as much of it as a search shows.
pub(super) struct Package {
    pub name: String,
    pub keywords: Vec<String>,
    pub fields: Value,
}

/// All versions of a package. Only the newest is parsed, since there may be thousands.
#[derive(Deserialize)]
pub(super) struct Document {
    /// Only there to tell a document from any other JSON.
    #[serde(rename = "name")]
    _name: String,
    #[serde(default, rename = "dist-tags")]
    tags: Value,
    versions: Option<BTreeMap<String, Box<RawValue>>>,
    #[serde(default)]
    time: Value,
    #[serde(default)]
    maintainers: Value,
    /// npm cuts it at 64K, even within a character.
    readme: Option<Box<RawValue>>,
}

impl Document {
    /// An unpublished package still has a document, but no versions.
    pub fn latest(&self, name: &str) -> Option<Package> {
        let versions = self.versions.as_ref()?;
        let tagged = self.tags.text("/latest").filter(|version| versions.contains_key(version));
        let version = tagged.or_else(|| self.versions().into_iter().next())?;
        let mut fields: serde_json::Map<_, _> =
            serde_json::from_str(versions[&version].get()).ok()?;
        fields.insert("date".to_owned(), self.time[&version].clone());
        fields.insert("version".to_owned(), version.into());
        if self.maintainers.is_array() {
            fields.insert("maintainers".to_owned(), self.maintainers.clone());
        }
        Some(Package::new(name, fields.into()))
    }

    pub fn versions(&self) -> Vec<String> {
        let mut versions: Vec<_> = self.versions.iter().flat_map(BTreeMap::keys).cloned().collect();
        sort_newest_first(&mut versions);
        versions
    }

    pub fn readme(&self) -> Option<String> {
        let text: String = serde_json::from_str(self.readme.as_ref()?.get()).ok()?;
        (!text.trim().is_empty() && text.trim() != NO_README).then_some(text)
    }
}

impl Package {
    pub fn new(name: &str, fields: Value) -> Self {
        let keywords = match fields.text("/keywords") {
            Some(line) => {
                line.split([',', ' ']).filter(|it| !it.is_empty()).map(str::to_owned).collect()
            }
            None => fields.texts("/keywords"),
        };
        Self { name: name.to_owned(), keywords, fields }
    }

    pub fn has_any(&self, keywords: &[String]) -> bool {
        keywords.iter().any(|wanted| self.keywords.iter().any(|it| it.eq_ignore_ascii_case(wanted)))
    }

    /// Not the publisher, who may be `GitHub Actions`.
    pub fn maintainer(&self) -> Option<String> {
        self.first(&["/maintainers/0/username", "/maintainers/0/name"])
    }

    pub fn dependencies(&self) -> Vec<String> {
        self.fields["dependencies"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys().cloned())
            .collect()
    }

    pub fn listing(&self, agents: &Agents, registry: &Url) -> PluginListing {
        let spec = NpmSpec { name: &self.name, version: None };
        let author = self.first(&["/author/name", "/author"]);
        let author = author.and_then(|line| Some(line.split(['<', '(']).next()?.trim().to_owned()));
        let author = self.maintainer().or(author).or(spec.scope().map(str::to_owned));
        let repository = self.first(&["/links/repository", "/repository/url", "/repository"]);
        let repository = repository.as_deref().and_then(web_address);
        let homepage = self.first(&["/links/homepage", "/homepage"]);
        let (category, tags) = classify(&[], &self.keywords);
        PluginListing {
            plugin_id: self.name.clone(),
            name: spec.bare_name().to_owned(),
            latest_version: self.first(&["/version", "/dist-tags/latest"]).unwrap_or_default(),
            description: self.first(&["/description"]).unwrap_or_default(),
            author: author.unwrap_or_default(),
            agents: agents.iter().copied().collect(),
            formats: self.formats(agents),
            url: homepage
                .or(repository.clone())
                .or(self.first(&["/links/npm"]))
                .unwrap_or_default(),
            updated_at: self.first(&["/date", "/time/modified"]).and_then(|it| it.parse().ok()),
            license: self.first(&["/license", "/license/type", "/licenses/0/type", "/licenses/0"]),
            deprecated: Deserialize::deserialize(&self.fields["deprecated"]).ok(),
            provides: self.provides(),
            source: Some(Source::Npm {
                package: self.name.clone(),
                version: None,
                registry: (!NpmSettings::is_public(registry)).then(|| registry.to_string()),
            }),
            tags,
            category,
            repository,
            ..PluginListing::default()
        }
    }

    fn formats(&self, agents: &Agents) -> Vec<Format> {
        let channel = &self.fields["openclaw"]["channel"];
        if channel.is_null() || *channel == false || !agents.contains(&Agent::OpenClaw) {
            return vec![Format::NpmPackage];
        }
        let for_others = (agents.len() > 1).then_some(Format::NpmPackage);
        for_others.into_iter().chain([Format::ChannelPlugin]).collect()
    }

    /// Its channel, and the skills whose folders its manifest names one by one.
    fn provides(&self) -> Vec<String> {
        let folders = ["/pi/skills", "/omp/skills"].iter().flat_map(|list| self.fields.texts(list));
        let skills = folders.filter_map(|folder| {
            let name = folder.split_once("skills/")?.1.split('/').next()?;
            (!name.is_empty() && !name.contains('*')).then(|| name.to_owned())
        });
        self.fields.text("/openclaw/channel/id").into_iter().chain(skills).collect()
    }

    fn first(&self, pointers: &[&str]) -> Option<String> {
        pointers.iter().find_map(|pointer| self.fields.text(pointer))
    }
}

/// The registry that a stored row came from, unless that is the public one.
pub(super) fn private_registry(listing: &PluginListing) -> Option<Url> {
    match &listing.source {
        Some(Source::Npm { registry, .. }) => registry.as_ref()?.parse().ok(),
        _ => None,
    }
}

/// The web page of a repository, from any form of npm's `repository`.
fn web_address(repository: &str) -> Option<String> {
    let address = match repository.split_once(':') {
        Some(("github", path)) => format!("https://github.com/{path}"),
        Some(("gitlab", path)) => format!("https://gitlab.com/{path}"),
        Some(("bitbucket", path)) => format!("https://bitbucket.org/{path}"),
        None if repository.matches('/').count() == 1 => format!("https://github.com/{repository}"),
        _ if repository.contains("://") || repository.contains('@') => repository.to_owned(),
        _ => return None,
    };
    Some(RepoUrl::parse(&address)?.web_page())
}

#[cfg(test)]
mod tests {
    use super::web_address;

    #[test]
    fn every_form_of_repository_gives_its_web_page() {
        for form in [
            "git+https://github.com/ada/kit.git",
            "git+ssh://git@github.com/ada/kit.git#main",
            "https://user:secret@github.com/ada/kit",
            "git@github.com:ada/kit.git",
            "github:ada/kit",
            "ada/kit",
        ] {
            assert_eq!(web_address(form).as_deref(), Some("https://github.com/ada/kit"), "{form}");
        }
        assert_eq!(web_address("javascript:alert(1)"), None);
    }
}
