//! The ranking model: loaded when a search first needs it, and fetched by a refresh.

mod download;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use amux_config::{RankingModel, Settings};
use amux_encoder::{Encoder, NETWORK_FILE, TOKENIZER_FILE, dot};
use amux_model::{Error, Result};
use amux_search::Reranker;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

pub(crate) use self::download::download;

const FILES: [&str; 2] = [TOKENIZER_FILE, NETWORK_FILE];
/// How many tokens of a query and of a row the model reads. Its time grows with them.
const QUERY_TOKENS: usize = 128;
const ROW_TOKENS: usize = 48;

/// Whether searches use a ranking model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelStatus {
    /// Its name or folder, or null if it is turned off.
    pub name: Option<String>,
    /// Whether its files are here, and have not failed to load.
    pub in_use: bool,
    /// Why they cannot be loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The files of a model, as a server tells its clients.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ModelFiles {
    /// The SHA-256 of each file, by its path.
    pub files: BTreeMap<String, String>,
}

/// The configured model. One search at a time may use it, and the others go without.
pub struct Model {
    settings: Option<RankingModel>,
    encoder: OnceLock<Result<Encoder>>,
    turn: Mutex<()>,
}

impl Model {
    pub(crate) fn new(settings: &Settings) -> Self {
        let settings = settings.ranking_model.clone();
        Self { settings, encoder: OnceLock::new(), turn: Mutex::default() }
    }

    /// Whether it is in use, as far as is known without loading it.
    pub fn status(&self) -> ModelStatus {
        let error = self.encoder.get().and_then(|loaded| loaded.as_ref().err());
        ModelStatus {
            name: self.settings.as_ref().map(|model| model.name.clone()),
            in_use: self.encoder.get().map_or_else(|| self.folder().is_some(), Result::is_ok),
            error: error.map(ToString::to_string),
        }
    }

    /// Loads and tries it if it is here, so that [`Self::status`] can tell of damaged files.
    pub fn check(&self) {
        let Some(folder) = self.folder() else { return };
        let run = |encoder: Encoder| encoder.encode(&[("search", QUERY_TOKENS)]).map(|_| encoder);
        self.encoder.get_or_init(|| Encoder::load(folder).and_then(run));
    }

    /// The digests of its files, if they are here.
    pub fn files(&self) -> Result<Option<ModelFiles>> {
        self.folder().map(digests).transpose()
    }

    /// The place of one of its files, if `name` is one.
    pub fn path_of(&self, name: &str) -> Option<PathBuf> {
        FILES.contains(&name).then_some(self.folder()?.join(name))
    }

    fn folder(&self) -> Option<&Path> {
        self.settings.as_ref().map(|model| &*model.folder).filter(|folder| is_present(folder))
    }

    /// Absence is not remembered, since a refresh may bring the files while a server runs.
    fn encoder(&self) -> Option<&Encoder> {
        let loaded = self.encoder.get().or_else(|| {
            let folder = self.folder()?;
            tracing::debug!("loading the ranking model");
            let load = || Encoder::load(folder).inspect_err(|error| tracing::warn!("{error}"));
            Some(self.encoder.get_or_init(load))
        });
        loaded?.as_ref().ok()
    }
}

impl Reranker for Model {
    fn is_available(&self) -> bool {
        let is_usable = self.encoder.get().map_or_else(|| self.folder().is_some(), Result::is_ok);
        is_usable && self.turn.try_lock().is_ok()
    }

    fn similarities(&self, query: &str, texts: &[String]) -> Option<Vec<f32>> {
        let _turn = self.turn.try_lock().ok()?;
        let rows = texts.iter().map(|text| (text.as_str(), ROW_TOKENS));
        let all: Vec<_> = std::iter::once((query, QUERY_TOKENS)).chain(rows).collect();
        let vectors = self.encoder()?.encode(&all).inspect_err(|error| tracing::warn!("{error}"));
        let vectors = vectors.ok()?;
        let (query, rows) = vectors.split_first()?;
        Some(rows.iter().map(|row| dot(query, row)).collect())
    }
}

fn is_present(folder: &Path) -> bool {
    FILES.iter().all(|file| folder.join(file).is_file())
}

fn digests(folder: &Path) -> Result<ModelFiles> {
    let digest = |file: &&str| {
        let content = fs_err::read(folder.join(file)).map_err(Error::config)?;
        Ok(((*file).to_owned(), sha256(&content)))
    };
    Ok(ModelFiles { files: FILES.iter().map(digest).collect::<Result<_>>()? })
}

fn sha256(content: &[u8]) -> String {
    let hash = Sha256::digest(content);
    hash.as_chunks()
        .0
        .iter()
        .map(|half| format!("{:032x}", u128::from_be_bytes(*half)))
        .collect::<Vec<_>>()
        .concat()
}

#[cfg(test)]
mod tests {
    use amux_config::Overrides;

    use super::*;

    #[test]
    fn a_search_that_finds_it_busy_does_not_wait() {
        let folder = tempfile::tempdir().unwrap();
        fs_err::create_dir(folder.path().join("onnx")).unwrap();
        for file in FILES {
            fs_err::write(folder.path().join(file), "").unwrap();
        }
        let file = folder.path().join("config.toml");
        let model = Model::new(
            &Settings::parse("ranking-model = '.'", &file, &Overrides::default()).unwrap(),
        );
        assert!(model.is_available());
        let _turn = model.turn.lock().unwrap();
        assert!(!model.is_available() && model.similarities("a need", &[]).is_none());
        assert!(model.encoder.get().is_none());
    }
}
