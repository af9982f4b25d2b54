//! Local registries in the real wire shapes, for tests and demonstrations.
//!
//! A [`Server`] speaks one [`Protocol`] on loopback. Tests change its rows, count its requests and
//! inject [`Fault`]s, all without an async runtime of their own.
//!
//! ```
//! use amux_testkit::{Fault, Protocol, Server};
//!
//! let server = Server::with_samples(Protocol::of("clawhub"), 300);
//! let settings = server.settings("hub"); // a `[registries.hub]` table
//! server.fail(Fault::status(500).after(2));
//! assert!(settings.contains(server.root()));
//! ```

mod catalog;
mod fault;
#[cfg(unix)]
mod picture;
mod protocols;
mod repository;
mod server;
mod stock;
#[cfg(unix)]
mod terminal;
mod wire;

pub use catalog::read_catalog;
pub use fault::Fault;
#[cfg(unix)]
pub use picture::svg;
pub use protocols::{PROTOCOLS, Protocol};
pub use repository::Repository;
pub use server::Server;
pub use stock::{Row, Stock, sample};
#[cfg(unix)]
pub use terminal::Terminal;
pub use wire::{Reply, Request, tarball};
