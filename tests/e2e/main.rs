//! End-to-end tests: the real binary, in a throw-away home, against servers on loopback.

mod crawl;
mod data;
mod docs;
mod find;
mod installed;
mod packages;
mod sandbox;
mod service;
mod shell;
