//! What is typed, shown and ticked, and what each key does to that.

use amux_model::plain_line;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::widgets::ListState;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::{Choices, News, Take};

/// No search has a use for a longer paste.
const MAX_PASTED_CHARS: usize = 4096;

pub struct State<'a> {
    pub choices: &'a mut dyn Choices,
    pub take: Take,
    pub input: Input,
    pub rows: Vec<usize>,
    pub list: ListState,
    /// In the order of ticking. They stay ticked when the list no longer shows them.
    pub ticked: Vec<usize>,
    /// How many rows the screen holds.
    pub page: usize,
    /// How many lines of the preview are scrolled away.
    pub scrolled: usize,
    /// While the rows for the text are awaited, the commands that are meant for those rows.
    pub held: Option<Vec<Command>>,
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy)]
pub enum Ending {
    Accepted,
    Cancelled,
}

#[derive(Clone, Copy)]
pub enum Command {
    Move(isize),
    Scroll(isize),
    Tick,
    TickAll,
    Accept,
}

impl<'a> State<'a> {
    pub fn new(choices: &'a mut dyn Choices, take: Take) -> Self {
        let ticked = if let Take::Ticked(keys) = &take { keys.clone() } else { Vec::new() };
        let mut state = Self {
            choices,
            take,
            input: Input::default(),
            rows: Vec::new(),
            list: ListState::default(),
            ticked,
            page: 1,
            scrolled: 0,
            held: None,
            ending: None,
        };
        state.search();
        state
    }

    pub fn current(&self) -> Option<usize> {
        self.rows.get(self.list.selected()?).copied()
    }

    pub fn taken(&self) -> Vec<usize> {
        match self.take {
            Take::One | Take::Several if self.ticked.is_empty() => Vec::from_iter(self.current()),
            _ => self.ticked.clone(),
        }
    }

    /// Acts on `event`, and tells whether the screen must be drawn again.
    pub fn handle(&mut self, event: Event) -> bool {
        let before = self.input.value().to_owned();
        match event {
            Event::Key(key) if key.is_release() => return false,
            Event::Key(key) if cancels(key) => self.ending = Some(Ending::Cancelled),
            Event::Key(key) if let Some(command) = self.command(key) => self.obey(command),
            Event::Paste(text) => {
                for c in plain_line(&text).chars().take(MAX_PASTED_CHARS) {
                    self.input.handle(InputRequest::InsertChar(c));
                }
            }
            event => drop(self.input.handle_event(&event)),
        }
        if self.input.value() != before {
            self.search();
        }
        true
    }

    /// Takes in what has arrived, and tells whether anything has.
    pub fn poll(&mut self) -> bool {
        let Some(news) = self.choices.poll(self.current()) else { return false };
        // Rows do not change under a user who has begun to go through them.
        if let News::Rows(rows) = news
            && (self.held.is_some() || self.list.selected().is_none_or(|place| place == 0))
        {
            self.show(rows);
        }
        true
    }

    fn search(&mut self) {
        self.held = Some(Vec::new());
        if let Some(rows) = self.choices.find(self.input.value()) {
            self.show(rows);
        }
    }

    fn show(&mut self, rows: Vec<usize>) {
        (self.rows, self.list, self.scrolled) =
            (rows, ListState::default().with_selected(Some(0)), 0);
        for command in self.held.take().into_iter().flatten() {
            self.obey(command);
        }
    }

    fn command(&self, key: KeyEvent) -> Option<Command> {
        let page = self.page.cast_signed();
        let (has_control, has_shift) =
            (key.modifiers == KeyModifiers::CONTROL, key.modifiers == KeyModifiers::SHIFT);
        Some(match key.code {
            KeyCode::Up if has_shift => Command::Scroll(-1),
            KeyCode::Down if has_shift => Command::Scroll(1),
            KeyCode::Up | KeyCode::BackTab => Command::Move(-1),
            KeyCode::Down => Command::Move(1),
            KeyCode::Char('p') if has_control => Command::Move(-1),
            KeyCode::Char('n') if has_control => Command::Move(1),
            KeyCode::PageUp => Command::Move(-page),
            KeyCode::PageDown => Command::Move(page),
            KeyCode::Tab => Command::Tick,
            KeyCode::Char(' ') if self.input.value().is_empty() => Command::Tick,
            KeyCode::Char('t') if has_control => Command::TickAll,
            KeyCode::Enter => Command::Accept,
            // An Enter that was typed before the terminal was taken over has become a line feed.
            KeyCode::Char('j') if has_control => Command::Accept,
            _ => return None,
        })
    }

    fn obey(&mut self, command: Command) {
        if let Some(held) = &mut self.held {
            return held.push(command);
        }
        let can_tick = !matches!(self.take, Take::One);
        match command {
            _ if self.ending.is_some() => {}
            Command::Move(by) => {
                let place = self.list.selected().unwrap_or(0).saturating_add_signed(by);
                self.list.select(Some(place.min(self.rows.len().saturating_sub(1))));
                self.scrolled = 0;
            }
            Command::Scroll(by) => self.scrolled = self.scrolled.saturating_add_signed(by),
            Command::Tick => {
                self.toggle(&Vec::from_iter(self.current().filter(|_| can_tick)));
                self.obey(Command::Move(1));
            }
            Command::TickAll if can_tick => self.toggle(&self.rows.clone()),
            Command::Accept if !self.taken().is_empty() => self.ending = Some(Ending::Accepted),
            Command::TickAll | Command::Accept => {}
        }
    }

    /// Ticks `keys`, or unticks them if they all are.
    fn toggle(&mut self, keys: &[usize]) {
        let were_ticked = keys.iter().all(|key| self.ticked.contains(key));
        self.ticked.retain(|key| !keys.contains(key));
        if !were_ticked {
            self.ticked.extend(keys);
        }
    }
}

fn cancels(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc
        || key.modifiers == KeyModifiers::CONTROL && matches!(key.code, KeyCode::Char('c' | 'd'))
}
