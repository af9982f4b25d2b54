//! What every protocol must do. Each test crawls all the local registries side by side.

use std::process::Stdio;
use std::time::{Duration, Instant};

use amux_testkit::{Fault, PROTOCOLS, Protocol, Server};
use serde_json::Value;

use super::rig::{rows, with_git};
use crate::sandbox::Sandbox;

/// Enough for several pages in each protocol that has pages.
const MANY: usize = 260;
const FEW: usize = 12;

struct Fleet {
    servers: Vec<(&'static Protocol, Server)>,
    sandbox: Sandbox,
}

impl Fleet {
    fn new(wanted: impl Fn(&Protocol) -> bool, count: usize) -> Self {
        let protocols = PROTOCOLS.iter().copied().filter(|protocol| wanted(protocol));
        let servers: Vec<_> = protocols.map(|it| (it, Server::with_samples(it, count))).collect();
        let tables: Vec<_> =
            servers.iter().map(|(it, server)| server.settings(it.registry)).collect();
        Self { servers, sandbox: with_git(&tables.concat()) }
    }

    fn crawled(count: usize) -> Self {
        let fleet = Self::new(|_| true, count);
        fleet.sandbox.run(&["refresh"]).succeeded();
        fleet
    }

    fn fail(&self, fault: &Fault) {
        self.servers.iter().for_each(|(_, server)| server.fail(fault.clone()));
    }

    fn heal(&self) {
        self.servers.iter().for_each(|(_, server)| server.heal());
    }

    fn take_request_counts(&self) -> Vec<usize> {
        self.servers.iter().map(|(_, server)| server.take_requests().len()).collect()
    }

    fn statuses(&self) -> Vec<Value> {
        serde_json::from_value(self.sandbox.json(&["status"])["registries"].take()).unwrap()
    }

    #[track_caller]
    fn assert_all(&self, state: &str, count: usize) {
        let statuses = self.statuses();
        assert_eq!(statuses.len(), self.servers.len());
        for status in statuses {
            assert!(status["state"] == state && status["listings"] == count, "{status:#}");
            assert_eq!(status["error"].is_string(), state != "ok", "{status:#}");
            assert_eq!(status["skipped"], 0, "{status:#}");
        }
    }

    /// Checks the rows against those of a first crawl, but for the ids in `except`.
    #[track_caller]
    fn assert_like_a_first_crawl(&self, except: &[String]) {
        let fresh = with_git("");
        fs_err::copy(self.sandbox.path("config.toml"), fresh.path("config.toml")).unwrap();
        fresh.run(&["refresh"]).succeeded();
        let (mut ours, mut expected) = (rows(&self.sandbox), rows(&fresh));
        // Only earlier crawls know the folder of a plugin that is withdrawn by name.
        for row in ours.values_mut().chain(expected.values_mut()) {
            row.as_object_mut().unwrap().remove("withdrawn");
        }
        ours.retain(|id, _| expected.contains_key(id) || !except.contains(id));
        for id in ours.keys().chain(expected.keys()) {
            assert_eq!(ours.get(id), expected.get(id));
        }
    }

    /// Kills a refresh as soon as `is_time` holds.
    fn interrupt_refresh(&self, is_time: impl Fn() -> bool) {
        let mut command = self.sandbox.command(&["refresh"]);
        let mut refresh = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let began = Instant::now();
        while !is_time() && began.elapsed() < Duration::from_mins(1) {
            std::thread::sleep(Duration::from_millis(50));
        }
        refresh.kill().unwrap();
        refresh.wait().unwrap();
        assert!(is_time());
    }
}

fn uses_git(protocol: &Protocol) -> bool {
    protocol.kind == "marketplace"
}

fn id(protocol: &Protocol, n: usize) -> String {
    (protocol.sample)(n).listing.plugin_id
}

#[test]
fn a_crawl_takes_every_row_and_then_needs_no_registry() {
    let fleet = Fleet::crawled(MANY);
    fleet.assert_all("ok", MANY);
    let Fleet { sandbox, servers } = fleet;
    drop(servers);

    let stored = rows(&sandbox);
    for protocol in PROTOCOLS {
        for n in 0..MANY {
            let row = &stored[&id(protocol, n)];
            assert!(row["registry"] == protocol.registry && row["source"].is_object(), "{row}");
        }
        let only = ["--registry", protocol.registry, "--limit", "3"];
        for command in [&["search", "splits documents"][..], &["browse"]] {
            assert_eq!(sandbox.ids(&[command, &only].concat()).len(), 3, "{}", protocol.kind);
        }
        let detail = sandbox.json(&["info", &id(protocol, 7)]);
        assert_eq!(detail["description"], (protocol.sample)(7).listing.description);
    }
}

#[test]
fn a_refresh_with_nothing_new_costs_a_request_or_two() {
    let fleet = Fleet::crawled(MANY);
    let before = rows(&fleet.sandbox);
    fleet.take_request_counts();
    fleet.sandbox.run(&["refresh"]).succeeded();
    for (protocol, server) in &fleet.servers {
        let statuses: Vec<_> = server.take_requests().iter().map(|it| it.status).collect();
        let is_one_file = !protocol.is_paged && !uses_git(protocol);
        let is_cheap = if is_one_file { statuses == [304] } else { statuses.len() <= 2 };
        assert!(is_cheap, "{}: {statuses:?}", protocol.kind);
    }
    assert_eq!(rows(&fleet.sandbox), before);
}

#[test]
fn seeded_changes_and_broken_refreshes_leave_what_a_first_crawl_would() {
    const ROWS: usize = 110;
    let (fleet, mut random) = (Fleet::crawled(ROWS), fastrand::Rng::with_seed(2));
    let mut lingering = Vec::new();
    for round in 0..6 {
        for (protocol, server) in &fleet.servers {
            for _ in 0..random.usize(..8) {
                // Few enough that rows are removed, brought back and changed again.
                let mut row = (protocol.sample)(random.usize(ROWS - 6..ROWS + 6));
                let id = row.listing.plugin_id.clone();
                row.listing.description = format!("Changed in round {round}");
                row.listing.latest_version = format!("2.{round}.0");
                server.add(row);
                if random.u8(..3) == 0 {
                    server.remove(&id);
                    lingering.extend((protocol.kind == "clawhub").then_some(id));
                }
            }
            if random.bool() {
                server.fail(Fault::rate_limited(9999).after(random.usize(..3)));
            }
        }
        fleet.sandbox.run(&["refresh"]);
        fleet.heal();
    }
    fleet.sandbox.run(&["refresh"]).succeeded();
    fleet.assert_like_a_first_crawl(&lingering);
}

#[test]
fn a_plugin_is_found_by_what_its_source_shows_inside_it() {
    let kinds = ["npm", "mcp", "hermes-plugins", "marketplace", "plugin-api", "catalog"];
    let fleet = Fleet::new(|protocol| kinds.contains(&protocol.kind), 2);
    for (protocol, server) in &fleet.servers {
        server.change(&id(protocol, 1), |row| {
            // A search page has no manifest, so npm shows it only for a package without keywords.
            row.listing.tags.clear();
            row.listing.provides = vec!["forecast".to_owned()];
        });
    }
    fleet.sandbox.run(&["refresh"]).succeeded();
    for (protocol, _) in &fleet.servers {
        let found = fleet.sandbox.ids(&["search", "forecast", "--registry", protocol.registry]);
        assert_eq!(found, [id(protocol, 1)]);
    }
}

#[test]
fn a_check_makes_a_few_requests_and_stores_nothing() {
    let fleet = Fleet::new(|_| true, MANY);
    for probe in fleet.sandbox.json(&["refresh", "--check"]).as_array().unwrap() {
        assert!(probe["listings"].as_u64() > Some(0), "{probe}");
    }
    for (protocol, server) in &fleet.servers {
        assert!(server.request_count() <= 8 || uses_git(protocol), "{}", protocol.kind);
    }
    assert!(!fleet.sandbox.path("data").exists());
    fleet.fail(&Fault::html());
    let probes = fleet.sandbox.run(&["refresh", "--check", "--json"]).failed(10, "HTML").json();
    assert!(probes.as_array().unwrap().iter().all(|probe| probe["error"].is_string()), "{probes}");
}

#[test]
#[ignore = "takes minutes; .ci/steps/faults runs it"]
fn paged_crawls_that_are_killed_again_and_again_lose_no_row() {
    let (fleet, began) = (Fleet::new(|protocol| protocol.is_paged, MANY), Instant::now());
    fleet.sandbox.run(&["refresh"]).succeeded();
    let (took, mut random) = (began.elapsed(), fastrand::Rng::with_seed(4));
    for round in 0..50 {
        for (protocol, server) in &fleet.servers {
            let changed = id(protocol, random.usize(..MANY));
            server.change(&changed, |row| row.listing.latest_version = format!("2.{round}.0"));
        }
        let mut refresh = fleet.sandbox.command(&["refresh"]);
        refresh.args((round % 5 == 0).then_some("--full"));
        let mut refresh = refresh.stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(took.mul_f64(random.f64() / 2.0));
        refresh.kill().and_then(|()| refresh.wait()).unwrap();
        assert_eq!(rows(&fleet.sandbox).len(), fleet.servers.len() * MANY);
    }
    // The first ends the interrupted passes, and the second brings what changed behind them.
    for _ in 0..2 {
        fleet.sandbox.run(&["refresh"]).succeeded();
    }
    fleet.assert_like_a_first_crawl(&[]);
}

#[test]
fn a_removed_row_leaves() {
    let fleet = Fleet::crawled(FEW);
    for (protocol, server) in &fleet.servers {
        server.remove(&id(protocol, 3));
    }
    fleet.sandbox.run(&["refresh"]).succeeded();
    let stored = rows(&fleet.sandbox);
    // ClawHub alone has no record of deletions.
    for protocol in PROTOCOLS {
        assert_eq!(
            stored.contains_key(&id(protocol, 3)),
            protocol.kind == "clawhub",
            "{}",
            protocol.kind
        );
    }
    fleet.sandbox.run(&["refresh", "--full"]).succeeded();
    fleet.assert_all("ok", FEW - 1);
}

#[test]
fn a_registry_that_halves_keeps_its_rows_until_that_is_accepted() {
    let fleet = Fleet::crawled(120);
    for (protocol, server) in &fleet.servers {
        (20..120).for_each(|n| server.remove(&id(protocol, n)));
    }
    fleet.sandbox.run(&["refresh", "--full"]).failed(10, "--accept-shrink");
    fleet.assert_all("failed", 120);
    fleet.sandbox.run(&["refresh", "--accept-shrink"]).succeeded();
    fleet.assert_all("ok", 20);
}

#[test]
fn a_killed_crawl_goes_on_where_it_was() {
    let whole = Fleet::new(|protocol| protocol.is_paged, MANY);
    whole.sandbox.run(&["refresh"]).succeeded();
    let fleet = Fleet::new(|protocol| protocol.is_paged, MANY);
    fleet.fail(&Fault::silence().after(2));
    fleet.interrupt_refresh(|| fleet.servers.iter().all(|(_, server)| server.request_count() > 2));
    fleet.heal();
    fleet.take_request_counts();

    fleet.sandbox.run(&["refresh"]).succeeded();
    fleet.assert_all("ok", MANY);
    for (resumed, whole) in fleet.take_request_counts().into_iter().zip(whole.take_request_counts())
    {
        assert!(resumed < whole, "{resumed} of {whole}");
    }
}

#[test]
fn a_wrong_answer_keeps_the_rows_and_shows_as_failed() {
    let fleet = Fleet::crawled(FEW);
    let statuses = [404, 500].map(Fault::status);
    let bodies = [Fault::html(), Fault::other_shape(), Fault::empty(), Fault::reset()];
    for fault in statuses.into_iter().chain(bodies) {
        fleet.fail(&fault);
        fleet.sandbox.run(&["refresh"]).failed(10, "127.0.0.1");
        fleet.assert_all("failed", FEW);
        fleet.heal();
    }
    fleet.sandbox.run(&["refresh"]).succeeded();
    fleet.assert_all("ok", FEW);
}

#[test]
fn a_silent_or_failing_registry_holds_up_no_other() {
    for broken in [0, 1] {
        let fleet = Fleet::new(|_| true, FEW);
        for (_, server) in fleet.servers.iter().skip(broken).step_by(2) {
            server.fail(Fault::status(500).times(1));
            server.fail(Fault::silence());
        }
        fleet.interrupt_refresh(|| {
            let statuses = fleet.statuses();
            statuses.iter().skip(1 - broken).step_by(2).all(|status| status["listings"] == FEW)
        });
        assert_ne!(fleet.sandbox.ids(&["search", "sample"]), [""; 0]);
    }
}

#[test]
fn a_throttled_page_is_asked_for_again() {
    let fleet = Fleet::new(|protocol| !uses_git(protocol), MANY);
    for (protocol, server) in &fleet.servers {
        server.fail(Fault::rate_limited(0).after(usize::from(protocol.is_paged)).times(1));
    }
    fleet.sandbox.run(&["refresh"]).succeeded();
    fleet.assert_all("ok", MANY);
    for (_, server) in &fleet.servers {
        assert!(server.take_requests().iter().any(|request| request.status == 429));
    }
}

#[test]
fn a_walk_that_loops_or_breaks_off_ends_and_removes_nothing() {
    let fleet = Fleet::new(|protocol| protocol.is_paged, MANY);
    fleet.sandbox.run(&["refresh"]).succeeded();
    for fault in [Fault::looping(), Fault::html().after(2)] {
        fleet.fail(&fault);
        fleet.sandbox.run(&["refresh", "--full"]).failed(10, "");
        for status in fleet.statuses() {
            assert!(status["state"] != "ok" && status["listings"] == MANY, "{status:#}");
        }
        fleet.heal();
    }
}
