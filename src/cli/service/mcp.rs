//! `amux mcp`.

use amux_model::Result;

use crate::cli::context::{Context, block_on};

pub fn run(context: &Context) -> Result<()> {
    context.log_to_stderr();
    block_on(amux_api::serve_mcp_on_stdio(context.settings()?))
}
