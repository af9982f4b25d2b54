//! `amux info`.

use amux::{Amux, Unattended};
use amux_model::Result;

use super::details;
use super::listings::downloads;
use crate::cli::context::block_on;
use crate::cli::prompt::User;
use crate::cli::{Context, output, table};

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's name, its id, or REGISTRY:ID
    id: String,
    /// Only a plugin for this agent, which may be one that is only installed
    #[arg(long, short)]
    agent: Option<String>,
    /// Only this registry's listing
    #[arg(long, value_name = "NAME")]
    registry: Option<String>,
    /// Show the whole readme, changelog and version list on a terminal too
    #[arg(long)]
    full: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let agent = self.agent.as_deref().map(str::parse).transpose()?;
        let amux = Amux::new(context.settings()?)?;
        let job = amux.job(if context.json { &Unattended } else { &User { says_yes: false } });
        let (mut detail, notices) =
            block_on(job.describe(&self.id, agent, self.registry.as_deref()))?;
        detail.offer_to(agent);
        if context.json {
            output::json(&detail)?;
        } else {
            details::print(&detail, self.full || table::width().is_none())?;
        }
        notices.iter().for_each(output::note);
        if let Some(famous) = amux.catalogue()?.index().lookalike(&detail.listing)? {
            output::warn(format_args!(
                "this name is one edit away from {}, a far more popular plugin by another author ({})",
                famous.reference(),
                downloads(&famous)
            ));
        }
        Ok(())
    }
}
