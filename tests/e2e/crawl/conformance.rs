//! What every protocol must do. Each test crawls all the local registries side by side.

use std::process::Stdio;
use std::time::{Duration, Instant};

use amux_testkit::{Fault, PROTOCOLS, Protocol, Server};
use serde_json::Value;

use super::rig::rows;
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
        Self { servers, sandbox: Sandbox::new(&tables.concat()) }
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
        let is_cheap = if protocol.is_paged { statuses.len() <= 2 } else { statuses == [304] };
        assert!(is_cheap, "{}: {statuses:?}", protocol.kind);
    }
    assert!(rows(&fleet.sandbox) == before);
}

#[test]
fn seeded_changes_leave_what_a_first_crawl_would() {
    let fleet = Fleet::crawled(FEW);
    let (mut random, mut live) = (fastrand::Rng::with_seed(2), (0..FEW).collect::<Vec<_>>());
    for round in 0..3 {
        let (changed, added) = (live[random.usize(..live.len())], FEW + round);
        live.push(added);
        for (protocol, server) in &fleet.servers {
            server.add((protocol.sample)(added));
            server.change(&id(protocol, changed), |row| {
                row.listing.description = format!("Changed in round {round}");
                row.listing.latest_version = format!("2.{round}.0");
            });
        }
        fleet.sandbox.run(&["refresh"]).succeeded();
    }
    let fresh = Sandbox::new("");
    fs_err::copy(fleet.sandbox.path("config.toml"), fresh.path("config.toml")).unwrap();
    fresh.run(&["refresh"]).succeeded();
    fleet.assert_all("ok", FEW + 3);
    for (stepwise, at_once) in rows(&fleet.sandbox).into_iter().zip(rows(&fresh)) {
        assert_eq!(stepwise, at_once);
    }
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
        assert!(!fleet.sandbox.ids(&["search", "sample"]).is_empty());
    }
}

#[test]
fn a_throttled_page_is_asked_for_again() {
    let fleet = Fleet::new(|_| true, MANY);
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
