//! amux beside Meilisearch, OpenSearch, SQLite FTS5 and Node, in one run.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use amux_model::PluginListing;
use anyhow::Result;

use crate::engines::{Binary, Engine, Fts5, Meilisearch, OpenSearch, SEARCH_PATH};
use crate::load::Server;
use crate::measure::{self, Cost, median, process};
use crate::queries::NAME_KINDS;
use crate::{catalog, queries, ranking};

const WARM_UP_QUERIES: usize = 1000;
const LOAD_QUERIES: usize = 20_000;
/// Java compiles what it runs often, and takes this long to reach its speed.
const JIT_WARM_UP: Duration = Duration::from_secs(45);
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
    /// A ranking model's folder, to measure amux with it too
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// Measure only these parts
    #[arg(long, value_delimiter = ',', default_value = "ranking,meilisearch,opensearch,node")]
    only: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Ranking,
    Meilisearch,
    Opensearch,
    Node,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        if self.only.contains(&Part::Ranking) {
            let with_model = self.model.as_ref().map(|_| "With the model");
            let titles = ["", "amux"].into_iter().chain(with_model);
            measure::header(
                &titles.chain(["Meilisearch", "OpenSearch", "SQLite FTS5"]).collect::<Vec<_>>(),
            );
            ranking::compare(&self.data, &|rows| self.start_all(rows), false)?;
        }
        if self.only == [Part::Ranking] {
            return Ok(());
        }
        let real = catalog::read(&self.data.catalog)?;
        let phrases = queries::phrases(&real, WARM_UP_QUERIES + LOAD_QUERIES);
        let amux = Binary::new(&self.amux, catalog::grown(&real, self.rows))?;
        let import = measure::cost(&amux.command(&["refresh"]))?;
        for part in &self.only {
            match part {
                Part::Ranking => {}
                Part::Meilisearch => self.against_meilisearch(&amux, &import, &real, &phrases)?,
                Part::Opensearch => self.against_opensearch(&amux, &import, &real, &phrases)?,
                Part::Node => self.against_node(&amux, &real)?,
            }
        }
        Ok(())
    }

    fn start_all(&self, rows: &[PluginListing]) -> Result<Vec<Box<dyn Engine>>> {
        let mut engines = Vec::<Box<dyn Engine>>::new();
        for model in [None].into_iter().chain(self.model.as_deref().map(Some)) {
            let amux = Binary::new(&self.amux, rows.iter().cloned())?;
            amux.use_model(model)?;
            process(&mut amux.command(&["refresh"]))?;
            engines.push(Box::new(amux));
        }
        engines.push(Box::new(Meilisearch::of(rows.iter().cloned())?));
        engines.push(Box::new(OpenSearch::of(rows.iter().cloned())?));
        engines.push(Box::new(Fts5::of(rows)?));
        Ok(engines)
    }

    fn against_meilisearch(
        &self,
        amux: &Binary,
        import: &Cost,
        real: &[PluginListing],
        phrases: &[String],
    ) -> Result<()> {
        let our_rate = rate(&amux.serve()?, SEARCH_PATH, phrases, plain, Duration::ZERO)?;
        let peer = Meilisearch::of(catalog::grown(real, self.rows))?;
        let their_rate =
            rate(&peer.server, Meilisearch::SEARCH_PATH, phrases, plain, Duration::ZERO)?;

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

    fn against_opensearch(
        &self,
        amux: &Binary,
        import: &Cost,
        real: &[PluginListing],
        phrases: &[String],
    ) -> Result<()> {
        let our_rate = rate(&amux.serve()?, SEARCH_PATH, phrases, plain, Duration::ZERO)?;
        let peer = OpenSearch::of(catalog::grown(real, self.rows))?;
        let their_rate = rate(
            &peer.server,
            OpenSearch::SEARCH_PATH,
            phrases,
            OpenSearch::parameters,
            JIT_WARM_UP,
        )?;

        measure::header(&[&format!("{} listings", self.rows), "amux", "OpenSearch", "Ratio"]);
        compare("HTTP searches a second", our_rate, their_rate, our_rate / their_rate);
        let [ours, theirs] = [import.time, peer.import].map(|time| time.as_secs_f64());
        compare("Import and index, s", ours, theirs, theirs / ours);
        Ok(())
    }

    fn against_node(&self, amux: &Binary, real: &[PluginListing]) -> Result<()> {
        let title = format!("{} listings", self.rows);
        measure::header(&[&title, "`amux search`", "`node -e 0`", "Ratio"]);
        let mut node = Command::new("node");
        node.args(["-e", "0"]);
        let mut race = |title: &str, texts: &[String]| -> Result<()> {
            let searches = texts.iter().map(|text| amux.command(&["search", "--", text]));
            // Taking turns spreads the machine's moods over both.
            let (ours, theirs): (Vec<_>, Vec<_>) =
                searches.map(|mut search| (process(&mut search), process(&mut node))).unzip();
            let [ours, theirs] = [median(ours)?, median(theirs)?].map(|it| it.as_secs_f64() * 1e3);
            compare(title, ours, theirs, theirs / ours);
            Ok(())
        };
        let names = NAME_KINDS[0].queries(real, PROCESSES).into_iter().map(|(name, _)| name);
        race("Whole process, a name, ms", &names.collect::<Vec<_>>())?;
        race("Whole process, 1 to 3 words, ms", &queries::phrases(real, PROCESSES))?;
        if let Some(model) = &self.model {
            amux.use_model(Some(model))?;
            race("Whole process, a need, with the model, ms", &queries::needs(real, PROCESSES))?;
            amux.use_model(None)?;
        }
        let ours = measure::cost(&amux.command(&["search", "web browser"]))?.peak_megabytes;
        let theirs = measure::cost(&node)?.peak_megabytes;
        compare("Peak memory, MB", ours, theirs, theirs / ours);
        Ok(())
    }
}

/// A search's parameters, for amux and Meilisearch alike.
fn plain(text: &str, limit: usize) -> Vec<(&'static str, String)> {
    vec![("q", text.to_owned()), ("limit", limit.to_string())]
}

/// Searches a second for 25 results, after other searches have run for at least `warm_up`.
fn rate(
    server: &Server,
    path: &str,
    phrases: &[String],
    parameters: fn(&str, usize) -> Vec<(&'static str, String)>,
    warm_up: Duration,
) -> Result<f64> {
    let searches: Vec<_> = phrases.iter().map(|text| parameters(text, 25)).collect();
    let (first, load) = searches.split_at(WARM_UP_QUERIES.min(searches.len() / 2));
    let start = Instant::now();
    server.throughput(path, first)?;
    while start.elapsed() < warm_up {
        server.throughput(path, first)?;
    }
    server.throughput(path, load)
}

/// `ratio` is how many times better amux does.
fn compare(title: &str, ours: f64, theirs: f64, ratio: f64) {
    let figure = |value: f64| format!("{value:.*}", usize::from(value < 100.0));
    measure::row(&[title.to_owned(), figure(ours), figure(theirs), format!("{ratio:.1}x")]);
}
