//! `amux uninstall`.

use std::process::ExitCode;

use amux::Amux;
use amux_model::Result;

use super::change::Flags;
use super::{Which, agents};

#[derive(clap::Args)]
pub struct Args {
    /// The agent, or several with commas between
    #[arg(value_name = "AGENT[,AGENT...]")]
    agents: String,
    /// The id that `list` shows, or the one that it was installed by
    id: String,
    #[command(flatten)]
    which: Which,
    /// Also delete the data that the plugin has saved
    #[arg(long)]
    purge: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let (agents, selector) = (agents(&self.agents)?, self.which.selector()?);
        let user = self.flags.user();
        let changes = amux.job(&user).uninstall(&agents, &self.id, selector, self.purge).await?;
        self.flags.carry_out(&self.id, changes, json).await
    }
}
