//! What to install, as the user or a listing names it.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use amux_config::{Kind, Overrides, STARTER, Settings};
use amux_fetch::git::{self, Reach};
use amux_model::{ClawhubItem, Error, Format, GitSource, PluginRef, Result, Source, check_id};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Host;
use crate::adapter::versioned;

/// Endings of the files that can be installed.
pub(crate) const FILE_ENDINGS: &[&str] = &[".md", ".zip", ".tgz", ".tar.gz", ".skill", ".vsix"];

/// Where a plugin comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// A file or folder on this machine.
    Path(PathBuf),
    /// What a listing or an address names.
    Source(Source),
    /// An id of the agent's own, such as an npm name or `plugin@marketplace`.
    Id(String),
}

/// The listing that an origin is taken from. How far its addresses are trusted depends on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    /// The configured registry that supplied the row.
    pub feed: String,
    /// The row.
    pub reference: PluginRef,
    /// The formats that it comes in.
    pub formats: Vec<Format>,
}

impl Origin {
    /// What `typed` names if it is a path or an address. Anything else is an id.
    pub fn explicit(typed: &str, format: Option<Format>, host: &Host) -> Result<Option<Self>> {
        check_id(typed)?;
        let address = typed.strip_prefix("git:").filter(|rest| !rest.starts_with("//"));
        if address.is_some() || typed.starts_with("github:") || typed.starts_with("git@") {
            return git_source(address.unwrap_or(typed));
        }
        let url = Url::parse(typed).ok().filter(|_| typed.contains("://"));
        let path = match &url {
            None => host.resolve(Path::new(typed), &host.project),
            Some(url) => match url.to_file_path() {
                Ok(path) if url.scheme() == "file" && !is_repository(url, &path) => path,
                _ => return Self::of_address(typed, url, format),
            },
        };
        let is_spelled_out =
            url.is_some() || typed.starts_with(['.', '~']) || Path::new(typed).is_absolute();
        let looks_like_one = typed.contains(['/', '\\']) || names_file(typed);
        match (path.exists(), is_spelled_out) {
            (false, true) => Err(Error::plugin(format!("{} does not exist", path.display()))),
            (exists, _) => {
                Ok((exists && (is_spelled_out || looks_like_one)).then_some(Self::Path(path)))
            }
        }
    }

    fn of_address(typed: &str, url: &Url, format: Option<Format>) -> Result<Option<Self>> {
        let path = url.path().trim_end_matches('/');
        let is_server = format.map_or(path.ends_with("/mcp") || path.ends_with("/sse"), |format| {
            format == Format::McpServer
        });
        let is_page = path.contains("/blob/") && path.ends_with("/SKILL.md");
        let is_file = (names_file(path) || format == Some(Format::SkillFile)) && !is_page;
        let is_web = matches!(url.scheme(), "http" | "https");
        let is_forge = url.host_str() == Some("github.com");
        if is_web && is_server && !is_forge {
            Ok(Some(Self::Source(Source::Mcp(crate::servers::remote(typed)))))
        } else if is_web && is_file && Path::new(path).extension().is_none_or(|end| end != "git") {
            let url = typed.to_owned();
            Ok(Some(Self::Source(Source::Url { url, digest: None, files: Vec::new() })))
        } else {
            git_source(typed)
        }
    }

    pub(crate) fn without_credentials(&self) -> Self {
        fn clean(source: &mut Source) {
            match source {
                Source::Git(GitSource { url, .. })
                | Source::Url { url, .. }
                | Source::Clawhub { site: url, .. }
                | Source::Npm { registry: Some(url), .. } => {
                    *url = amux_model::secret::without_login(url);
                }
                Source::Marketplace(entry) => {
                    entry.location = amux_model::secret::without_login(&entry.location);
                    clean(&mut entry.content);
                }
                _ => {}
            }
        }
        let mut origin = self.clone();
        if let Self::Source(source) = &mut origin {
            clean(source);
        }
        origin
    }

    /// Whether both are the same thing, at whatever version.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let unpinned = |origin: &Self| match origin.without_credentials() {
            Self::Source(Source::Git(git)) => format!("{} {:?}", repository(&git.url), git.path),
            Self::Source(Source::Npm { package, .. }) => package,
            Self::Source(Source::Marketplace(entry)) => entry.plugin + &entry.location,
            origin => origin.to_string(),
        };
        unpinned(self) == unpinned(other)
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match self.without_credentials() {
            Self::Path(path) => return path.display().fmt(f),
            Self::Id(id) => return id.fmt(f),
            Self::Source(source) => source,
        };
        match source {
            Source::Npm { package, version, registry } => {
                write!(f, "npm package {}", versioned(&package, version.as_deref()))?;
                registry.map_or(Ok(()), |registry| write!(f, " from {registry}"))
            }
            Source::Git(GitSource { url, path, reference, commit }) => {
                write!(f, "{url}")?;
                path.map_or(Ok(()), |path| write!(f, ", folder {path}"))?;
                commit.or(reference).map_or(Ok(()), |revision| write!(f, ", at {revision}"))
            }
            Source::Marketplace(entry) => {
                write!(f, "{} in the marketplace {}", entry.plugin, entry.location)
            }
            Source::Clawhub { site, item: ClawhubItem::Skill, id } => {
                write!(f, "skill {id} on {site}")
            }
            Source::Clawhub { site, id, .. } => write!(f, "plugin {id} on {site}"),
            Source::HermesSkill { identifier } => write!(f, "{identifier} on Hermes's hub"),
            Source::Extension { id } => write!(f, "extension {id}"),
            Source::Mcp(_) => write!(f, "MCP server"),
            Source::Url { url, .. } => write!(f, "{url}"),
        }
    }
}

impl Listed {
    /// Where the row's addresses may lead: no closer to home than the registry that wrote them.
    pub(crate) async fn reach(&self, settings: &Settings) -> Reach {
        let feed = settings.registry(&self.feed).ok().filter(|feed| feed.name != STARTER);
        let Some((feed, address)) = feed.and_then(|feed| Some((feed, feed.url.as_deref()?))) else {
            return Reach::Public;
        };
        let url = Url::parse(&git::expand(address)).ok();
        let is_on_disk =
            Path::new(address).is_absolute() || url.as_ref().is_some_and(|u| u.scheme() == "file");
        let is_here = is_on_disk || url.as_ref().is_some_and(is_loopback);
        let is_relay = matches!(feed.kind, Kind::Catalog | Kind::PluginApi);
        if is_relay && !is_here && is_built_in(&self.reference.registry, settings) {
            return Reach::Public;
        }
        match url {
            _ if is_on_disk => Reach::Anywhere,
            Some(url) if !is_relay && !amux_fetch::is_private(&url).await => Reach::Public,
            _ => Reach::Network,
        }
    }
}

fn is_built_in(name: &str, settings: &Settings) -> bool {
    let overrides = Overrides { data_dir: Some(settings.data_dir.clone()), ..Overrides::default() };
    let defaults = Settings::parse("", &settings.config_file, &overrides);
    defaults.is_ok_and(|defaults| defaults.registry(name).is_ok())
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

fn git_source(typed: &str) -> Result<Option<Origin>> {
    Ok(Some(Origin::Source(Source::Git(git::parse_source(typed)?))))
}

fn is_repository(url: &Url, path: &Path) -> bool {
    url.fragment().is_some() || path.join(".git").exists() || path.join("HEAD").is_file()
}

fn names_file(path: &str) -> bool {
    FILE_ENDINGS.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
}

/// One spelling for the many addresses of a repository.
pub(crate) fn repository(address: &str) -> String {
    let address = amux_model::secret::without_login(&git::expand(address)).to_lowercase();
    let address = address.split_once("://").map_or(address.as_str(), |(_, rest)| rest);
    let address = address.strip_prefix("git@").unwrap_or(address);
    address.trim_end_matches('/').trim_end_matches(".git").replace(':', "/")
}
