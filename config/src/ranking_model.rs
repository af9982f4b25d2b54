//! The `ranking-model` setting.

use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use serde::Deserialize;

use crate::file::absolute;

/// The model that is used unless the settings name another.
pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

/// The model that reorders the results for a described need.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RankingModel {
    /// Its name on the hub, `server`, or the folder that the settings give.
    pub name: String,
    /// Where its files are, or will be.
    pub folder: PathBuf,
    /// Where a refresh gets them.
    pub source: ModelSource,
}

/// Where a refresh gets the ranking model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelSource {
    /// From the hub, because the settings name it.
    Named,
    /// From the hub, along with the built-in registries.
    Default,
    /// From the organisation's server.
    Server,
    /// Nowhere: it is used only if it is there.
    Nowhere,
}

/// The setting as people write it.
#[derive(Deserialize)]
#[serde(untagged, expecting = "`ranking-model` must be a model's name, a folder or `false`")]
pub(crate) enum Choice {
    Switch(bool),
    Text(String),
}

impl RankingModel {
    /// `unset` is the source where the settings do not name a model.
    pub(crate) fn resolve(
        choice: Option<Choice>,
        unset: ModelSource,
        base: &Path,
        data_dir: &Path,
    ) -> Result<Option<Self>> {
        let kept = |name: &str, source| {
            let folder = data_dir.join("models").join(name.replace('/', "--"));
            Ok(Some(Self { name: name.to_owned(), folder, source }))
        };
        let text = match choice {
            Some(Choice::Switch(false)) => return Ok(None),
            Some(Choice::Text(text)) => text.trim().to_owned(),
            _ if unset == ModelSource::Server => return kept(crate::SERVER, unset),
            _ => return kept(DEFAULT_MODEL, unset),
        };
        let folder = absolute(&text, base);
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_path = text.starts_with(['.', '~']) || Path::new(&text).is_absolute();
        if is_path || !text.is_empty() && folder.is_dir() {
            Ok(Some(Self { name: text, folder, source: ModelSource::Nowhere }))
        } else if text.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name))
        {
            kept(&text, ModelSource::Named)
        } else {
            let fault = format!("'{text}' is neither a folder nor a name such as {DEFAULT_MODEL}");
            Err(Error::config(fault).context("ranking-model"))
        }
    }
}
