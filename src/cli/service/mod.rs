//! Commands that run amux as a service.

mod mcp;
mod schedule;
mod serve;

use std::process::ExitCode;

use amux_model::Result;

use super::Context;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve the HTTP API, the web page and MCP, and keep the index fresh
    Serve(serve::Args),
    /// Let an agent search for plugins: an MCP server on stdin and stdout
    #[command(after_help = mcp::SETUP_HELP)]
    Mcp,
    /// Have the system run `amux refresh --if-stale` every hour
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
