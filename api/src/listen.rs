//! Accepts connections, within limits, and lets them finish when the server stops.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use amux_config::ServeSettings;
use axum::Router;
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::failure::Failure;
use crate::routes::health;

/// Room for the longest query, percent-encoded, and for generous headers.
const MAX_HEAD_BYTES: usize = 96 << 10;
/// Past this many refusals in progress, a connection is closed with no answer.
const MAX_REFUSALS: usize = 1024;
/// How long requests in hand may take once the server has been told to stop.
const GRACE: Duration = Duration::from_secs(10);

pub(crate) async fn serve(
    listener: TcpListener,
    router: Router,
    limits: &ServeSettings,
    stop: impl Future<Output = ()>,
) {
    // Many systems start a process with room for only 256 or 1,024 open files.
    if let Err(cause) =
        rlimit::increase_nofile_limit(u64::from(limits.max_connections.get()) + 2048)
    {
        tracing::warn!(%cause, "could not raise the limit on open files");
    }
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits.timeout).max_buf_size(MAX_HEAD_BYTES);
    let places = Arc::new(Semaphore::new(limits.max_connections.get().into()));
    let refusals = Arc::new(Semaphore::new(MAX_REFUSALS));
    let stopping = CancellationToken::new();
    let mut stop = pin!(stop);
    loop {
        let stream = tokio::select! {
            () = &mut stop => break,
            stream = accept(&listener) => stream,
        };
        let Ok(place) = Arc::clone(&places).try_acquire_owned() else {
            if let Ok(place) = Arc::clone(&refusals).try_acquire_owned() {
                tokio::spawn(turn_away(stream, place));
            }
            continue;
        };
        tune(&stream, limits.timeout);
        let service = TowerToHyperService::new(router.clone());
        let connection = http.serve_connection(TokioIo::new(stream), service);
        // A token of its own spares each connection a lock that all of them share.
        let stopping = stopping.child_token();
        tokio::spawn(async move {
            let _place = place;
            let mut connection = pin!(connection);
            if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                // A connection that breaks is the caller's concern.
                let _ = connection.await;
            }
        });
    }
    drop(listener);
    tracing::info!("stopping");
    stopping.cancel();
    let all_closed = places.acquire_many(limits.max_connections.get().into());
    if tokio::time::timeout(GRACE, all_closed).await.is_err() {
        tracing::warn!("some requests were cut off");
    }
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(cause) => {
                // Usually the process is out of file descriptors, until a connection closes.
                tracing::warn!(%cause, "could not accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Both options are refinements, so a socket that refuses them is served all the same.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn tune(stream: &TcpStream, timeout: Duration) {
    let _ = stream.set_nodelay(true);
    // Drops a caller that stops reading, which would otherwise keep its place for good.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_user_timeout(Some(timeout));
}

/// Answers a connection that is one too many. A liveness probe still passes, since a restart
/// would not help.
async fn turn_away(stream: TcpStream, _place: OwnedSemaphorePermit) {
    let router = Router::new()
        .route("/healthz", get(health))
        .fallback(async || Failure::busy("The server has too many connections"));
    let connection = http1::Builder::new()
        .keep_alive(false)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    let _ = tokio::time::timeout(Duration::from_secs(1), connection).await;
}
