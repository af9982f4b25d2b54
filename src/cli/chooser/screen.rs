//! Takes the terminal over, and gives it back. It draws on stderr, since stdout is for data.

use std::io::{BufWriter, Result, Stderr, stderr};
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use ratatui::crossterm::{cursor, execute, queue};
use ratatui::{Frame, Terminal};

static IS_OPEN: AtomicBool = AtomicBool::new(false);

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stderr>>>);

impl Screen {
    pub fn open() -> Result<Self> {
        let screen = Self(Terminal::new(CrosstermBackend::new(BufWriter::new(stderr())))?);
        IS_OPEN.store(true, Ordering::SeqCst);
        terminal::enable_raw_mode()?;
        execute!(stderr(), EnterAlternateScreen)?;
        // Without it a pasted line break would be an Enter. Old Windows consoles do not have it.
        let _ = execute!(stderr(), EnableBracketedPaste);
        Ok(screen)
    }

    /// Draws one frame, which the terminal shows all at once.
    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) -> Result<()> {
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(view)?;
        execute!(self.0.backend_mut(), EndSynchronizedUpdate)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

/// Gives the terminal back, if a chooser has it. An exit on a signal runs no destructor.
pub fn restore() {
    if IS_OPEN.swap(false, Ordering::SeqCst) {
        // With the terminal gone, there is nothing left to restore.
        let _ = execute!(stderr(), DisableBracketedPaste);
        let _ = execute!(stderr(), EndSynchronizedUpdate, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}
