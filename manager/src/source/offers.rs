//! The plugins in a folder, a repository or an archive that the user names.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use amux_fetch::archive::relative_path;
use amux_fetch::git::{self, Checkout};
use amux_model::secret::redact_address;
use amux_model::{Error, ErrorKind, GitSource, MarketplaceEntry, Result, Source, nearest};
use amux_package::{Content, Discovery, Entry, Offer, Warning, discover_from, lone_skills};

use super::{Fetcher, Origin, Staged, staged};
use crate::host::Host;

/// How many names a message lists.
const MAX_NAMES: usize = 30;

/// A source of plugins, as the user gives it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Address<'a> {
    /// A folder, an archive, a git URL or `owner/repo`.
    pub typed: &'a str,
    /// A branch, tag or commit, over any in `typed`.
    pub reference: Option<&'a str>,
    /// A folder inside it, over any in `typed`.
    pub path: Option<&'a str>,
}

/// What a source offers. Its files stay for as long as this does.
#[derive(Debug)]
pub struct Offers {
    /// The plugins. There is at least one.
    pub all: Vec<Offer>,
    /// The entries and folders that were passed over.
    pub warnings: Vec<Warning>,
    /// Every skill in it, since each can be picked alone.
    skills: OnceLock<Vec<Offer>>,
    folder: PathBuf,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Folder,
    Repository { source: GitSource, _files: Checkout },
    Archive { origin: Origin, _files: Staged },
}

impl Offers {
    /// Fetches the source if it is not on this machine, and finds its plugins. It runs none of them.
    pub async fn open(fetcher: &Fetcher, address: Address<'_>) -> Result<Self> {
        let (host, downloader) = (&fetcher.host, fetcher.for_user());
        let inside = relative_path(address.path.unwrap_or_default())?;
        let (folder, place) = match fetcher.locate(address.typed, origin_of(host, address)?).await?
        {
            Origin::Path(path) if path.is_dir() => (path.join(inside), Place::Folder),
            Origin::Source(Source::Git(mut source)) => {
                source.reference = address.reference.map(str::to_owned).or(source.reference);
                source.path = address.path.map(str::to_owned).or(source.path);
                let files = downloader.git().checkout(&source).await?;
                (files.folder.clone(), Place::Repository { source, _files: files })
            }
            origin => {
                let origin = origin.inside(&inside.to_string_lossy());
                let files = downloader.stage(&origin, None).await?;
                (files.folder.clone(), Place::Archive { origin, _files: files })
            }
        };
        let shown = redact_address(address.typed);
        let checkout = match &place {
            Place::Repository { source, .. } => Some(source),
            Place::Folder | Place::Archive { .. } => None,
        };
        let Discovery { offers, warnings } = discover_from(&folder, checkout).map_err(|error| {
            let missing = checkout.map(|_| staged::left_out_by_git(&folder, &folder, true));
            staged::explain(error.context(shown), &missing.unwrap_or_default())
        })?;
        Ok(Self { all: offers, warnings, skills: OnceLock::new(), folder, place })
    }

    /// The one plugin that has `name` as a name, in any letter case, or as its path.
    pub fn named(&self, name: &str) -> Result<&Offer> {
        let is_at = |offer: &&Offer| offer.path() == Some(name.trim_start_matches("./"));
        let is_named = |offer: &&Offer| offer.names().any(|it| it.eq_ignore_ascii_case(name));
        let mut found: Vec<_> = self.all.iter().filter(is_named).collect();
        if found.len() != 1 && self.all.iter().any(|offer| is_at(&offer)) {
            found = self.all.iter().filter(is_at).collect();
        }
        if found.is_empty() {
            found = self.skills_named(name);
        }
        let skills = self.all.iter().filter_map(Offer::package).flat_map(|it| &it.skills);
        let names = self.all.iter().flat_map(Offer::names).chain(skills.map(|it| &*it.name));
        let kind = if found.is_empty() { ErrorKind::NotFound } else { ErrorKind::Ambiguous };
        Err(Error::validation(match (&found[..], nearest(name, names)) {
            ([only], _) => return Ok(only),
            ([], Some(near)) => format!("There is no plugin '{name}'; did you mean '{near}'?"),
            ([], None) => format!("There is no plugin '{name}', only {}", self.names()),
            ([first, others @ ..], _) if others.iter().all(|it| it.path() == first.path()) => {
                let names: Vec<_> = found.iter().map(|offer| offer.name.as_str()).collect();
                format!("'{name}' could mean {}; choose by name", names.join(" or "))
            }
            _ => {
                let paths: Vec<_> = found.iter().filter_map(|offer| offer.path()).collect();
                format!("'{name}' could mean {}; choose by path", paths.join(" or "))
            }
        })
        .with_kind(kind))
    }

    /// The skills that `name` could mean. Those of the plugins on offer go before any others.
    fn skills_named(&self, name: &str) -> Vec<&Offer> {
        let is_it = |skill: &&Offer| {
            let path = skill.path().unwrap_or_default();
            skill.name.eq_ignore_ascii_case(name)
                || Path::new(path).ends_with(name.trim_start_matches("./"))
        };
        let is_in_plugin = |skill: &&Offer| {
            let mut plugins = self.all.iter().filter_map(|it| it.path().zip(it.package()));
            let path = Path::new(skill.path().unwrap_or_default());
            plugins
                .any(|(top, it)| it.skills.iter().any(|it| Path::new(top).join(&it.path) == path))
        };
        let all = self.skills.get_or_init(|| lone_skills(&self.folder)).iter().filter(is_it);
        let (preferred, others): (Vec<_>, Vec<_>) = all.partition(is_in_plugin);
        if preferred.is_empty() { others } else { preferred }
    }

    /// The plugins' names, for a message.
    pub fn names(&self) -> String {
        let names: Vec<_> = self.all.iter().take(MAX_NAMES).map(|o| o.name.as_str()).collect();
        let more =
            if self.all.len() > MAX_NAMES { " and more, which `amux discover` shows" } else { "" };
        names.join(", ") + more
    }

    /// Where `offer` is installed from, and updated from later.
    pub fn origin(&self, offer: &Offer) -> Result<Origin> {
        let whole = match &self.place {
            Place::Repository { source, .. } => source.clone(),
            Place::Folder if offer.entry.is_some() => GitSource {
                url: self.folder.to_string_lossy().into_owned(),
                ..GitSource::default()
            },
            Place::Folder => {
                let folder = self.folder.join(offer.path().unwrap_or_default());
                return Ok(Origin::Path(folder.components().collect()));
            }
            Place::Archive { origin, .. } => match (&offer.content, origin.addresses().concat()) {
                (Content::Elsewhere(source), _) => return Ok(Origin::Source(source.clone())),
                (_, url) if offer.entry.is_some() && Origin::archive_at(&url).is_some() => {
                    GitSource { url, ..GitSource::default() }
                }
                (Content::Here { path, .. }, _) => return Ok(origin.inside(path)),
            },
        };
        let content = match &offer.content {
            Content::Elsewhere(source) => source.clone(),
            Content::Here { path, .. } => {
                let parts = whole.path.iter().chain([path]).filter(|part| !part.is_empty());
                let path = parts.cloned().reduce(|outer, inner| format!("{outer}/{inner}"));
                Source::Git(GitSource { path, ..whole.clone() })
            }
        };
        let Some(Entry { marketplace, manifest, plugin }) = offer.entry.clone() else {
            return Ok(Origin::Source(content));
        };
        Ok(Origin::Source(Source::Marketplace(MarketplaceEntry {
            plugin: plugin.name,
            marketplace,
            location: whole.url,
            branch: whole.reference,
            manifest,
            content: Box::new(content),
            components: plugin.components,
            fields: plugin.fields,
        })))
    }
}

/// A folder that exists wins over the `owner/repo` that it also reads as.
fn origin_of(host: &Host, address: Address) -> Result<Origin> {
    let Address { typed, reference, .. } = address;
    let path = host.resolve(Path::new(typed), &host.project);
    let explicit = match (path.is_dir(), reference) {
        (true, None) => Some(Origin::Path(path)),
        (true, Some(_)) if ![".git", "HEAD"].iter().any(|mark| path.join(mark).exists()) => {
            let why = "is not the top of a git repository, which `--ref` needs";
            return Err(Error::validation(format!("{typed} {why}")));
        }
        (true, Some(_)) => Some(Origin::Source(Source::Git(GitSource {
            url: path.to_string_lossy().into_owned(),
            ..GitSource::default()
        }))),
        _ if typed.contains('#') && !typed.contains("://") => None,
        _ => Origin::explicit(typed, Some(amux_model::Format::AgentPlugin), host)?,
    };
    explicit.map_or_else(|| Ok(Origin::Source(Source::Git(git::parse_source(typed)?))), Ok)
}
