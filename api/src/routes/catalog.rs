//! `GET /api/v1/catalog`.

use std::sync::Arc;

use amux_config::STARTER;
use amux_indexer::State::Never;
use amux_model::Error;
use axum::extract::State;
use axum::http::{HeaderMap, header};

use crate::app::App;
use crate::failure::{Answer, Failure};

pub(super) const MEDIA_TYPE: &str = "application/gzip";

/// Download every listing
///
/// Gzipped JSON Lines of `PluginDetail`, unmerged, as `amux export` writes them.
#[utoipa::path(get, path = "/api/v1/catalog", tag = "catalogue", responses(
    (status = 200, description = "The catalog", content_type = "application/gzip"),
    (status = 304, description = "The catalog still has the ETag in `If-None-Match`"),
))]
pub(super) async fn catalog(State(app): State<Arc<App>>, request: HeaderMap) -> Answer {
    // Readers keep a copy for a day, so they get none that is empty or half crawled.
    let snapshot = app.live.snapshot();
    let registries = snapshot.if_ready()?.catalogue.status().registries;
    if registries.iter().all(|its| its.listings == 0 || its.name == STARTER) {
        return Err(Failure::unavailable("No registry has given this server a listing yet"));
    }
    if let Some(unread) = registries.iter().find(|its| app.is_scheduled && its.state == Never) {
        let name = &unread.name;
        return Err(Failure::unavailable(format!("The first crawl of '{name}' has not ended yet")));
    }
    let built_at = snapshot.built_at;
    // An index that has been replaced is not kept in memory for the export's sake.
    drop(snapshot);
    // In a task of its own, the export outlasts a caller who gives up, and serves the next one.
    let exporting = tokio::spawn(async move {
        app.exports.of(built_at, &app.amux, &app.live.settings.data_dir).await
    });
    let export = exporting.await.map_err(Error::internal)??;
    Ok(export.tag.unchanged(&request).unwrap_or_else(|| {
        let about = [
            (header::CONTENT_LENGTH, export.length.to_string()),
            (header::CONTENT_DISPOSITION, "attachment; filename=catalog.jsonl.gz".to_owned()),
        ];
        export.tag.attach(MEDIA_TYPE, (about, Arc::clone(&export).body()))
    }))
}
