//! `amux mcp`.

use amux_model::Result;

use crate::cli::context::{Context, block_on};
use crate::cli::find::users_agents;

pub const SETUP_HELP: &str = r#"Its tools are `search`, `browse` and `info`, and they install nothing. In an agent's settings:

  {"mcpServers": {"amux": {"command": "amux", "args": ["mcp"]}}}"#;

pub fn run(context: &Context) -> Result<()> {
    context.log_to_stderr();
    let mut settings = context.settings()?;
    settings.default_agents = Some(users_agents(&settings));
    block_on(amux_api::serve_mcp_on_stdio(settings))
}
