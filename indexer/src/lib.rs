//! Crawls plugin registries into the amux store, and publishes the index.
//!
//! [`refresh`] runs one [`Crawler`] for each configured registry. Each fills its own store through
//! a [`Crawl`], and an index of all the stores is built beside the old one and swapped in.
//! A [`Catalogue`] reads whichever index is published, with no lock and no network.
//!
//! A *feed* is a configured registry. A *shelf* is the rows of one feed that name one registry:
//! a catalog may have several, and any other feed has one.

mod catalogue;
mod counts;
mod crawl;
mod crawler;
mod crawlers;
mod export;
mod folder;
mod manifest;
mod pass;
mod probe;
mod publish;
mod ranking_model;
mod records;
mod refresh;
mod relay;
pub mod rows;
pub mod schedule;
mod starter;
mod status;
mod store;
mod whole_file;

pub use catalogue::Catalogue;
pub use crawl::Crawl;
pub use crawler::{Crawler, Cursors, Origin, Outcome};
pub use export::{Layout, export, export_to, unread_registries};
pub use probe::{Probe, probe};
pub use ranking_model::{Model, ModelFiles, ModelStatus};
pub use refresh::{Progress, RefreshOptions, Step, refresh};
pub use status::{RegistryStatus, State, Status, elapsed};
pub use store::SkippedRow;
pub use whole_file::WholeFile;
