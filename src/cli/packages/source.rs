use amux::{Address, Job, Offers};
use amux_model::Result;

use super::summary;
use crate::cli::Context;

// The arguments that say where plugins are.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A folder, an archive, a git URL or owner/repo[/path][@ref]
    source: String,
    /// The branch, tag or commit of a repository
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
}

impl Args {
    /// The source, unless a flag shows that it is a folder or a repository.
    pub fn alone(&self) -> Option<&str> {
        (self.reference.is_none() && self.path.is_none()).then_some(&self.source)
    }

    pub async fn open(&self, job: &Job<'_>, context: &Context) -> Result<Offers> {
        let (reference, path) = (self.reference.as_deref(), self.path.as_deref());
        let offers = job.discover(Address { typed: &self.source, reference, path }).await?;
        summary::warn(&offers.warnings, context.verbose > 0);
        Ok(offers)
    }
}
