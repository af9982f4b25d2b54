//! Commands for portable plugin packages.

use std::process::ExitCode;

use amux_model::Result;

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        match self {}
    }
}
