//! Who gets in.

use super::serving::{OURS, Serving, eventually, stock, tools};
use crate::sandbox::Sandbox;

const READER: &[&str] = &["Authorization: Bearer reader-two"];
const ADMIN: &[&str] = &["Authorization: bearer admin-secret"];

#[test]
fn another_address_is_refused_without_tokens() {
    Sandbox::new("").run(&["serve", "--listen", "0.0.0.0:0"]).failed(7, "read-tokens-env");
    Sandbox::new("[serve]\nread-tokens-env = 'UNSET'").run(&["serve"]).failed(7, "`UNSET`");
}

#[test]
fn tokens_guard_the_catalogue_and_stay_out_of_the_log() {
    let sandbox = Sandbox::with_catalog(&tools(2));
    sandbox
        .configure(&format!("{OURS}[serve]\nread-tokens-env = 'READ'\nadmin-token-env = 'ADMIN'"));
    let server = Serving::with(&sandbox, &["--no-refresh", "-vv"]);
    let routes = ["search?q=a", "browse", "plugins/tool-1", "status", "catalog"];
    for path in
        routes.map(|route| format!("/api/v1/{route}")).into_iter().chain(["/metrics".into()])
    {
        let request = format!("GET {path}");
        server.ask(&request, &[]).failed(401, "Bearer");
        server.ask(&request, &["Authorization: Bearer reader-"]).failed(401, "not accepted");
        assert_eq!([READER, ADMIN].map(|token| server.ask(&request, token).status), [200; 2]);
    }
    assert_eq!(server.ask("POST /mcp", &[]).header("www-authenticate"), Some("Bearer"));
    for open in ["/", "/assets/main.js", "/openapi.json", "/healthz", "/readyz"] {
        assert_eq!(server.get(open).status, 200, "{open}");
    }

    let names_registries =
        |token| server.ask("GET /openapi.json", token).text().contains("\"ours\"");
    assert!(names_registries(READER) && !names_registries(&[]));

    stock(&sandbox, &tools(3));
    server.ask("POST /api/v1/refresh", &[]).failed(401, "Bearer");
    server.ask("POST /api/v1/refresh", READER).failed(403, "read token");
    server.ask("POST /api/v1/refresh?registry=our", ADMIN).failed(400, "did you mean 'ours'");
    assert_eq!(server.ask("POST /api/v1/refresh", ADMIN).status, 202);
    eventually(|| server.ask("GET /api/v1/plugins/tool-2", READER).status == 200);

    let log = server.log();
    assert!(log.contains("answered") && !log.contains("reader-") && !log.contains("admin-secret"));
}

#[test]
fn by_default_refreshing_is_off_and_other_sites_are_refused() {
    let sandbox = Sandbox::with_catalog(&tools(2));
    let server = Serving::start(&sandbox);
    server.ask("POST /api/v1/refresh", ADMIN).failed(403, "admin-token-env");
    for request in ["GET /api/v1/browse", "GET /", "POST /mcp"] {
        server.ask(request, &["Host: rebound.test"]).failed(403, "Host");
        server.ask(request, &["Origin: https://other.test"]).failed(403, "Origin");
    }
    assert_eq!(server.ask("GET /api/v1/browse", &["Host: localhost:7700"]).status, 200);
    assert_eq!(server.events("answered"), [""; 0]);
}
