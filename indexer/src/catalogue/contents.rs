//! Fetches a listing's files, only to read what they will run.

use std::path::Path;
use std::time::Duration;

use amux_fetch::archive::{self, relative_path};
use amux_fetch::git::{Reach, expand};
use amux_fetch::{Client, Request};
use amux_model::{
    Behaviour, ClawhubItem, Error, ErrorCode, GitSource, MarketplaceEntry, PluginListing, RepoUrl,
    Result, Source,
};
use amux_package::behaviour::{of_file_names, of_folder};
use amux_package::{clawhub_pointer, copy_contained, find_named_skill};
use serde_json::Value;
use url::Url;

use crate::Origin;
use crate::crawler::under;

const MAX_DOWNLOAD_BYTES: u64 = 16 << 20;
/// Less than a laptop waits for its server, which does this for it.
const LONGEST_WAIT: Duration = Duration::from_secs(12);

struct Reader<'a> {
    origin: &'a Origin,
    reach: Reach,
    entry: Option<&'a MarketplaceEntry>,
}

/// What the files of `listing` do. It reaches no further for them than an install would.
pub(super) async fn read(origin: &Origin, listing: &PluginListing) -> Result<Behaviour> {
    let Some(source) = &listing.source else { return Ok(Behaviour::default()) };
    let reader = Reader {
        origin,
        reach: Reach::of_listing(&origin.settings, &origin.registry.name, &listing.registry).await,
        entry: if let Source::Marketplace(entry) = source { Some(entry) } else { None },
    };
    let limit = LONGEST_WAIT.mul_f64(origin.settings.timeout_factor);
    let late = |_| Error::new(ErrorCode::Timeout, "its files did not come in time");
    tokio::time::timeout(limit, reader.source(source.content())).await.map_err(late)?
}

impl Reader<'_> {
    async fn source(&self, source: &Source) -> Result<Behaviour> {
        match source {
            Source::Git(git) => self.git(git).await,
            Source::Url { url, digest, files } => self.url(url, digest.as_deref(), files).await,
            Source::Clawhub { site, item, id } => self.clawhub(site, *item, id).await,
            _ if let Some((repository, name)) = source.named_skill() => {
                let files = self.origin.git(self.reach).checkout(&repository).await?;
                let folder = find_named_skill(&files.root, name)
                    .map_err(|it| it.context(&repository.url))?;
                self.copied(&files.root.join(folder), &files.root)
            }
            _ => Ok(Behaviour::unknown(format_args!("only an install fetches {source}"))),
        }
    }

    async fn git(&self, source: &GitSource) -> Result<Behaviour> {
        // A marketplace in a folder need not be a repository.
        let is_plain = source.commit.is_none() && source.reference.is_none();
        if let Some(top) = self.reach.folder_at(&source.url).filter(|_| is_plain) {
            let inside = relative_path(source.path.as_deref().unwrap_or_default())?;
            return self.copied(&top.join(inside), top);
        }
        // A marketplace's token is for its own repository alone.
        let registry = &self.origin.registry;
        let own = registry.url.as_deref().map(|url| RepoUrl::key_of(&expand(url)));
        let token =
            if own == Some(RepoUrl::key_of(&source.url)) { registry.token()? } else { None };
        let files = self.origin.git(self.reach).with_token(token).checkout(source).await?;
        self.copied(&files.folder, &files.root)
    }

    /// Reads a copy such as an install makes, which has what links lead to inside `root` and no more.
    fn copied(&self, folder: &Path, root: &Path) -> Result<Behaviour> {
        let temporary = tempfile::Builder::new().prefix("amux-read-").tempdir()?;
        let copy = temporary.path().join(folder.file_name().unwrap_or("plugin".as_ref()));
        copy_contained(folder, root, &copy)?;
        Ok(of_folder(&copy, self.entry))
    }

    async fn url(&self, address: &str, digest: Option<&str>, more: &[String]) -> Result<Behaviour> {
        let url = Url::parse(address).map_err(Error::validation)?;
        let bytes = download(self.client_for(&url).get(&url)).await?;
        digest.map_or(Ok(()), |digest| archive::check_digest(&bytes, digest))?;
        let mut behaviour = self.unpacked(&bytes)?;
        behaviour.add(of_file_names(more).into());
        Ok(behaviour)
    }

    async fn clawhub(&self, site: &str, item: ClawhubItem, id: &str) -> Result<Behaviour> {
        let site = Url::parse(site).map_err(Error::validation)?;
        let get = |route: &[&str]| {
            Ok::<_, Error>(
                self.client_for(&site).get(under(&site, &[&["api", "v1"], route].concat())?),
            )
        };
        let request = match (item, id.strip_prefix('@').and_then(|id| id.split_once('/'))) {
            (ClawhubItem::Plugin, _) => get(&["packages", id, "download"])?,
            (_, Some((owner, slug))) => {
                get(&["download"])?.query("slug", slug).query("ownerHandle", owner)
            }
            (_, None) => get(&["download"])?.query("slug", id),
        };
        let bytes = download(request).await?;
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(pointer) => self.git(&clawhub_pointer(&pointer)?).await,
            Err(_) => self.unpacked(&bytes),
        }
    }

    /// `bytes` are an archive, or else a skill's text.
    fn unpacked(&self, bytes: &[u8]) -> Result<Behaviour> {
        let temporary = tempfile::Builder::new().prefix("amux-read-").tempdir()?;
        let folder = temporary.path().join("skill");
        if archive::is_archive(bytes) {
            return Ok(of_folder(&archive::unpack(bytes, &folder)?, self.entry));
        }
        // A page that asks for a login is no skill that runs nothing.
        if amux_model::decode(bytes).trim_start().chars().next().is_none_or(|first| first == '<') {
            return Err(Error::plugin("its download is neither a skill's text nor an archive"));
        }
        fs_err::create_dir(&folder)?;
        fs_err::write(folder.join("SKILL.md"), bytes)?;
        Ok(of_folder(&folder, self.entry))
    }

    fn client_for(&self, url: &Url) -> Client {
        let client = &self.origin.client;
        if self.reach == Reach::Public { client.clone() } else { client.trusting(url) }
    }
}

async fn download(request: Request) -> Result<Vec<u8>> {
    Ok(request.limit(MAX_DOWNLOAD_BYTES).send().await?.required()?.body)
}
