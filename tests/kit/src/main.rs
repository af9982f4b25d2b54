//! Starts every local registry, and prints the settings that point amux at them.

use std::io::Write;
use std::path::PathBuf;

use amux_testkit::{PROTOCOLS, Server, read_catalog};
use clap::Parser;

/// Serves every registry protocol on 127.0.0.1 until interrupted, and prints a settings file.
#[derive(Parser)]
struct Arguments {
    /// A catalog to serve, each row by the protocol of its `registry`, instead of invented rows
    catalog: Option<PathBuf>,
    /// How many rows to invent for each registry
    #[arg(long, default_value_t = 1000, conflicts_with = "catalog")]
    samples: usize,
}

fn main() -> std::io::Result<()> {
    let arguments = Arguments::parse();
    let mut catalog = arguments.catalog.as_deref().map(read_catalog).transpose()?;
    let mut settings = vec!["default-registries = false\n".to_owned()];
    let mut servers = Vec::new();
    for protocol in PROTOCOLS {
        let rows: Vec<_> = match &mut catalog {
            Some(all) => {
                let takes_all = protocol.kind == "catalog";
                let is_its = |registry: &str| takes_all || registry == protocol.registry;
                all.extract_if(.., |row| is_its(&row.listing.registry)).collect()
            }
            None => (0..arguments.samples).map(protocol.sample).collect(),
        };
        if !rows.is_empty() {
            writeln!(std::io::stderr(), "{}: {} rows", protocol.registry, rows.len())?;
            let server = Server::start(protocol, rows);
            settings.push(server.settings(protocol.registry));
            servers.push(server);
        }
    }
    write!(std::io::stdout(), "{}", settings.join("\n"))?;
    writeln!(std::io::stderr(), "Serving until interrupted.")?;
    loop {
        std::thread::park();
    }
}
