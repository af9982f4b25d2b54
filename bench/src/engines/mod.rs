//! The engines that are compared, each given the same rows.

mod amux;
mod fts5;
mod meilisearch;
mod opensearch;

use anyhow::Result;
use serde_json::Value;

pub use self::amux::{Binary, Library, SEARCH_PATH};
pub use self::fts5::Fts5;
pub use self::meilisearch::Meilisearch;
pub use self::opensearch::OpenSearch;

pub trait Engine {
    /// The ids of each query's first ten results.
    fn top_ten(&self, queries: &[&str]) -> Result<Vec<Vec<String>>>;
}

fn ids(results: &Value) -> Vec<String> {
    let rows = results.as_array().into_iter().flatten();
    rows.filter_map(|row| row["pluginId"].as_str().map(str::to_owned)).collect()
}
