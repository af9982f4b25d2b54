//! `amux export`.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use amux_config::Settings;
use amux_indexer::{Layout, export, export_to, unread_registries};
use amux_model::Result;
use serde_json::json;

use crate::cli::context::{Context, block_on};
use crate::cli::output;

#[derive(clap::Args)]
pub struct Args {
    /// A file or `s3://BUCKET/KEY`; .gz and .zst compress, .json is one array [default: stdout]
    #[arg(value_name = "DEST")]
    destination: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let settings = context.settings()?;
        let unread = unread_registries(&settings)?;
        if !unread.is_empty() {
            let names = unread.join(", ");
            output::warn(format!(
                "The catalog lacks rows of {names}, which no refresh has read to the end"
            ));
        }
        let Some(destination) = self.destination.filter(|destination| destination != "-") else {
            to_stdout(&settings, if context.json { Layout::Array } else { Layout::Lines })?;
            return Ok(ExitCode::SUCCESS);
        };
        let listings = block_on(export_to(&settings, &destination))?;
        if context.json {
            output::json(
                &json!({ "listings": listings, "destination": destination, "unread": unread }),
            )?;
        } else {
            let listings = output::count(listings, "listing", "listings");
            output::note(format!("Exported {listings} to {destination}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn to_stdout(settings: &Settings, layout: Layout) -> Result<()> {
    if io::stdout().is_terminal() {
        let mut text = Vec::new();
        export(settings, layout, &mut text)?;
        return output::print(String::from_utf8_lossy(&text).trim_end());
    }
    let mut pipe = Pipe { is_closed: false };
    let exported = export(settings, layout, &mut pipe);
    if pipe.is_closed { Ok(()) } else { exported.map(drop) }
}

/// Stdout, noting whether its reader has had enough, as with `amux export | head`.
struct Pipe {
    is_closed: bool,
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = io::stdout().write(bytes);
        written.inspect_err(|error| self.is_closed |= error.kind() == ErrorKind::BrokenPipe)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
