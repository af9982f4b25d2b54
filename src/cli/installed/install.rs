//! `amux install`.

use std::process::ExitCode;

use amux::{Amux, InstallOptions};
use amux_model::Result;
use amux_model::secret::redact_address;

use super::Which;
use super::change::Flags;
use super::server_flags::ServerFlags;
use super::whom::Whom;

const EXAMPLES: &str = "\
Examples:
  amux install superpowers                                By name, for all your agents
  amux install claude,codex ./skills/pdf                  A skill, for two agents
  amux install pi @acme/pi-tool --version ^1.2            An npm package
  amux install claude linter@acme                         A marketplace's plugin
  amux install gemini @acme/notes -f mcp-server -e TOKEN  An MCP server from npm
  amux install @acme/files -- ~/docs                      One with arguments
  amux install cursor https://example.com/mcp --project   A remote MCP server";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "amux install [OPTIONS] [AGENTS] <ID> [-- <ARGS>...]")]
pub struct Args {
    /// The agents (`claude,codex` or `all`; by default yours that can take it), and the plugin: a
    /// name, an id from `search`, REGISTRY:ID, a path, a URL, or an id of the agent's own
    #[arg(value_name = "[AGENTS] ID", required = true, num_args = 1..=2)]
    words: Vec<String>,
    /// A semantic version or range, instead of the newest
    #[arg(long, value_name = "V")]
    version: Option<String>,
    #[command(flatten)]
    which: Which,
    /// Only this registry's listing
    #[arg(long, value_name = "NAME")]
    registry: Option<String>,
    #[command(flatten)]
    server: ServerFlags,
    /// Another name for the skill or the MCP server
    #[arg(long)]
    name: Option<String>,
    /// Skip digest checks, and let npm's lifecycle scripts run (a security risk)
    #[arg(long)]
    skip_verify: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let selector = self.which.selector()?;
        let options = self.server.added_to(InstallOptions {
            version: self.version.clone(),
            scope: selector.scope,
            format: selector.format,
            name: self.name.clone(),
            skip_verify: self.skip_verify,
            ..InstallOptions::default()
        })?;
        let (whom, id) = Whom::with_id(amux, &self.words)?;
        let user = self.flags.user();
        let (job, registry) = (whom.job(amux, &user), self.registry.as_deref());
        let changes = whom.able(job.install(&whom.agents, id, registry, &options).await?)?;
        self.flags.carry_out(&redact_address(id), changes, whom.is_one(), json).await
    }
}
