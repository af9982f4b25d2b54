//! What to install, as the user or a listing names it.

use std::fmt::{self, Debug, Display};
use std::path::{Path, PathBuf};

use amux_fetch::{archive, git};
use amux_model::secret::{MASK, looks_secret, redact_address};
use amux_model::{
    ClawhubItem, Error, ErrorKind, Format, GitSource, MarketplaceEntry, RepoUrl, Result, Source,
    check_id,
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::servers;
use crate::host::Host;

/// Comes between an archive's address and a folder in it, as in a git address.
pub(super) const IN_DOWNLOAD: &str = "#:";

/// Where a plugin comes from. It displays without its secrets.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// A file or folder on this machine.
    Path(PathBuf),
    /// What a listing or an address names.
    Source(Source),
    /// An id of the agent's own, such as an npm name or `plugin@marketplace`.
    Id(String),
}

impl Origin {
    /// What `typed` names if it is a path or an address. Anything else is an id.
    pub fn explicit(typed: &str, format: Option<Format>, host: &Host) -> Result<Option<Self>> {
        check_id(typed)?;
        if let Some(address) = typed.strip_prefix("mcp+") {
            return Ok(Some(Self::Source(Source::Mcp(servers::remote(address)))));
        }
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
        match (path.exists() || split_archive(&path).is_some(), is_spelled_out) {
            (false, true) => Err(Error::plugin(format!("{} does not exist", path.display()))
                .with_kind(ErrorKind::NotFound)),
            (exists, _) => {
                Ok((exists && (is_spelled_out || looks_like_one)).then_some(Self::Path(path)))
            }
        }
    }

    /// The plugin and the source in `PLUGIN@SOURCE`, where the source is an address or a whole path.
    pub fn split_offer(typed: &str) -> Option<(&str, &str)> {
        let (plugin, source) = typed.split_once('@')?;
        let is_source =
            source.contains("://") || source.starts_with("git@") || Path::new(source).is_absolute();
        (is_source && !plugin.is_empty() && !plugin.contains([':', '/', '\\']))
            .then_some((plugin, source))
    }

    fn of_address(typed: &str, url: &Url, format: Option<Format>) -> Result<Option<Self>> {
        let path = url.path().trim_end_matches('/');
        let is_server =
            format.map_or(servers::is_server_address(path), |it| it == Format::McpServer);
        let is_file = names_file(path) || format == Some(Format::SkillFile);
        if let Some(page) = git::Page::parse(typed).filter(|_| format != Some(Format::McpServer)) {
            // A skill is its whole folder, but only a download can use the token of a raw address.
            let has_token = url.query().is_some_and(|query| query.contains("token="));
            let is_markdown = path.to_ascii_lowercase().ends_with(".md");
            let is_raw = page.download.as_deref() == Some(typed);
            let is_download = match is_markdown {
                true if path.ends_with("/SKILL.md") => {
                    has_token || (is_raw && format == Some(Format::SkillFile))
                }
                true => is_raw || format == Some(Format::SkillFile),
                false => is_file,
            };
            return match page.download.filter(|_| is_download) {
                Some(url) => Ok(Some(download(url))),
                None => git_source(typed),
            };
        }
        let is_web = matches!(url.scheme(), "http" | "https");
        let is_forge = url.host_str() == Some("github.com");
        if is_web && is_server && !is_forge {
            Ok(Some(Self::Source(Source::Mcp(servers::remote(typed)))))
        } else if is_web && is_file && Path::new(path).extension().is_none_or(|end| end != "git") {
            Ok(Some(download(typed.to_owned())))
        } else {
            git_source(typed)
        }
    }

    /// The folder `path` in the folder, repository or archive that this is.
    pub(crate) fn inside(&self, path: &str) -> Self {
        let mut inner = self.clone();
        match &mut inner {
            _ if path.is_empty() => {}
            Self::Path(outer) => outer.push(path),
            Self::Source(Source::Git(GitSource { path: outer, .. })) => {
                *outer = Some(outer.as_ref().map_or(path.to_owned(), |it| format!("{it}/{path}")));
            }
            Self::Source(Source::Url { url, .. }) => {
                url.push_str(if url.contains(IN_DOWNLOAD) { "/" } else { IN_DOWNLOAD });
                url.push_str(path);
            }
            _ => {}
        }
        inner
    }

    /// The archive at `address`, if it is one. An entry of a marketplace in an archive names that
    /// as it would a repository.
    pub(crate) fn archive_at(address: &str) -> Option<Self> {
        match Url::parse(address) {
            Ok(url) if url.scheme().starts_with("http") => {
                names_file(url.path()).then(|| download(address.to_owned()))
            }
            _ => Path::new(address).is_file().then(|| Self::Path(address.into())),
        }
    }

    /// Its source, which for a marketplace's entry is where the plugin's own files are.
    pub fn content(&self) -> Option<&Source> {
        match self {
            Self::Source(Source::Marketplace(entry)) => Some(&entry.content),
            Self::Source(source) => Some(source),
            Self::Path(_) | Self::Id(_) => None,
        }
    }

    /// The marketplace's entry, if that is what it is.
    pub(crate) fn entry(&self) -> Option<&MarketplaceEntry> {
        match self {
            Self::Source(Source::Marketplace(entry)) => Some(entry),
            _ => None,
        }
    }

    /// The same origin as it may be shown or written down.
    pub(crate) fn redacted(&self) -> Self {
        let mut origin = self.clone();
        if let Self::Source(source) = &mut origin {
            for address in addresses_mut(source) {
                *address = redact_address(address);
                if matches!(Self::archive_at(address), Some(Self::Source(_))) {
                    *address = without_tokens(address);
                }
            }
            if let Source::Url { url, .. } = source {
                *url = without_tokens(url);
            }
            if let Source::Mcp(server) = source {
                server.remotes.iter_mut().for_each(|remote| drop(servers::take_secrets(remote)));
            }
        }
        origin
    }

    /// The folders and addresses that fetching it reads.
    pub(super) fn addresses(&self) -> Vec<String> {
        match self.clone() {
            Self::Path(path) => vec![path.to_string_lossy().into_owned()],
            Self::Source(mut source) => {
                addresses_mut(&mut source).into_iter().map(|it| it.clone()).collect()
            }
            Self::Id(_) => Vec::new(),
        }
    }

    /// A key that is equal for the same thing from the same place, at whatever version.
    pub(crate) fn key(&self) -> String {
        match self.redacted() {
            Self::Source(Source::Git(git)) => {
                format!(
                    "{} {}",
                    RepoUrl::key_of(&git::expand(&git.url)),
                    git.path.unwrap_or_default()
                )
            }
            Self::Source(Source::Npm { package, registry, .. }) => {
                format!("{package} {}", registry.unwrap_or_default().trim_end_matches('/'))
            }
            Self::Source(Source::Marketplace(entry)) => {
                format!("{}@{}", entry.plugin, RepoUrl::key_of(&entry.location))
            }
            origin => origin.to_string(),
        }
    }

    /// Whether both are from the same place. That holds for a folder that has moved up or down in
    /// its repository, but not sideways: where many share a repository, that may be another's.
    pub(crate) fn is_same_place(&self, other: &Self) -> bool {
        let in_git = |origin: &Self| match origin {
            Self::Source(Source::Git(source)) => Some(source.clone()),
            Self::Source(Source::Url { url, .. }) if url.ends_with("/SKILL.md") => {
                git::Page::parse(url).map(|page| page.source)
            }
            _ => None,
        };
        let Some((ours, theirs)) = &in_git(self).zip(in_git(other)) else {
            let key = |it: &Self| crate::files::without_download_number(&it.key());
            return key(self) == key(other);
        };
        let repository = |source: &GitSource| RepoUrl::key_of(&git::expand(&source.url));
        let [a, b] = [ours, theirs].map(|it| Path::new(it.path.as_deref().unwrap_or_default()));
        let is_above = |(a, b): (&Path, &Path)| a.starts_with(b) || b.starts_with(a);
        repository(ours) == repository(theirs)
            && a.file_name() == b.file_name()
            && a.parent().zip(b.parent()).is_none_or(is_above)
    }

    /// What to give `install` for the same thing.
    pub(crate) fn id(&self) -> Option<String> {
        Some(match self.redacted() {
            Self::Path(path) => path.to_str()?.to_owned(),
            Self::Id(id) => id,
            Self::Source(source) => match source {
                Source::Npm { package, .. } => format!("npm:{package}"),
                Source::Git(git) => git_id(&git),
                Source::Marketplace(entry) => {
                    format!("{}@{}", entry.plugin, entry.marketplace_address())
                }
                Source::Clawhub { item: ClawhubItem::Skill, id, .. } => {
                    format!("clawhub-skill:{id}")
                }
                Source::Clawhub { id, .. } => format!("clawhub:{id}"),
                Source::HermesSkill { identifier: id }
                | Source::Extension { id }
                | Source::Url { url: id, .. } => id,
                Source::Mcp(server) => servers::id(&server)?,
            },
        })
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match self.redacted() {
            Self::Path(path) => return Display::fmt(&path.display(), f),
            Self::Id(id) => return f.write_str(&id),
            Self::Source(source) => source,
        };
        let Source::Mcp(server) = source else { return Display::fmt(&source, f) };
        write!(f, "MCP server {}", servers::id(&server).unwrap_or_default())?;
        let registry = server.packages.first().and_then(|it| it.registry_base_url.as_ref());
        registry.map_or(Ok(()), |registry| write!(f, " from {registry}"))
    }
}

impl Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// `name`, or `name@version`.
pub(crate) fn versioned(name: &str, version: Option<&str>) -> String {
    version.map_or_else(|| name.to_owned(), |version| format!("{name}@{version}"))
}

/// The addresses that amux itself would fetch from. It never connects to a remote server.
fn addresses_mut(source: &mut Source) -> Vec<&mut String> {
    match source {
        Source::Git(GitSource { url, .. })
        | Source::Url { url, .. }
        | Source::Clawhub { site: url, .. } => vec![url],
        Source::Npm { registry, .. } => registry.iter_mut().collect(),
        Source::Marketplace(entry) => {
            addresses_mut(&mut entry.content).into_iter().chain([&mut entry.location]).collect()
        }
        Source::Mcp(server) => {
            server.packages.iter_mut().filter_map(|it| it.registry_base_url.as_mut()).collect()
        }
        Source::HermesSkill { .. } | Source::Extension { .. } => Vec::new(),
    }
}

/// `address` without the folders that look like a token. A commit or a gist's id is none.
fn without_tokens(address: &str) -> String {
    let is_hash = |part: &str| [32, 40, 64].contains(&part.len()) && hex::decode(part).is_ok();
    let Some((folders, file)) = address.rsplit_once('/') else { return address.to_owned() };
    // The first three parts are the scheme and the host.
    let parts = folders.split('/').enumerate().map(|(number, part)| {
        if number > 2 && looks_secret(part) && !is_hash(part) { MASK } else { part }
    });
    parts.chain([file]).collect::<Vec<_>>().join("/")
}

fn git_id(GitSource { url, path, reference, commit }: &GitSource) -> String {
    let is_plain = url.contains("://") || url.starts_with("git@");
    let prefix = if is_plain && !servers::is_server_address(url) { "" } else { "git:" };
    match (commit.as_ref().or(reference.as_ref()), path) {
        (None, None) => format!("{prefix}{url}"),
        (Some(revision), None) => format!("{prefix}{url}#{revision}"),
        (revision, Some(path)) => format!("{prefix}{url}#{}:{path}", revision.map_or("", |it| it)),
    }
}

fn download(url: String) -> Origin {
    Origin::Source(Source::Url { url, digest: None, files: Vec::new() })
}

fn git_source(typed: &str) -> Result<Option<Origin>> {
    Ok(Some(Origin::Source(Source::Git(git::parse_source(typed)?))))
}

/// The archive that `path` leads into, as `kit.zip/skills/pdf` does, and the folder in it.
pub(super) fn split_archive(path: &Path) -> Option<(&Path, &Path)> {
    let archive = path.ancestors().find(|above| above.is_file())?;
    Some((archive, path.strip_prefix(archive).ok()?))
}

fn is_repository(url: &Url, path: &Path) -> bool {
    url.fragment().is_some() || path.join(".git").exists() || path.join("HEAD").is_file()
}

fn names_file(path: &str) -> bool {
    file_ending(path).is_some()
}

/// The ending by which `name` is a file that can be installed.
pub(super) fn file_ending(name: &str) -> Option<&'static str> {
    archive::ending_of(name).or(name.to_ascii_lowercase().strip_suffix(".md").map(|_| ".md"))
}
