//! Commands that run amux as a service.

mod mcp;
mod schedule;
mod serve;

use std::process::ExitCode;

use amux_model::Result;

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    Serve(serve::Args),
    /// Let an agent search for plugins: an MCP server on stdin and stdout
    #[command(after_help = mcp::SETUP_HELP)]
    Mcp,
    Schedule(schedule::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Serve(args) => args.run(context),
            Self::Mcp => mcp::run(context),
            Self::Schedule(args) => args.run(context),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
