//! Asks the user's Open VSX registry about an editor extension.

use amux_config::Kind;
use amux_model::{Error, ErrorKind, Result};
use nodejs_semver::{Range, Version};
use serde::Deserialize;

use super::Downloader;

const PAGE_SIZE: usize = 100;
/// An extension has a row for each version and platform, and some publish every night.
const MAX_ROWS: usize = 5000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Release {
    version: String,
    #[serde(default)]
    pre_release: bool,
}

#[derive(Deserialize)]
struct Page {
    extensions: Vec<Release>,
}

impl Downloader<'_> {
    /// The newest version of the extension `id` within `range` that is no pre-release.
    pub(crate) async fn extension_version(&self, id: &str, range: Option<&str>) -> Result<String> {
        let registry = self.host().settings.registries.iter().find(|it| it.kind == Kind::OpenVsx);
        let registry =
            registry.ok_or_else(|| Error::plugin("No registry of kind `open-vsx` is enabled"))?;
        let root = registry.url.as_deref().unwrap_or_default().trim_end_matches('/');
        let client = self.client.for_registry(registry)?;
        let newest = client.get(format!("{root}/api/{}", id.replacen('.', "/", 1)));
        let newest: Release = newest.expect_json().await?;
        if range.is_none() && !newest.pre_release {
            return Ok(newest.version);
        }
        // Only a query tells which of the older versions are pre-releases. It gives the newest first.
        let wanted = Range::parse(range.unwrap_or("*")).map_err(Error::validation)?;
        for offset in (0..MAX_ROWS).step_by(PAGE_SIZE) {
            let query = client.get(format!("{root}/api/v2/-/query")).query("extensionId", id);
            let query = query.query("includeAllVersions", true).query("size", PAGE_SIZE);
            let Page { extensions } = query.query("offset", offset).expect_json().await?;
            let releases = extensions.iter().filter(|it| !it.pre_release);
            let releases = releases.filter_map(|it| Version::parse(&it.version).ok());
            match releases.filter(|version| wanted.satisfies(version)).max() {
                Some(version) => return Ok(version.to_string()),
                None if extensions.len() < PAGE_SIZE => break,
                None => {}
            }
        }
        Err(Error::plugin(format!("{id} has no release '{}'", range.unwrap_or("latest")))
            .with_kind(ErrorKind::NotFound))
    }
}
