//! `amux install`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use amux::{Amux, InstallOptions};
use amux_model::secret::{is_secret_name, looks_secret, redact_address};
use amux_model::{Error, Result, Scope};
use amux_package::launch::variable_name;

use super::change::Flags;
use super::{Which, agents};

const EXAMPLES: &str = "\
Examples:
  amux install claude,codex ./skills/pdf                  A skill, for two agents
  amux install pi @acme/pi-tool --version ^1.2            An npm package
  amux install claude linter@acme                         A marketplace's plugin
  amux install gemini @acme/notes -f mcp-server -e TOKEN  An MCP server from npm
  amux install cursor https://example.com/mcp --project   A remote MCP server";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The agent, or several with commas between; `amux targets` lists them
    #[arg(value_name = "AGENT[,AGENT...]")]
    agents: String,
    /// An id from `search`, REGISTRY:ID, a path, a URL, or an id of the agent's own
    id: String,
    /// A semantic version or range, instead of the newest
    #[arg(long, value_name = "V")]
    version: Option<String>,
    #[command(flatten)]
    which: Which,
    /// Only this registry's listing
    #[arg(long, value_name = "NAME")]
    registry: Option<String>,
    /// A value for an MCP server; a bare NAME takes it from the environment
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,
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
        let (agents, selector) = (agents(&self.agents)?, self.which.selector()?);
        let options = InstallOptions {
            version: self.version.clone(),
            scope: selector.scope,
            format: selector.format,
            name: self.name.clone(),
            env: variables(&self.env, selector.scope)?,
            skip_verify: self.skip_verify,
        };
        let user = self.flags.user();
        let changes =
            amux.job(&user).install(&agents, &self.id, self.registry.as_deref(), &options).await?;
        self.flags.carry_out(&redact_address(&self.id), changes, json).await
    }
}

fn variables(flags: &[String], scope: Option<Scope>) -> Result<BTreeMap<String, String>> {
    let variable = |flag: &String| {
        // A project gets only a reference to a secret, so that need not be set yet.
        let is_reference = scope == Some(Scope::Project)
            && *flag == variable_name(flag)
            && is_secret_name(flag)
            && !looks_secret(flag);
        let reference = is_reference.then(|| format!("${{{flag}}}"));
        let inherited = || Some((flag.clone(), std::env::var(flag).ok().or(reference)?));
        let given = flag.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        // A flag that is not understood may be a secret without its name, so it is not repeated.
        let unusable = "`--env` takes NAME=VALUE, or the NAME of a variable that is set";
        given
            .or_else(inherited)
            .filter(|(name, _)| !name.is_empty())
            .ok_or_else(|| Error::validation(unusable))
    };
    flags.iter().map(variable).collect()
}
