//! How soon the picker answers a key, in a real pseudo-terminal.

use std::path::PathBuf;
use std::time::Instant;

use amux_testkit::Terminal;
use anyhow::Result;

use crate::engines::Binary;
use crate::measure::{self, milliseconds};
use crate::{catalog, queries};

const QUERIES: usize = 40;
const SCREEN: (u16, u16) = (160, 50);
const CLEAR: &str = "\x15";
const DOWN: &str = "\x1b[B";

#[derive(clap::Args)]
pub struct Args {
    /// Real listings, as JSON Lines, plain or .gz
    catalog: PathBuf,
    /// The sizes to grow or cut the catalog to
    #[arg(long, value_delimiter = ',', default_value = "2000,200000")]
    rows: Vec<usize>,
    /// The binary to measure
    #[arg(long, default_value = "target/release/amux")]
    amux: PathBuf,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let real = catalog::read(&self.catalog)?;
        for size in &self.rows {
            let amux = Binary::new(&self.amux, catalog::grown(&real, *size))?;
            measure::process(&mut amux.command(&["refresh"]))?;
            let sample: Vec<_> = catalog::grown(&real, real.len().min(*size)).collect();
            let texts = [queries::phrases(&sample, QUERIES), queries::needs(&sample, QUERIES)];

            let (mut search, start) = (amux.command(&["search"]), Instant::now());
            search.env("TERM", "xterm-256color");
            let mut terminal = Terminal::start(search, SCREEN);
            terminal.wait_for_frame();
            let first = start.elapsed();
            let mut answer = |key: &str| {
                let start = Instant::now();
                terminal.press(key).wait_for_frame();
                start.elapsed()
            };
            let (mut letters, mut moves) = (Vec::new(), Vec::new());
            for text in texts.concat() {
                letters.extend(text.chars().map(|letter| answer(&letter.to_string())));
                moves.extend([DOWN; 5].map(&mut answer));
                letters.push(answer(CLEAR));
            }

            measure::header(&[&format!("{size} listings, ms"), "Keys", "Median", "99%", "Slowest"]);
            for (title, mut times) in
                [("Start", vec![first]), ("A letter", letters), ("Down", moves)]
            {
                times.sort();
                let at = |percent: usize| milliseconds(times[(times.len() - 1) * percent / 100]);
                measure::row(&[title.to_owned(), times.len().to_string(), at(50), at(99), at(100)]);
            }
        }
        Ok(())
    }
}
