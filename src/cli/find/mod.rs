//! Commands that read the index.

mod browse;
mod cards;
mod choice;
mod details;
mod info;
mod listings;
mod live;
mod pick;
mod search;

use std::process::ExitCode;

use amux_model::Result;

pub use self::choice::choice;
pub use self::listings::users_agents;
use super::Context;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Search all registries at once, offline; with no query, pick and install
    Search(search::Args),
    /// List plugins by downloads, date or name, offline
    Browse(browse::Args),
    /// Show a plugin's readme, changelog, versions and dependencies
    Info(info::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Search(args) => return args.run(context),
            Self::Browse(args) => args.run(context),
            Self::Info(args) => args.run(context),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
