//! Search, browse and install plugins, skills and MCP servers for AI coding agents.

pub use amux_config::{Overrides, Settings};
pub use amux_model::*;
