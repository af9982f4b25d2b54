//! Reads and changes what each agent has installed.
//!
//! Only the agent says what is installed: a [`Target`] is one agent on this machine, and [`state`]
//! reads that agent's own files on every call. Every change takes one path, whose stages are the
//! modules here. Each uses only those above it.
//!
//! | Module | Its job |
//! |---|---|
//! | `host`, `files`, `document` | The machine, folders, and settings files |
//! | `source` | Where plugins come from, and fetching them once |
//! | `target`, `agents` | What amux must know of an agent, and each agent's answers |
//! | [`state`] | What the agent has now |
//! | [`resolve`] | What a source is to this agent, and what it will run |
//! | [`plan`] | The steps, with the rules that hold for every change |
//! | [`apply`] | Taking them whole or not at all, and reading the outcome back |
//!
//! This crate knows no registry's verdict and asks for no consent. `amux-core` does both between
//! the stages, so programs should use that.

mod agents;
pub mod apply;
mod document;
mod files;
mod host;
pub mod plan;
pub mod resolve;
mod source;
pub mod state;
mod target;

pub use document::Edit;
pub use host::Host;
pub use source::{Address, Fetcher, Listed, Offers, Origin, Provenance};
pub use target::{Installed, Run, Step, Target};
