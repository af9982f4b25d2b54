//! When two listings install the same thing.
//!
//! Only what gets installed counts. A shared display name, folder or repository link proves
//! nothing, since that is how impostors shadow real plugins. Versions and pinned commits do not
//! count either. Where the evidence is thin, rows stay apart: a wrong merge hides a plugin.

mod server;

pub(crate) use self::server::package_name;

use serde_json::Value;

use crate::{Format, GitSource, MarketplaceEntry, PluginListing, RepoUrl, Source};

impl PluginListing {
    /// A key that is equal for rows with the same artefact, kind and choice of components.
    pub fn artefact(&self) -> Option<String> {
        Some(format!("{} {}", self.kind()?, key(self.source.as_ref()?, &self.plugin_id)?))
    }

    /// What kind of thing it is, whatever is inside: a skill, a package, a server and so on.
    pub fn kind(&self) -> Option<Format> {
        let format = self.formats.iter().min()?;
        Format::ALL.iter().copied().find(|kind| kind.is_akin_to(*format))
    }
}

fn key(source: &Source, id: &str) -> Option<String> {
    Some(match source {
        Source::Npm { package, registry, .. } => format!("npm {package:?} {registry:?}"),
        Source::Git(git) => git_key(git),
        Source::Marketplace(entry) => key(&entry.content, id)? + &choice(entry),
        Source::Clawhub { site, item, id } => {
            format!("clawhub {:?} {item:?} {id:?}", site.trim_end_matches('/'))
        }
        Source::HermesSkill { identifier } => format!("hermes {identifier:?}"),
        Source::Extension { id } => format!("extension {:?}", id.to_lowercase()),
        Source::Mcp(server) => server::key(server, id)?,
        Source::Url { url, .. } => format!("url {url:?}"),
    })
}

fn git_key(git: &GitSource) -> String {
    // GitHub ignores letter case, and serves one repository over both transports.
    let repository = match RepoUrl::parse(&git.url) {
        Some(url) if url.host() == "github.com" => url.key(),
        _ => git.url.trim_end_matches('/').trim_end_matches(".git").to_owned(),
    };
    let folder = git.path.as_deref().unwrap_or_default().split('/');
    let folder: Vec<_> = folder.filter(|part| !matches!(*part, "" | ".")).collect();
    // Some repositories keep a different plugin on each branch.
    let branch = git.reference.as_deref().filter(|name| {
        let is_release = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        !is_release && !matches!(*name, "main" | "master" | "HEAD")
    });
    format!("git {repository:?} {folder:?} {branch:?}")
}

/// What an entry picks from its files or adds to them; empty if it takes them as they are.
fn choice(entry: &MarketplaceEntry) -> String {
    let is_paths = |value: &Value| {
        value.is_string() || value.as_array().is_some_and(|all| all.iter().all(Value::is_string))
    };
    let inline = entry.fields.iter().filter(|(_, value)| !is_paths(value));
    let mut parts: Vec<_> = inline.map(|(field, value)| format!(" {field:?}={value}")).collect();
    parts.extend(entry.components.iter().map(|path| format!(" {path:?}")));
    parts.sort();
    parts.concat()
}
