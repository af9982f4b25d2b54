//! Commands that read the index.

mod browse;
mod cards;
mod details;
mod info;
mod listings;
mod search;

use std::process::ExitCode;

use amux_model::Result;

pub use self::listings::users_agents;
use super::Context;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Search all registries at once, offline
    Search(search::Args),
    /// List plugins by downloads, date or name, offline
    Browse(browse::Args),
    /// Show a plugin's readme, changelog, versions and dependencies
    Info(info::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Search(args) => args.run(context),
            Self::Browse(args) => args.run(context),
            Self::Info(args) => args.run(context),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
