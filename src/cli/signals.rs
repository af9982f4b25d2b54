//! Stops amux cleanly on Ctrl-C and the like: children end, and a change in progress is settled.

use tempfile::TempDir;
use tokio::sync::{Mutex, MutexGuard};

const INTERRUPTED: i32 = 130;

static CHANGE: Mutex<()> = Mutex::const_new(());

/// Holds off the exit until the guard is dropped. After a signal, this never returns.
pub async fn defer_exit() -> MutexGuard<'static, ()> {
    CHANGE.lock().await
}

/// Takes the signals from now on. The current runtime must outlive the command's work.
///
/// An exit runs no destructor, so all temporary files go into one folder, which is returned.
pub fn listen() -> std::io::Result<Option<TempDir>> {
    let mut signals = Signals::new()?;
    // Most commands need no temporary file, and work without a place for one.
    let scratch = tempfile::Builder::new().prefix("amux-").tempdir().ok();
    let folder = scratch.as_ref().map(|scratch| scratch.path().to_owned());
    let _ = folder.as_deref().map(tempfile::env::override_temp_dir);
    let restore_terminal = save_terminal();
    tokio::spawn(async move {
        signals.next().await;
        // The lock is fair, so asking for it first keeps any further change from starting.
        let settled = async { tokio::join!(biased; defer_exit(), amux::interrupt_commands()) };
        let _guard = tokio::select! {
            guard = settled => Some(guard),
            // The journal is on disk, so the next command settles what is left.
            () = signals.next() => None,
        };
        super::chooser::restore();
        restore_terminal();
        let _ = folder.map(fs_err::remove_dir_all);
        std::process::exit(INTERRUPTED)
    });
    Ok(scratch)
}

/// Gives what puts the terminal back as it is now. A secret's prompt turns its echo off.
#[cfg(unix)]
fn save_terminal() -> impl FnOnce() {
    use rustix::termios::{OptionalActions, tcgetattr, tcgetpgrp, tcsetattr};

    let saved = tcgetattr(std::io::stdin());
    move || {
        // A job in the background does not own the terminal, and would be stopped for setting it.
        if let Ok(saved) = saved
            && tcgetpgrp(std::io::stdin()) == Ok(rustix::process::getpgrp())
        {
            let _ = tcsetattr(std::io::stdin(), OptionalActions::Now, &saved);
        }
    }
}

#[cfg(windows)]
fn save_terminal() -> impl FnOnce() {
    || {}
}

#[cfg(unix)]
struct Signals(Vec<tokio::signal::unix::Signal>);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use std::io::IsTerminal;

        use tokio::signal::unix::{SignalKind, signal};

        // A handler would undo `nohup`, which takes the terminal away and ignores hangups.
        let hangup = std::io::stderr().is_terminal().then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup);
        kinds.map(signal).collect::<Result<_, _>>().map(Self)
    }

    async fn next(&mut self) {
        futures_util::future::select_all(self.0.iter_mut().map(|it| Box::pin(it.recv()))).await;
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
