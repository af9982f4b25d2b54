//! amux beside Meilisearch, SQLite FTS5 and Node, in one run.

use std::path::PathBuf;
use std::process::Command;

use amux_model::PluginListing;
use anyhow::Result;

use crate::engines::{Binary, Engine, Fts5, Meilisearch, SEARCH_PATH};
use crate::measure::{self, median, process};
use crate::{catalog, queries, ranking};

const WARM_UP_QUERIES: usize = 1000;
const LOAD_QUERIES: usize = 20_000;
const PROCESSES: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: ranking::Data,
    /// The size to grow the catalog to, for speed and memory
    #[arg(long, default_value_t = 200_000)]
    rows: usize,
    /// The binary to measure
    #[arg(long, default_value = "target/release/amux")]
    amux: PathBuf,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        measure::header(&["", "amux", "Meilisearch", "SQLite FTS5"]);
        ranking::compare(&self.data, &|rows| self.start_all(rows), false)?;

        let real = catalog::read(&self.data.catalog)?;
        let phrases = queries::phrases(&real, WARM_UP_QUERIES + LOAD_QUERIES);
        let amux = Binary::new(&self.amux, catalog::grown(&real, self.rows))?;
        self.against_meilisearch(&amux, &real, &phrases)?;
        self.against_node(&amux, &phrases)
    }

    fn start_all(&self, rows: &[PluginListing]) -> Result<Vec<Box<dyn Engine>>> {
        let amux = Binary::new(&self.amux, rows.iter().cloned())?;
        process(&mut amux.command(&["refresh"]))?;
        let meilisearch = Meilisearch::of(rows.iter().cloned())?;
        Ok(vec![Box::new(amux), Box::new(meilisearch), Box::new(Fts5::of(rows)?)])
    }

    fn against_meilisearch(
        &self,
        amux: &Binary,
        real: &[PluginListing],
        phrases: &[String],
    ) -> Result<()> {
        let (warm_up, load) = phrases.split_at(WARM_UP_QUERIES.min(phrases.len() / 2));
        let import = measure::cost(&amux.command(&["refresh"]))?;
        let our_rate = {
            let server = amux.serve()?;
            server.throughput(SEARCH_PATH, warm_up)?;
            server.throughput(SEARCH_PATH, load)?
        };
        let peer = Meilisearch::of(catalog::grown(real, self.rows))?;
        peer.server.throughput(Meilisearch::SEARCH_PATH, warm_up)?;
        let their_rate = peer.server.throughput(Meilisearch::SEARCH_PATH, load)?;

        measure::header(&[&format!("{} listings", self.rows), "amux", "Meilisearch", "Ratio"]);
        compare("HTTP searches a second", our_rate, their_rate, our_rate / their_rate);
        let disk = [amux.path("data").as_path(), peer.folder.path()].map(measure::disk_megabytes);
        let [our_disk, their_disk] = disk;
        for (title, ours, theirs) in [
            ("Import and index, s", import.time.as_secs_f64(), peer.import.time.as_secs_f64()),
            ("Peak memory while indexing, MB", import.peak_megabytes, peer.import.peak_megabytes),
            ("Disk, MB", our_disk?, their_disk?),
        ] {
            compare(title, ours, theirs, theirs / ours);
        }
        Ok(())
    }

    fn against_node(&self, amux: &Binary, phrases: &[String]) -> Result<()> {
        let mut node = Command::new("node");
        node.args(["-e", "0"]);
        let searches = phrases.iter().take(PROCESSES).map(|text| amux.command(&["search", text]));
        // Taking turns spreads the machine's moods over both.
        let (ours, theirs): (Vec<_>, Vec<_>) =
            searches.map(|mut search| (process(&mut search), process(&mut node))).unzip();
        let [ours, theirs] = [median(ours)?, median(theirs)?].map(|time| time.as_secs_f64() * 1e3);
        measure::header(&[
            &format!("{} listings", self.rows),
            "`amux search`",
            "`node -e 0`",
            "Ratio",
        ]);
        compare("Whole process, ms", ours, theirs, theirs / ours);
        let ours = measure::cost(&amux.command(&["search", "web browser"]))?.peak_megabytes;
        let theirs = measure::cost(&node)?.peak_megabytes;
        compare("Peak memory, MB", ours, theirs, theirs / ours);
        Ok(())
    }
}

/// `ratio` is how many times better amux does.
fn compare(title: &str, ours: f64, theirs: f64, ratio: f64) {
    let figure = |value: f64| format!("{value:.*}", usize::from(value < 100.0));
    measure::row(&[title.to_owned(), figure(ours), figure(theirs), format!("{ratio:.1}x")]);
}
