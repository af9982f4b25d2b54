//! `amux search`.

use std::process::ExitCode;

use amux::Amux;
use amux_model::{Error, Result};
use amux_search::Query;

use super::listings::{self, Filters};
use super::pick;
use crate::cli::context::block_on;
use crate::cli::{Context, chooser, table};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  amux search
  amux search web browser
  amux search postgres --agent claude --format mcp-server")]
pub struct Args {
    /// A name, a few words, or a whole task description; without it, search as you type
    query: Vec<String>,
    /// Only plugins for this agent; repeat it or use commas for any of several
    ///
    /// Without it, plugins for none of your agents come last; `all` treats every agent alike.
    #[arg(long, short, value_delimiter = ',')]
    agent: Vec<String>,
    #[command(flatten)]
    filters: Filters,
    /// Show the parts of each score
    #[arg(long)]
    explain: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let text = Some(self.query.join(" "));
        let query = Query { text, explain: self.explain, ..self.filters.query()? };
        if !self.query.is_empty() {
            return listings::show(context, query, &self.agent).map(|()| ExitCode::SUCCESS);
        }
        if context.json || self.explain || table::screen().is_none() || !chooser::is_available() {
            return Err(Error::validation(
                "Give a query, or run `amux search` alone on a terminal",
            ));
        }
        let amux = Amux::new(context.settings()?)?;
        let filters = query.for_agents(&self.agent, || amux.agents())?;
        block_on(pick::run(amux, Query { text: None, ..filters }))
    }
}
