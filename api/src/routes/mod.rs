//! The routes, registered together with their OpenAPI description.

mod catalog;
mod document;
mod find;
mod model;
mod parameters;
mod plugin;
mod refresh;
mod status;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::{NotForContentType, Predicate, SizeAbove};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub(crate) use self::status::health;
use crate::app::App;
use crate::failure::Failure;
use crate::{gate, mcp, page};

pub(crate) fn router(app: &Arc<App>) -> Router {
    let (api, generated) = OpenApiRouter::new()
        .routes(routes!(find::search))
        .routes(routes!(find::browse))
        .routes(routes!(plugin::plugin))
        .routes(routes!(catalog::catalog))
        .routes(routes!(model::files))
        .routes(routes!(refresh::refresh))
        .routes(routes!(status::status))
        .routes(routes!(status::metrics))
        .routes(routes!(status::health))
        .routes(routes!(status::readiness))
        .split_for_parts();
    let generated = Arc::new(generated);
    let document = async move |State(app): State<Arc<App>>, request: HeaderMap| {
        document::document(&app, &generated, &request)
    };
    let worth_it = SizeAbove::new(1024)
        .and(NotForContentType::const_new(catalog::MEDIA_TYPE))
        .and(NotForContentType::const_new(model::MEDIA_TYPE));
    api.route("/openapi.json", get(document))
        .route("/api/v1/model/{*file}", get(model::file))
        .route("/", get(page::index))
        .route("/assets/{name}", get(page::asset))
        .route_service("/mcp", mcp::over_http(app))
        .method_not_allowed_fallback(wrong_method)
        .fallback(not_found)
        .layer((
            axum::middleware::from_fn_with_state(Arc::clone(app), gate::gate),
            CompressionLayer::new().quality(CompressionLevel::Fastest).compress_when(worth_it),
        ))
        .with_state(Arc::clone(app))
}

pub(crate) async fn not_found() -> Failure {
    Failure::refused(StatusCode::NOT_FOUND, "No such route; /openapi.json lists them")
}

async fn wrong_method() -> Failure {
    Failure::refused(StatusCode::METHOD_NOT_ALLOWED, "This route does not take that method")
}
