//! Passes Ctrl-C on to children, which have left the terminal's process group and cannot hear it.
//!
//! A signal handler stays for the life of the process, so once it is there it must also do what
//! the signal would have done: end amux.

use std::sync::{LazyLock, Once, mpsc};
use std::time::Duration;

use tokio::sync::watch;

/// Time for the callers of interrupted children to put files back.
const GRACE: Duration = Duration::from_secs(2);
const INTERRUPTED: i32 = 130;

static IS_INTERRUPTED: LazyLock<watch::Sender<bool>> = LazyLock::new(watch::Sender::default);
static LISTENER: Once = Once::new();

/// For a program that handles signals itself, before it runs its first child. Its children end
/// when it drops their futures.
pub fn leave_signals_to_caller() {
    LISTENER.call_once(|| {});
}

/// Held for as long as a child runs.
pub(super) struct Watch(watch::Receiver<bool>);

impl Watch {
    pub(super) fn start() -> Self {
        LISTENER.call_once(|| {
            // The listener has its own runtime, because the caller's may end before amux does.
            let (ready, is_ready) = mpsc::channel();
            std::thread::spawn(move || listen(ready));
            let _ = is_ready.recv();
        });
        Self(IS_INTERRUPTED.subscribe())
    }

    pub(super) async fn interrupted(&mut self) {
        let _ = self.0.wait_for(|is_interrupted| *is_interrupted).await;
    }
}

/// Drops `ready` once the handlers are in place.
fn listen(ready: mpsc::Sender<()>) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    runtime.block_on(first_signal(ready))?;
    let has_children = IS_INTERRUPTED.receiver_count() > 0;
    IS_INTERRUPTED.send_replace(true);
    if has_children {
        std::thread::sleep(GRACE);
    }
    std::process::exit(INTERRUPTED)
}

#[cfg(unix)]
async fn first_signal(ready: mpsc::Sender<()>) -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    drop(ready);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn first_signal(ready: mpsc::Sender<()>) -> std::io::Result<()> {
    drop(ready);
    tokio::signal::ctrl_c().await
}
