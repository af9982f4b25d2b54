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
pub enum Command {
    Add(add::Args),
    Discover(discover::Args),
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
