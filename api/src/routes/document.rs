//! `GET /openapi.json`: the generated document, with what only the running server knows.

use std::collections::BTreeSet;

use amux_search::Sort;
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Value, json};
use utoipa::PartialSchema;
use utoipa::openapi::OpenApi;

use crate::access::Need;
use crate::app::App;
use crate::etag::{JSON, by_content};
use crate::gate::need;

const COMMON_FAILURES: [(&str, &str); 4] = [
    ("401", "The token is missing or not accepted"),
    ("403", "The token may not do this, or the Host or Origin is not this server's"),
    ("503", "The server is too busy, or has nothing to serve yet"),
    ("504", "The answer took too long"),
];

pub(super) fn document(app: &App, generated: &OpenApi, request: &HeaderMap) -> Response {
    let mut document = json!(generated);
    document["info"] = json!({
        "title": "amux",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Search plugins, skills and MCP servers for AI coding agents",
    });
    let components = &mut document["components"];
    components["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    // utoipa collects the schemas of bodies, but not those of parameters.
    components["schemas"]["Sort"] = json!(Sort::schema());

    // Registries' names are as private as their listings.
    let may_read = app.access.check_token(Need::Reader, request).is_ok();
    let complete = |route: &String| {
        let mut item = document["paths"][route].take();
        for operation in item.as_object_mut().into_iter().flat_map(|methods| methods.values_mut()) {
            add_access(operation, need(route), app);
            let registries = may_read.then(|| registry_names(app, need(route)));
            refine_parameters(operation, registries.as_ref());
        }
        // The router's `{*id}` takes slashes; OpenAPI has no word for that.
        (route.replace("{*", "{"), item)
    };
    document["paths"] = generated.paths.paths.keys().map(complete).collect();
    by_content(request, JSON, document.to_string())
}

fn add_access(operation: &mut Value, need: Need, app: &App) {
    if need == Need::Nothing {
        return;
    }
    if need == Need::Admin || app.access.needs_read_token() {
        operation["security"] = json!([{"token": []}]);
    }
    for (status, description) in COMMON_FAILURES {
        let content = json!({JSON: {"schema": {"$ref": "#/components/schemas/Failure"}}});
        operation["responses"][status] = json!({"description": description, "content": content});
    }
}

fn refine_parameters(operation: &mut Value, registries: Option<&BTreeSet<String>>) {
    let parameters = operation.get_mut("parameters").and_then(Value::as_array_mut);
    for parameter in parameters.into_iter().flatten().filter(|it| it["required"] != true) {
        parameter["allowEmptyValue"] = true.into();
        // A number of any size is taken, where `int64` would promise a refusal.
        parameter["schema"].as_object_mut().and_then(|schema| schema.shift_remove("format"));
        if let Some(names) = registries.filter(|_| parameter["name"] == "registry") {
            let one =
                if parameter["schema"]["items"].is_object() { "/schema/items" } else { "/schema" };
            if let Some(schema) = parameter.pointer_mut(one) {
                schema["enum"] = json!(names);
            }
        }
    }
}

/// A search may also name a registry whose rows came in another's catalog; a refresh may not.
fn registry_names(app: &App, need: Need) -> BTreeSet<String> {
    let snapshot = app.live.snapshot();
    let configured = &app.live.settings.registries;
    let shelves = snapshot.catalogue.index().shelves().iter();
    let relayed = shelves
        .filter(|shelf| need == Need::Reader && configured.iter().any(|it| it.name == shelf.feed));
    configured.iter().map(|it| &it.name).chain(relayed.map(|it| &it.registry)).cloned().collect()
}
