//! The amux HTTP API, MCP server and web page.
//!
//! [`Server`] is a company's endpoint. It answers from a *snapshot* of the published index, and
//! swaps in a new one whenever any process publishes. Refreshes and exports run as child processes
//! of the `amux` binary, so the memory that they use goes back to the system when they end.
//!
//! [`serve_mcp_on_stdio`] offers the same search to one agent on the same machine.

mod access;
mod app;
mod child;
mod etag;
mod export;
mod failure;
mod gate;
mod lane;
mod listen;
mod live;
mod markdown;
mod mcp;
mod metrics;
mod page;
mod refresher;
mod routes;
mod server;

pub use markdown::to_html as markdown_to_html;
pub use mcp::serve_mcp_on_stdio;
pub use server::{ServeOptions, Server};
