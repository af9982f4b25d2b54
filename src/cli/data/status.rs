//! `amux status`.

use std::process::ExitCode;

use amux_indexer::{Catalogue, ModelStatus, RegistryStatus, elapsed};
use amux_model::{Result, plain_line};

use crate::cli::context::Context;
use crate::cli::{output, table};

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    #[expect(clippy::unused_self, reason = "it is called like every other command")]
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let settings = context.settings()?;
        let catalogue = Catalogue::open(&settings)?;
        catalogue.model().check();
        let status = catalogue.status();
        catalogue.repair().into_iter().for_each(output::note);
        if context.json {
            output::json(&status)?;
            return Ok(ExitCode::SUCCESS);
        }
        let header = ["Registry", "Kind", "State", "Listings", "Skipped", "Last success"];
        table::print(&header, status.registries.iter().map(row))?;
        let listings = output::count(status.listings, "listing", "listings");
        output::print(match status.built_at {
            Some(at) => format!(
                "\n{listings}, indexed {} ago in {}",
                elapsed(at),
                settings.data_dir.display()
            ),
            None => format!("\n{listings}; run `amux refresh` to index the registries"),
        })?;
        output::print(format!("Ranking model: {}", plain_line(&model(&status.ranking_model))))?;
        for RegistryStatus { name, error, skipped_rows, .. } in &status.registries {
            let skipped = skipped_rows.iter().filter(|_| context.verbose > 0);
            let skipped = skipped.map(|row| format!("skipped '{}': {}", row.id, row.reason));
            for problem in error.clone().into_iter().chain(skipped) {
                output::print(format!("{name}: {}", plain_line(&problem)))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn model(ModelStatus { name, in_use, error }: &ModelStatus) -> String {
    match (name, error) {
        (None, _) => "turned off".to_owned(),
        (Some(name), _) if *in_use => format!("{name}, in use"),
        (Some(name), Some(error)) => format!("{name}, not in use. {error}"),
        (Some(name), None) => format!("{name}, not in use, since its files are not here"),
    }
}

fn row(registry: &RegistryStatus) -> Vec<String> {
    vec![
        registry.name.clone(),
        registry.kind.to_string(),
        registry.state.to_string(),
        output::grouped(registry.listings),
        output::grouped(registry.skipped),
        registry.last_success.map_or_else(|| "-".to_owned(), |at| format!("{} ago", elapsed(at))),
    ]
}
