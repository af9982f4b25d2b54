//! End-to-end tests: the real binary, in a throw-away home, against servers on loopback.

mod crawl;
mod data;
mod docs;
mod find;
#[cfg(unix)]
#[allow(dead_code, reason = "the real agents' tests use the rest")]
#[path = "../agents/fixtures.rs"]
mod fixtures;
mod installed;
mod layers;
mod packages;
#[cfg(unix)]
#[path = "../agents/recording.rs"]
mod recording;
mod sandbox;
mod service;
mod services;
mod shell;
mod terminal;
