//! Shows a refresh: a bar for each registry on a terminal, and plain lines anywhere else.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use amux_indexer::{Progress, Step};
use amux_model::plain_line;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::cli::output::{self, count, grouped};

/// How often a log says that a long crawl is still going.
const LOG_EVERY: Duration = Duration::from_secs(15);

pub struct Display {
    bars: MultiProgress,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: HashMap<String, (ProgressBar, Instant)>,
    failures: usize,
}

impl Display {
    pub fn new(may_draw: bool) -> Self {
        let draws = may_draw && std::io::stderr().is_terminal();
        let target =
            if draws { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        Self { bars: MultiProgress::with_draw_target(target), state: Mutex::default() }
    }

    pub fn show(&self, progress: Progress) {
        let state = &mut *self.state.lock().unwrap();
        let (name, step) = match progress {
            Progress::Registry(name, step) => (name, step),
            Progress::Indexing(rows) => {
                let listings = count(rows, "listing", "listings");
                return self.bars.suspend(|| output::note(format!("Indexing {listings}")));
            }
            Progress::Model(name, outcome) => {
                let (print, news): (fn(String), _) = match outcome {
                    Ok(()) => (output::note, format!("Fetched the ranking model ({name})")),
                    Err(error) => (
                        output::warn,
                        format!(
                            "Cannot fetch the ranking model, which searches can do without: {error}"
                        ),
                    ),
                };
                return self.bars.suspend(|| print(news));
            }
        };
        let (print, news): (fn(String), _) = match step {
            Step::Crawling { rows, expected } => return self.advance(state, name, rows, expected),
            Step::Waiting => {
                (output::note, "another refresh is running; waiting for it".to_owned())
            }
            Step::Damaged => {
                (output::warn, "its store is damaged, so it is crawled anew".to_owned())
            }
            Step::Fresh => (output::note, "still fresh".to_owned()),
            Step::Done { rows, skipped, has_changed, partial } => {
                let facts = [
                    Some(count(rows, "listing", "listings")),
                    (!has_changed).then(|| "unchanged".to_owned()),
                    (skipped > 0)
                        .then(|| format!("{} skipped (see `amux status -v`)", grouped(skipped))),
                    partial.map(|reason| format!("partial: {reason}")),
                ];
                (output::note, output::joined(facts.into_iter().flatten()))
            }
            Step::Failed(error) => {
                state.failures += 1;
                (output::warn, format!("failed: {error}"))
            }
        };
        if let Some((bar, _)) = state.running.remove(name) {
            bar.finish_and_clear();
        }
        self.say(print, name, &news);
    }

    /// Clears the bars, and gives the number of registries that failed.
    pub fn finish(&self) -> usize {
        let _ = self.bars.clear();
        self.state.lock().unwrap().failures
    }

    fn advance(&self, state: &mut State, name: &str, rows: u64, expected: Option<u64>) {
        let (bar, logged_at) = state.running.entry(name.to_owned()).or_insert_with(|| {
            let bar = self.bars.add(ProgressBar::no_length().with_prefix(name.to_owned()));
            if !self.bars.is_hidden() {
                bar.enable_steady_tick(Duration::from_millis(120));
            }
            (bar, Instant::now())
        });
        let template = match expected {
            Some(_) => "{spinner} {prefix:24} {bar:24} {human_pos} of {human_len}, {elapsed}",
            None => "{spinner} {prefix:24} {human_pos} rows, {elapsed}",
        };
        bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
        bar.set_length(expected.unwrap_or_default().max(rows));
        bar.set_position(rows);
        if self.bars.is_hidden() && logged_at.elapsed() > LOG_EVERY {
            *logged_at = Instant::now();
            self.say(output::note, name, &format!("{} so far", count(rows, "row", "rows")));
        }
    }

    fn say(&self, print: fn(String), name: &str, news: &str) {
        self.bars.suspend(|| print(format!("{name}: {}", plain_line(news))));
    }
}
