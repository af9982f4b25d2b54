//! What amux does, between its interfaces and its two halves: the index, which knows what exists,
//! and the manager, which knows what is installed.
//!
//! [`Amux`] has the plain methods. A [`Job`] has the same changes in stages, for a program that
//! shows them first:
//!
//! ```text
//! identify or relist ─▶ check ─▶ resolve ─▶ check ─▶ plan ─▶ consent ─▶ apply ─▶ read back
//! └──────────────────────── Job ───────────────────────┘    └───────── Change::apply ─────┘
//! ```
//!
//! Nothing here prints, asks, exits the process or takes its signals.

mod blocks;
mod change;
mod check;
mod describe;
mod identify;
mod inventory;
mod job;
mod library;
mod names;
mod project;
mod relist;
mod server;
mod switch;
mod validate;

pub use change::{Change, Consent, Outcome, Proposal};
pub use inventory::{AgentStatus, Checked};
pub use job::{Job, Prompter, Unattended};
pub use library::{Amux, stopped};
pub use validate::{Subject, Validation, validate};
