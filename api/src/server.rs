//! Puts the server together and runs it.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use amux_config::Settings;
use amux_model::{Error, Result};
use tokio::net::TcpListener;

use crate::app::App;
use crate::{listen, refresher, routes};

/// What a server needs besides its settings.
#[derive(Clone, Debug)]
pub struct ServeOptions {
    /// The `amux` binary, which runs refreshes and exports with the same settings file.
    pub program: PathBuf,
    /// Whether to refresh each registry on its interval.
    pub scheduled_refresh: bool,
}

/// A server that has its address, but answers nothing until it is run.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
}

impl Server {
    /// Checks the `[serve]` settings, opens the index and takes the address.
    pub async fn bind(settings: Settings, options: &ServeOptions) -> Result<Self> {
        let address = settings.serve.listen;
        let app = Arc::new(App::open(settings, options)?);
        let listener = TcpListener::bind(address)
            .await
            .map_err(|cause| Error::config(format!("Cannot listen on {address}: {cause}")))?;
        Ok(Self { app, listener })
    }

    /// The address, with the port that the system chose for port 0.
    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// Serves until `stop` is ready, and then finishes the requests in hand.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { app, listener } = self;
        let serving = listen::serve(listener, routes::router(&app), &app.live.settings.serve, stop);
        tokio::select! {
            () = serving => {}
            () = app.live.follow() => {}
            () = refresher::run(&app) => {}
        }
    }
}
