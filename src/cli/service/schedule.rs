//! `amux schedule`.

use std::ffi::OsStr;

use amux_indexer::schedule::{Job, Scheduler};
use amux_model::{Error, Result};

use crate::cli::context::{Context, block_on};
use crate::cli::output;

const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// systemd, launchd or schtasks
    #[arg(long, global = true, value_name = "NAME", default_value_t = Scheduler::NATIVE)]
    scheduler: Scheduler,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set up the job, with the settings file and data folder now in use
    Enable,
    /// Remove the job
    Disable,
    /// Say whether the job is set up
    Status,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        context.log_to_stderr();
        let schedule = match self.action {
            Action::Enable => block_on(self.scheduler.enable(&job(context)?)),
            Action::Disable => block_on(self.scheduler.disable()),
            Action::Status => block_on(self.scheduler.status()),
        }?;
        if context.json {
            return output::json(&schedule);
        }
        let state = if schedule.enabled { "enabled" } else { "disabled" };
        output::print(format_args!("The hourly refresh is {state} ({}).", schedule.scheduler))?;
        schedule
            .files
            .iter()
            .try_for_each(|file| output::print(format_args!("  {}", file.display())))
    }
}

/// A scheduler has none of the shell's variables, so all that they decide is spelt out.
fn job(context: &Context) -> Result<Job> {
    let settings = context.settings()?;
    let mut args = ["refresh", "--if-stale", "--data-dir"].map(String::from).to_vec();
    args.push(text(&settings.data_dir)?);
    if settings.config_file.exists() {
        args.extend(["--config".to_owned(), text(&settings.config_file)?]);
    }
    args.extend(context.overrides().server.map(|server| format!("--server={server}")));

    let tokens = settings.registries.iter().filter_map(|registry| registry.token_env.as_deref());
    let proxies = PROXY_VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_some());
    let needed = output::joined(tokens.chain(proxies));
    if !needed.is_empty() {
        output::warn(format_args!(
            "amux stores no secrets, so set these in the scheduler's own environment: {needed}"
        ));
    }
    let search_path = text(std::env::var_os("PATH").unwrap_or_default())?;
    Ok(Job { program: text(std::env::current_exe()?)?, args, search_path })
}

fn text(word: impl AsRef<OsStr>) -> Result<String> {
    let word = word.as_ref();
    let unusable = || Error::validation(format!("'{}' is not valid Unicode", word.display()));
    word.to_str().map(str::to_owned).ok_or_else(unusable)
}
