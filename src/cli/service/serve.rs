//! `amux serve`.

use std::io::IsTerminal;
use std::net::{SocketAddr, ToSocketAddrs};

use amux_api::{ServeOptions, Server};
use amux_config::{Overrides, Settings};
use amux_model::Result;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::context::{Context, block_on_with_own_signals};

const SETTINGS_HELP: &str = r#"Any address but loopback needs read tokens, or `public = true`, in the settings file:

  [serve]
  listen = "0.0.0.0:7700"
  read-tokens-env = "AMUX_READ_TOKENS"   # the variable with the tokens, separated by commas
  admin-token-env = "AMUX_ADMIN_TOKEN"   # turns on POST /api/v1/refresh

The page is at /, MCP at /mcp, and the API is described at /openapi.json."#;

#[derive(clap::Args)]
#[command(after_help = SETTINGS_HELP)]
pub struct Args {
    /// The address to listen on [default: the settings' `listen`, or 127.0.0.1:7700]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Leave scheduled refreshes to another process
    #[arg(long)]
    no_refresh: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        start_log(context);
        let mut settings =
            Settings::load(&Overrides { ignore_server: true, ..context.overrides() })?;
        settings.serve.listen = self.listen.unwrap_or(settings.serve.listen);
        let options =
            ServeOptions { program: std::env::current_exe()?, scheduled_refresh: !self.no_refresh };
        block_on_with_own_signals(async {
            let stop = stop_signal()?;
            let server = Server::bind(settings, &options).await?;
            tracing::info!(url = format!("http://{}", server.address()?), "listening");
            server.run(stop).await;
            Ok(())
        })
    }
}

fn address(typed: &str) -> Result<SocketAddr, &'static str> {
    let found = typed.to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6);
    found.ok_or("expected a host and a port, such as 127.0.0.1:7700")
}

/// Lines for people on a terminal, and JSON for everything else. Libraries' logs stay out, since
/// they may hold headers.
fn start_log(context: &Context) {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = if context.json || !std::io::stderr().is_terminal() {
        lines.json().flatten_event(true).boxed()
    } else {
        lines.boxed()
    };
    let level = if context.verbose == 0 { Level::INFO } else { Level::DEBUG };
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("amux", level))
        .init();
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
