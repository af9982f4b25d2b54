//! Stops amux cleanly on Ctrl-C and the like: children end, and a change in progress is settled.

use tokio::sync::{Mutex, MutexGuard};

const INTERRUPTED: i32 = 130;

static CHANGE: Mutex<()> = Mutex::const_new(());

/// Holds off the exit until the guard is dropped. After a signal, this never returns.
pub async fn defer_exit() -> MutexGuard<'static, ()> {
    CHANGE.lock().await
}

/// Takes the signals from now on. The current runtime must outlive the command's work.
pub fn listen() -> std::io::Result<()> {
    let mut signals = Signals::new()?;
    tokio::spawn(async move {
        signals.next().await;
        // The lock is fair, so asking for it first keeps any further change from starting.
        let settled = async { tokio::join!(biased; defer_exit(), amux::interrupt_commands()) };
        tokio::select! {
            _guard = settled => std::process::exit(INTERRUPTED),
            // The journal is on disk, so the next command settles what is left.
            () = signals.next() => std::process::exit(INTERRUPTED),
        }
    });
    Ok(())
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
