//! Slow services and slow lines, with all times scaled by `timeout-factor`.

use std::time::Duration;

use amux_testkit::{Fault, Protocol, Server};

use super::{settings, with_agents};
use crate::crawl::rig::{Rig, rows};

const FACTOR: f64 = 0.1;

fn scaled(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds * FACTOR)
}

fn scaled_settings(kind: &str, server: &Server) -> String {
    format!("timeout-factor = {FACTOR}\n{}", settings(kind, server))
}

#[test]
fn a_registry_that_takes_24_seconds_for_a_page_is_read() {
    let rig = Rig::with_samples("mcp", 3);
    rig.sandbox.configure(&scaled_settings("mcp", &rig.server));
    rig.server.fail(Fault::delay(scaled(24.0)).times(1));
    assert_eq!(rig.refresh().len(), 3);
    assert_eq!(rig.paths().len(), 1);
}

#[test]
fn a_page_that_hangs_is_asked_for_again_and_again() {
    let rig = Rig::with_samples("mcp", 150);
    rig.sandbox.configure(&format!("timeout-factor = 0.01\n{}", settings("mcp", &rig.server)));
    rig.server.fail(Fault::silence().after(1).times(2));
    assert_eq!(rig.refresh().len(), 150);
}

#[test]
fn clawhubs_plugins_are_indexed_though_its_skills_fail() {
    let rig = Rig::with_samples("clawhub", 30);
    rig.server.fail(Fault::status(400).on("/packages"));
    rig.sandbox.run(&["refresh"]).failed(10, "400");
    assert_eq!(rows(&rig.sandbox).len(), 3);
}

#[test]
fn a_download_may_start_late_and_take_long() {
    for fault in [Fault::delay(scaled(6.0)), Fault::trickle(scaled(24.0))] {
        let hub = Server::with_samples(Protocol::of("clawhub"), 1);
        let sandbox = with_agents(&["pi"], &scaled_settings("clawhub", &hub));
        hub.fail(fault.on("/download"));
        sandbox.json(&["install", "pi", "clawhub-skill:@ada/claw-0", "-y"]);
        assert!(sandbox.path("home/.pi/agent/skills/claw-0/SKILL.md").exists());
    }
}
