//! Polite, stateless downloads for amux: HTTP, npm settings, git, archives and object storage.

pub mod archive;
pub mod git;
mod http;
pub mod npmrc;
mod object;
pub mod process;

pub use http::{Client, Patience, Reply, Request, Validators, is_private, shown};
pub use object::Object;
