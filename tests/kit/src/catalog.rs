//! Reads the catalog file that the local registries serve.

use std::io::{BufReader, Read, Result};
use std::path::Path;

use amux_model::PluginDetail;
use serde_json::Value;

/// The rows of a catalog: JSON Lines or one array; plain, `.gz` or `.zst`.
///
/// Ids are not checked, so that malformed ones reach the crawler.
pub fn read_catalog(path: &Path) -> Result<Vec<PluginDetail>> {
    let file = fs_err::File::open(path)?;
    let text: Box<dyn Read> = match path.extension().and_then(|end| end.to_str()) {
        Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some("zst") => Box::new(zstd::Decoder::new(file)?),
        _ => Box::new(file),
    };
    let mut rows = Vec::new();
    for value in serde_json::Deserializer::from_reader(BufReader::new(text)).into_iter() {
        match value? {
            all @ Value::Array(_) => rows.append(&mut serde_json::from_value(all)?),
            one => rows.push(serde_json::from_value(one)?),
        }
    }
    Ok(rows)
}
