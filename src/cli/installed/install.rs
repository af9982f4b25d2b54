//! `amux install`.

use std::process::ExitCode;

use amux::{Amux, InstallOptions};
use amux_model::secret::redact_address;
use amux_model::{Error, Result, is_name};

use super::change::Flags;
use super::server_flags::ServerFlags;
use super::whom::{Whom, are_agents};
use super::{Which, pasted};
use crate::cli::output;

const EXAMPLES: &str = "\
Examples:
  amux install superpowers                                By name, for all your agents
  amux install claude,codex ./skills/pdf                  A skill, for two agents
  amux install pi @acme/pi-tool --version ^1.2            An npm package
  amux install claude linter@acme                         A marketplace's plugin
  amux install gemini @acme/notes -f mcp-server -e TOKEN  An MCP server from npm
  amux install pypi:acme-files -- ~/docs                  One from PyPI, with arguments
  amux install claude -- npx -y @acme/files ~/docs        One by the command in its readme
  amux install cursor https://example.com/mcp --project   A remote MCP server";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "amux install [OPTIONS] [AGENTS] <ID> [-- <ARGS>...]")]
pub struct Args {
    /// The agents (`claude,codex` or `all`; by default yours that can take it), and the plugin: a
    /// name, an id from `search`, REGISTRY:ID, a path, a URL, or an id of the agent's own
    #[arg(value_name = "[AGENTS] ID", required_unless_present = "args")]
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
        let mut options = self.server.added_to(InstallOptions {
            version: self.version.clone(),
            scope: selector.scope,
            format: selector.format,
            name: self.name.clone(),
            skip_verify: self.skip_verify,
            ..InstallOptions::default()
        })?;
        let (whom, id) = self.read_words(amux, &mut options)?;
        let id = &id;
        let user = self.flags.user();
        let (job, registry) = (whom.job(amux, &user), self.registry.as_deref());
        let changes = whom.able(job.install(&whom.agents, id, registry, &options).await?)?;
        self.flags.carry_out(&redact_address(id), changes, whom.is_one(), json).await
    }

    /// The agents and the id. Before a whole command, a word that is no agent is the server's name.
    fn read_words(&self, amux: &Amux, options: &mut InstallOptions) -> Result<(Whom, String)> {
        let (agents, rest) = match self.words.split_first() {
            Some((first, rest)) if are_agents(first) => (Some(first.as_str()), rest),
            _ => (None, &self.words[..]),
        };
        // After an id the words are that server's arguments, and a proxy's may well be a command.
        let has_id = rest.len() > 1 || rest.iter().any(|word| !is_name(word));
        match pasted::package(&options.args) {
            Ok(Some((id, arguments))) if !has_id => {
                options.args = arguments.to_vec();
                options.name = options.name.take().or(rest.first().cloned());
                return Ok((Whom::parse(amux, agents)?, id));
            }
            Err(error) if !has_id => return Err(error),
            Ok(Some(_)) => output::warn(
                "The command after `--` becomes the server's arguments; to run that command itself, leave out the id",
            ),
            _ if rest.is_empty() && !options.args.is_empty() => {
                return Err(Error::validation(
                    "Give an id before `--`, or after it a command that starts with `npx` or `uvx`",
                ));
            }
            _ => {}
        }
        Whom::with_id(amux, &self.words).map(|(whom, id)| (whom, id.to_owned()))
    }
}
