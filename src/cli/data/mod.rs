//! Commands that keep the local copy of the registries.

mod export;
mod progress;
mod refresh;
mod status;

use std::process::ExitCode;

use amux_model::Result;

use super::Context;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Crawl the registries, and update the local index
    ///
    /// A first crawl takes minutes. You can search meanwhile, or interrupt it and go on later. After
    /// that, a refresh reads only what changed.
    ///
    /// Whatever succeeds is published. The exit code is 10 if any registry failed.
    Refresh(refresh::Args),
    /// Show how fresh the index is, and how each registry is doing
    ///
    /// With -v, it also lists the rows that were skipped, and why.
    Status(status::Args),
    /// Write all listings as a catalog, which a registry of kind `catalog` reads back
    Export(export::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Refresh(args) => args.run(context),
            Self::Status(args) => args.run(context),
            Self::Export(args) => args.run(context),
        }
    }
}
