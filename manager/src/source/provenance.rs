//! An origin together with who named it, which decides how far its addresses are trusted.

use std::path::{Path, PathBuf};

use amux_config::Settings;
use amux_fetch::git::{self, Reach};
use amux_model::{Error, ErrorKind, Format, PluginRef, RepoUrl, Result};
use serde::{Deserialize, Serialize};
use url::Url;

use super::Origin;
use crate::files::real_path;
use crate::host::Host;

/// Where a plugin comes from, and on whose word.
#[derive(Clone, Debug, PartialEq)]
pub struct Provenance {
    /// What gets fetched.
    pub origin: Origin,
    /// The listing that names it, if one does.
    pub listed: Option<Listed>,
    /// Whether only the project's files name it. Those may be a stranger's, so its addresses must
    /// then be public.
    pub is_projects_word: bool,
}

/// The listing that an origin is taken from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    /// The configured registry that supplied the row.
    pub feed: String,
    /// The row.
    pub reference: PluginRef,
    /// The formats that it comes in.
    pub formats: Vec<Format>,
    /// Who publishes it, where that is known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub author: String,
}

impl Provenance {
    /// Of what the user has typed.
    pub fn typed(origin: Origin) -> Self {
        Self { origin, listed: None, is_projects_word: false }
    }

    /// What to give `install` for the same thing.
    pub fn id(&self) -> Option<String> {
        self.listed.as_ref().map(|listed| listed.reference.to_string()).or_else(|| self.origin.id())
    }

    /// Whether both are the same plugin, at whatever version.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let rows = self.listed.as_ref().zip(other.listed.as_ref());
        rows.is_some_and(|(ours, theirs)| ours.reference == theirs.reference)
            || self.origin.is_same_place(&other.origin)
    }

    /// Whether fetching it would read outside the project, or ask a private address.
    ///
    /// It is an error if it names the user's hidden folders, where logins and keys are. No project
    /// has a reason to, and a `--yes` in a script must not be enough for that.
    pub async fn leaves_project(&self, host: &Host) -> Result<bool> {
        let mut leaves = false;
        for address in self.origin.addresses() {
            leaves |= match local_path(&address) {
                Some(path) => {
                    let path = host.project.join(path);
                    let is_inside = host.is_really_in_project(&path);
                    if !is_inside && holds_users_secrets(&real_path(&path), host) {
                        let message = format!(
                            "The project names {address} as its source, where amux reads nothing for a project; to use it, install it by that path"
                        );
                        return Err(Error::plugin(message).with_kind(ErrorKind::Unsafe));
                    }
                    !is_inside || !matches!(self.origin, Origin::Path(_))
                }
                None => !is_public(&git::expand(&address)).await,
            };
        }
        Ok(leaves)
    }

    /// Where its addresses may lead: no closer to home than whoever wrote them.
    pub(super) async fn reach(&self, settings: &Settings) -> Reach {
        match &self.listed {
            _ if self.is_projects_word => Reach::Public,
            Some(listed) => {
                Reach::of_listing(settings, &listed.feed, &listed.reference.registry).await
            }
            None => Reach::Anywhere,
        }
    }
}

/// The file or folder that `address` is, unless it is somewhere else.
fn local_path(address: &str) -> Option<PathBuf> {
    match Url::parse(address) {
        Ok(url) if url.scheme() == "file" => Some(url.to_file_path().unwrap_or_default()),
        _ => RepoUrl::parse(address).is_none().then(|| address.into()),
    }
}

fn holds_users_secrets(path: &Path, host: &Host) -> bool {
    let home = real_path(&host.home);
    let first = path.strip_prefix(&home).ok().and_then(|inside| inside.iter().next());
    home.starts_with(path) || first.is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

async fn is_public(address: &str) -> bool {
    let is_encrypted = !address.starts_with("http:") && !address.starts_with("git:");
    let page = RepoUrl::parse(address).and_then(|url| Url::parse(&url.web_page()).ok());
    match page {
        Some(page) if is_encrypted => !amux_fetch::is_private(&page).await,
        _ => false,
    }
}
