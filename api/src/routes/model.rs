//! `GET /api/v1/model`: the ranking model, for the laptops that use this server.

use std::sync::Arc;

use amux_indexer::ModelFiles;
use amux_model::Error;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use tokio_util::io::ReaderStream;

use crate::app::App;
use crate::etag::{JSON, by_content};
use crate::failure::{Answer, Failure};

pub(super) const MEDIA_TYPE: &str = "application/octet-stream";

/// List the ranking model's files
///
/// Each can be downloaded from `/api/v1/model/PATH`.
#[utoipa::path(get, path = "/api/v1/model", tag = "catalogue", responses(
    (status = 200, description = "The files and their digests", body = ModelFiles),
    (status = 304, description = "The list still has the ETag in `If-None-Match`"),
    (status = 404, description = "This server has no ranking model", body = Failure),
))]
pub(super) async fn files(State(app): State<Arc<App>>, request: HeaderMap) -> Answer {
    let snapshot = app.live.snapshot();
    let files =
        app.lane.run(move || snapshot.catalogue.model().files()).await?.ok_or_else(absent)?;
    Ok(by_content(&request, JSON, serde_json::to_vec(&files).map_err(Error::internal)?))
}

pub(super) async fn file(State(app): State<Arc<App>>, Path(name): Path<String>) -> Answer {
    let path = app.live.snapshot().catalogue.model().path_of(&name).ok_or_else(absent)?;
    let file = tokio::fs::File::open(path).await.map_err(Error::internal)?;
    let body = Body::from_stream(ReaderStream::with_capacity(file, 64 << 10));
    Ok(([(header::CONTENT_TYPE, MEDIA_TYPE)], body).into_response())
}

fn absent() -> Failure {
    Failure::refused(StatusCode::NOT_FOUND, "This server has no such ranking model or file")
}
