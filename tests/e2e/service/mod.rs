//! `serve`, `mcp` and `schedule`.
