//! The options that every command takes.

use std::path::PathBuf;

use amux_config::{Overrides, Settings};
use amux_model::Result;
use clap::builder::FalseyValueParser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Context {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Say more on stderr
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// Stay off the network
    #[arg(long, global = true, env = "AMUX_OFFLINE", value_parser = FalseyValueParser::new())]
    offline: bool,
    /// Read this settings file
    #[arg(long, global = true, env = "AMUX_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Keep the store and the index in this folder
    #[arg(long, global = true, env = "AMUX_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Use the organisation's amux server at this address
    #[arg(long, global = true, env = "AMUX_SERVER", value_name = "URL", hide_env_values = true)]
    server: Option<String>,
}

impl Context {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            config: self.config.clone(),
            data_dir: self.data_dir.clone(),
            server: self.server.clone(),
            ignore_server: false,
            offline: self.offline,
        }
    }

    pub fn settings(&self) -> Result<Settings> {
        Settings::load(&self.overrides())
    }

    /// With `-v`, shows amux's own log. Libraries' logs stay out, since they may hold headers.
    pub fn log_to_stderr(&self) {
        let level = match self.verbose {
            0 => return,
            1 => Level::DEBUG,
            _ => Level::TRACE,
        };
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        let ours = Targets::new().with_target("amux", level);
        tracing_subscriber::registry().with(lines.with_filter(ours)).init();
    }
}

/// Runs asynchronous work. Only commands that need a runtime start one, so a search starts fast.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    block_on_with_own_signals(async {
        let _scratch = super::signals::listen()?;
        let outcome = work.await;
        // After a signal, the failures that it caused must not decide the exit code.
        let _no_signal = super::signals::defer_exit().await;
        outcome
    })
}

/// Like [`block_on`], for work that handles signals itself.
pub fn block_on_with_own_signals<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(work);
    // A name lookup that hangs cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
