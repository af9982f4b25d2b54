//! Commands that read and change what agents have installed.

pub(super) mod change;
mod group;
mod install;
mod list;
mod outdated;
mod pasted;
mod preamble;
mod server_flags;
mod switch;
mod targets;
mod uninstall;
mod update;
pub(super) mod whom;

use std::process::ExitCode;

use amux::Amux;
use amux_model::{Agent, Error, ErrorCode, Format, Result, Scope};
use futures_util::future::join_all;

use super::context::block_on;
use super::{Context, output};

const NO_AGENT: &str =
    "No agent was found on this machine; `amux targets` shows what amux looks for";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show what your agents have installed, read from the agents
    #[command(visible_alias = "ls")]
    List(list::Args),
    /// Install a plugin, skill or MCP server into one or more agents
    #[command(visible_alias = "i")]
    Install(install::Args),
    /// Remove a plugin, skill or MCP server from one or more agents
    #[command(visible_aliases = ["rm", "remove"])]
    Uninstall(uninstall::Args),
    /// Update one plugin, or all of them
    #[command(visible_alias = "upgrade")]
    Update(update::Args),
    /// Have agents load a disabled plugin, skill or MCP server again
    Enable(switch::Args),
    /// Keep agents from loading a plugin, skill or MCP server, which stays installed
    Disable(switch::Args),
    /// Show the plugins that have a newer version, and those that could not be checked
    Outdated(outdated::Args),
    /// Show which agents are on this machine, their versions, and the formats that each takes
    Targets(targets::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (amux, json) = (&Amux::new(context.settings()?)?, context.json);
        block_on(async {
            match self {
                Self::List(args) => args.run(amux, json).await,
                Self::Install(args) => args.run(amux, json).await,
                Self::Uninstall(args) => args.run(amux, json).await,
                Self::Update(args) => args.run(amux, json).await,
                Self::Enable(args) => args.run(amux, true, json).await,
                Self::Disable(args) => args.run(amux, false, json).await,
                Self::Outdated(args) => args.run(amux, json).await,
                Self::Targets(_) => targets::run(amux, json).await,
            }
        })
    }
}

// The flags that say whom a plugin is for.
#[derive(clap::Args)]
pub struct ScopeFlags {
    /// For every project of this user
    #[arg(long, short, conflicts_with = "project")]
    global: bool,
    /// For the project in the current folder
    #[arg(long)]
    project: bool,
}

impl ScopeFlags {
    pub fn scope(&self) -> Option<Scope> {
        self.global.then_some(Scope::User).or(self.project.then_some(Scope::Project))
    }
}

// The flags that say which scope and format are meant.
#[derive(clap::Args)]
struct Which {
    #[command(flatten)]
    whose: ScopeFlags,
    /// The plugin's format, where its id leaves that open; `amux targets` lists them
    #[arg(long, short)]
    format: Option<String>,
}

impl Which {
    fn selector(&self) -> Result<amux::Selector> {
        let format = self.format.as_deref().map(str::parse::<Format>).transpose()?;
        Ok(amux::Selector { scope: self.whose.scope(), format })
    }
}

/// Asks the named agents, or else all that are here at the same time. Among several, one that
/// fails is reported and sets the exit code, but does not hide the others.
async fn ask<T, Answer: Future<Output = Result<Vec<T>>>>(
    amux: &Amux,
    names: Option<&str>,
    question: impl Fn(Agent) -> Answer,
) -> Result<(Vec<T>, ExitCode)> {
    let named = names.map(|names| whom::Whom::parse(amux, Some(names))).transpose()?;
    let named = named.filter(whom::Whom::is_named).map(|whom| whom.agents);
    if let Some(&[only]) = named.as_deref() {
        return Ok((question(only).await?, ExitCode::SUCCESS));
    }
    let (is_named, agents) = (named.is_some(), named.unwrap_or_else(|| amux.host().agents()));
    if agents.is_empty() {
        output::note(NO_AGENT);
    }
    let (mut answers, mut code) = (Vec::new(), ExitCode::SUCCESS);
    for (agent, answer) in agents.iter().zip(join_all(agents.iter().map(|a| question(*a))).await) {
        match answer {
            Ok(answer) => answers.extend(answer),
            Err(Error { code: ErrorCode::CapabilityError, .. }) if !is_named => {}
            Err(error) => code = failure_of(&[*agent], error),
        }
    }
    Ok((answers, code))
}

/// Reports the failure of some agents among several.
fn failure_of(agents: &[Agent], error: Error) -> ExitCode {
    let error = match agents {
        [only] => with_agent(*only, error),
        several => error.context(output::joined(several)),
    };
    output::failure(&error, false)
}

/// `error`, saying which agent it is about.
fn with_agent(agent: Agent, error: Error) -> Error {
    let starts = [format!("{agent} "), format!("Agent '{agent}'")];
    if starts.iter().any(|it| error.message.starts_with(it)) { error } else { error.context(agent) }
}
