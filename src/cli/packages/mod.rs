//! Commands for portable plugin packages.

mod add;
mod discover;
mod source;
mod summary;
mod validate;

use std::process::ExitCode;

use amux_model::Result;

use super::Context;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Install a plugin from a folder, a repository or `search` into all your agents
    Add(add::Args),
    /// Show the plugins in a folder or repository, and install nothing
    Discover(discover::Args),
    /// Check a plugin, a skill or a marketplace as an agent would load it
    Validate(validate::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Add(args) => args.run(context),
            Self::Discover(args) => args.run(context),
            Self::Validate(args) => args.run(context),
        }
    }
}
