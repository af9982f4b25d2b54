//! Polite, stateless downloads for amux: HTTP, npm settings, git, archives and object storage.

pub mod archive;
pub mod git;
pub mod npmrc;
pub mod process;
