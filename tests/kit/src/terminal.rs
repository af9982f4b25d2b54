//! A program in a real pseudo-terminal, and the screen that a person would see.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use pty_process::Size;
use pty_process::blocking::Pty;

/// A program that shows nothing for this long has hung.
const PATIENCE: Duration = Duration::from_mins(1);
/// The marks around a frame, which a terminal shows all at once.
const FRAME_START: &str = "\x1b[?2026h";
const FRAME_END: &str = "\x1b[?2026l";

/// The terminal, and the program that runs in it. Whatever goes wrong is a panic.
pub struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    /// All that the program has written.
    written: Vec<u8>,
    /// Where in `written` the last keys were pressed.
    pressed_at: usize,
}

impl Terminal {
    /// Starts `command` on a screen of this many columns and rows.
    pub fn start(command: Command, (columns, rows): (u16, u16)) -> Self {
        let (pty, theirs) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(rows, columns)).unwrap();
        let child = pty_process::blocking::Command::from(command).spawn(theirs).unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), channel());
        let reader = Arc::clone(&pty);
        std::thread::spawn(move || {
            let mut buffer = [0; 16_384];
            // Linux ends a terminal's output with an error, once nothing has it open.
            while let Ok(length @ 1..) = (&*reader).read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        let [rows, columns] = [rows, columns].map(|size| NonZeroU16::new(size).unwrap());
        let emulator = vt100::Parser::new(rows, columns, 0);
        Self { pty, child, output, emulator, written: Vec::new(), pressed_at: 0 }
    }

    /// Types `keys`, as the terminal would send them.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        while let Ok(bytes) = self.output.try_recv() {
            self.take_in(&bytes);
        }
        self.pressed_at = self.written.len();
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until a whole frame has been drawn since the last keys.
    pub fn wait_for_frame(&mut self) {
        while !self.since_keys().contains(FRAME_END) {
            assert!(self.read(), "it ended before a frame:\n{}", self.text());
        }
    }

    /// Waits until the screen shows `text`, and gives the screen.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        while self.is_drawing() || !self.text().contains(text) {
            assert!(self.read(), "it ended without showing {text:?}:\n{}", self.text());
        }
        self.text()
    }

    /// Waits for the program's end, and gives its exit code.
    pub fn wait(&mut self) -> i32 {
        while self.read() {}
        self.child.wait().unwrap().code().unwrap_or(-1)
    }

    /// The screen, without colours or blanks at the ends of lines.
    pub fn text(&self) -> String {
        let rows: Vec<_> = self.screen().rows(0, u16::MAX).collect();
        rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    /// The screen, cell by cell.
    pub fn screen(&self) -> &vt100::Screen {
        self.emulator.screen()
    }

    /// All that the program has written, also what has scrolled away.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.written).replace("\r\n", "\n")
    }

    /// The program's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The terminal's own end, whose modes the program sets.
    pub fn device(&self) -> &Pty {
        &self.pty
    }

    fn since_keys(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.written[self.pressed_at..])
    }

    fn is_drawing(&self) -> bool {
        let written = String::from_utf8_lossy(&self.written);
        written.rfind(FRAME_START) > written.rfind(FRAME_END)
    }

    /// Takes in more output, unless there will be none.
    #[track_caller]
    fn read(&mut self) -> bool {
        match self.output.recv_timeout(PATIENCE) {
            Ok(bytes) => self.take_in(&bytes),
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => panic!("nothing more is shown:\n{}", self.text()),
        }
        true
    }

    fn take_in(&mut self, bytes: &[u8]) {
        self.emulator.process(bytes);
        self.written.extend(bytes);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
