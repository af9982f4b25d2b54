//! Finds the archive that a Gemini extension publishes in its GitHub releases.

use std::env::consts::{ARCH, OS};

use amux_model::{GitSource, RepoUrl, Result, Source};
use amux_package::Package;
use serde::Deserialize;
use url::Url;

use super::{Downloader, Origin, Staged};

const MANIFEST: &str = "gemini-extension.json";
const PLATFORMS: [&str; 3] = ["darwin", "linux", "win32"];

#[derive(Deserialize)]
struct Release {
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    browser_download_url: String,
    digest: Option<String>,
}

impl Staged {
    /// Whether it is a Gemini extension that lacks a server's program.
    pub(crate) fn is_unbuilt(&self) -> bool {
        let lacks_program =
            |it: Package| it.servers.iter().any(|server| server.check_program(&it.root).is_err());
        self.folder.join(MANIFEST).is_file() && Package::load(&self.folder).is_ok_and(lacks_program)
    }
}

impl Downloader<'_> {
    /// The release of `source`, if it has one for this platform.
    pub(crate) async fn built_release(&self, source: &GitSource) -> Result<Option<Staged>> {
        let Some(address) = release_address(source) else { return Ok(None) };
        let release = self.client_for(address.as_str()).get(&address).json::<Release>().await?;
        let Some(asset) = release.as_ref().and_then(|it| asset_for(&it.assets, OS, ARCH)) else {
            return Ok(None);
        };
        let (url, digest) = (asset.browser_download_url.clone(), asset.digest.clone());
        let archive = Origin::Source(Source::Url { url, digest, files: Vec::new() });
        let staged = Staged { is_release: true, ..self.stage(&archive, None).await? };
        Ok(Some(staged).filter(|it| it.folder.join(MANIFEST).is_file()))
    }
}

/// Where GitHub, or GitHub Enterprise, describes the release of a whole repository that is not pinned.
fn release_address(source: &GitSource) -> Option<Url> {
    let repository = RepoUrl::parse(&source.url)?;
    if source.path.is_some() || source.commit.is_some() {
        return None;
    }
    let root = match repository.host() {
        "github.com" => "https://api.github.com".to_owned(),
        _ => format!("{}/api/v3", Url::parse(&source.url).ok()?.origin().ascii_serialization()),
    };
    let mut address = Url::parse(&format!("{root}/repos/{}/releases", repository.path())).ok()?;
    match &source.reference {
        Some(tag) => address.path_segments_mut().ok()?.extend(["tags", tag]),
        None => address.path_segments_mut().ok()?.push("latest"),
    };
    Some(address)
}

/// The asset whose name starts with the platform and the processor, as Node calls them, or with the
/// platform alone. Failing that, the only asset, if it is for no platform.
fn asset_for<'a>(assets: &'a [Asset], os: &str, arch: &str) -> Option<&'a Asset> {
    let platform = os.replace("macos", "darwin").replace("windows", "win32");
    let arch = arch.replace("x86_64", "x64").replace("aarch64", "arm64");
    let starting =
        |prefix: String| assets.iter().find(|it| it.name.to_lowercase().starts_with(&prefix));
    let is_generic =
        |it: &&Asset| !PLATFORMS.iter().any(|name| it.name.to_lowercase().contains(name));
    starting(format!("{platform}.{arch}."))
        .or_else(|| starting(format!("{platform}.")))
        .or_else(|| assets.first().filter(|_| assets.len() == 1).filter(is_generic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_exact_asset_is_taken() {
        for (names, taken) in [
            ("darwin.x64.a.tgz darwin.arm64.a.tgz", Some("darwin.arm64.a.tgz")),
            ("linux.a.tgz Darwin.a.tgz", Some("Darwin.a.tgz")),
            ("a.zip", Some("a.zip")),
            ("a-linux.zip", None),
            ("a.zip b.zip", None),
        ] {
            let asset = |name: &str| Asset {
                name: name.to_owned(),
                browser_download_url: String::new(),
                digest: None,
            };
            let assets: Vec<_> = names.split(' ').map(asset).collect();
            assert_eq!(asset_for(&assets, "macos", "aarch64").map(|it| &*it.name), taken);
        }
    }
}
