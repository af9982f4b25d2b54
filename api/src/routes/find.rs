//! `GET /api/v1/search` and `GET /api/v1/browse`.

use std::collections::BTreeMap;
use std::sync::Arc;

use amux_model::{Agent, Error, Format, PluginListing, PluginRef, Result};
use amux_search::{Facets, Hit, Index, Page, Query, Sort};
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::{IntoParams, ToSchema};

use super::parameters::{Parameters, expected};
use crate::app::App;
use crate::etag::JSON;
use crate::failure::{Answer, Failure};

const PARAMETERS: [&str; 11] = [
    "q",
    "agent",
    "prefer",
    "format",
    "registry",
    "category",
    "sort",
    "limit",
    "offset",
    "facets",
    "lookalikes",
];

/// What both routes take.
#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Filters {
    /// Only plugins for any of these agents, or `all`. It may repeat, or be separated by commas.
    #[param(required = false, value_type = Vec<Agent>)]
    agent: Vec<String>,
    /// Without `agent`, a search ranks plugins for none of these last. By default they are the
    /// server's `default-agents`.
    #[param(required = false)]
    prefer: Vec<Agent>,
    /// Only plugins of any of these formats. It may repeat, or be separated by commas.
    #[param(required = false)]
    format: Vec<Format>,
    /// Only the rows of this registry.
    registry: Option<String>,
    /// One of the six common categories, or a registry's own.
    category: Option<String>,
    /// By default, relevance for a search and downloads for a browse.
    sort: Option<Sort>,
    /// How many results to give: 25 by default, and clamped to 1 to 200.
    limit: Option<i64>,
    /// How many results to pass over first.
    #[param(required = false)]
    offset: usize,
    /// Whether to add `total` and `facets`.
    #[param(required = false)]
    facets: bool,
    /// Whether to add `lookalikes`.
    #[param(required = false)]
    lookalikes: bool,
}

/// One page of results.
#[derive(Serialize, ToSchema)]
pub(super) struct Listings {
    #[schema(value_type = Vec<PluginListing>)]
    results: Vec<Hit>,
    index: IndexInfo,
    /// How many results there are on all pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facets: Option<Facets>,
    /// For each `REGISTRY:ID` whose name resembles a far more popular plugin's, that plugin.
    #[serde(skip_serializing_if = "Option::is_none")]
    lookalikes: Option<BTreeMap<String, PluginRef>>,
}

/// The index that answered.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct IndexInfo {
    /// When it was built; `null` before the first refresh.
    #[schema(value_type = Option<String>, format = DateTime, required)]
    built_at: Option<Timestamp>,
}

/// Search by words
#[utoipa::path(get, path = "/api/v1/search", tag = "catalogue",
    params(
        ("q" = String, Query, description = "Free text of up to 16 KB; nothing in it is syntax",
            pattern = r"[^\s\x85]", max_length = 16384, example = "browser"),
        Filters,
    ),
    responses(
        (status = 200, description = "The results, best first", body = Listings),
        (status = 304, description = "The results still have the ETag in `If-None-Match`"),
        (status = 400, description = "A parameter is not acceptable", body = Failure),
    ),
)]
pub(super) async fn search(State(app): State<Arc<App>>, request: Request) -> Answer {
    let (request, _) = request.into_parts();
    let parameters = Parameters::of(&request.uri, &PARAMETERS)?;
    let missing = || Error::validation("`q` is missing; /api/v1/browse lists without one");
    let text = parameters.text("q")?.ok_or_else(missing)?;
    Filters::read(&parameters)?.answer(&app, Some(text), &request.headers).await
}

/// List plugins in order
#[utoipa::path(get, path = "/api/v1/browse", tag = "catalogue", params(Filters), responses(
    (status = 200, description = "The results", body = Listings),
    (status = 304, description = "The results still have the ETag in `If-None-Match`"),
    (status = 400, description = "A parameter is not acceptable", body = Failure),
))]
pub(super) async fn browse(State(app): State<Arc<App>>, request: Request) -> Answer {
    let (request, _) = request.into_parts();
    let parameters = Parameters::of(&request.uri, &PARAMETERS[1..])?;
    Filters::read(&parameters)?.answer(&app, None, &request.headers).await
}

impl Filters {
    fn read(parameters: &Parameters) -> Result<Self> {
        let offset = parameters.integer("offset")?.unwrap_or(0);
        Ok(Self {
            agent: parameters.list("agent").into_iter().map(str::to_owned).collect(),
            prefer: parameters.list("prefer").into_iter().map(str::parse).collect::<Result<_>>()?,
            format: parameters.list("format").into_iter().map(str::parse).collect::<Result<_>>()?,
            registry: parameters.text("registry")?,
            category: parameters.text("category")?,
            sort: parameters.named("sort")?,
            limit: parameters.integer("limit")?,
            offset: offset
                .try_into()
                .map_err(|_| expected("offset", "0 or more", &offset.to_string()))?,
            facets: parameters.flag("facets")?,
            lookalikes: parameters.flag("lookalikes")?,
        })
    }

    async fn answer(self, app: &App, text: Option<String>, request: &HeaderMap) -> Answer {
        let snapshot = app.live.snapshot();
        if let Some(unchanged) = snapshot.tag.unchanged(request) {
            return Ok(unchanged);
        }
        let Self { format, registry, category, sort, limit, offset, facets, .. } = self;
        let query = Query {
            text,
            other_formats: format,
            registry,
            category,
            sort,
            limit,
            offset,
            facets,
            ..Query::default()
        };
        let asked = Some(self.prefer).filter(|agents| !agents.is_empty());
        let preferred = || asked.unwrap_or_else(|| app.live.default_agents());
        let query = query.for_agents(&self.agent, preferred)?;
        let page = app.search(&snapshot, query).await?;
        let mut lookalikes = None;
        if self.lookalikes {
            let (snapshot, hits) = (Arc::clone(&snapshot), page.results.clone());
            lookalikes =
                Some(app.lane.run(move || imitated(snapshot.catalogue.index(), &hits)).await?);
        }
        let index = IndexInfo { built_at: snapshot.built_at };
        let Page { results, total, facets } = page;
        let listings = Listings { results, index, total, facets, lookalikes };
        Ok(snapshot.tag.attach(JSON, listings.into_json()?))
    }
}

impl Listings {
    /// The results are JSON already, and serde would parse each again before copying it.
    fn into_json(mut self) -> Result<String> {
        const START: &str = r#"{"results":["#;
        let results = std::mem::take(&mut self.results);
        let rest = serde_json::to_string(&self).map_err(Error::internal)?;
        let mut parts = vec![START];
        for (place, hit) in results.iter().enumerate() {
            parts.extend([if place == 0 { "" } else { "," }, hit.json()]);
        }
        parts.push(&rest[START.len()..]);
        Ok(parts.concat())
    }
}

fn imitated(index: &Index, hits: &[Hit]) -> Result<BTreeMap<String, PluginRef>> {
    let mut imitated = BTreeMap::new();
    for hit in hits {
        let listing = hit.listing()?;
        if let Some(original) = index.lookalike(&listing)? {
            imitated.insert(listing.reference().to_string(), original.reference());
        }
    }
    Ok(imitated)
}
