//! How fast requests go out, and how long their answers may take.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::Instant;
use url::{Origin, Url};

/// Past this many, idle lanes are forgotten, since listings can name any number of hosts.
const MAX_LANES: usize = 1000;

/// How long a request may take, and how often it is tried again.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// The longest silence. After it, a body must also keep up 4 KB a second on average.
    pub stall: Duration,
    /// The longest time for one attempt, with its redirects and its body.
    pub total: Duration,
    /// The longest `Retry-After` that is sat out.
    pub longest_wait: Duration,
    /// The most attempts after the first.
    pub retries: usize,
}

impl Patience {
    /// For crawls. The MCP Registry has had days when each page took 25 seconds.
    pub const CRAWL: Self = Self {
        stall: Duration::from_secs(90),
        total: Duration::from_mins(20),
        longest_wait: Duration::from_mins(5),
        retries: 6,
    };

    /// For when somebody is waiting, and nothing else will do. ClawHub packs a skill's whole
    /// archive before it sends the first byte.
    pub const DOWNLOAD: Self = Self {
        stall: Duration::from_mins(1),
        total: Duration::from_hours(1),
        longest_wait: Duration::from_secs(15),
        retries: 2,
    };

    /// For when somebody is waiting, and there is something to fall back on.
    pub const INTERACTIVE: Self = Self {
        stall: Duration::from_secs(5),
        total: Duration::from_secs(20),
        longest_wait: Duration::from_secs(2),
        retries: 1,
    };

    /// The same, with its two time limits multiplied by `factor`.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        Self { stall: self.stall.mul_f64(factor), total: self.total.mul_f64(factor), ..self }
    }
}

/// The queue for one endpoint of one origin.
pub(super) struct Lane {
    limiter: DefaultDirectRateLimiter,
    paused_until: Mutex<Instant>,
    has_answered: AtomicBool,
}

#[derive(Default)]
pub(super) struct Lanes(Mutex<HashMap<LaneKey, Arc<Lane>>>);

type LaneKey = (Origin, &'static str, Duration);

impl Lanes {
    pub fn get(&self, url: &Url, endpoint: &'static str, per_second: f64) -> Arc<Lane> {
        let gap = Duration::from_secs_f64(per_second.clamp(0.001, 1e6).recip());
        let mut lanes = self.0.lock().unwrap();
        if lanes.len() > MAX_LANES {
            lanes.retain(|_, lane| Arc::strong_count(lane) > 1);
        }
        let lane = lanes.entry((url.origin(), endpoint, gap));
        lane.or_insert_with(|| Arc::new(Lane::new(gap))).clone()
    }
}

impl Lane {
    fn new(gap: Duration) -> Self {
        // Timers are too coarse for very short gaps, so those requests go in small bursts.
        let burst = u32::try_from(20_000 / gap.as_micros().max(1)).unwrap_or(1);
        let burst = burst.try_into().unwrap_or(std::num::NonZero::<u32>::MIN);
        let quota = Quota::with_period(gap).expect("the gap is not zero").allow_burst(burst);
        Self {
            limiter: RateLimiter::direct(quota),
            paused_until: Mutex::new(Instant::now()),
            has_answered: AtomicBool::new(false),
        }
    }

    pub async fn wait_for_turn(&self) {
        let paused_until = *self.paused_until.lock().unwrap();
        if paused_until > Instant::now() {
            tokio::time::sleep_until(paused_until).await;
        }
        self.limiter.until_ready().await;
    }

    /// A server that throttles one request means all of them.
    pub fn pause(&self, wait: Duration) {
        let mut paused_until = self.paused_until.lock().unwrap();
        *paused_until = (Instant::now() + wait).max(*paused_until);
    }

    pub fn note_answer(&self) {
        self.has_answered.store(true, Ordering::Relaxed);
    }

    /// Whether the endpoint has worked before, so that a failure is likely to pass.
    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Ordering::Relaxed)
    }
}
