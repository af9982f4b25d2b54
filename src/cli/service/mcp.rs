//! `amux mcp`.

use amux_model::Result;

use crate::cli::context::{Context, block_on};

pub const SETUP_HELP: &str = r#"Its tools are `search`, `browse` and `info`, and they install nothing. In an agent's settings:

  {"mcpServers": {"amux": {"command": "amux", "args": ["mcp"]}}}"#;

pub fn run(context: &Context) -> Result<()> {
    context.log_to_stderr();
    block_on(amux_api::serve_mcp_on_stdio(context.settings()?))
}
