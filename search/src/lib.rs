//! Builds and queries the amux index. Nothing here touches the network.
//!
//! A [`Builder`] takes rows, each on a [`Shelf`], and writes an [`Index`] that never changes
//! afterwards, so reading it needs no lock. tantivy holds the terms and postings; flat
//! files beside them hold the rows, and what ranking, filters and browsing need of each row.
//!
//! ```
//! use amux_model::PluginListing;
//! use amux_search::{Builder, Query, Shelf};
//!
//! let shelf = Shelf { feed: "ours".into(), registry: "ours".into() };
//! let mut builder = Builder::in_memory(vec![shelf])?;
//! let (plugin_id, name) = ("@acme/pdf".into(), "PDF splitter".into());
//! builder.add(0, PluginListing { plugin_id, name, ..Default::default() })?;
//!
//! let query = Query { text: Some("split pdfs".into()), ..Query::default() };
//! let page = builder.finish()?.search(&query)?;
//! assert_eq!(page.results[0].listing()?.plugin_id, "@acme/pdf");
//! # Ok::<(), amux_model::Error>(())
//! ```

mod analysis;
mod build;
mod columns;
mod duplicates;
mod explain;
mod filter;
mod index;
mod lexicon;
mod lookup;
pub mod meaning;
mod pairs;
mod plan;
mod query;
mod rank;
mod rerank;
mod results;
mod rows;
mod scan;
mod spelling;
mod standing;
mod top;
mod weights;
mod word_lists;

pub use build::Builder;
pub use index::{FORMAT, Index, Shelf};
pub use lookup::Found;
pub use query::{
    DEFAULT_LIMIT, Facets, Hit, MAX_LIMIT, MAX_QUERY_BYTES, Page, Query, ScorePart, Sort,
};
pub use rerank::Reranker;
