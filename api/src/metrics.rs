//! What Prometheus scrapes.

use amux_indexer::{RegistryStatus, State, Status};
use jiff::Timestamp;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    route: String,
    status: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Of {
    registry: String,
}

type Reading = fn(&RegistryStatus) -> Option<i64>;

const REGISTRY_GAUGES: [(&str, &str, Reading); 4] = [
    ("registry_listings", "Rows before merging", |its| its.listings.try_into().ok()),
    ("registry_skipped", "Rows that could not be used", |its| its.skipped.try_into().ok()),
    ("registry_age_seconds", "Time since it was last read", |its| its.last_success.map(age)),
    ("registry_failing", "1 if its last refresh failed", |its| {
        Some((its.state == State::Failed).into())
    }),
];

pub(crate) struct Metrics {
    requests: Family<Answered, Histogram>,
    refreshes: Family<Of, Counter>,
    failures: Family<Of, Counter>,
}

impl Metrics {
    pub fn new() -> Self {
        // From an eighth of a millisecond to 16 seconds.
        let histogram = || Histogram::new(exponential_buckets(0.000_125, 2.0, 18));
        Self {
            requests: Family::new_with_constructor(histogram),
            refreshes: Family::default(),
            failures: Family::default(),
        }
    }

    pub fn count_request(&self, route: &str, status: u16, seconds: f64) {
        self.requests.get_or_create(&Answered { route: route.to_owned(), status }).observe(seconds);
    }

    pub fn count_refresh(&self, registry: &str, succeeded: bool) {
        let of = Of { registry: registry.to_owned() };
        self.refreshes.get_or_create(&of).inc();
        self.failures.get_or_create(&of).inc_by((!succeeded).into());
    }

    /// The counts so far, and gauges that are read off `status`.
    pub fn render(&self, status: &Status) -> Result<String, std::fmt::Error> {
        let mut all = Registry::with_prefix("amux");
        all.register("http_request_duration_seconds", "Time to answer", self.requests.clone());
        all.register("refreshes", "Refreshes that this server ran", self.refreshes.clone());
        all.register("refresh_failures", "Those that failed", self.failures.clone());
        all.register("listings", "Rows in the index", ConstGauge::new(status.listings as f64));
        if let Some(built_at) = status.built_at {
            all.register(
                "index_age_seconds",
                "Time since it was built",
                ConstGauge::new(age(built_at)),
            );
        }
        for (name, help, read) in REGISTRY_GAUGES {
            let gauges = Family::<Of, Gauge>::default();
            for (its, value) in status.registries.iter().filter_map(|its| Some((its, read(its)?))) {
                gauges.get_or_create(&Of { registry: its.name.clone() }).set(value);
            }
            all.register(name, help, gauges);
        }
        let mut text = String::new();
        encode(&mut text, &all).map(|()| text)
    }
}

fn age(since: Timestamp) -> i64 {
    Timestamp::now().duration_since(since).as_secs()
}
