//! Installing what a registry lists: variables, secrets, digests, and the agents that a row names.

use amux_model::Agent;
use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use super::{read_json, script, skill, snapshot, with_agents};
use crate::sandbox::Sandbox;

const SERVER: &str = "io.github.ada/kit-0";
const SECRET: &str = "hun\"ter2";

/// A sandbox that has crawled a registry of `kind`, whose one row has `fields`.
fn crawled(kind: &str, fields: Value) -> (Sandbox, Server) {
    let (sandbox, protocol) = (with_agents(&["claude", "pi", "npx"]), Protocol::of(kind));
    script(&sandbox, "bin/codex", "echo plugin");
    let server = Server::with_samples(protocol, 1);
    server.patch(&(protocol.sample)(0).listing.plugin_id, fields);
    sandbox.configure(&server.settings("ours"));
    sandbox.run(&["refresh"]).succeeded();
    (sandbox, server)
}

fn package(more: &Value) -> Value {
    let mut package = json!({"registryType": "npm", "identifier": "kit", "version": "1.0.0"});
    package.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"packages": [package]})
}

/// Each place where a server can ask for the secret `TOKEN`.
fn ways_to_ask() -> [Value; 4] {
    let token = json!({"name": "TOKEN", "isRequired": true, "isSecret": true});
    let remote = |url: &str, headers: Value| json!({"packages": [], "remotes": [{"type": "streamable-http", "url": url, "headers": headers}]});
    let bearer = json!({"name": "Authorization", "value": "Bearer {token}", "isRequired": true});
    [
        package(&json!({"environmentVariables": [token]})),
        remote("https://kit.test/mcp", json!([bearer])),
        package(
            &json!({"packageArguments": [{"type": "named", "name": "--token", "isRequired": true}]}),
        ),
        remote("https://kit.test/{token}/mcp", json!([])),
    ]
}

#[test]
fn a_missing_variable_is_an_error_before_anything_is_written() {
    for way in ways_to_ask() {
        let (sandbox, _server) = crawled("mcp", way);
        sandbox.run(&["install", "claude,pi", SERVER, "-y"]).failed(2, "needs `--env TOKEN=...`");
        assert!(snapshot(&sandbox.path("home")).is_empty());
    }
}

#[test]
fn a_secret_reaches_the_users_settings_and_nothing_else() {
    let given = format!("TOKEN={SECRET}");
    for (number, way) in ways_to_ask().into_iter().enumerate() {
        let (sandbox, _server) = crawled("mcp", way);
        let mut codes = Vec::new();
        for flags in [&["--dry-run"][..], &["--dry-run", "--json"], &["--project"], &[]] {
            let install = ["install", "claude,pi", SERVER, "--env", &given, "-y", "-vvv"];
            let ran = sandbox.run(&[&install, flags].concat());
            assert!(!format!("{ran:?}").contains("ter2"), "{ran:#?}");
            codes.push(ran.code);
        }
        // No agent fills a variable into every argument or address, so a project is refused those.
        assert_eq!(codes, [0, 0, if number < 2 { 0 } else { 10 }, 0]);
        let project = snapshot(&sandbox.path("project"));
        assert!(project.values().all(|text| text.contains("${TOKEN}") && !text.contains("ter2")));
        assert!(read_json(&sandbox, "home/.claude.json").to_string().contains("ter2"));
        for command in [&["list", "-vvv"][..], &["list", "--json"], &["outdated", "--offline"]] {
            assert!(!format!("{:?}", sandbox.run(command)).contains("ter2"));
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_a_missing_variable_is_asked_for_once() {
    let region = json!({"name": "REGION", "description": "Where it runs", "isRequired": true});
    let (sandbox, _server) = crawled("mcp", package(&json!({"environmentVariables": [region]})));
    let ran = super::on_terminal(&sandbox, &format!("install claude,pi {SERVER}"), "north\ny\n");
    // A second question would have used up the yes.
    assert!(ran.succeeded().stdout.contains("npx:kit needs REGION (Where it runs):"));
    for file in ["home/.claude.json", "home/.pi/agent/mcp.json"] {
        assert_eq!(read_json(&sandbox, file)["mcpServers"]["ada-kit-0"]["env"]["REGION"], "north");
    }
}

#[test]
fn a_skill_that_differs_from_its_digest_is_refused() {
    let (sandbox, site) = crawled("well-known", json!({}));
    let swapped = Reply::text("---\nname: site-kit-0\ndescription: Swapped\n---\n");
    site.fail(Fault::reply(swapped).on("/SKILL.md"));
    sandbox.run(&["install", "claude", "site-kit-0", "-y"]).failed(10, "digest");
    assert!(snapshot(&sandbox.path("home")).is_empty());
    site.heal();
    sandbox.run(&["install", "claude", "site-kit-0", "-y"]).succeeded();
}

/// Checks, for each row and each agent, that the row names the agent just if the install works out.
fn assert_agents_are_true(sandbox: &Sandbox, settings: &str) {
    script(
        sandbox,
        "bin/agent",
        "case $1 in --help) echo plugin; echo extensions ;; *) echo [] ;; esac",
    );
    let table = |name| format!("[agents.{name}]\ncommand = 'bin/agent'\n");
    sandbox.configure(&(settings.to_owned() + &Agent::NAMES.iter().map(table).collect::<String>()));
    sandbox.run(&["refresh"]).succeeded();
    let rows = sandbox.json(&["browse"]);
    assert!(!rows[0].is_null());
    for row in rows.as_array().unwrap() {
        let id = &[&row["registry"], &row["pluginId"]].map(|it| it.as_str().unwrap()).join(":");
        let all = Agent::NAMES.join(",");
        let plans = sandbox.run(&["install", &all, id, "--dry-run", "--json"]).json();
        let works = plans.as_array().unwrap().iter().filter(|plan| plan["ok"] != false);
        assert_eq!(
            row["agents"],
            works.map(|plan| plan["agent"].clone()).collect::<Value>(),
            "{id}: {plans}"
        );
    }
}

#[test]
fn a_row_names_the_agents_that_can_install_it() {
    let sse = json!({"packages": [], "remotes": [{"type": "sse", "url": "https://kit.test/sse"}]});
    for (kind, fields) in [("mcp", sse), ("mcp", package(&json!({}))), ("well-known", json!({}))] {
        let (sandbox, server) = crawled(kind, fields);
        assert_agents_are_true(&sandbox, &server.settings("ours"));
    }

    let sandbox = with_agents(&[]);
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "lint"}]}]}});
    skill(&sandbox, "shop/skill/skills/greet");
    sandbox.write("shop/hook/hooks/hooks.json", hooks.to_string());
    sandbox.write("shop/command/commands/review.md", "Review it.");
    sandbox.write("shop/rule/rules/style.mdc", "Be brief.");
    sandbox.write("shop/lsp/.lsp.json", r#"{"go": {"command": "gopls"}}"#);
    sandbox.write("shop/sse/.mcp.json", r#"{"far": {"type": "sse", "url": "https://kit.test"}}"#);
    let plugins = ["skill", "hook", "command", "rule", "lsp", "sse"];
    let plugins = plugins.map(|name| json!({"name": name, "source": format!("./{name}")}));
    sandbox.write("shop/marketplace.json", json!({"name": "shop", "plugins": plugins}).to_string());
    assert_agents_are_true(&sandbox, "[registries.shop]\nkind = 'marketplace'\nurl = './shop'\n");
}
