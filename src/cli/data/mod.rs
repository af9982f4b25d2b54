//! Commands that keep the local copy of the registries.

mod export;
mod progress;
mod refresh;
mod status;

use std::process::ExitCode;

use amux_model::Result;

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    Refresh(refresh::Args),
    Status(status::Args),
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
