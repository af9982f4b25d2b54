//! Commands for portable plugin packages.

mod discover;
mod source;
mod summary;
mod validate;

use std::process::ExitCode;

use amux_model::Result;

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    Discover(discover::Args),
    Validate(validate::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Discover(args) => args.run(context),
            Self::Validate(args) => args.run(context),
        }
    }
}
