//! The note in a copy that says where it came from.

use std::path::Path;

use amux_model::{Error, Format, MarketplaceEntry, Result, Source};
use serde::{Deserialize, Serialize};

use crate::{Listed, Origin, files};

pub(crate) const RECEIPT: &str = ".amux.json";
const MAX_BYTES: u64 = 1 << 20;

/// Where a copy came from, for updating it. It never decides whether something is installed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// What was installed.
    pub origin: Origin,
    /// The listing that named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<Listed>,
    /// What it was installed as.
    pub format: Format,
    /// Its version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// A digest of the files as they were fetched.
    pub digest: String,
}

impl Receipt {
    pub(crate) fn read(folder: &Path) -> Option<Self> {
        let text = amux_package::read_text(&folder.join(RECEIPT), MAX_BYTES).ok()?;
        serde_json::from_str(&text).ok()
    }

    /// Writes it over any that the package brought. A project may be shared, so no password goes in.
    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let public = Self { origin: self.origin.without_credentials(), ..self.clone() };
        let text = serde_json::to_string_pretty(&public).map_err(Error::internal)?;
        files::clear(&folder.join(RECEIPT))?;
        Ok(fs_err::write(folder.join(RECEIPT), text + "\n")?)
    }

    /// The marketplace's entry, if that is what was installed.
    pub fn entry(&self) -> Option<&MarketplaceEntry> {
        match &self.origin {
            Origin::Source(Source::Marketplace(entry)) => Some(entry),
            _ => None,
        }
    }
}
