//! Brings a plugin's files here from wherever they are, once for a whole job.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use amux_fetch::git::{self, Checkouts, Git, Reach};
use amux_fetch::{Client, Memo, Patience, archive};
use amux_model::secret::MASK;
use amux_model::{Error, ErrorKind, GitSource, Result, Source};
use amux_package::{Marketplace, SkillFile, discover, has_manifest};
use url::Url;

use super::npm::{Documents, Npm};
use super::origin::{IN_DOWNLOAD, split_archive};
use super::{Origin, Provenance, Staged};
use crate::files;
use crate::host::Host;

/// The most that one download may be.
pub(super) const MAX_BYTES: u64 = 256 << 20;
/// The most files that a listing may name one by one.
const MAX_LISTED_FILES: usize = 1000;

/// The downloads of one job. Each source is fetched once, however many agents and plugins need it,
/// so a long-lived program makes a new one for each job.
pub struct Fetcher {
    pub(super) host: Host,
    client: Client,
    checkouts: Checkouts,
    downloads: Memo<Result<Arc<Staged>>>,
    documents: Documents,
    marketplaces: Memo<Result<Arc<FetchedMarketplace>>>,
}

/// A [`Fetcher`], for addresses of one degree of trust.
pub(crate) struct Downloader<'a> {
    fetcher: &'a Fetcher,
    pub client: Client,
    reach: Reach,
    /// Whether digests are checked.
    pub verifies: bool,
}

/// A marketplace's repository or folder as it is right now.
pub(crate) struct FetchedMarketplace {
    /// One for each dialect that it is written in.
    pub manifests: Vec<Marketplace>,
    pub root: PathBuf,
    pub commit: Option<String>,
}

impl Fetcher {
    /// One that has fetched nothing yet.
    pub fn new(host: &Host) -> Self {
        Self {
            host: host.clone(),
            client: Client::new(&host.settings).with_patience(Patience::DOWNLOAD),
            checkouts: Checkouts::default(),
            downloads: Memo::default(),
            documents: Memo::default(),
            marketplaces: Memo::default(),
        }
    }

    /// The repositories that it has fetched, for sharing with the rest of the job.
    pub fn checkouts(&self) -> &Checkouts {
        &self.checkouts
    }

    /// Announces an origin, so that the first fetch from its repository brings its folder too.
    pub fn expect(&self, origin: &Origin) {
        if let Some(Source::Git(source)) = origin.content() {
            self.checkouts.expect(source);
        }
    }

    /// `origin`, as read from `typed`, with what only its repository can tell about that address.
    pub async fn locate(&self, typed: &str, origin: Origin) -> Result<Origin> {
        let Origin::Source(Source::Git(source)) = origin else { return Ok(origin) };
        let git = self.for_user().git();
        let mut source = git.locate(typed, source).await?;
        if let Some(path) = source.path.clone().filter(|_| git::Page::parse(typed).is_some())
            && let Ok(checkout) = git.checkout(&source).await
            && is_only_a_part(&checkout.folder)
        {
            // The page shows a part of a skill or a plugin, such as its scripts.
            let top = git.checkout(&GitSource { path: None, ..source.clone() }).await?.root;
            let is_whole = |it: &&Path| {
                has_manifest(&top.join(it)) || SkillFile::find(&top.join(it)).is_some()
            };
            if let Some(whole) = Path::new(&path).ancestors().find(is_whole) {
                source.path = whole.to_str().filter(|it| !it.is_empty()).map(str::to_owned);
            }
        }
        Ok(Origin::Source(Source::Git(source)))
    }

    /// For what the user typed or configured.
    pub(super) fn for_user(&self) -> Downloader<'_> {
        Downloader {
            fetcher: self,
            client: self.client.clone(),
            reach: Reach::Anywhere,
            verifies: true,
        }
    }

    /// For the addresses of `provenance`, which are trusted as far as whoever named them.
    pub(crate) async fn downloader(&self, provenance: &Provenance) -> Result<Downloader<'_>> {
        let settings = &self.host.settings;
        let listed = provenance.listed.as_ref();
        let client = match listed.and_then(|listed| settings.registry(&listed.feed).ok()) {
            Some(registry) => self.client.for_registry(registry)?,
            None => self.client.clone(),
        };
        Ok(Downloader { client, reach: provenance.reach(settings).await, ..self.for_user() })
    }
}

impl Downloader<'_> {
    pub(super) fn host(&self) -> &Host {
        &self.fetcher.host
    }

    /// For an address that is in the user's own settings, whoever named the plugin.
    pub(crate) fn of_user(&self) -> Downloader<'_> {
        self.fetcher.for_user()
    }

    pub(crate) fn git(&self) -> Git {
        Git::new(&self.host().settings, self.reach).sharing(Some(self.fetcher.checkouts.clone()))
    }

    /// A client that may reach `address`, if whoever named it may name a private host.
    pub(super) fn client_for(&self, address: &str) -> Client {
        match Url::parse(address) {
            Ok(url) if self.reach != Reach::Public => self.client.trusting(&url),
            _ => self.client.clone(),
        }
    }

    pub(crate) fn npm(&self, package: &str, registry: Option<&str>) -> Result<Npm<'_>> {
        let client = self.client_for(registry.unwrap_or_default());
        Npm::new(self.host(), &client, &self.fetcher.documents, package, registry)
    }

    /// A copy of the files of `origin`, at `version` or else at the newest.
    pub(crate) async fn stage(&self, origin: &Origin, version: Option<&str>) -> Result<Staged> {
        match (origin, origin.content()) {
            (Origin::Path(path), _) => self.stage_path(path).await,
            (_, Some(Source::Git(source))) => self.stage_git(source).await,
            (Origin::Source(source), Some(content)) => {
                // A marketplace offers one version of each plugin.
                let version = version.filter(|_| source == content);
                let (content, inside) = split_download(content);
                let key = format!("{content:?} {version:?} {:?} {}", self.reach, self.verifies);
                let download =
                    Box::pin(async { self.download(&content, version).await.map(Arc::new) });
                self.fetcher.downloads.get(key, download).await?.duplicate(Path::new(inside))
            }
            _ => Err(Error::plugin(format!("{origin} is no folder or file that amux can read"))),
        }
    }

    /// The marketplace at a git address or in a folder.
    pub(crate) async fn marketplace(&self, location: &str) -> Result<Arc<FetchedMarketplace>> {
        let fetch = async {
            let (root, commit) = if let Some(folder) = self.folder_at(location) {
                (existing(folder)?.to_owned(), None)
            } else {
                let checkout = self.git().checkout(&git::parse_source(location)?).await?;
                (checkout.root, Some(checkout.commit))
            };
            let manifests = Marketplace::read_all(&root).flatten().collect();
            Ok(Arc::new(FetchedMarketplace { manifests, root, commit }))
        };
        self.fetcher.marketplaces.get(format!("{location} {:?}", self.reach), fetch).await
    }

    /// The folder of files on this machine that `address` is, if it may be one.
    pub(crate) fn folder_at<'p>(&self, address: &'p str) -> Option<&'p Path> {
        self.reach.folder_at(address)
    }

    pub(super) async fn stage_git(&self, source: &GitSource) -> Result<Staged> {
        // A marketplace in a folder need not be a repository.
        let is_plain = source.commit.is_none() && source.reference.is_none();
        let inside = archive::relative_path(source.path.as_deref().unwrap_or_default())?;
        let may_read = |it: &Origin| self.reach == Reach::Anywhere || it.content().is_some();
        if let Some(archive) = Origin::archive_at(&source.url).filter(|it| is_plain && may_read(it))
        {
            return Box::pin(self.stage(&archive.inside(&inside.to_string_lossy()), None)).await;
        }
        if let Some(root) = self.folder_at(&source.url).filter(|_| is_plain) {
            return self.stage_folder(existing(&root.join(inside))?, root).await;
        }
        let checkout = self.git().checkout(source).await?;
        Staged::of_commit(&checkout.folder, &checkout.root, checkout.commit.clone())
    }

    async fn stage_path(&self, path: &Path) -> Result<Staged> {
        match split_archive(path) {
            Some((file, inside)) if fs_err::metadata(file)?.len() <= MAX_BYTES => {
                let staged = Staged::of_bytes(&fs_err::read(file)?, &file.to_string_lossy())?;
                if file == path { Ok(staged) } else { staged.duplicate(inside) }
            }
            _ if existing(path)?.is_dir() => self.stage_folder(path, path).await,
            _ => {
                let (path, most) = (path.display(), MAX_BYTES >> 20);
                Err(Error::plugin(format!("{path} is no file, or is larger than {most} MiB")))
            }
        }
    }

    /// A copy of `folder`, whose links may lead within the repository around `root`, or else `root`.
    pub(crate) async fn stage_folder(&self, folder: &Path, root: &Path) -> Result<Staged> {
        let Some(top) = amux_package::repository_of(root) else {
            return Staged::copy_of(folder, root);
        };
        let mut entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten();
        let has_links = entries.any(|entry| entry.path_is_symlink());
        // Without git's word, no file outside the folder is known to be safe to copy.
        let tracked = if has_links { self.git().tracked_files(&top).await.ok() } else { None };
        Staged::of_working_tree(folder, &top, &tracked.unwrap_or_default())
    }

    pub(super) fn verify(&self, bytes: &[u8], digest: Option<&str>) -> Result<()> {
        digest.filter(|_| self.verifies).map_or(Ok(()), |it| archive::check_digest(bytes, it))
    }

    async fn download(&self, source: &Source, wanted: Option<&str>) -> Result<Staged> {
        match source {
            Source::Clawhub { site, item, id } => self.stage_clawhub(site, *item, id, wanted).await,
            Source::Npm { package, version, registry } => {
                let npm = self.npm(package, registry.as_deref())?;
                let release = npm.release(wanted.or(version.as_deref())).await?;
                let staged = Staged::of_bytes(&npm.tarball(&release).await?, package)?;
                Ok(Staged { version: Some(release.version), ..staged })
            }
            Source::Url { url, digest, files } => {
                self.stage_url(url, digest.as_deref(), files).await
            }
            _ => Err(Error::plugin(format!("{} has no files", Origin::Source(source.clone())))),
        }
    }

    async fn stage_url(
        &self,
        address: &str,
        digest: Option<&str>,
        more: &[String],
    ) -> Result<Staged> {
        let url = Url::parse(address).map_err(Error::validation)?;
        if address.contains(MASK) {
            let why = "amux keeps no secret of an address; install it again with the whole one";
            return Err(Error::plugin(format!("{address} cannot be fetched: {why}"))
                .with_kind(ErrorKind::NotFound));
        }
        let client = self.client_for(address);
        let bytes = client.get(&url).limit(MAX_BYTES).send().await?.required()?.body;
        self.verify(&bytes, digest)?;
        let mut staged = Staged::of_bytes(&bytes, url.path())?;
        if more.len() > MAX_LISTED_FILES {
            return Err(Error::plugin(format!("The skill has more than {MAX_LISTED_FILES} files")));
        }
        let mut room = MAX_BYTES;
        for name in more.iter().filter(|name| !name.eq_ignore_ascii_case("SKILL.md")) {
            let file = staged.folder.join(archive::relative_path(name)?);
            let mut address = url.clone();
            if let Ok(mut segments) = address.path_segments_mut() {
                segments.pop().extend(name.split('/'));
            }
            let bytes = client.get(address).limit(room).send().await?.required()?.body;
            room = room.saturating_sub(bytes.len() as u64);
            fs_err::create_dir_all(file.parent().unwrap_or(&staged.folder))?;
            fs_err::write(file, bytes)?;
            staged.is_one_file = false;
        }
        Ok(staged)
    }
}

/// Whether `folder` has files, but nothing that any agent could install. Code for one agent has a
/// manifest that only its adapter reads.
fn is_only_a_part(folder: &Path) -> bool {
    let has_code = ["package.json", "plugin.yaml"].iter().any(|name| folder.join(name).exists());
    !has_code && !files::children(folder).is_empty() && discover(folder).is_err()
}

/// The download that `source` is or is in, and the folder in that.
fn split_download(source: &Source) -> (Source, &str) {
    match source {
        Source::Url { url, digest, .. } if let Some((url, path)) = url.split_once(IN_DOWNLOAD) => {
            (Source::Url { url: url.to_owned(), digest: digest.clone(), files: Vec::new() }, path)
        }
        _ => (source.clone(), ""),
    }
}

fn existing(path: &Path) -> Result<&Path> {
    let missing = || {
        Error::plugin(format!("{} does not exist", path.display())).with_kind(ErrorKind::NotFound)
    };
    Some(path).filter(|path| path.exists()).ok_or_else(missing)
}
