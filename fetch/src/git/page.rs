//! The addresses of a repository's web pages, as people copy them from GitHub or GitLab.

use amux_model::{GitSource, Result};
use percent_encoding::percent_decode_str;

use super::{Git, is_hash};
use crate::archive::ending_of;

const GITHUB: &str = "github.com";
const GITHUB_RAW: &str = "raw.githubusercontent.com";
/// The kinds of page that are recognised on any host, since GitHub Enterprise can have any name.
const ENTERPRISE_PAGES: [&str; 5] = ["tree", "blob", "commit", "pull", "releases"];

/// What a page of a repository shows.
#[derive(Debug, PartialEq, Eq)]
pub struct Page {
    /// The repository, ref and folder. The address does not show where a ref with a slash ends, so
    /// this has only its first part until [`Git::locate`] has asked the repository.
    pub source: GitSource,
    /// The address that downloads the file, if it is the page of one.
    pub download: Option<String>,
}

impl Page {
    /// Reads `typed`, unless it is a repository's own address, a release's download, or neither.
    pub fn parse(typed: &str) -> Option<Self> {
        let address = typed.trim().split(['#', '?']).next()?;
        let (scheme, rest) = address.split_once("://").unwrap_or(("https", address));
        let parts: Vec<_> = rest.split('/').filter(|part| !part.is_empty()).collect();
        let (authority, parts) = parts.split_first()?;
        let authority = authority.replace("www.github.com", GITHUB);
        let host = authority.rsplit('@').next()?;
        let is_address = address.contains("://") || [GITHUB, "gitlab.com"].contains(&host);
        if !matches!(scheme, "http" | "https") || !is_address {
            return None;
        }
        let (repository, kind, rest) = match (parts.iter().position(|part| *part == "-"), parts) {
            (_, [_, _, rest @ ..]) if host == GITHUB_RAW => (&parts[..2], "raw", rest),
            // Without a scheme, `github.com/owner/repo/sub/path` names a folder.
            (_, [_, _, kind, rest @ ..]) if host == GITHUB && address.contains("://") => {
                (&parts[..2], *kind, rest)
            }
            (Some(dash @ 2..), _) => (&parts[..dash], *parts.get(dash + 1)?, &parts[dash + 2..]),
            (_, [_, _, kind, rest @ ..])
                if ENTERPRISE_PAGES.contains(kind)
                    && (*kind != "releases" || rest.first() == Some(&"tag"))
                    && rest.last().is_some_and(|last| last.strip_suffix(".git").is_none()) =>
            {
                (&parts[..2], *kind, rest)
            }
            _ => return None,
        };
        let url = format!(
            "{scheme}://{}/{}",
            authority.replace(GITHUB_RAW, GITHUB),
            repository.join("/")
        );
        let download = match kind {
            "raw" => Some(typed.trim().to_owned()),
            "blob" => {
                let dash = if parts[repository.len()] == "-" { "/-" } else { "" };
                Some(format!("{url}{dash}/raw/{}", rest.join("/")))
            }
            _ => None,
        };
        let rest = percent_decode_str(&rest.join("/")).decode_utf8_lossy().into_owned();
        let (reference, path) = shown(kind, &rest.split('/').collect::<Vec<_>>())?;
        let some = |text: String| Some(text).filter(|text| !text.is_empty());
        let source = GitSource { url, reference: some(reference), path: some(path), commit: None };
        Some(Self { source, download })
    }
}

/// The ref and the folder that a page of `kind` shows. Either is empty for the default.
fn shown(kind: &str, rest: &[&str]) -> Option<(String, String)> {
    let whole = |reference: String| Some((reference, String::new()));
    let in_tree = |parts: &[&str]| {
        let (["refs", "heads" | "tags", parts @ ..] | parts) = parts;
        Some(((*parts.first()?).to_owned(), parts[1..].join("/")))
    };
    match (kind, rest) {
        ("archive" | "zipball" | "tarball" | "jobs", _)
        | ("releases", ["download", ..] | [_, "download" | "downloads", ..]) => None,
        ("blob" | "raw" | "blame" | "edit", [folder @ .., _])
        | ("tree", [folder @ .., "SKILL.md"]) => in_tree(package_folder(folder)),
        ("tree" | "commits", _) => in_tree(rest),
        ("commit", [hash, ..]) | ("pull", [_, "commits" | "changes", hash]) => {
            whole((*hash).to_owned())
        }
        ("pull", [number, ..]) => whole(format!("refs/pull/{number}/head")),
        ("merge_requests", [number, ..]) if !number.is_empty() => {
            whole(format!("refs/merge-requests/{number}/head"))
        }
        ("releases", ["latest"] | ["permalink", ..]) => whole(String::new()),
        ("releases", ["tag", tag @ ..] | tag) | ("tags", tag) => whole(tag.join("/")),
        // An npm tarball has `/-/` in its address too, and GitHub keeps attachments beside repositories.
        _ if [&kind].into_iter().chain(rest.last()).any(|name| ending_of(name).is_some()) => None,
        _ => whole(String::new()),
    }
}

/// The folder that a file in `folder` stands for. A manifest's is the one above its own.
fn package_folder<'a>(folder: &'a [&'a str]) -> &'a [&'a str] {
    match folder {
        [above @ .., ".github", "plugin"] | [above @ .., ".agents", "plugins"] => above,
        [above @ .., last] if last.starts_with('.') && last.ends_with("plugin") => above,
        _ => folder,
    }
}

impl Git {
    /// `source`, as read from `typed`, with what only the repository can tell about a copied
    /// address: where a ref with slashes ends, and whether `#word` is a heading of the readme.
    pub async fn locate(&self, typed: &str, source: GitSource) -> Result<GitSource> {
        let Some(reference) = source.reference.clone() else { return Ok(source) };
        match &source.path {
            Some(path) if Page::parse(typed).is_some_and(|page| page.source == source) => {
                if is_hash(&reference) && reference.len() >= 40 {
                    return Ok(source);
                }
                let whole = format!("{reference}/{path}/");
                let listed = self.refs(&source.url, &[format!("{reference}/*"), reference]).await?;
                let names = listed.lines().filter_map(|line| {
                    let name = line.split_once('\t')?.1;
                    name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/tags/"))
                });
                let splits = names
                    .filter_map(|name| Some((name, whole.strip_prefix(name)?.strip_prefix('/')?)));
                let Some((name, path)) = splits.max_by_key(|(name, _)| name.len()) else {
                    return Ok(source);
                };
                let path = path.strip_suffix('/').map(str::to_owned);
                Ok(GitSource { reference: Some(name.to_owned()), path, ..source })
            }
            None if typed.starts_with("http")
                && !typed.contains(".git#")
                && typed.contains('#') =>
            {
                let top = GitSource { reference: None, ..source.clone() };
                let is_anchor = !is_hash(&reference)
                    && self.head(&source).await.is_err()
                    && self.has_heading(&top, &reference).await;
                Ok(if is_anchor { top } else { source })
            }
            _ => Ok(source),
        }
    }

    /// Whether a heading of the readme has `anchor`. A mistyped ref must fail, and not stand for
    /// the default branch.
    async fn has_heading(&self, source: &GitSource, anchor: &str) -> bool {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let anchor = letters(&percent_decode_str(anchor).decode_utf8_lossy());
        let Ok(checkout) = self.checkout(source).await else { return false };
        let files = fs_err::read_dir(&checkout.root).into_iter().flatten().flatten();
        files
            .filter(|file| file.file_name().eq_ignore_ascii_case("README.md"))
            .filter(|file| file.file_type().is_ok_and(|kind| kind.is_file()))
            .filter_map(|file| fs_err::read_to_string(file.path()).ok())
            .any(|text| text.lines().any(|line| line.starts_with('#') && letters(line) == anchor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::parse_source;

    fn read(typed: &str) -> String {
        let GitSource { url, reference, path, .. } = parse_source(typed).unwrap();
        format!("{url} {}:{}", reference.unwrap_or_default(), path.unwrap_or_default())
    }

    #[test]
    fn each_page_of_github_names_its_ref_and_folder() {
        for (page, expected) in [
            ("#readme", ":"),
            ("?tab=readme-ov-file#getting-started", ":"),
            ("#v1", "v1:"),
            ("/issues/3#issuecomment-1", ":"),
            ("/releases", ":"),
            ("/tree/main/", "main:"),
            ("/tree/v1%2B2/my%20skills#usage", "v1+2:my skills"),
            ("/blob/main/skills/pdf/SKILL.md?plain=1#L3-L9", "main:skills/pdf"),
            ("/blob/main/README.md", "main:"),
            ("/blob/main/kit/.claude-plugin/plugin.json", "main:kit"),
            ("/raw/refs/heads/main/pdf/SKILL.md", "main:pdf"),
            ("/commit/0123abc#diff-1", "0123abc:"),
            ("/releases/tag/kit/v1", "kit/v1:"),
            ("/pull/7/files", "refs/pull/7/head:"),
            ("/pull/7/commits/0123abc", "0123abc:"),
        ] {
            let expected = format!("https://github.com/o/r {expected}");
            assert_eq!(read(&format!("https://github.com/o/r{page}")), expected, "{page}");
        }
        for typed in [
            "github.com/o/r/tree/main/pdf",
            "https://www.github.com/o/r/tree/main/pdf",
            "https://raw.githubusercontent.com/o/r/refs/heads/main/pdf/SKILL.md",
        ] {
            assert_eq!(read(typed), "https://github.com/o/r main:pdf");
        }
        assert_eq!(read("https://ghe.test/o/r/tree/main/pdf"), "https://ghe.test/o/r main:pdf");
    }

    #[test]
    fn an_archive_is_no_page() {
        for address in [
            "https://npm.test/@acme/kit/-/kit-1.0.0.tgz",
            "https://github.com/user-attachments/files/1/skill.zip",
        ] {
            assert_eq!(Page::parse(address), None);
        }
    }

    #[test]
    fn each_page_of_gitlab_names_its_ref_and_folder() {
        for (page, expected) in [
            ("", ":"),
            ("/-/tree/main/pdf?ref_type=heads", "main:pdf"),
            ("/-/blob/main/pdf/SKILL.md?ref_type=heads#L1", "main:pdf"),
            ("/-/tags/v1", "v1:"),
            ("/-/releases/v1", "v1:"),
            ("/-/commit/0123abc", "0123abc:"),
            ("/-/merge_requests", ":"),
            ("/-/merge_requests/7/diffs", "refs/merge-requests/7/head:"),
        ] {
            let expected = format!("https://host/g/sub/r {expected}");
            assert_eq!(read(&format!("https://host/g/sub/r{page}")), expected, "{page}");
        }
    }

    #[test]
    fn a_download_is_no_page_and_a_files_page_has_one() {
        for download in [
            "https://github.com/o/r/releases/download/v1/kit.zip",
            "https://github.com/o/r/releases/latest/download/kit.zip",
            "https://github.com/o/r/archive/refs/heads/main.zip",
            "https://host/g/r/-/archive/main/r-main.tar.gz",
        ] {
            assert_eq!(Page::parse(download), None);
        }
        let page = Page::parse("https://host/g/r/-/blob/main/kit.zip?ref_type=heads").unwrap();
        assert_eq!(page.download.unwrap(), "https://host/g/r/-/raw/main/kit.zip");
    }
}
