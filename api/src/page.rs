//! The web page, which is compiled in.

use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};

use crate::etag::by_content;
use crate::routes::not_found;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'";

macro_rules! assets {
    ($($media_type:literal: $($name:literal),+;)+) => {
        &[$($(($name, $media_type, include_str!(concat!("../web/", $name))),)+)+]
    };
}

const ASSETS: &[(&str, &str, &str)] = assets! {
    "image/svg+xml": "icon.svg";
    "text/css; charset=utf-8": "base.css", "detail.css", "results.css";
    "text/javascript; charset=utf-8": "api.js", "behaviour.js", "detail.js", "dom.js", "failure.js",
        "filters.js", "home.js", "listing.js", "main.js", "place.js", "registries.js", "results.js",
        "typing.js", "words.js";
};

pub(crate) async fn index(request: HeaderMap) -> Response {
    let policies =
        [(header::CONTENT_SECURITY_POLICY, POLICY), (header::REFERRER_POLICY, "no-referrer")];
    let html = by_content(&request, "text/html; charset=utf-8", include_str!("../web/index.html"));
    (policies, html).into_response()
}

pub(crate) async fn asset(Path(wanted): Path<String>, request: HeaderMap) -> Response {
    match ASSETS.iter().find(|(name, ..)| *name == wanted) {
        Some((_, media_type, content)) => by_content(&request, media_type, *content),
        None => not_found().await.into_response(),
    }
}
