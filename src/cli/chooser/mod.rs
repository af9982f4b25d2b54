//! A list that fills the terminal and narrows as the user types, with a preview of the current row.

mod fixed;
mod screen;
mod state;
mod view;

use std::time::Duration;

use amux_model::Result;
use ratatui::crossterm::event;

pub use self::fixed::Fixed;
use self::screen::Screen;
pub use self::screen::restore;
use self::state::{Ending, State};
use super::prompt;

/// How often work in the background is looked at, while no key is pressed.
const TICK: Duration = Duration::from_millis(20);

/// What there is to choose from. A row is known by a key, which stays the same as the list narrows.
pub trait Choices {
    /// The rows for `text`, the best first. `None` means that [`Self::poll`] will bring them.
    fn find(&mut self, text: &str) -> Option<Vec<usize>>;

    fn row(&self, key: usize) -> Row;

    /// Each fact after its label.
    fn preview(&self, key: usize) -> Vec<(&'static str, String)>;

    /// Why the rows may be old, incomplete or missing.
    fn notice(&self) -> Option<&str> {
        None
    }

    /// Takes in what has arrived in the background. `current` is the row that is previewed.
    fn poll(&mut self, _current: Option<usize>) -> Option<News> {
        None
    }
}

/// One line of the list.
#[derive(Clone, Default)]
pub struct Row {
    pub id: String,
    pub facts: String,
    /// The agents that have it already.
    pub installed_for: String,
}

pub enum News {
    /// Better rows for the text that was last typed.
    Rows(Vec<usize>),
    /// More is known of the rows that are shown.
    Details,
}

/// How many rows the user takes.
pub enum Take {
    One,
    /// Those that they tick, or else the current one.
    Several,
    /// Those that are ticked, which at first are these.
    Ticked(Vec<usize>),
}

/// Whether a person is there, at a terminal that can move its cursor.
pub fn is_available() -> bool {
    prompt::can_ask() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// The keys of the rows that the user takes, which are none if they cancel.
pub fn choose(title: &str, choices: &mut dyn Choices, take: Take) -> Result<Vec<usize>> {
    let mut screen = Screen::open()?;
    let mut state = State::new(choices, take);
    let mut is_changed = true;
    loop {
        // Keys that are already waiting go first, so that typing never lags behind the screen.
        if is_changed && !event::poll(Duration::ZERO)? {
            screen.draw(|frame| view::draw(frame, title, &mut state))?;
            is_changed = false;
        }
        is_changed |= if event::poll(TICK)? { state.handle(event::read()?) } else { state.poll() };
        match state.ending {
            Some(Ending::Cancelled) => return Ok(Vec::new()),
            Some(Ending::Accepted) => return Ok(state.taken()),
            None => {}
        }
    }
}
