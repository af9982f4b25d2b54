//! amux against the real agents. `.ci/steps/agents` installs them and runs these tests.
#![cfg(target_os = "linux")]

mod claude;
mod codex;
mod common;
mod copilot;
mod cursor;
mod fixtures;
mod gemini;
mod git_server;
mod hermes;
mod listings;
mod omp;
mod openclaw;
mod opencode;
mod own_word;
mod pi;
mod portable;
mod readme;
mod record;
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
mod recording;
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../e2e/sandbox.rs"]
mod sandbox;
mod services;
mod switches;
mod world;
