//! `amux search`.

use amux_model::Result;
use amux_search::Query;

use super::listings::{self, Filters};
use crate::cli::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  amux search web browser
  amux search postgres --agent claude --format mcp-server")]
pub struct Args {
    /// A name, a few words, or a whole task description
    #[arg(required = true)]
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
    pub fn run(self, context: &Context) -> Result<()> {
        let text = Some(self.query.join(" "));
        let query = Query { text, explain: self.explain, ..self.filters.query()? };
        listings::show(context, query, &self.agent)
    }
}
