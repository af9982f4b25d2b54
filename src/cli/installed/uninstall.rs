//! `amux uninstall`.

use std::process::ExitCode;

use amux::Amux;
use amux_model::{Result, check_id};

use super::change::Consent;
use super::{Which, agents};

/// Remove a plugin, skill or MCP server from one or more agents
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
    consent: Consent,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let (agents, selector) = (agents(&self.agents)?, self.which.selector()?);
        check_id(&self.id)?;
        let mut changes = Vec::new();
        for agent in agents {
            let plan = async {
                let target = amux.target(agent).await?;
                let plugin = target.find(&self.id, selector).await?;
                let plan = target.plan_uninstall(&plugin, self.purge).await?;
                Ok((target, plan))
            };
            changes.push((agent, plan.await));
        }
        self.consent.carry_out(&self.id, changes, json).await
    }
}
