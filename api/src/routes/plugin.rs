//! `GET /api/v1/plugins/{id}`.

use std::sync::Arc;

use amux_model::{
    Agent, Error, Notice, PluginDetail, PluginListing, PluginRef, Unavailable, check_id,
};
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use serde::Serialize;
use utoipa::ToSchema;

use super::parameters::Parameters;
use crate::app::App;
use crate::etag::{JSON, by_content};
use crate::failure::{Answer, Failure};
use crate::markdown::to_html;

/// A `PluginDetail`, and with `render=true` what a page needs to show it.
#[derive(Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Described {
    #[serde(flatten)]
    detail: PluginDetail,
    /// What it runs and needs and where it is from, as pairs of a label and a text. An empty label
    /// continues the one above.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Vec<String>>>)]
    facts: Option<Vec<(&'static str, String)>>,
    /// The readme as sanitised HTML.
    #[serde(skip_serializing_if = "Option::is_none")]
    readme_html: Option<String>,
    /// The changelog as sanitised HTML.
    #[serde(skip_serializing_if = "Option::is_none")]
    changelog_html: Option<String>,
    /// A far more popular plugin whose name this one's resembles.
    #[serde(skip_serializing_if = "Option::is_none")]
    lookalike: Option<PluginRef>,
    /// Whether its registry has stopped listing it.
    #[serde(skip_serializing_if = "Option::is_none")]
    withdrawn: Option<bool>,
    /// Why the details may be out of date.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<String>>)]
    notices: Option<Vec<Notice>>,
}

/// Describe one plugin
///
/// With `Cache-Control: no-cache`, the server asks the plugin's registry for its current verdict.
#[utoipa::path(get, path = "/api/v1/plugins/{*id}", tag = "catalogue",
    params(
        ("id" = String, Path, description = "An id or `REGISTRY:ID`. Its slashes may be encoded or not",
            min_length = 1, example = "io.github.ChromeDevTools/chrome-devtools-mcp"),
        ("agent" = Option<Agent>, Query, description = "Of rows with this id, the one for this agent"),
        ("registry" = Option<String>, Query, description = "Of rows with this id, this registry's"),
        ("render" = Option<bool>, Query, description = "Whether to add what a page needs"),
    ),
    responses(
        (status = 200, description = "The plugin", body = Described),
        (status = 304, description = "The plugin still has the ETag in `If-None-Match`"),
        (status = 400, description = "A parameter is not acceptable", body = Failure),
        (status = 404, description = "The index has no such plugin", body = Failure),
        (status = 502, description = "With `no-cache`, its registry could not be asked", body = Failure),
    ),
)]
pub(super) async fn plugin(
    State(app): State<Arc<App>>,
    id: Result<Path<String>, PathRejection>,
    uri: Uri,
    request: HeaderMap,
) -> Answer {
    let Path(id) = id.map_err(Error::validation)?;
    check_id(&id).map_err(|error| Failure::refused(StatusCode::NOT_FOUND, error))?;
    let parameters = Parameters::of(&uri, &["agent", "registry", "render"])?;
    let (agent, registry) = (parameters.named("agent")?, parameters.text("registry")?);
    let render = parameters.flag("render")?;
    let (mut detail, notices) =
        if request.get(header::CACHE_CONTROL).is_some_and(|it| it == "no-cache") {
            (app.check(&id, agent, registry.as_deref()).await?, Vec::new())
        } else {
            app.info(&id, agent, registry.as_deref()).await?
        };
    detail.offer_to(agent);
    let mut described = Described { detail, ..Described::default() };
    if render {
        let snapshot = app.live.snapshot();
        let rendering = app.lane.run(move || {
            let Described { detail, .. } = described;
            let lookalike = snapshot.catalogue.index().lookalike(&detail.listing)?;
            Ok(Described {
                facts: Some(detail.facts()),
                readme_html: detail.readme.as_deref().map(to_html),
                changelog_html: detail.changelog.as_deref().map(to_html),
                lookalike: lookalike.as_ref().map(PluginListing::reference),
                withdrawn: Some(detail.listing.unavailable == Some(Unavailable::Withdrawn)),
                notices: Some(notices),
                detail,
            })
        });
        described = rendering.await?;
    }
    Ok(by_content(&request, JSON, serde_json::to_vec(&described).map_err(Error::internal)?))
}
