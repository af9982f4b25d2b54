//! From a registry to the agent: refresh, search, install the printed id, and ask the agent.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use amux_testkit::{Protocol, Server};
use serde_json::{Value, json};

use crate::common::real;
use crate::world::{Files, World, npm_registry};
use crate::{fixtures, own_word};

/// A registry of `kind` with one row, which has `fields` in its wire form.
fn registry(kind: &str, id: &str, fields: Value) -> Server {
    let protocol = Protocol::of(kind);
    let mut row = (protocol.sample)(0);
    id.clone_into(&mut row.listing.plugin_id);
    id.rsplit('/').next().unwrap().clone_into(&mut row.listing.name);
    let server = Server::start(protocol, [row]);
    server.patch(id, fields);
    server
}

fn refresh(world: &World, settings: &str) {
    world.settings(settings);
    world.amux(&["refresh"]).succeeded();
}

/// The id of the best result for the world's agent.
#[track_caller]
fn found(world: &World, query: &str) -> String {
    let results = world.amux(&["search", query, "--agent", world.agent, "--json"]);
    results.succeeded().json()[0]["pluginId"].as_str().unwrap().to_owned()
}

/// An MCP Registry that pins `package` to 1.0.0, though npm has a newer one.
fn mcp_registry(world: &World, package: &str) -> Server {
    world.publish(&fixtures::server(package, "1.0.0"));
    world.publish(&fixtures::server(package, "1.1.0"));
    let greeting = json!({"name": "GREETING", "isRequired": true, "isSecret": true});
    let package = json!({"registryType": "npm", "identifier": package, "version": "1.0.0",
        "transport": {"type": "stdio"}, "environmentVariables": [greeting]});
    registry("mcp", "io.github.ada/sonar", json!({"packages": [package]}))
}

fn install_server(world: &World) {
    // Some agents pass few variables on to a server.
    world.write("home/.npmrc", format!("registry={}", npm_registry()));
    let id = found(world, "sonar");
    world.attempt("install", &[&id]).failed(2, "--env GREETING=");
    assert_eq!(world.listed("ada-sonar"), Value::Null);
    let install = world.attempt("install", &[&id, "--env", "GREETING=hunter2", "-v"]).succeeded();
    assert_eq!(install.json()["version"], "1.0.0");
    assert!(!format!("{install:?}").contains("hunter2"));

    let said = own_word::servers(world);
    assert!(said.as_ref().is_none_or(|said| said.contains("ada-sonar")), "{said:?}");
    if !world.has_run("server") {
        own_word::start_servers(world, "ada-sonar", "server");
        assert!(world.has_run("server"));
    }
    world.done("uninstall", &[&id]);
}

fn a_server(agent: &'static str) {
    let world = World::trusting(agent);
    let registry = mcp_registry(&world, &format!("{agent}-listed-mcp"));
    refresh(&world, &registry.settings("mcp"));
    install_server(&world);
}

/// The settings for a git marketplace with `tool` inside it, and `pinned` at an old commit elsewhere.
fn marketplace(world: &World) -> String {
    let (url, sha) = world.push("pinned", "old", &fixtures::bundle("pinned", "1.0.0"));
    let unreviewed = fixtures::under("skills/unreviewed", fixtures::skill("unreviewed", "2.0.0"));
    world.push("pinned", "new", &[fixtures::bundle("pinned", "2.0.0"), unreviewed].concat());
    let pinned = json!({"name": "pinned", "source": {"source": "url", "url": url, "sha": sha}});
    let (address, _) = world.push("shop", "first", &fixtures::marketplace("1.0.0", &[pinned]));
    format!("[registries.shop]\nkind = 'marketplace'\nurl = '{address}'\n")
}

fn install_plugins(world: &World) {
    for name in ["tool", "pinned"] {
        let id = found(world, name);
        assert_eq!(id, format!("{name}@shop"));
        assert_eq!(world.done("install", &[&id])["version"], "1.0.0");
    }
    let skills = own_word::skills(world);
    assert!(skills.contains("tool-skill") && skills.contains("pinned-skill"), "{skills}");
    assert!(!skills.contains("unreviewed"), "{skills}");
    assert_eq!(world.amux(&["outdated", world.agent, "--json"]).succeeded().json(), json!([]));
}

/// The agent is told of the marketplace, and installs from it by itself.
fn plugins_of_a_marketplace(agent: &'static str) {
    let world = World::new(agent);
    refresh(&world, &marketplace(&world));
    install_plugins(&world);
    let known = world.own(&["plugin", "marketplace", "list"]).stdout;
    assert!(known.contains("shop") && !known.contains("amux-"), "{known}");
    let own = world.own(&["plugin", "list"]).stdout;
    assert!(own.contains("tool@shop") && own.contains("pinned@shop"), "{own}");
    world.done("uninstall", &["pinned@shop"]);
    assert!(!own_word::skills(&world).contains("pinned-skill"));
}

fn gallery(world: &World) -> Server {
    let manifest = json!({"name": "lens", "version": "1.0.0"}).to_string();
    let skill = fixtures::under("skills/walrus", fixtures::skill("walrus", "1.0.0"));
    let extension: Files = [fixtures::files([("gemini-extension.json", manifest)]), skill].concat();
    let (url, _) = world.push("lens", "first", &extension);
    registry("gemini-gallery", "ada/lens", json!({"url": url, "hasSkills": true}))
}

/// Installs the best result for `query`, which must give the agent the skill `walrus`.
fn install_walrus(world: &World, query: &str) {
    let installed = world.done("install", &[&found(world, query)]);
    let skills = own_word::skills(world);
    assert!(skills.contains("walrus"), "{skills}");
    world.done("uninstall", &[installed["pluginId"].as_str().unwrap()]);
}

real!(
    fn a_server_on_claude() {
        a_server("claude");
    }
    fn a_server_on_codex() {
        a_server("codex");
    }
    fn a_server_on_gemini() {
        a_server("gemini");
    }
    fn a_server_on_copilot() {
        a_server("copilot");
    }
    fn a_server_on_cursor() {
        a_server("cursor");
    }
    fn a_server_on_opencode() {
        a_server("opencode");
    }
    fn a_server_on_pi() {
        a_server("pi");
    }
    fn a_server_on_omp() {
        a_server("omp");
    }
    fn a_server_on_openclaw() {
        a_server("openclaw");
    }
    fn a_server_on_hermes() {
        a_server("hermes");
    }

    fn a_marketplace_on_claude() {
        plugins_of_a_marketplace("claude");
    }
    fn a_marketplace_on_codex() {
        plugins_of_a_marketplace("codex");
    }
    fn a_marketplace_on_copilot() {
        plugins_of_a_marketplace("copilot");
    }

    fn a_marketplace_on_agents_that_read_none() {
        for agent in ["pi", "grok"] {
            let world = World::new(agent);
            refresh(&world, &marketplace(&world));
            install_plugins(&world);
        }
    }

    fn the_gemini_gallery_on_gemini_and_codex() {
        for agent in ["gemini", "codex"] {
            let world = World::new(agent);
            let gallery = gallery(&world);
            refresh(&world, &gallery.settings("gallery"));
            install_walrus(&world, "lens");
        }
    }

    fn a_hermes_plugin_at_its_reviewed_commit() {
        let world = World::new("hermes");
        let plugin = |version: &str| {
            let manifest = format!("name: lens\nversion: {version}\n");
            let code = "def register(ctx):\n    pass\n".to_owned();
            fixtures::under(
                "lens",
                fixtures::files([("plugin.yaml", manifest), ("__init__.py", code)]),
            )
        };
        let (repo, sha) = world.push("plugins", "old", &plugin("1.0.0"));
        world.push("plugins", "new", &plugin("2.0.0"));
        let fields = json!({"repo": repo, "sha": sha, "subdir": "lens", "version": "1.0.0"});
        let catalogue = registry("hermes-plugins", "hermes-lens", fields);
        refresh(&world, &catalogue.settings("reviewed"));
        world.done("install", &[&found(&world, "lens")]);
        let own = &world.own(&["plugins", "list", "--json", "--user"]).json()[0];
        assert_eq!((&own["version"], &own["status"]), (&json!("1.0.0"), &json!("enabled")));
    }

    /// The laptop knows no registry, and has only the catalog of a real `amux serve`.
    fn a_laptop_installs_from_a_servers_catalog() {
        let (company, laptop) = (World::new("claude"), World::new("claude"));
        let (mcp, gallery) = (mcp_registry(&company, "company-mcp"), gallery(&company));
        let site = registry("well-known", "walrus", json!({}));
        let tables = [mcp.settings("mcp"), gallery.settings("gallery"), site.settings("site")];
        refresh(&company, &(tables.concat() + &marketplace(&company)));
        // The suite has a network of its own, where this port is free.
        let mut serve = company.program(env!("CARGO_BIN_EXE_amux"));
        serve.args(["serve", "--no-refresh", "--listen", "127.0.0.1:8740"]).stderr(Stdio::piped());
        let mut serve = serve.spawn().unwrap();
        let mut log = BufReader::new(serve.stderr.take().unwrap()).lines().map_while(Result::ok);
        let is_up = log.any(|line| line.contains("8740"));
        laptop.settings("server = 'http://127.0.0.1:8740'");
        // The laptop asks the server for each verdict, so it must stay up.
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| log.for_each(drop));
            let laptops = scope.spawn(|| {
                laptop.amux(&["refresh"]).succeeded();
                install_server(&laptop);
                install_plugins(&laptop);
                install_walrus(&laptop, "lens");
                install_walrus(&laptop, "walrus");
            });
            let outcome = laptops.join();
            serve.kill().and_then(|()| serve.wait()).unwrap();
            outcome
        });
        assert!(is_up && outcome.is_ok());
    }
);
