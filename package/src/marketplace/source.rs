//! Where an entry's files are: every form of `source`, checked so that it is safe to follow.

use amux_model::{GitSource, NpmSpec, Source, is_unprintable};
use serde_json::Value;
use url::Url;

use crate::json::text;

/// Where the files of a marketplace's plugin are.
#[derive(Clone, Debug, PartialEq)]
pub enum PluginSource {
    /// A folder inside the marketplace, without `./` or `..`; empty for the root.
    Folder(String),
    /// A git repository, an npm package or an archive. Never a path on this machine.
    Remote(Source),
}

impl PluginSource {
    /// The error is the reason to skip the entry.
    pub(super) fn parse(source: &Value, plugin_root: &str) -> Result<Self, String> {
        if let Some(place) = text(source) {
            return Self::parse_string(&place, plugin_root);
        }
        let kind = text(&source["source"]).or_else(|| text(&source["type"]));
        let kind = kind.ok_or("it has no source")?.to_lowercase();
        let field = |name: &str| {
            text(&source[name]).ok_or_else(|| format!("its `{kind}` source has no `{name}`"))
        };
        Ok(match kind.as_str() {
            "local" => Self::Folder(contained(&field("path")?)?),
            "github" => Self::Remote(git(&field("repo")?, source)?),
            // Codex takes this for the marketplace's own repository.
            "url" if field("url")?.starts_with("./") => Self::Folder(contained(&format!(
                "{}/{}",
                field("url")?,
                field("path").unwrap_or_default()
            ))?),
            "url" | "git" | "git-subdir" => Self::Remote(git(&field("url")?, source)?),
            "npm" => Self::Remote(npm(&field("package")?, source)?),
            "archive" => Self::Remote(archive(&field("url")?, source)?),
            "command" => return Err("its source is a command, which amux never runs".to_owned()),
            _ => return Err(format!("its source is of the unknown kind `{kind}`")),
        })
    }

    fn parse_string(place: &str, plugin_root: &str) -> Result<Self, String> {
        if place.contains("://") || is_scp_address(place) {
            return git(place, &Value::Null).map(Self::Remote);
        }
        let folder = contained(place)?;
        let is_bare_name = !place.starts_with('.') && !folder.contains('/');
        if is_bare_name && !plugin_root.is_empty() {
            return contained(&format!("{plugin_root}/{folder}")).map(Self::Folder);
        }
        Ok(Self::Folder(folder))
    }
}

/// What `git clone` takes for a remote repository's URL, or for GitHub's `owner/repo`.
///
/// Anything else gives `None`: a local path, a transport that runs a command, an option.
pub fn repository_url(address: &str) -> Option<String> {
    if address.contains(|c: char| c.is_whitespace() || is_unprintable(c)) {
        return None;
    }
    if address.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_name(name)) {
        return Some(format!("https://github.com/{}.git", address.trim_end_matches(".git")));
    }
    let address = address.strip_prefix("git+").unwrap_or(address);
    let is_remote = |url: Url| {
        matches!(url.scheme(), "https" | "http" | "ssh" | "git")
            && address.contains("://")
            && !url.username().starts_with('-')
            && url.host_str().is_some_and(|host| !host.starts_with('-'))
    };
    (is_scp_address(address) || Url::parse(address).is_ok_and(is_remote)).then(|| address.into())
}

/// `path` without `.` and empty parts, if it cannot lead out of the folder that it starts in.
pub(super) fn contained(path: &str) -> Result<String, String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let is_plain = |part: &&str| {
        *part != ".."
            && !part.eq_ignore_ascii_case(".git")
            && !part.contains(|c| c == ':' || is_unprintable(c))
    };
    if path.starts_with(['/', '\\', '~']) || !parts.iter().all(is_plain) {
        return Err(format!("its path `{}` leads outside the repository", path.escape_debug()));
    }
    Ok(parts.join("/"))
}

fn git(address: &str, source: &Value) -> Result<Source, String> {
    let url = repository_url(address).ok_or("its source is not a remote git repository")?;
    let path = text(&source["path"]).map(|path| contained(&path)).transpose()?;
    let reference = text(&source["ref"]);
    let is_odd = |c: char| c.is_whitespace() || is_unprintable(c) || ":^~*?[\\".contains(c);
    if reference.as_ref().is_some_and(|name| name.starts_with(['-', '+']) || name.contains(is_odd))
    {
        return Err("its `ref` is not the name of a branch or tag".to_owned());
    }
    let commit = hash(source, "sha", &[40, 64])?;
    Ok(Source::Git(GitSource {
        url,
        path: path.filter(|path| !path.is_empty()),
        reference,
        commit,
    }))
}

fn npm(package: &str, source: &Value) -> Result<Source, String> {
    let spec = NpmSpec::parse(package).ok_or("its `package` is not the name of an npm package")?;
    let version = text(&source["version"]).or(spec.version.map(str::to_owned));
    // npm takes a path, a URL or another package in the place of a version.
    let is_elsewhere = |version: &String| version.starts_with('.') || version.contains([':', '/']);
    if version.as_ref().is_some_and(is_elsewhere) {
        return Err("its `version` is not a version, a range or a tag".to_owned());
    }
    let registry = text(&source["registry"]).map(|url| web_address(&url)).transpose()?;
    Ok(Source::Npm { package: spec.name.to_owned(), version, registry })
}

fn archive(url: &str, source: &Value) -> Result<Source, String> {
    let digest = hash(source, "sha256", &[64])?.map(|hex| format!("sha256:{hex}"));
    Ok(Source::Url { url: web_address(url)?, digest, files: Vec::new() })
}

/// A pin that cannot be read is a fault: ignoring it would install something unreviewed.
fn hash(source: &Value, field: &str, lengths: &[usize]) -> Result<Option<String>, String> {
    let is_whole =
        |hex: &String| lengths.contains(&hex.len()) && hex.chars().all(|c| c.is_ascii_hexdigit());
    match &source[field] {
        Value::Null => Ok(None),
        pin => match text(pin).filter(is_whole) {
            Some(hex) => Ok(Some(hex.to_ascii_lowercase())),
            None => Err(format!("its `{field}` is not a whole hash")),
        },
    }
}

fn web_address(address: &str) -> Result<String, String> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
    url.map(String::from).ok_or_else(|| "its source is not a web address".to_owned())
}

/// `git@host:path`.
fn is_scp_address(address: &str) -> bool {
    let login = address.split_once(':').and_then(|(login, _)| login.split_once('@'));
    login.is_some_and(|(user, host)| is_word(user) && is_word(host))
}

fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_name(word)
}

fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
