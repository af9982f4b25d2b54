//! Downloads skills and plugins from ClawHub, and checks them against the digests that it offers.

use amux_fetch::{Client, Reply, Request, archive};
use amux_model::{ClawhubItem, Error, ErrorKind, Result, Source};
use nodejs_semver::{Range, Version};
use serde_json::Value;
use url::Url;

use super::fetcher::{Downloader, MAX_BYTES};
use super::{Staged, versioned};
use crate::document::items;

/// One skill or plugin on one site.
struct Item<'a> {
    client: Client,
    site: Url,
    is_skill: bool,
    name: &'a str,
    owner: Option<&'a str>,
}

impl Downloader<'_> {
    pub(super) async fn stage_clawhub(
        &self,
        site: &str,
        kind: ClawhubItem,
        id: &str,
        wanted: Option<&str>,
    ) -> Result<Staged> {
        let is_skill = kind == ClawhubItem::Skill;
        let owned = id.strip_prefix('@').and_then(|id| id.split_once('/')).filter(|_| is_skill);
        let item = Item {
            client: self.client_for(site),
            site: Url::parse(site).map_err(Error::validation)?,
            is_skill,
            name: owned.map_or(id, |(_, slug)| slug),
            owner: owned.map(|(owner, _)| owner),
        };
        let version = item.version(wanted).await?;
        item.ensure_not_blocked(version.as_deref()).await?;
        let release = match &version {
            Some(version) => item.release(version).await?,
            None => Value::Null,
        };
        let packed = Some(&release["artifact"]).filter(|artifact| artifact["kind"] == "npm-pack");
        let at_version =
            |get: Request| version.iter().fold(get, |get, it| get.query("version", it));
        let request = match (&version, packed) {
            _ if is_skill => at_version(item.get(&["download"]).query("slug", item.name)),
            (Some(version), Some(_)) => item.about(&["versions", version, "artifact", "download"]),
            _ => at_version(item.about(&["download"])),
        };
        let reply = item.send(request.limit(MAX_BYTES)).await?;
        let bytes = match wanted.filter(|_| reply.is_missing()) {
            Some(wanted) => return Err(item.no_version(wanted).with_kind(ErrorKind::NotFound)),
            None => reply.required()?.body,
        };
        let digest = packed.map_or(&release["sha256hash"], |artifact| &artifact["sha256"]);
        self.verify(&bytes, digest.as_str().filter(|_| !is_skill))?;
        let staged = match serde_json::from_slice(&bytes) {
            Ok(pointer) => self.stage_pointer(&pointer).await?,
            Err(_) => Staged::of_bytes(&bytes, item.name)?,
        };
        // A skill's archive is made for each download, so its digests are those of its files.
        for file in items(&release["files"]).filter(|_| is_skill || digest.is_null()) {
            let (Some(name), Some(digest)) = (file["path"].as_str(), file["sha256"].as_str())
            else {
                continue;
            };
            let bytes = fs_err::read(staged.folder.join(archive::relative_path(name)?));
            self.verify(&bytes.unwrap_or_default(), Some(digest)).map_err(|e| e.context(name))?;
        }
        Ok(Staged { version, ..staged })
    }

    /// A skill that is kept on GitHub downloads as the name of its commit.
    async fn stage_pointer(&self, pointer: &Value) -> Result<Staged> {
        let source = amux_package::clawhub_pointer(pointer)?;
        let staged = self.stage_git(&source).await?;
        Ok(Staged { pointed_to: Some(Source::Git(source).into()), ..staged })
    }
}

impl Item<'_> {
    /// The version to download. A skill that is kept on GitHub has none.
    async fn version(&self, wanted: Option<&str>) -> Result<Option<String>> {
        let found = match wanted.filter(|wanted| *wanted != "latest") {
            Some(exact) if Version::parse(exact).is_ok() => Some(exact.to_owned()),
            Some(range) => {
                let range = Range::parse(range).map_err(Error::validation)?;
                let page = self.must_have(self.about(&["versions"]).query("limit", 100)).await?;
                let all = items(&page["items"]).filter_map(|item| item["version"].as_str());
                let all: Vec<_> = all.filter_map(|version| Version::parse(version).ok()).collect();
                range.max_satisfying(&all).map(ToString::to_string)
            }
            None => {
                let about = self.must_have(self.about(&[])).await?;
                let latest = about["latestVersion"]["version"].as_str();
                latest.or(about["package"]["latestVersion"].as_str()).map(str::to_owned)
            }
        };
        match (found, wanted.unwrap_or("latest")) {
            (None, "latest") if self.is_skill => Ok(None),
            (None, wanted) => Err(self.no_version(wanted)),
            (found, _) => Ok(found),
        }
    }

    /// ClawHub blocks a skill as a whole, and a plugin by version. That need not be the version
    /// that the index knows.
    async fn ensure_not_blocked(&self, version: Option<&str>) -> Result<()> {
        let path: &[&str] = match version {
            Some(version) if !self.is_skill => &["versions", version, "security"],
            _ => &[],
        };
        let about = self.about(path).json::<Value>().await?.unwrap_or_default();
        let flags =
            [&about["moderation"]["isMalwareBlocked"], &about["trust"]["blockedFromDownload"]];
        if flags.iter().any(|flag| **flag == true) {
            let message = format!("ClawHub has blocked {}", versioned(self.name, version));
            return Err(Error::plugin(message).with_kind(ErrorKind::Blocked));
        }
        Ok(())
    }

    /// What ClawHub says of one version.
    async fn release(&self, version: &str) -> Result<Value> {
        let reply = self.send(self.about(&["versions", version])).await?.found();
        Ok(reply.map(|it| it.json::<Value>()).transpose()?.unwrap_or_default()["version"].take())
    }

    fn no_version(&self, wanted: &str) -> Error {
        Error::plugin(format!("'{}' has no version '{wanted}'", self.name))
    }

    /// The JSON that `request` asks for. A skill that is blocked as malware answers 404 like one
    /// that is deleted, and only its scan tells them apart.
    async fn must_have(&self, request: Request) -> Result<Value> {
        let reply = self.send(request).await?;
        if reply.is_missing() && self.is_skill {
            self.send(self.about(&["scan"])).await?;
        }
        reply.required()?.json()
    }

    async fn send(&self, request: Request) -> Result<Reply> {
        let reply = request.accept(&[403]).send().await?;
        match reply.block_reason()? {
            Some(reason) => {
                Err(Error::plugin(format!("ClawHub has blocked {}: {reason}", self.name))
                    .with_kind(ErrorKind::Blocked))
            }
            None => Ok(reply),
        }
    }

    fn about(&self, path: &[&str]) -> Request {
        self.get(&[&[if self.is_skill { "skills" } else { "packages" }, self.name], path].concat())
    }

    fn get(&self, path: &[&str]) -> Request {
        let mut url = self.site.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["api", "v1"]).extend(path);
        }
        self.owner.iter().fold(self.client.get(url), |get, owner| get.query("ownerHandle", owner))
    }
}
