//! Benchmarks of amux, alone and beside its peers. `docs/performance.md` has the results.

#![expect(clippy::print_stdout, reason = "the tables are this program's output")]

mod catalog;
mod engines;
mod load;
mod measure;
mod peers;
#[cfg(unix)]
mod picker;
mod queries;
mod ranking;
mod wide;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

/// Benchmarks of amux. Every server listens on loopback, and all randomness is seeded.
#[derive(Parser)]
enum Command {
    /// Grow a catalog to any size
    Grow {
        catalog: PathBuf,
        to: PathBuf,
        #[arg(long, default_value_t = 200_000)]
        rows: usize,
    },
    /// Judge amux's ranking alone, through the library
    Ranking {
        #[command(flatten)]
        data: ranking::Data,
        /// List the queries that fail
        #[arg(long)]
        misses: bool,
    },
    /// Compare ranking, throughput, indexing and start-up with Meilisearch, OpenSearch, SQLite FTS5 and Node
    Peers(peers::Args),
    /// Time each key in the picker, from the press to the end of its frame
    #[cfg(unix)]
    Picker(picker::Args),
    /// Time each kind of request through the library, HTTP, MCP and the command line
    Wide(wide::Args),
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Grow { catalog, to, rows } => {
            catalog::write(&to, catalog::grown(&catalog::read(&catalog)?, rows))
        }
        Command::Ranking { data, misses } => ranking::alone(&data, misses),
        Command::Peers(args) => args.run(),
        #[cfg(unix)]
        Command::Picker(args) => args.run(),
        Command::Wide(args) => args.run(),
    }
}
