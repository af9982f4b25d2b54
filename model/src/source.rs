//! What installing a listing fetches.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::McpServer;

/// What gets installed. It is complete, so a copy of a catalog installs like the original.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Source {
    /// An npm package.
    Npm {
        /// The package's name.
        package: String,
        /// A version or range that the lister has pinned.
        #[serde(skip_serializing_if = "Option::is_none")]
        version: Option<String>,
        /// The registry root, where it is not the one in the user's npm settings.
        #[serde(skip_serializing_if = "Option::is_none")]
        registry: Option<String>,
    },
    /// A folder in a git repository.
    Git(GitSource),
    /// An entry of a git marketplace.
    Marketplace(MarketplaceEntry),
    /// A skill or plugin on ClawHub.
    Clawhub {
        /// The site root.
        site: String,
        /// Which of the two it is.
        item: ClawhubItem,
        /// `@owner/slug` for a skill, the package name for a plugin.
        id: String,
    },
    /// A skill on Hermes's hub. Only Hermes can fetch it, unless it is one of skills.sh.
    HermesSkill {
        /// What `hermes skills install` takes.
        identifier: String,
    },
    /// An editor extension.
    Extension {
        /// `publisher.name`.
        id: String,
    },
    /// An MCP server, as packages to run or addresses to connect to.
    Mcp(McpServer),
    /// A `SKILL.md` or an archive to download.
    Url {
        /// Its address.
        url: String,
        /// `sha256:` and the hex digest that the download must have.
        #[serde(skip_serializing_if = "Option::is_none")]
        digest: Option<String>,
        /// The skill's other files, relative to `url`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        files: Vec<String>,
    },
}

/// A folder in a git repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct GitSource {
    /// What `git clone` takes.
    pub url: String,
    /// The folder inside the repository; its root if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A branch or tag.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// A pinned commit, which wins over `ref`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// An entry of a git marketplace. Agents know it as `plugin@marketplace`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MarketplaceEntry {
    /// The entry's name.
    pub plugin: String,
    /// The name that the marketplace's manifest declares.
    pub marketplace: String,
    /// The marketplace's git URL or folder.
    pub location: String,
    /// The branch or tag that the marketplace is read at; its default branch if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The path of its manifest, which tells the dialect: `.claude-plugin/marketplace.json`, say.
    pub manifest: String,
    /// Where the plugin's own files are.
    #[schema(no_recursion)]
    pub content: Box<Source>,
    /// The paths that the entry picks from those files; all of them if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<String>,
    /// The entry's component fields as written (`skills`, `lspServers` and the like), which add to
    /// the plugin's own manifest or stand in for it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, serde_json::Value>,
}

impl Source {
    /// Where its files are: for a marketplace's entry, what that points to.
    pub fn content(&self) -> &Self {
        match self {
            Self::Marketplace(entry) => entry.content.content(),
            other => other,
        }
    }

    /// The repository and the name of a skill of skills.sh, which does not tell the skill's folder.
    pub fn named_skill(&self) -> Option<(GitSource, &str)> {
        let Self::HermesSkill { identifier } = self else { return None };
        let ["skills-sh", owner, repository, name] = identifier.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let url = format!("https://github.com/{owner}/{repository}.git");
        (is_name(owner) && is_name(repository) && !name.is_empty())
            .then(|| (GitSource { url, ..GitSource::default() }, name))
    }
}

/// In words. Its addresses are as they were written, with any secrets that they hold.
impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let after = |words: &str, part: Option<&String>| {
            part.map_or_default(|part| format!("{words}{part}"))
        };
        let package = |kind: &str, name: &str, version: &Option<_>, registry: &Option<_>| {
            let (version, from) =
                (after("@", version.as_ref()), after(" from ", registry.as_ref()));
            format!("{kind} package {name}{version}{from}")
        };
        match self {
            Self::Npm { package: name, version, registry } => {
                f.write_str(&package("npm", name, version, registry))
            }
            Self::Git(GitSource { url, path, reference, commit }) => {
                let revision = after(", at ", commit.as_ref().or(reference.as_ref()));
                write!(f, "{url}{}{revision}", after(", folder ", path.as_ref()))
            }
            Self::Marketplace(entry) => {
                write!(f, "{} in the marketplace {}", entry.plugin, entry.marketplace_address())
            }
            Self::Clawhub { site, item: ClawhubItem::Skill, id } => {
                write!(f, "skill {id} on {site}")
            }
            Self::Clawhub { site, id, .. } => write!(f, "plugin {id} on {site}"),
            Self::HermesSkill { identifier } => write!(f, "{identifier} on Hermes's hub"),
            Self::Extension { id } => write!(f, "extension {id}"),
            Self::Mcp(server) => {
                let packages = server.packages.iter().map(|it| {
                    package(&it.registry_type, &it.identifier, &it.version, &it.registry_base_url)
                });
                let remotes = server.remotes.iter().map(|remote| remote.url.clone());
                f.write_str(&packages.chain(remotes).collect::<Vec<_>>().join(", or "))
            }
            Self::Url { url, .. } => f.write_str(url),
        }
    }
}

impl MarketplaceEntry {
    /// The marketplace's git URL or folder, with `#BRANCH` if it is not on the default branch.
    pub fn marketplace_address(&self) -> String {
        match &self.branch {
            Some(branch) => format!("{}#{branch}", self.location),
            None => self.location.clone(),
        }
    }
}

/// The two kinds of thing on ClawHub.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ClawhubItem {
    /// A skill.
    Skill,
    /// A code or bundle plugin.
    Plugin,
}
