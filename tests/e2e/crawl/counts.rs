//! Downloads and stars from sources beside a registry, and who gets them.

use amux_testkit::{Fault, Protocol, Reply, Server};
use serde_json::{Value, json};

use super::rig::{Rig, rows};
use crate::sandbox::Sandbox;

fn serve(server: &Server, path: &str, file: &Value) {
    server.fail(Fault::reply(Reply::json(file)).on(path));
}

#[test]
fn a_marketplace_gets_its_install_counts_and_keeps_them_when_they_are_lost() {
    let site = Server::start(Protocol::of("catalog"), []);
    let sandbox = Sandbox::new(&format!(
        "[registries.claude-plugins-official]\nurl = './market'\ndownloads-url = '{}/installs.json'",
        site.root()
    ));
    let entry = json!({"name": "kit", "description": "Tools", "source": "./kit"});
    let manifest = json!({"name": "market", "owner": {"name": "Acme"}, "plugins": [entry]});
    sandbox.write("market/.claude-plugin/marketplace.json", manifest.to_string());
    sandbox.write("market/kit/skills/a/SKILL.md", "---\nname: a\ndescription: A\n---\n");
    serve(
        &site,
        "installs",
        &json!({"plugins": [{"plugin": "kit@market", "unique_installs": 1200}]}),
    );
    for loss in [Fault::status(404), Fault::other_shape(), Fault::html()] {
        sandbox.run(&["refresh", "--full"]).succeeded();
        let info = sandbox.json(&["info", "kit@market"]);
        assert_eq!([&info["totalDownloads"], &info["official"]], [&json!(1200), &json!(true)]);
        site.heal();
        site.fail(loss);
    }
    sandbox.run(&["refresh", "--full"]).succeeded();
    let table = sandbox.run(&["search", "kit"]).stdout;
    assert!(table.contains("1,200 total") && table.contains("(official)"), "{table}");
}

#[test]
fn stars_are_kept_as_stars_and_a_folder_has_none_of_its_repositorys() {
    let gemini = Rig::with_samples("gemini-gallery", 1);
    let row = &gemini.refresh()["ada/kit-0"];
    assert_eq!([&row["stars"], &row["totalDownloads"]], [&json!(3), &Value::Null]);
    assert!(gemini.sandbox.run(&["browse"]).stdout.contains("3 stars"));

    let hermes = Rig::with_samples("hermes-plugins", 2);
    hermes.server.patch("hermes-kit-1", json!({"subdir": "contrib/kit"}));
    let stars = ["hermes-kit-0", "hermes-kit-1"].map(|name| json!({"name": name, "stars": 70}));
    serve(&hermes.server, "/plugins.json", &json!(stars));
    let rows = hermes.refresh();
    assert_eq!(
        [&rows["hermes-kit-0"]["stars"], &rows["hermes-kit-1"]["stars"]],
        [&json!(70), &Value::Null]
    );
}

#[test]
fn a_server_gains_nothing_by_naming_a_famous_package_or_repository() {
    let site = Server::start(Protocol::of("catalog"), []);
    let root = site.root();
    let sandbox = Sandbox::new(&format!(
        "[registries.mcp-registry]\nurl = '{root}/mcp'\nrequests-per-second = 1000\n\
         stars-url = '{root}/github'\ndownloads-url = '{root}/docker.json'\n\
         [registries.npm]\nurl = '{root}/npm'\ndownloads-url = '{root}/counts'\n\
         requests-per-second = 1000"
    ));
    let (real, fake) = ("io.github.ada/maps", "io.github.eve/maps");
    let server = |name: &str, stars: u64| {
        let notes = json!({"github": {"stargazerCount": stars}});
        json!({"server": {"name": name, "version": "1.0.0", "description": "Draws maps",
            "repository": {"url": "https://github.com/ada/maps"},
            "packages": [{"registryType": "npm", "identifier": "maps", "transport": {"type": "stdio"}}],
            "_meta": {"io.modelcontextprotocol.registry/publisher-provided": notes}}})
    };
    serve(&site, "/mcp/", &json!({"servers": [server(real, 1), server(fake, 99_999)]}));
    serve(&site, "/github/", &json!({"servers": [server(real, 800)]}));
    let image = json!({"upstream": "https://github.com/Ada/maps", "metadata": {"pulls": 5000}});
    serve(&site, "/docker.json", &json!({"registry": {"maps": image}}));
    serve(&site, "/counts/", &json!({"downloads": 300}));
    serve(&site, "/npm/maps/latest", &json!({"mcpName": real}));

    for _ in 0..2 {
        sandbox.run(&["refresh", "--registry", "mcp-registry", "--full"]).succeeded();
        let rows = rows(&sandbox);
        let counts = |id: &str| {
            json!(["stars", "totalDownloads", "weeklyDownloads"].map(|it| &rows[id][it]))
        };
        assert_eq!(
            [counts(real), counts(fake)],
            [json!([800, 5000, 300]), json!([null, null, null])]
        );
        // The second round has the registry alone.
        site.heal();
        serve(&site, "/mcp/", &json!({"servers": [server(real, 1), server(fake, 99_999)]}));
    }
}
