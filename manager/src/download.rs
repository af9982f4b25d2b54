//! Brings a plugin's files into a temporary folder, from wherever they are.

use std::path::{Path, PathBuf};

use amux_fetch::git::{Git, Reach};
use amux_fetch::{Client, Patience, archive};
use amux_model::{Error, GitSource, Result, Source};
use amux_package::copy_contained;
use tempfile::TempDir;
use url::Url;

use crate::npm::Npm;
use crate::{Host, Listed, Origin, files};

/// The most that one download may be.
pub(crate) const MAX_BYTES: u64 = 256 << 20;
/// The most files that a listing may name one by one.
const MAX_LISTED_FILES: usize = 1000;

/// A private copy of a plugin's files, without links. It goes when this is dropped.
#[derive(Debug)]
pub(crate) struct Staged {
    pub folder: PathBuf,
    /// The version that its registry gives it.
    pub version: Option<String>,
    /// Whether it came as one file, not as a folder or an archive.
    pub is_one_file: bool,
    pub warnings: Vec<String>,
    pub temporary: TempDir,
}

/// Fetches from addresses of one degree of trust.
pub(crate) struct Downloader<'a> {
    pub host: &'a Host,
    pub client: Client,
    pub reach: Reach,
    /// Whether digests are checked.
    pub verifies: bool,
}

impl<'a> Downloader<'a> {
    /// For what `listed` names, or else for what the user typed.
    pub(crate) async fn new(host: &'a Host, listed: Option<&Listed>) -> Result<Self> {
        let mut client = Client::new(&host.settings).with_patience(Patience::INTERACTIVE);
        let mut reach = Reach::Anywhere;
        if let Some(listed) = listed {
            reach = listed.reach(&host.settings).await;
            if let Ok(feed) = host.settings.registry(&listed.feed) {
                client = client.for_registry(feed)?;
            }
        }
        Ok(Self { host, client, reach, verifies: true })
    }

    pub(crate) fn git(&self) -> Git {
        Git::new(&self.host.settings, self.reach)
    }

    /// A client that may reach `address`, if whoever named it may name a private host.
    pub(crate) fn client_for(&self, address: &str) -> Client {
        match Url::parse(address) {
            Ok(url) if self.reach != Reach::Public => self.client.trusting(&url),
            _ => self.client.clone(),
        }
    }

    pub(crate) fn npm(&self, package: &str, registry: Option<&str>) -> Result<Npm> {
        Npm::new(self.host, &self.client_for(registry.unwrap_or_default()), package, registry)
    }

    /// The files of `origin`, at `version` or else at the newest.
    pub(crate) async fn stage(&self, origin: &Origin, version: Option<&str>) -> Result<Staged> {
        match origin {
            Origin::Path(path) if path.is_dir() => Staged::copy_of(path, path),
            Origin::Path(path) if path.is_file() => {
                if fs_err::metadata(path)?.len() > MAX_BYTES {
                    let most = MAX_BYTES >> 20;
                    return Err(Error::plugin(format!("{origin} is larger than {most} MiB")));
                }
                Staged::of_bytes(&fs_err::read(path)?, &path.to_string_lossy())
            }
            Origin::Source(source) => self.stage_source(source, version).await,
            _ => Err(Error::plugin(format!("{origin} is no folder or file that amux can read"))),
        }
    }

    async fn stage_source(&self, source: &Source, wanted: Option<&str>) -> Result<Staged> {
        match source {
            Source::Git(git) => self.stage_git(git).await,
            Source::Marketplace(entry) => Box::pin(self.stage_source(&entry.content, None)).await,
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

    pub(crate) async fn stage_git(&self, source: &GitSource) -> Result<Staged> {
        // A marketplace in a folder need not be a repository.
        let is_plain = source.commit.is_none() && source.reference.is_none();
        if let Some(root) = self.folder_at(&source.url).filter(|_| is_plain) {
            let inside = archive::relative_path(source.path.as_deref().unwrap_or_default())?;
            return Staged::copy_of(&root.join(inside), root);
        }
        let checkout = self.git().checkout(source).await?;
        Staged::copy_of(&checkout.folder, &checkout.root)
    }

    /// The folder of files on this machine that `address` is, if it may be one.
    pub(crate) fn folder_at<'p>(&self, address: &'p str) -> Option<&'p Path> {
        let folder = Path::new(address);
        let is_bare_repository = folder.join("HEAD").exists();
        (self.reach == Reach::Anywhere && folder.is_absolute() && !is_bare_repository)
            .then_some(folder)
    }

    async fn stage_url(
        &self,
        address: &str,
        digest: Option<&str>,
        more: &[String],
    ) -> Result<Staged> {
        let url = Url::parse(address).map_err(Error::validation)?;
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

    pub(crate) fn verify(&self, bytes: &[u8], digest: Option<&str>) -> Result<()> {
        digest
            .filter(|_| self.verifies)
            .map_or(Ok(()), |digest| archive::check_digest(bytes, digest))
    }
}

impl Staged {
    /// An empty folder. A plugin without a manifest is named after its folder.
    fn named(name: &str) -> Result<Self> {
        let temporary = tempfile::Builder::new().prefix("amux-").tempdir()?;
        let name = files::plain_name(name).unwrap_or_else(|_| "plugin".to_owned());
        let folder = temporary.path().join(name);
        fs_err::create_dir(&folder)?;
        Ok(Self { folder, version: None, is_one_file: false, warnings: Vec::new(), temporary })
    }

    pub(crate) fn copy_of(folder: &Path, boundary: &Path) -> Result<Self> {
        let mut staged = Self::named(&files::name_of(folder))?;
        staged.warnings = copy_contained(folder, boundary, &staged.folder)?;
        Ok(staged)
    }

    /// An archive's content, or a folder that has `bytes` as its `SKILL.md`.
    pub(crate) fn of_bytes(bytes: &[u8], path: &str) -> Result<Self> {
        let is_markdown = Path::new(path).extension().is_some_and(|e| e.eq_ignore_ascii_case("md"));
        let mut names = path.rsplit(['/', '\\']);
        let name = names.find(|name| !name.eq_ignore_ascii_case("SKILL.md")).unwrap_or_default();
        let name =
            crate::origin::FILE_ENDINGS.iter().fold(name, |name, end| name.trim_end_matches(end));
        let mut staged = Self::named(name)?;
        if archive::is_archive(bytes) {
            let unpacked = staged.temporary.path().join(".unpacked");
            let content = archive::unpack(bytes, &unpacked)?;
            staged.warnings = copy_contained(&content, &content, &staged.folder)?;
            return Ok(staged);
        }
        let text = str::from_utf8(bytes).unwrap_or_default().trim_start_matches('\u{feff}').trim();
        let is_page = ["<!doctype", "<html"]
            .iter()
            .any(|tag| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)));
        if text.is_empty() || is_page || !(is_markdown || text.starts_with("---")) {
            return Err(Error::plugin(format!("{path} is neither a skill's text nor an archive")));
        }
        fs_err::write(staged.folder.join("SKILL.md"), bytes)?;
        Ok(Self { is_one_file: true, ..staged })
    }
}
