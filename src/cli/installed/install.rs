//! `amux install`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use amux::{Amux, Choice, InstallOptions, Plan, Target};
use amux_model::{Agent, Error, Result, check_id, plain_line};

use super::change::{self, Consent};
use super::{Which, agents};
use crate::cli::output;

const EXAMPLES: &str = "\
Examples:
  amux install claude,codex ./skills/pdf                  A skill, for two agents
  amux install pi @acme/pi-tool --version ^1.2            An npm package
  amux install claude linter@acme                         A marketplace's plugin
  amux install gemini @acme/notes -f mcp-server -e TOKEN  An MCP server from npm
  amux install cursor https://example.com/mcp --project   A remote MCP server";

/// Install a plugin, skill or MCP server into one or more agents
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
    consent: Consent,
}

impl Args {
    pub async fn run(self, amux: &Amux, json: bool) -> Result<ExitCode> {
        let (agents, selector) = (agents(&self.agents)?, self.which.selector()?);
        let mut options = InstallOptions {
            version: self.version.clone(),
            scope: selector.scope,
            format: selector.format,
            name: self.name.clone(),
            env: variables(&self.env)?,
            skip_verify: self.skip_verify,
        };
        check_id(&self.id)?;
        options.validate()?;
        let (mut changes, mut shown) = (Vec::new(), Vec::new());
        for agent in agents {
            changes.push((agent, self.plan(amux, agent, &mut options, &mut shown).await));
        }
        let subject = amux_model::secret::without_login(&self.id);
        self.consent.carry_out(&subject, changes, json).await
    }

    /// What the user types for one agent goes into `options`, and so serves for the next.
    async fn plan(
        &self,
        amux: &Amux,
        agent: Agent,
        options: &mut InstallOptions,
        shown: &mut Vec<String>,
    ) -> Result<(Target, Plan)> {
        let target = amux.target(agent).await?;
        let mut choice = amux.choose(&target, &self.id, self.registry.as_deref(), options).await?;
        if change::can_ask() && !self.consent.yes {
            for variable in target.missing_variables(&choice.origin, &choice.options) {
                let about = Some(&variable.description).filter(|about| !about.is_empty());
                let about = about.map(|about| format!(" ({about})")).unwrap_or_default();
                let value = change::ask(&format!("{}{about}:", variable.name), variable.secret)?;
                options.env.extend((!value.is_empty()).then_some((variable.name, value)));
            }
            choice.options.env.clone_from(&options.env);
        }
        let plan = choice.plan(&target).await?;
        let summary = summary(&choice, &plan);
        if !shown.contains(&summary) {
            output::note(&summary);
            shown.push(summary);
        }
        Ok((target, plan))
    }
}

/// What the user needs to know to agree.
fn summary(choice: &Choice, plan: &Plan) -> String {
    let listing = choice.detail.as_ref().map(|detail| &detail.listing);
    let facts = [
        ("Source", Some(plan.source.clone().unwrap_or_else(|| choice.origin.to_string()))),
        ("Author", listing.map(|listing| listing.author.clone())),
        ("Registry", listing.map(|listing| listing.registry.clone())),
        ("Format", Some(format!("{}, for the {}", plan.goal.format, plan.goal.scope))),
    ];
    let line = |(label, fact): (_, Option<String>)| {
        fact.filter(|fact| !fact.is_empty())
            .map(|fact| format!("{:<10}{}", format!("{label}:"), plain_line(&fact)))
    };
    facts.into_iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

fn variables(flags: &[String]) -> Result<BTreeMap<String, String>> {
    let variable = |flag: &String| {
        let inherited = || Some((flag.clone(), std::env::var(flag).ok()?));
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
