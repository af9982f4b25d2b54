//! What the routes answer.

use serde_json::json;

use super::serving::{Serving, eventually, stock, tools};
use crate::sandbox::Sandbox;

#[test]
fn routes_answer_as_the_command_line_does() {
    let sandbox = Sandbox::with_catalog(&tools(40));
    let server = Serving::start(&sandbox);
    for (route, command) in [
        ("search?q=database", "search database"),
        (
            "search?q=databse&agent=PI&limit=3&offset=2",
            "search databse --agent pi --limit 3 --offset 2",
        ),
        ("search?q=tool&agent=pi,claude&format=", "search tool --agent pi --agent claude"),
        ("search?q=tool&agent=pi&agent=claude", "search tool --agent pi --agent claude"),
        (
            "browse?sort=name&agent=claude&registry=Ours",
            "browse claude --sort name --registry ours",
        ),
    ] {
        let printed = sandbox.json(&command.split(' ').collect::<Vec<_>>());
        assert_ne!(printed, json!([]));
        assert_eq!(server.json(route)["results"], printed, "{route}");
    }
    assert_eq!(server.json("plugins/tool-7"), sandbox.json(&["info", "tool-7"]));
    let status = sandbox.json(&["status"]);
    assert_eq!(server.json("status"), status);
    let empty = json!({"results": [], "index": {"builtAt": status["builtAt"]}});
    assert_eq!(server.json("search?q=zzzzqqqq"), empty);
}

#[test]
fn facets_come_when_asked_and_the_limit_is_clamped() {
    let sandbox = Sandbox::with_catalog(&tools(251));
    let server = Serving::start(&sandbox);
    let page = server.json("browse?facets=true&limit=99999999999999999999");
    assert_eq!(page["results"].as_array().unwrap().len(), 200);
    assert_eq!(page["total"], 251);
    assert_eq!(page["facets"]["agents"], json!({"claude": 126, "pi": 125}));
    assert_eq!(server.json("browse?limit=-4")["results"].as_array().unwrap().len(), 1);
    assert_eq!(server.json("browse?offset=99999999999999999999")["results"], json!([]));
}

#[test]
fn a_bad_request_names_its_fault() {
    let sandbox = Sandbox::with_catalog(&tools(2));
    let server = Serving::start(&sandbox);
    for (route, cause) in [
        ("search", "`q`"),
        ("search?q=a&agent=pi,claud", "did you mean 'claude'"),
        ("search?q=a&agnet=pi", "did you mean 'agent'"),
        ("browse?format=skil-file", "did you mean 'skill-file'"),
        ("browse?registry=our", "did you mean 'ours'"),
        ("browse?category=tesing", "did you mean 'testing'"),
        ("browse?sort=nam", "did you mean 'name'"),
        ("browse?limit=ten", "`limit` must be a whole number, not 'ten'"),
        ("browse?offset=-1", "`offset`"),
        ("browse?facets=maybe", "`facets`"),
        ("browse?sort=name&sort=updated", "only once"),
        ("plugins/%FF", "UTF-8"),
    ] {
        server.get(&format!("/api/v1/{route}")).failed(400, cause);
    }
    server.get("/api/v1/plugins/nothing").failed(404, "nothing");
    server.get("/api/v1/plugins/a%1Bb").failed(404, "control characters");
    server.get("/api/v2/search").failed(404, "/openapi.json");
    let wrong_method = server.ask("DELETE /api/v1/status", &[]);
    wrong_method.failed(405, "method");
    assert_eq!(wrong_method.header("allow"), Some("GET,HEAD"));
}

#[test]
fn an_id_keeps_its_slashes_encoded_or_not() {
    let row = json!({"pluginId": "@acme/a+b/公", "agents": ["pi"], "formats": ["skill-file"],
        "readme": "# Hello <script>x</script>"});
    let sandbox = Sandbox::with_catalog(&[row]);
    let server = Serving::start(&sandbox);
    for id in ["@acme/a+b/%E5%85%AC", "%40acme%2Fa%2Bb%2F%E5%85%AC", "ours:@acme/a+b/%E5%85%AC"] {
        assert_eq!(server.json(&format!("plugins/{id}"))["pluginId"], "@acme/a+b/公");
    }
    let rendered = server.json("plugins/@acme/a+b/%E5%85%AC?render=true");
    assert_eq!(rendered["readmeHtml"], "<h1>Hello &lt;script&gt;x&lt;/script&gt;</h1>\n");
}

#[test]
fn an_etag_holds_until_the_index_changes() {
    let sandbox = Sandbox::with_catalog(&tools(3));
    let server = Serving::start(&sandbox);
    let ask = |route: &str, tag: &str| {
        server.ask(&format!("GET /api/v1/{route}"), &[&format!("If-None-Match: \"x\", {tag}")])
    };
    let routes = ["search?q=tool", "browse", "status", "catalog"];
    let tags = routes.map(|route| ask(route, "").header("etag").unwrap().to_owned());
    for (route, tag) in routes.iter().zip(&tags) {
        let again = ask(route, tag);
        assert_eq!((again.status, again.body.len()), (304, 0), "{route}");
    }
    stock(&sandbox, &tools(4));
    sandbox.run(&["refresh"]).succeeded();
    eventually(|| server.json("status")["listings"] == 4);
    for (route, tag) in routes.iter().zip(&tags) {
        assert_eq!(ask(route, tag).status, 200, "{route}");
    }
}

#[test]
fn answers_are_compressed_on_request_and_the_catalog_just_once() {
    let sandbox = Sandbox::with_catalog(&tools(2000));
    let server = Serving::start(&sandbox);
    let plain = server.get("/api/v1/browse");
    for encoding in ["gzip", "zstd"] {
        let accept = format!("Accept-Encoding: {encoding}");
        let packed = server.ask("GET /api/v1/browse", &[&accept]);
        assert_eq!(packed.header("content-encoding"), Some(encoding));
        assert!(packed.body.len() * 3 < plain.body.len());
    }
    let catalog = server.ask("GET /api/v1/catalog", &["Accept-Encoding: gzip"]);
    assert_eq!(catalog.header("content-encoding"), None);
    let file = sandbox.path("export.jsonl.gz");
    sandbox.run(&["export", file.to_str().unwrap()]).succeeded();
    assert!(catalog.body == fs_err::read(file).unwrap());
}

#[test]
fn the_openapi_document_lists_the_routes() {
    let sandbox = Sandbox::new("");
    let document = Serving::start(&sandbox).get("/openapi.json").json();
    let routes: Vec<_> =
        document["paths"].as_object().unwrap().keys().map(String::as_str).collect();
    let expected = "/api/v1/browse /api/v1/catalog /api/v1/model /api/v1/plugins/{id} /api/v1/refresh \
                    /api/v1/search /api/v1/status /healthz /metrics /readyz";
    assert_eq!(routes.join(" "), expected);
    assert_eq!(document["components"]["schemas"]["Format"]["enum"][0], "npm-package");
    for reference in document.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name}");
    }
}
