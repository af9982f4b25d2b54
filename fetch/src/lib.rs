//! Polite, stateless downloads for amux: HTTP, npm settings, git, archives and object storage.

pub mod archive;
pub mod git;
mod http;
mod memo;
pub mod npmrc;
mod object;
pub mod process;
mod values;

pub use http::{
    Client, MAX_BYTES_IN_A_FILE, Patience, Reply, Request, Validators, is_private, shown,
};
pub use memo::Memo;
pub use object::Object;
pub use values::ValueCount;
