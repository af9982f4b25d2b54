//! Keeps slow work off the threads that answer ordinary searches.

use std::num::NonZero;
use std::sync::Arc;

use amux_model::Error;
use tokio::sync::Semaphore;

use crate::failure::{Answer, Failure};

/// A short queue in front of a few threads. Work that finds the queue full is refused at once.
pub(crate) struct Lane {
    admitted: Semaphore,
    running: Arc<Semaphore>,
}

impl Lane {
    const PLACES_A_THREAD: usize = 64;

    /// A lane as wide as the machine.
    pub fn new() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self::sized(threads, threads * Self::PLACES_A_THREAD)
    }

    fn sized(threads: usize, places: usize) -> Self {
        Self { admitted: Semaphore::new(places), running: Arc::new(Semaphore::new(threads)) }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> amux_model::Result<T> + Send + 'static,
    ) -> Answer<T> {
        let busy = |_| Failure::busy("The server is too busy; try again");
        let _place = self.admitted.try_acquire().map_err(busy)?;
        let turn = Arc::clone(&self.running).acquire_owned().await.map_err(Error::internal)?;
        // The turn goes with the work, which carries on even if the caller hangs up.
        let running = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        Ok(running.await.map_err(Error::internal)??)
    }
}

#[cfg(test)]
mod tests {
    use axum::response::IntoResponse;
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_full_lane_refuses_at_once_and_then_recovers() {
        let lane = Lane::sized(1, 1);
        let (release, held) = std::sync::mpsc::channel();
        let mut slow = Box::pin(lane.run(move || held.recv().map_err(Error::internal)));
        assert!((&mut slow).now_or_never().is_none());

        let refusal = lane.run(|| Ok(())).now_or_never().unwrap().unwrap_err().into_response();
        assert_eq!(refusal.status(), 503);
        assert_eq!(refusal.headers()["retry-after"], "1");

        release.send(()).unwrap();
        slow.await.unwrap();
        assert_eq!(lane.run(|| Ok(7)).await.unwrap(), 7);
    }
}
