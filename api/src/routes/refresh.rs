//! `POST /api/v1/refresh`.

use std::sync::Arc;

use amux_model::Result;
use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use serde::Serialize;
use utoipa::ToSchema;

use super::parameters::Parameters;
use crate::app::App;
use crate::failure::{Answer, Failure};

/// A refresh that has been queued.
#[derive(Serialize, ToSchema)]
pub(super) struct Queued {
    /// Always `true`.
    ok: bool,
    /// The registries that it will read.
    registries: Vec<String>,
}

/// Start a refresh
///
/// Needs the admin token. The answer comes at once; `/api/v1/status` shows the outcome.
#[utoipa::path(post, path = "/api/v1/refresh", tag = "operations",
    params(("registry" = Option<Vec<String>>, Query, description = "Only these registries")),
    responses(
        (status = 202, description = "The refresh is queued", body = Queued),
        (status = 400, description = "There is no such registry", body = Failure),
    ),
)]
pub(super) async fn refresh(
    State(app): State<Arc<App>>,
    uri: Uri,
) -> Answer<(StatusCode, Json<Queued>)> {
    let settings = &app.live.settings;
    let mut registries = Parameters::of(&uri, &["registry"])?
        .list("registry")
        .into_iter()
        .map(|name| Ok(settings.registry(name)?.name.clone()))
        .collect::<Result<Vec<_>>>()?;
    if registries.is_empty() {
        registries.extend(settings.registries.iter().map(|registry| registry.name.clone()));
    }
    app.requested.add(&registries);
    Ok((StatusCode::ACCEPTED, Json(Queued { ok: true, registries })))
}
