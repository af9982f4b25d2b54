//! Lets a program stop all its children, which have left the terminal's process group and so cannot
//! hear Ctrl-C. The library installs no signal handler: the program calls this from its own.

use std::sync::LazyLock;

use tokio::sync::watch;

static IS_INTERRUPTED: LazyLock<watch::Sender<bool>> = LazyLock::new(watch::Sender::default);

/// Ends every child, now and from now on, except those that clean up. It returns once they are gone.
pub async fn interrupt_children() {
    IS_INTERRUPTED.send_replace(true);
    IS_INTERRUPTED.closed().await;
}

/// Held for as long as a child runs.
pub(super) struct Watch(watch::Receiver<bool>);

impl Watch {
    pub(super) fn start() -> Self {
        Self(IS_INTERRUPTED.subscribe())
    }

    pub(super) async fn interrupted(&mut self) {
        let _ = self.0.wait_for(|is_interrupted| *is_interrupted).await;
    }
}
