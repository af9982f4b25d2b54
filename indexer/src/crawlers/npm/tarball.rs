//! Reads a package's readme and changelog from its tarball.
//!
//! Its document has no changelog, and only the beginning of a readme, if any.

use std::io::Read;
use std::time::Duration;

use amux_model::{Error, ErrorCode, Result};
use url::Url;

use super::package::Package;
use super::services::Services;
use crate::crawlers::fields::Fields;

const MAX_PACKED_BYTES: u64 = 8 << 20;
const MAX_UNPACKED_BYTES: u64 = 32 << 20;
const MAX_TEXT_BYTES: u64 = 1 << 20;
/// A slow tarball must not use up the time that all the details have.
const LONGEST_WAIT: Duration = Duration::from_secs(6);

#[derive(Default)]
pub(super) struct Texts {
    pub readme: Option<String>,
    pub changelog: Option<String>,
}

pub(super) async fn texts(
    services: &Services,
    registry: &Url,
    package: &Package,
) -> Result<Option<Texts>> {
    let address = package.fields.text("/dist/tarball").and_then(|it| Url::parse(&it).ok());
    let is_small = package.fields.count("/dist/unpackedSize") <= Some(MAX_UNPACKED_BYTES);
    // Any other host would learn the name, and must not get the token.
    let Some(address) = address.filter(|it| is_small && it.origin() == registry.origin()) else {
        return Ok(None);
    };
    let download = services.get(registry, &address).limit(MAX_PACKED_BYTES).bytes();
    let late = |_| Error::new(ErrorCode::Timeout, "the package's files did not come in time");
    let packed = tokio::time::timeout(LONGEST_WAIT, download).await.map_err(late)??;
    Ok(packed.as_deref().map(read).transpose()?)
}

fn read(packed: &[u8]) -> std::io::Result<Texts> {
    let mut archive =
        tar::Archive::new(flate2::read::GzDecoder::new(packed).take(MAX_UNPACKED_BYTES));
    let mut texts = Texts::default();
    for entry in archive.entries()? {
        let entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).to_lowercase();
        let text = match path.split_once('/').map(|(_, file)| file.trim_end_matches(".md")) {
            Some("readme") => &mut texts.readme,
            Some("changelog" | "changes" | "history") => &mut texts.changelog,
            _ => continue,
        };
        let mut bytes = Vec::new();
        if entry.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)? > 0 {
            *text = Some(amux_model::decode(&bytes).into_owned());
        }
    }
    Ok(texts)
}
