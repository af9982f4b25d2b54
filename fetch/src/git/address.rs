//! The ways to write where a repository is, and which of them a stranger may use.

use std::path::Path;

use amux_model::secret::redact_address;
use amux_model::{Error, GitSource, Result};
use url::Url;

use super::Page;

/// Where an address may lead, which depends on who supplied it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The user typed or configured it: folders and `file://` too.
    Anywhere,
    /// It is from a listing of the user's own registry: any host, but nothing on disk.
    Network,
    /// It is from a listing of a public registry: `https` or ssh, to a public host.
    Public,
}

/// What `git clone` takes for `address`: `owner/repo` is on GitHub, and all else stays as it is.
pub fn expand(address: &str) -> String {
    match shorthand(address) {
        Some((url, None)) => url,
        _ => address.to_owned(),
    }
}

/// Reads a source as people type it.
///
/// - `owner/repo[/sub/path][@ref]`
/// - `gitlab.com/group/repo[@ref]`
/// - any git address, with `#ref`, `#ref:sub/path` or `#:sub/path`
/// - a [`Page`] on GitHub or GitLab
pub fn parse_source(typed: &str) -> Result<GitSource> {
    let some = |text: &str| Some(text.trim_matches('/').to_owned()).filter(|t| !t.is_empty());
    let (address, fragment) = typed.trim().split_once('#').unwrap_or((typed.trim(), ""));
    let address = address.strip_prefix("git+").unwrap_or(address);
    // A query belongs to a web page, and git would show it to other processes.
    let (address, query) =
        address.split_once('?').filter(|_| address.contains("://")).unwrap_or((address, ""));
    let page = Page::parse(address);
    // On a web page, the fragment is a place in its text.
    let is_anchor = (page.is_some() && !fragment.contains(':'))
        || query.starts_with("tab=")
        || fragment == "readme";
    let fragment = if is_anchor { "" } else { fragment };
    let (before_ref, at_ref) = address.split_once('@').unwrap_or((address, ""));
    let mut source = if let Some(page) = page {
        page.source
    } else if let Some((url, path)) = shorthand(before_ref) {
        GitSource { url, path: path.and_then(some), reference: some(at_ref), commit: None }
    } else if address.contains("://") || scp_host(address).is_some() || Path::new(address).is_dir()
    {
        GitSource { url: address.to_owned(), ..GitSource::default() }
    } else {
        let typed = redact_address(typed);
        return Err(Error::validation(format!("'{typed}' is no folder, git URL or owner/repo")));
    };
    let (reference, path) = fragment.split_once(':').unwrap_or((fragment, ""));
    source.reference = some(reference).or(source.reference);
    source.path = some(path).or(source.path);
    Ok(source)
}

/// The name that `git clone` would give the folder.
pub(super) fn folder_name(url: &str) -> &str {
    let last = url.trim_end_matches('/').rsplit(['/', '\\', ':', '@']).next().unwrap_or_default();
    Some(last.trim_end_matches(".git")).filter(|name| is_word(name)).unwrap_or("repository")
}

/// `address` as git should get it, if it is within `reach`.
pub(super) async fn check(address: &str, reach: Reach, offline: bool) -> Result<String> {
    let url = expand(address);
    let refused = |why: &str| Error::validation(format!("{}: {why}", redact_address(&url)));
    let names_helper = url.split('/').next().is_some_and(|s| s.contains("::") && !s.contains('['));
    if url.starts_with('-') || names_helper || url.contains(char::is_control) {
        return Err(refused("this is not a git address"));
    }
    let remote = match scp_host(&url) {
        _ if url.starts_with("file://") => None,
        _ if url.contains("://") => Some(Url::parse(&url)),
        Some(host) => Some(Url::parse(&format!("ssh://{host}"))),
        None => None,
    };
    let Some(remote) = remote else {
        return match reach {
            Reach::Anywhere if url.starts_with("file://") => Ok(url),
            Reach::Anywhere => Ok(std::path::absolute(&url)?.to_string_lossy().into_owned()),
            _ => Err(refused("a listing may not name a repository on this machine")),
        };
    };
    let remote = remote.map_err(|cause| refused(&cause.to_string()))?;
    let host = remote.host_str().unwrap_or_default().trim_matches(['[', ']']);
    // git and the URL standard disagree on where a host ends when there is a backslash.
    let is_clear = !host.is_empty() && !host.starts_with('-') && !url.contains('\\');
    if !is_clear || !matches!(remote.scheme(), "https" | "http" | "ssh" | "git") {
        return Err(refused("this is not a git address"));
    }
    if offline {
        let shown = redact_address(&url);
        return Err(Error::plugin(format!("cannot fetch {shown} while offline")).recoverable());
    }
    if reach == Reach::Public {
        // Only a web address has its host read as an IP address or a domain.
        let as_web = Url::parse(&format!("https://{}", remote.host_str().unwrap_or_default()));
        let as_web = as_web.map_err(|cause| refused(&cause.to_string()))?;
        if !matches!(remote.scheme(), "https" | "ssh") || crate::is_private(&as_web).await {
            return Err(refused("a public listing may only name a public host, over https or ssh"));
        }
    }
    Ok(url)
}

/// The repository and the sub-path of `[github:]owner/repo[/sub/path]` or `gitlab.com/group/repo`.
fn shorthand(address: &str) -> Option<(String, Option<&str>)> {
    // GitLab's groups nest, so the whole path is the repository.
    if let Some(path) = address.strip_prefix("gitlab.com/").map(|it| it.trim_end_matches('/')) {
        let is_repository = path.contains('/') && path.split('/').all(is_word);
        return is_repository.then(|| (format!("https://gitlab.com/{path}"), None));
    }
    let address =
        address.strip_prefix("github:").or(address.strip_prefix("github.com/")).unwrap_or(address);
    let mut parts = address.splitn(3, '/');
    let (owner, repo) = (parts.next()?, parts.next()?.trim_end_matches(".git"));
    let is_owner = is_word(owner) && !owner.contains('.') && !owner.starts_with('-');
    (is_owner && is_word(repo))
        .then(|| (format!("https://github.com/{owner}/{repo}.git"), parts.next()))
}

/// The `user@host` of `user@host:path`. One letter before the colon is a Windows drive.
fn scp_host(address: &str) -> Option<&str> {
    Some(address.split_once(':')?.0).filter(|host| host.len() > 1 && !host.contains('/'))
}

fn is_word(text: &str) -> bool {
    !text.trim_matches('.').is_empty()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_read_as_people_type_them() {
        let github = "https://github.com/o/r.git";
        for (typed, url, reference, path) in [
            ("o/r", github, None, None),
            ("o/r/a/b@v1", github, Some("v1"), Some("a/b")),
            ("github:o/r#fix/it:a", github, Some("fix/it"), Some("a")),
            ("git@host:o/r.git#:a", "git@host:o/r.git", None, Some("a")),
            (
                "https://github.com/o/tree/tree/v1/a",
                "https://github.com/o/tree",
                Some("v1"),
                Some("a"),
            ),
            ("https://host/g/h/r/-/tree/v1", "https://host/g/h/r", Some("v1"), None),
        ] {
            let source = parse_source(typed).unwrap();
            let read = (source.url.as_str(), source.reference.as_deref(), source.path.as_deref());
            assert_eq!(read, (url, reference, path));
        }
        assert!(parse_source("./missing").is_err());
    }

    #[tokio::test]
    async fn an_address_stays_within_its_reach() {
        for (address, reach) in [
            ("--upload-pack=x", Reach::Anywhere),
            ("ext::sh -c x", Reach::Anywhere),
            ("ssh://-oProxyCommand=x/r", Reach::Anywhere),
            ("/srv/r", Reach::Network),
            ("../r", Reach::Network),
            ("file:///srv/r", Reach::Network),
            ("https://127.0.0.1/r", Reach::Public),
            ("git@127.0.0.1:r", Reach::Public),
        ] {
            assert!(check(address, reach, false).await.is_err(), "{address}");
        }
        assert!(check("http://127.0.0.1/r", Reach::Network, false).await.is_ok());
        let offline = check("https://token@127.0.0.1/r", Reach::Network, true).await.unwrap_err();
        assert_eq!(offline.message, "cannot fetch https://127.0.0.1/r while offline");
    }
}
