//! Each crawler against its local registry.

mod clawhub;
mod conformance;
mod npm;
mod open_vsx;
mod rig;
mod skills_index;
mod verdaccio;
mod marketplace;
mod mcp;
mod one_file;
