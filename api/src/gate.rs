//! The one layer that every request passes: checks, limits, security headers and measurement.

use std::sync::Arc;
use std::time::Instant;

use amux_model::{Error, ErrorCode};
use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::access::Need;
use crate::app::App;
use crate::failure::{Answer, Failure};

/// Room for the longest query in an MCP call, even with every character escaped.
pub(crate) const MAX_BODY_BYTES: usize = 128 << 10;

pub(crate) async fn gate(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let matched = request.extensions().get::<MatchedPath>().cloned();
    // The route's pattern, never the path: labels stay few, and queries stay out of the log.
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let mut response = admit(&app, route, request, next).await.into_response();
    let nosniff = HeaderValue::from_static("nosniff");
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, nosniff);
    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    app.metrics.count_request(route, status, seconds);
    tracing::debug!(route, status, seconds, "answered");
    response
}

async fn admit(app: &App, route: &str, request: Request, next: Next) -> Answer {
    if !matches!(route, "/healthz" | "/readyz") {
        app.access.check_site(request.headers())?;
        app.access.check_token(need(route), request.headers())?;
    }
    if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
        let message = format!("A request's body may be at most {} KB", MAX_BODY_BYTES >> 10);
        return Err(Failure::refused(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    let limit = app.live.settings.serve.timeout;
    tokio::time::timeout(limit, next.run(request)).await.map_err(|_| {
        Error::new(ErrorCode::Timeout, format!("The request took longer than {limit:?}")).into()
    })
}

/// A route that is not named here needs a read token.
pub(crate) fn need(route: &str) -> Need {
    match route {
        "/" | "/assets/{name}" | "/openapi.json" | "/healthz" | "/readyz" => Need::Nothing,
        "/api/v1/refresh" => Need::Admin,
        _ => Need::Reader,
    }
}
