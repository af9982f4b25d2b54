//! Crawls plugin registries into the amux store, and publishes the index.
#![expect(dead_code, unused_imports, reason = "the refresh that drives the crawlers comes next")]

mod crawl;
mod crawler;
mod crawlers;
mod pass;
mod refresh;
pub mod rows;
mod store;
mod whole_file;

pub use crawl::Crawl;
pub use crawler::{Crawler, Cursors, Origin, Outcome};
pub use refresh::RefreshOptions;
pub use store::SkippedRow;
pub use whole_file::WholeFile;
