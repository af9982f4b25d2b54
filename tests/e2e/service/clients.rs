//! Laptops and other servers, against the real server.

use super::serving::{OURS, Serving, eventually, stock, tools};
use crate::sandbox::{Ran, Sandbox};

fn pulls(server: &Serving, status: u16) -> u64 {
    let labels = format!(r#"route="/api/v1/catalog",status="{status}""#);
    server.metric(&format!("amux_http_request_duration_seconds_count{{{labels}}}"))
}

#[test]
fn a_laptop_searches_at_once_pulls_a_copy_and_outlives_the_server() {
    let office = Sandbox::with_catalog(&tools(30));
    let server = Serving::start(&office);
    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    let search = ["search", "database", "--agent", "pi"];
    let expected = office.json(&search);
    // A laptop waits less than a second for the server, which a busy machine can overrun.
    eventually(|| laptop.json(&search) == expected);
    assert_eq!(laptop.json(&["info", "tool-3"]), office.json(&["info", "tool-3"]));
    assert_eq!(pulls(&server, 200), 0);

    laptop.run(&["refresh"]).succeeded();
    laptop.run(&["refresh"]).succeeded();
    assert_eq!((pulls(&server, 200), pulls(&server, 304)), (1, 1));

    stock(&office, &tools(31));
    office.run(&["refresh"]).succeeded();
    eventually(|| server.json("status")["listings"] == 31);
    laptop.run(&["refresh"]).succeeded();
    drop(server);
    assert_eq!(laptop.json(&search), office.json(&search));
    assert_eq!(laptop.json(&["info", "tool-30"]), office.json(&["info", "tool-30"]));
}

#[test]
fn a_laptop_with_an_old_copy_asks_the_server_and_falls_back_when_it_hangs() {
    let office = Sandbox::with_catalog(&tools(3));
    let server = Serving::start(&office);
    let settings = |url: &str| format!("server = '{url}'\nserver-refresh-every = '1ms'");
    let laptop = Sandbox::new(&settings(&server.url()));
    laptop.run(&["refresh"]).succeeded();
    stock(&office, &tools(4));
    office.run(&["refresh"]).succeeded();
    eventually(|| laptop.ids(&["browse"]).len() == 4);

    let address = server.address.clone();
    drop(server);
    let _silent = std::net::TcpListener::bind(address);
    let ran = laptop.run(&["browse", "--json"]).succeeded();
    assert_eq!(ran.json().as_array().unwrap().len(), 3);
    assert!(ran.stderr.contains("these results are local"), "{ran:?}");
}

#[test]
fn a_server_without_an_index_does_not_pass_for_no_match() {
    let office = Sandbox::new(OURS);
    let server = Serving::start(&office);
    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    eventually(|| laptop.run(&["search", "pdf"]).succeeded().stderr.contains("no index yet"));
}

#[test]
fn a_laptop_sends_its_token_and_is_told_when_it_has_none() {
    let office = Sandbox::with_catalog(&tools(3));
    office.configure(&format!("{OURS}[serve]\nread-tokens-env = 'READ'"));
    let server = Serving::start(&office);
    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    laptop.run(&["refresh"]).failed(10, "401").failed(10, "`server-token-env`");

    laptop.configure(&format!("server = '{}'\nserver-token-env = 'TOKEN'", server.url()));
    let run = |args: &[&str]| Ran::of(laptop.command(args).env("TOKEN", "reader-one")).succeeded();
    eventually(|| run(&["browse", "--json"]).json() == office.json(&["browse"]));
    assert_eq!(run(&["refresh", "--json"]).json()["listings"], 3);
}

#[test]
fn the_plugin_api_crawler_reads_the_server_whole() {
    let office = Sandbox::with_catalog(&tools(1234));
    let server = Serving::start(&office);
    let mirror = Sandbox::new(&format!(
        "[registries.office]\nkind = 'plugin-api'\nurl = '{}/api/v1'\nrequests-per-second = 1000",
        server.url()
    ));
    assert_eq!(mirror.json(&["refresh"])["listings"], 1234);
    assert_eq!(mirror.json(&["info", "tool-7"])["description"], "Queries a database");
}
