//! How the server is doing: status, metrics and probes.

use std::sync::Arc;

use amux_indexer::Status;
use amux_model::Error;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;

use crate::app::App;
use crate::etag::{JSON, by_content};
use crate::failure::{Answer, Failure};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Show each registry's health
#[utoipa::path(get, path = "/api/v1/status", tag = "operations", responses(
    (status = 200, description = "The same as `amux status --json`", body = Status),
    (status = 304, description = "The status still has the ETag in `If-None-Match`"),
))]
pub(super) async fn status(State(app): State<Arc<App>>, request: HeaderMap) -> Answer {
    let status = app.status();
    Ok(by_content(&request, JSON, serde_json::to_vec(&status).map_err(Error::internal)?))
}

/// Give metrics to Prometheus
#[utoipa::path(get, path = "/metrics", tag = "operations", responses(
    (status = 200, description = "The metrics", content_type = "application/openmetrics-text"),
))]
pub(super) async fn metrics(State(app): State<Arc<App>>) -> Answer {
    let text = app.metrics.render(&app.status());
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], text.map_err(Error::internal)?).into_response())
}

/// Tell whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations", responses(
    (status = 200, description = "It is", body = String),
))]
pub(crate) async fn health() -> &'static str {
    "ok\n"
}

/// Tell whether there is an index to serve
#[utoipa::path(get, path = "/readyz", tag = "operations", responses(
    (status = 200, description = "There is", body = String),
    (status = 503, description = "The index is empty, and a registry is still unread", body = Failure),
))]
pub(super) async fn readiness(State(app): State<Arc<App>>) -> Answer<&'static str> {
    app.live.snapshot().if_ready().map(|_| "ok\n")
}
