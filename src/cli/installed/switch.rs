//! `amux enable` and `amux disable`.

use std::process::ExitCode;

use amux::Amux;
use amux_model::{Agent, Result};

use super::Which;
use super::change::Flags;
use super::whom::Whom;

#[derive(clap::Args)]
pub struct Args {
    /// The agents (`claude,codex` or `all`; by default yours that have it), and the id that `list`
    /// shows or that it was installed by
    #[arg(value_name = "[AGENTS] ID", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    flags: Flags,
}

impl Args {
    pub async fn run(self, amux: &Amux, enabled: bool, json: bool) -> Result<ExitCode> {
        let ((whom, id), selector) = (Whom::with_id(amux, &self.words)?, self.which.selector()?);
        let user = self.flags.user();
        let job = amux.job(&user);
        let plan = async |agents: &[Agent]| job.switch(agents, id, selector, enabled).await;
        self.flags.carry_out(id, whom.having(id, plan).await?, whom.is_one(), json).await
    }
}
