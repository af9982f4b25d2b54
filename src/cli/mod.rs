//! Arguments and output. Each folder is a group of commands, with one file a command.

mod chooser;
mod completions;
mod context;
mod data;
mod find;
mod installed;
mod output;
mod packages;
mod prompt;
mod service;
mod signals;
mod table;

use std::process::ExitCode;

use amux_model::{Error, Result};
use clap::{Parser, Subcommand};

use self::context::Context;

/// Search, browse and install plugins, skills and MCP servers for AI coding agents
#[derive(Parser)]
#[command(name = "amux", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

// Deferring builds only the arguments of the command that is run, which starts it sooner.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Verb(Verb),
    #[command(flatten)]
    Service(service::Command),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// The plugin commands under their long names: `amux plugins search` is `amux search`
    #[command(subcommand)]
    Plugins(Verb),
}

#[derive(Subcommand)]
enum Verb {
    #[command(flatten)]
    Find(find::Command),
    #[command(flatten)]
    Installed(installed::Command),
    #[command(flatten)]
    Packages(packages::Command),
    #[command(flatten)]
    Data(data::Command),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    match Cli::try_parse() {
        Ok(Cli { command, context }) => {
            command.run(&context).unwrap_or_else(|error| output::failure(&error, context.json))
        }
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let rendered = usage.to_string();
            let cause = rendered.split("\n\n").next().unwrap_or_default();
            output::failure(&Error::validation(cause.trim_start_matches("error: ")), true)
        }
        Err(usage) => usage.exit(),
    }
}

impl Command {
    fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Verb(verb) | Self::Plugins(verb) => {
                context.log_to_stderr();
                verb.run(context)
            }
            Self::Service(command) => command.run(context),
            Self::Completions(args) => args.run(),
        }
    }
}

impl Verb {
    fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Find(command) => command.run(context),
            Self::Installed(command) => command.run(context),
            Self::Packages(command) => command.run(context),
            Self::Data(command) => command.run(context),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    /// A doc comment on a flattened struct would replace a deferred command's description.
    #[test]
    fn each_command_is_described_alike_in_the_list_and_in_its_own_help() {
        for listed in super::Cli::command().get_subcommands() {
            let mut built = listed.clone();
            built.build();
            assert!(listed.get_about().is_some(), "{listed}");
            assert_eq!(listed.get_about(), built.get_about(), "{listed}");
        }
    }
}
