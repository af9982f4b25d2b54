//! `amux browse`.

use amux_model::Result;
use amux_search::Query;

use super::listings::{self, Filters};
use crate::cli::Context;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  amux browse opencode --category coding --sort updated")]
pub struct Args {
    /// Only plugins for this agent; use commas for any of several
    #[arg(value_delimiter = ',')]
    agent: Vec<String>,
    #[command(flatten)]
    filters: Filters,
    /// downloads, updated or name
    #[arg(long, default_value = "downloads")]
    sort: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let query = Query { sort: Some(self.sort.parse()?), ..self.filters.query()? };
        listings::show(context, query, &self.agent)
    }
}
