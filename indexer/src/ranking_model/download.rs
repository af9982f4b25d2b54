//! Fetches the ranking model from a hub or from the organisation's server.

use std::io::Write;

use amux_config::{DEFAULT_MODEL, ModelSource, RankingModel, SERVER, Settings};
use amux_encoder::{NETWORK_FILE, TOKENIZER_FILE};
use amux_fetch::{Client, Patience};
use amux_model::{Error, Result};
use serde_json::Value;
use url::Url;

use super::{FILES, ModelFiles, digests, is_present, sha256};
use crate::crawler::under;
use crate::folder::{replace, unwritable};

const HUB: &str = "https://huggingface.co";
const MAX_FILE_BYTES: u64 = 512 << 20;
/// The default model's files, as amux was tested with them.
const DEFAULT_DIGESTS: [(&str, &str); 2] = [
    (TOKENIZER_FILE, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    (NETWORK_FILE, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
];

/// Where the files are, and what their digests must be.
struct Offer {
    client: Client,
    root: Url,
    expected: ModelFiles,
}

/// Fetches the files unless they are here already, and tells whether it did.
pub(crate) async fn download(
    settings: &Settings,
    model: &RankingModel,
    client: &Client,
) -> Result<bool> {
    // Searches work without the model, so it is not worth a long wait. The next refresh tries again.
    let client = client.with_patience(Patience { retries: 1, ..Patience::CRAWL });
    let offer = match model.source {
        ModelSource::Nowhere => None,
        ModelSource::Server => from_server(settings, &client).await?,
        ModelSource::Default | ModelSource::Named => Some(from_hub(&model.name, &client).await?),
    };
    let Some(Offer { client, root, expected }) = offer else { return Ok(false) };
    let is_expected =
        |file: &str, digest: &str| expected.files.get(file).is_none_or(|it| it == digest);
    if is_present(&model.folder)
        && digests(&model.folder)?.files.iter().all(|(file, digest)| is_expected(file, digest))
    {
        return Ok(false);
    }
    // Nothing is written until every file has been checked.
    let mut contents = Vec::new();
    for file in FILES {
        let url = under(&root, &file.split('/').collect::<Vec<_>>())?;
        let content = client.get(url).limit(MAX_FILE_BYTES).send().await?.required()?.body;
        if !is_expected(file, &sha256(&content)) {
            return Err(Error::plugin(format!("{file} does not have the expected SHA-256 digest")));
        }
        // The hub gives no digest of the tokenizer, and may send an error page in its place.
        if file == TOKENIZER_FILE && serde_json::from_slice::<Value>(&content).is_err() {
            return Err(Error::plugin(format!("{file} is not JSON")));
        }
        contents.push((model.folder.join(file), content));
    }
    for (path, content) in contents {
        path.parent().map(fs_err::create_dir_all).transpose().map_err(unwritable)?;
        replace(&path, |file| Ok(file.write_all(&content)?))?;
    }
    Ok(true)
}

async fn from_hub(name: &str, client: &Client) -> Result<Offer> {
    let hub = std::env::var("HF_ENDPOINT").ok().filter(|address| !address.trim().is_empty());
    let hub = Url::parse(hub.as_deref().unwrap_or(HUB))
        .map_err(|error| Error::config(format!("HF_ENDPOINT is no address: {error}")))?;
    let (client, (owner, model)) =
        (client.trusting(&hub), name.split_once('/').unwrap_or_default());
    let files = if name == DEFAULT_MODEL {
        DEFAULT_DIGESTS.map(|(file, digest)| (file.to_owned(), digest.to_owned())).into()
    } else {
        // The hub gives a SHA-256 only for large files.
        let tree = under(&hub, &["api", "models", owner, model, "tree", "main", "onnx"])?;
        let tree: Vec<Value> = client.get(tree).expect_json().await?;
        let network = tree.iter().find(|file| file["path"] == NETWORK_FILE);
        let digest = network.and_then(|file| file["lfs"]["oid"].as_str());
        let absent = || Error::plugin(format!("The hub lists no {NETWORK_FILE} with a digest"));
        [(NETWORK_FILE.to_owned(), digest.ok_or_else(absent)?.to_owned())].into()
    };
    let root = under(&hub, &[owner, model, "resolve", "main"])?;
    Ok(Offer { client, root, expected: ModelFiles { files } })
}

/// `None` if the server has no model.
async fn from_server(settings: &Settings, client: &Client) -> Result<Option<Offer>> {
    let Some(server) = &settings.server else { return Ok(None) };
    let client = client.for_registry(settings.registry(SERVER)?)?;
    let root = under(server, &["api", "v1", "model"])?;
    let expected = client.get(&root).json().await?;
    Ok(expected.map(|expected| Offer { client, root, expected }))
}
