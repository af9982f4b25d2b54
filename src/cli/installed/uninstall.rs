//! `amux uninstall`.

use std::collections::HashSet;
use std::process::ExitCode;

use amux::Amux;
use amux_model::{Agent, Error, ErrorKind, Result};

use super::Which;
use super::change::Flags;
use super::whom::{Whom, are_agents};
use crate::cli::output::joined;

#[derive(clap::Args)]
#[command(override_usage = "amux uninstall [OPTIONS] [AGENTS] <ID>...")]
pub struct Args {
    /// The agents (`claude,codex` or `all`; by default yours that have it), and for each plugin the
    /// id that `list` shows or that it was installed by
    #[arg(value_name = "[AGENTS] ID", required = true)]
    words: Vec<String>,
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
        let selector = self.which.selector()?;
        let (whom, ids) = match self.words.as_slice() {
            [_] => (Whom::with_id(amux, &self.words)?.0, &self.words[..]),
            [agents, ids @ ..] if are_agents(agents) => (Whom::parse(amux, Some(agents))?, ids),
            ids => (Whom::parse(amux, None)?, ids),
        };
        let user = self.flags.user();
        let (job, mut changes) = (amux.job(&user), Vec::new());
        for id in ids {
            let plan =
                async |agents: &[Agent]| job.uninstall(agents, id, selector, self.purge).await;
            // A misspelt agent must not pass for a missing plugin, while the rest go from every agent.
            let may_be_agent = self.words.len() > 1 && *id == self.words[0];
            let having = whom.having(id, plan).await;
            changes.extend(having.map_err(|it| if may_be_agent { or_agent(id, it) } else { it })?);
        }
        // Two ids may name one plugin.
        let mut seen = HashSet::new();
        changes.retain(|change| {
            let plugin = change.before.as_ref();
            plugin.is_none_or(|it| seen.insert((it.agent, it.plugin_id.clone(), it.path.clone())))
        });
        self.flags.carry_out(&joined(ids), changes, whom.is_one() && ids.len() == 1, json).await
    }
}

fn or_agent(word: &str, error: Error) -> Error {
    match word.parse::<Agent>() {
        Err(unknown) if error.kind == ErrorKind::NotFound => {
            unknown.reworded(|unknown| format!("{error}. {unknown}"))
        }
        _ => error,
    }
}
