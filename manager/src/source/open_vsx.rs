//! Asks the user's Open VSX registry about an editor extension.

use amux_config::Kind;
use amux_model::{Error, ErrorKind, Result};
use nodejs_semver::{Range, Version};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Downloader;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Extension {
    version: Option<String>,
    pre_release: bool,
    all_versions: Map<String, Value>,
}

impl Downloader<'_> {
    /// The newest version of the extension `id`, within `range`.
    pub(crate) async fn extension_version(&self, id: &str, range: Option<&str>) -> Result<String> {
        let registry = self.host().settings.registries.iter().find(|it| it.kind == Kind::OpenVsx);
        let registry =
            registry.ok_or_else(|| Error::plugin("No registry of kind `open-vsx` is enabled"))?;
        let root = registry.url.as_deref().unwrap_or_default().trim_end_matches('/');
        let request = self
            .client
            .for_registry(registry)?
            .get(format!("{root}/api/{}", id.replacen('.', "/", 1)));
        let Extension { version: latest, pre_release, all_versions } =
            request.expect_json().await?;
        let version = if range.is_none() && !pre_release {
            latest
        } else {
            let range = Range::parse(range.unwrap_or("*")).map_err(Error::validation)?;
            let releases =
                all_versions.keys().filter(|it| !pre_release || latest.as_ref() != Some(it));
            let releases = releases.filter_map(|version| Version::parse(version).ok());
            releases.filter(|version| range.satisfies(version)).max().map(|it| it.to_string())
        };
        version.ok_or_else(|| {
            Error::plugin(format!("{id} has no version '{}'", range.unwrap_or("latest")))
                .with_kind(ErrorKind::NotFound)
        })
    }
}
