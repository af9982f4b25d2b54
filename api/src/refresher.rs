//! Refreshes each registry on its own interval, and whenever the admin asks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use amux_config::Registry;
use amux_indexer::{State, Status};
use amux_model::{Error, Result};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use jiff::Timestamp;
use tokio::sync::Notify;

use crate::app::App;
use crate::child;

const TICK: Duration = Duration::from_millis(500);
const FIRST_RETRY: Duration = Duration::from_secs(15);
const LONGEST_RETRY: Duration = Duration::from_hours(1);

/// The registries that the admin has asked for. Asking twice queues one refresh.
#[derive(Default)]
pub(crate) struct Requested {
    names: Mutex<BTreeSet<String>>,
    added: Notify,
}

impl Requested {
    pub fn add(&self, names: &[String]) {
        self.names.lock().unwrap_or_else(PoisonError::into_inner).extend(names.iter().cloned());
        self.added.notify_one();
    }

    fn take(&self, name: &str) -> bool {
        self.names.lock().unwrap_or_else(PoisonError::into_inner).remove(name)
    }
}

/// When and why each registry's last refresh failed. One that could not even start, as with a broken
/// settings file, leaves no word of it in the data folder.
#[derive(Default)]
pub(crate) struct Faults(Mutex<BTreeMap<String, (Timestamp, String)>>);

impl Faults {
    fn record(&self, registry: &str, cause: Option<&String>) {
        let mut faults = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        faults.remove(registry);
        faults.extend(cause.map(|cause| (registry.to_owned(), (Timestamp::now(), cause.clone()))));
    }

    pub fn added_to(&self, mut status: Status) -> Status {
        let faults = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for registry in &mut status.registries {
            if let Some((at, cause)) = faults.get(&registry.name)
                && registry.last_success < Some(*at)
            {
                (registry.state, registry.error) = (State::Failed, Some(cause.clone()));
            }
        }
        status
    }
}

/// When one registry is next due.
struct Timetable {
    every: Duration,
    /// From 0.9 to 1, so that replicas drift apart, and a registry is read before it is stale.
    jitter: f64,
    failures: u32,
    last_end: Option<Timestamp>,
    is_running: bool,
}

impl Timetable {
    fn new(every: Duration) -> Self {
        Self { every, jitter: jitter(), failures: 0, last_end: None, is_running: false }
    }

    /// `last_success` may be another process's, or from before this server started.
    fn is_due(&self, last_success: Option<Timestamp>, now: Timestamp) -> bool {
        let has_mended = last_success > self.last_end;
        let wait = match self.failures.checked_sub(1).filter(|_| !has_mended) {
            Some(doublings) => (FIRST_RETRY * (1 << doublings.min(16))).min(LONGEST_RETRY),
            // The data folder has been emptied.
            None if last_success.is_none() => FIRST_RETRY,
            None => self.every,
        };
        let wait = wait.min(self.every).mul_f64(self.jitter);
        last_success
            .max(self.last_end)
            .is_none_or(|last| now.duration_since(last).unsigned_abs() >= wait)
    }

    fn ended(&mut self, succeeded: bool, now: Timestamp) {
        let failures = if succeeded { 0 } else { self.failures.saturating_add(1) };
        *self = Self { failures, last_end: Some(now), ..Self::new(self.every) };
    }
}

fn jitter() -> f64 {
    1.0 - fastrand::f64() / 10.0
}

/// Runs until it is dropped, which also ends the refreshes in progress.
pub(crate) async fn run(app: &App) {
    let timetable =
        |registry: &Registry| (registry.name.clone(), Timetable::new(registry.refresh_every));
    let mut timetables: BTreeMap<_, _> =
        app.live.settings.registries.iter().map(timetable).collect();
    let mut running = FuturesUnordered::new();
    loop {
        running.extend(due(app, &mut timetables).map(|names| refresh(app, names)));
        tokio::select! {
            () = tokio::time::sleep(TICK) => {}
            () = app.requested.added.notified() => {}
            Some(outcomes) = running.next() => {
                for (name, succeeded) in outcomes {
                    app.metrics.count_refresh(&name, succeeded);
                    timetables.entry(name).and_modify(|its| its.ended(succeeded, Timestamp::now()));
                }
            }
        }
    }
}

/// The registries to start now. Those with one interval share a process, and so an index build,
/// but a daily crawl never holds up a registry that is read every few minutes.
fn due(
    app: &App,
    timetables: &mut BTreeMap<String, Timetable>,
) -> impl Iterator<Item = Vec<String>> {
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for status in app.live.snapshot().catalogue.status().registries {
        let Some(its) = timetables.get_mut(&status.name).filter(|its| !its.is_running) else {
            continue;
        };
        let is_compiled_in = status.state == State::Ok && status.last_success.is_none();
        let is_due = app.is_scheduled && its.is_due(status.last_success, Timestamp::now());
        if !is_compiled_in && (app.requested.take(&status.name) || is_due) {
            its.is_running = true;
            batches.entry(its.every).or_default().push(status.name);
        }
    }
    batches.into_values()
}

/// Gives each registry with whether it was read.
async fn refresh(app: &App, names: Vec<String>) -> Vec<(String, bool)> {
    tracing::info!(registries = names.join(","), "refreshing");
    let started = Instant::now();
    let faults = faults_of_refresh(app, &names).await;
    let seconds = started.elapsed().as_secs_f64();
    let report = |registry: String| {
        let cause =
            faults.as_ref().map_or_else(|all| Some(&all.message), |each| each.get(&registry));
        app.faults.record(&registry, faults.as_ref().err().map(|all| &all.message));
        if let Some(cause) = cause {
            tracing::warn!(registry, cause, seconds, "refresh failed");
        } else {
            tracing::info!(registry, seconds, "refreshed");
        }
        (registry, cause.is_none())
    };
    names.into_iter().map(report).collect()
}

async fn faults_of_refresh(app: &App, names: &[String]) -> Result<BTreeMap<String, String>> {
    let command = child::refresh(&app.amux, names).arg("--json");
    let output = command.output().await?;
    // A refresh that got as far as the registries prints the status, whatever its exit code.
    let status: Status = serde_json::from_str(&output.stdout).map_err(|_| {
        let printed = serde_json::from_str::<serde_json::Value>(&output.stdout).unwrap_or_default();
        printed["error"]["message"].as_str().map_or_else(|| command.failure(&output), Error::plugin)
    })?;
    let failed = status.registries.into_iter().filter(|its| its.state == State::Failed);
    Ok(failed.filter_map(|its| Some((its.name, its.error?))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_hours(24);

    /// How many seconds after time zero it falls due.
    fn wait(timetable: &Timetable, last_success: Option<i64>) -> i64 {
        let at = |second| Timestamp::from_second(second).unwrap();
        (0..200_000).find(|now| timetable.is_due(last_success.map(at), at(*now))).unwrap()
    }

    #[test]
    fn a_restart_waits_out_what_is_left_of_the_interval() {
        assert_eq!(wait(&Timetable::new(DAY), None), 0);
        assert_eq!(wait(&Timetable::new(DAY), Some(-86_400)), 0);
        let waits: BTreeSet<_> =
            (0..5).map(|_| wait(&Timetable::new(DAY), Some(-43_200))).collect();
        assert!(waits.len() > 1 && waits.iter().all(|wait| (34_560..=43_200).contains(wait)));
    }

    #[test]
    fn failures_back_off_until_any_process_succeeds() {
        let mut timetable = Timetable::new(DAY);
        for longest in [15, 30, 60, 120, 240, 480, 960, 1920, 3600, 3600] {
            timetable.ended(false, Timestamp::UNIX_EPOCH);
            assert!((longest * 9 / 10..=longest).contains(&wait(&timetable, Some(-5))));
        }
        assert!(wait(&timetable, Some(1)) > 77_000);
        timetable.ended(true, Timestamp::UNIX_EPOCH);
        assert!(wait(&timetable, Some(0)) > 77_000);
        assert!(wait(&timetable, None) <= 15);
    }
}
