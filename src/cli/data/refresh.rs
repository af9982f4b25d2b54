//! `amux refresh`.

use std::process::ExitCode;
use std::sync::Arc;

use amux_config::Settings;
use amux_indexer::RefreshOptions;
use amux_model::{ErrorCode, Result};

use super::progress::Display;
use crate::cli::context::{Context, block_on};
use crate::cli::{output, table};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    /// Crawl only this registry; may be repeated
    #[arg(long = "registry", value_name = "NAME")]
    registries: Vec<String>,
    /// Read every row, not only the changes
    #[arg(long)]
    full: bool,
    /// Leave out the registries that are within their `refresh-every`
    #[arg(long)]
    if_stale: bool,
    /// Let a registry lose half or more of its rows
    #[arg(long)]
    accept_shrink: bool,
    /// Only try each registry with a few requests, and store nothing
    #[arg(long, conflicts_with_all = ["full", "if_stale", "accept_shrink"])]
    check: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let Self { registries, full, if_stale, accept_shrink, check } = self;
        let options = RefreshOptions { registries, full, if_stale, accept_shrink };
        let run = if check { probe } else { refresh };
        let has_failed = run(&context.settings()?, &options, context)?;
        Ok(if has_failed { ErrorCode::PluginError.exit_code().into() } else { ExitCode::SUCCESS })
    }
}

fn refresh(settings: &Settings, options: &RefreshOptions, context: &Context) -> Result<bool> {
    let display = Arc::new(Display::new(context.verbose == 0));
    let shown = Arc::clone(&display);
    let status = block_on(amux_indexer::refresh(settings, options, move |it| shown.show(it)));
    let (failures, status) = (display.finish(), status?);
    if context.json {
        output::json(&status)?;
    }
    let listings = output::count(status.listings, "listing", "listings");
    match failures {
        0 => output::note(format!("The index has {listings}")),
        _ => output::warn(format!(
            "{} failed; the index has {listings}",
            output::count(failures, "registry", "registries")
        )),
    }
    Ok(failures > 0)
}

fn probe(settings: &Settings, options: &RefreshOptions, context: &Context) -> Result<bool> {
    let probes = block_on(amux_indexer::probe(settings, options))?;
    if context.json {
        output::json(&probes)?;
    } else {
        let rows = probes.iter().map(|probe| {
            let result = if probe.error.is_some() { "failed" } else { "ok" };
            let [read, skipped] = [probe.listings, probe.skipped].map(output::grouped);
            vec![probe.name.clone(), result.to_owned(), read, skipped]
        });
        table::print(&["Registry", "Result", "Rows read", "Skipped"], rows)?;
        for (name, error) in probes.iter().filter_map(|it| Some((&it.name, it.error.as_ref()?))) {
            output::warn(format!("{name}: {error}"));
        }
    }
    Ok(probes.iter().any(|probe| probe.error.is_some()))
}
