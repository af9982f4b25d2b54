//! Downloads skills and plugins from ClawHub, and checks them against the digests that it offers.

use amux_fetch::{Client, Request, archive};
use amux_model::{ClawhubItem, Error, ErrorKind, GitSource, Result};
use nodejs_semver::{Range, Version};
use serde_json::Value;
use url::Url;

use super::Staged;
use super::fetcher::{Downloader, MAX_BYTES};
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
        item.refuse_if_blocked(&version).await?;
        let release =
            item.about(&["versions", &version]).json::<Value>().await?.unwrap_or_default();
        let release = &release["version"];
        let packed = Some(&release["artifact"]).filter(|artifact| artifact["kind"] == "npm-pack");
        let request = match packed {
            _ if is_skill => {
                item.get(&["download"]).query("slug", item.name).query("version", &version)
            }
            Some(_) => item.about(&["versions", &version, "artifact", "download"]),
            None => item.about(&["download"]).query("version", &version),
        };
        let bytes = request.limit(MAX_BYTES).send().await?.required()?.body;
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
        Ok(Staged { version: Some(version), ..staged })
    }

    /// A skill that is kept on GitHub downloads as the name of its commit.
    async fn stage_pointer(&self, pointer: &Value) -> Result<Staged> {
        let url = pointer["repo"].as_str().and_then(amux_package::repository_url);
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (Some(url), commit @ Some(_)) = (url, text(&pointer["commit"])) else {
            return Err(Error::plugin("ClawHub answered with neither an archive nor a commit"));
        };
        self.stage_git(&GitSource { url, path: text(&pointer["path"]), reference: None, commit })
            .await
    }
}

impl Item<'_> {
    async fn version(&self, wanted: Option<&str>) -> Result<String> {
        let found = match wanted.filter(|wanted| *wanted != "latest") {
            Some(exact) if Version::parse(exact).is_ok() => Some(exact.to_owned()),
            Some(range) => {
                let range = Range::parse(range).map_err(Error::validation)?;
                let page: Value =
                    self.about(&["versions"]).query("limit", 100).expect_json().await?;
                let all = items(&page["items"]).filter_map(|item| item["version"].as_str());
                let all: Vec<_> = all.filter_map(|version| Version::parse(version).ok()).collect();
                range.max_satisfying(&all).map(ToString::to_string)
            }
            None => {
                let about: Value = self.about(&[]).expect_json().await?;
                let latest = about["latestVersion"]["version"].as_str();
                latest.or(about["package"]["latestVersion"].as_str()).map(str::to_owned)
            }
        };
        found.ok_or_else(|| {
            Error::plugin(format!(
                "'{}' has no version '{}'",
                self.name,
                wanted.unwrap_or("latest")
            ))
        })
    }

    /// A verdict is on one version, which need not be the one that the index knows.
    async fn refuse_if_blocked(&self, version: &str) -> Result<()> {
        let path: &[&str] = if self.is_skill { &[] } else { &["versions", version, "security"] };
        let about = self.about(path).json::<Value>().await?.unwrap_or_default();
        let flags =
            [&about["moderation"]["isMalwareBlocked"], &about["trust"]["blockedFromDownload"]];
        if flags.iter().any(|flag| **flag == true) {
            return Err(Error::plugin(format!("ClawHub has blocked {}@{version}", self.name))
                .with_kind(ErrorKind::Blocked));
        }
        Ok(())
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
