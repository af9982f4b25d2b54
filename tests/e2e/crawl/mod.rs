//! Each crawler against its local registry.

mod clawhub;
mod conformance;
mod counts;
mod marketplace;
mod mcp;
mod npm;
mod one_file;
mod open_vsx;
pub mod rig;
mod skills_index;
mod verdaccio;
