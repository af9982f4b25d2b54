use std::process::ExitCode;

use amux::{Amux, Origin, Unattended};
use amux_model::{Result, plain_line};
use amux_package::{Content, Offer};
use serde_json::{Value, json};

use super::{source, summary};
use crate::cli::context::block_on;
use crate::cli::{Context, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: source::Args,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let amux = Amux::new(context.settings()?)?;
        let offers = block_on(self.source.open(&amux.job(&Unattended), context))?;
        let warnings: Vec<_> = offers.all.iter().flat_map(Offer::warnings).collect();
        summary::warn(&warnings, context.verbose > 0);
        if context.json {
            output::json(&offers.all.iter().map(as_json).collect::<Vec<_>>())?;
            return Ok(ExitCode::SUCCESS);
        }
        for offer in &offers.all {
            output::print_headed(&heading(offer), &body(offer))?;
        }
        if offers.all.len() > 1 {
            let count = output::count(offers.all.len(), "plugin", "plugins");
            output::note(format_args!("{count}; `amux add` takes `--plugin NAME` or `--all`"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The name, the version and the folder.
pub fn heading(offer: &Offer) -> String {
    let version = offer.version().map_or_default(|version| format!(" {version}"));
    let path = offer.path().filter(|path| !path.is_empty()).map(|path| format!(" in {path}"));
    plain_line(&format!("{}{version}{}", offer.name, path.unwrap_or_default()))
}

/// What it is, and what it holds or where that is.
pub fn body(offer: &Offer) -> String {
    let about = offer.description().map(|text| format!("  {}\n", plain_line(text)));
    about.unwrap_or_default() + &summary::lines(contents(offer))
}

pub fn contents(offer: &Offer) -> Vec<(&'static str, String)> {
    match &offer.content {
        Content::Here { package, .. } => summary::components(package),
        Content::Elsewhere(source) => vec![("from", Origin::Source(source.clone()).to_string())],
    }
}

fn as_json(offer: &Offer) -> Value {
    let (mut value, key, place) = match &offer.content {
        Content::Here { path, package } => (json!(package), "path", json!(path)),
        Content::Elsewhere(source) => (json!({}), "source", json!(source)),
    };
    value["name"] = json!(offer.name);
    value[key] = place;
    let marketplace = offer.entry.as_ref().map(|entry| entry.marketplace.as_str());
    for (key, text) in [
        ("version", offer.version()),
        ("description", offer.description()),
        ("marketplace", marketplace),
    ] {
        if let Some(text) = text {
            value[key] = json!(text);
        }
    }
    value
}
