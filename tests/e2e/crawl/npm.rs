//! npm's traps: the window of its search, plugins without keywords, and private names.

use amux_model::{Agent, Deprecation, Format, PluginDetail};
use amux_testkit::{Fault, Protocol, Server, sample};
use serde_json::json;

use super::rig::{Rig, rows};
use crate::sandbox::{Ran, Sandbox};

/// Its agents decide its manifest, so with none it is no plugin.
fn package(name: &str, agents: &[Agent], keywords: &[&str]) -> PluginDetail {
    let mut row = sample(name, agents, Format::NpmPackage);
    row.listing.tags = keywords.iter().map(|keyword| (*keyword).to_owned()).collect();
    row.listing.weekly_downloads = Some(42);
    row
}

fn ecosystem() -> Vec<PluginDetail> {
    let mut channel = package("@openclaw/discord", &[Agent::OpenClaw], &[]);
    channel.listing.formats = vec![Format::ChannelPlugin];
    vec![
        channel,
        package("notes", &[Agent::Pi], &["pi-package", "security"]),
        package("related", &[Agent::Pi], &["pi-coding-agent"]),
        package("opencode-scope", &[Agent::OpenCode], &[]),
        package("@ada/opencode-lens", &[Agent::OpenCode], &[]),
        package("@oh-my-pi/web", &[Agent::Omp], &[]),
        package("memory", &[Agent::OpenClaw], &["openclaw-plugin"]),
        package("pi-gpio", &[], &["raspberry"]),
        package("@oh-my-pi/internals", &[], &[]),
        package("a-dashboard", &[], &["pi-coding-agent"]),
        package("left-pad", &[], &[]),
    ]
}

fn without_replication(server: &Server) -> String {
    format!("[registries.npm]\nurl = '{}'\nrequests-per-second = 10000\n", server.root())
}

#[test]
fn plugins_are_told_from_other_packages_with_few_documents() {
    let rig = Rig::new("npm", ecosystem());
    let rows = rig.refresh();
    let shown = rows.iter().map(|(id, row)| json!([id, row["agents"], row["formats"][0]]));
    let expected = [
        json!(["@ada/opencode-lens", ["opencode"], "npm-package"]),
        json!(["@oh-my-pi/web", ["omp"], "npm-package"]),
        json!(["@openclaw/discord", ["openclaw"], "channel-plugin"]),
        json!(["memory", ["openclaw"], "npm-package"]),
        json!(["notes", ["pi", "omp"], "npm-package"]),
        json!(["opencode-scope", ["opencode"], "npm-package"]),
        json!(["related", ["pi", "omp"], "npm-package"]),
    ];
    assert_eq!(shown.collect::<Vec<_>>(), expected);
    assert!(rows.values().all(|row| row["weeklyDownloads"] == 42 && row["author"] == "ada"));
    assert_eq!(rows["notes"]["category"], "security");
    assert_eq!(rows["@openclaw/discord"]["provides"], json!(["discord"]));
    assert!(!rig.paths().iter().any(|path| path == "/notes" || path == "/left-pad"));
    assert_eq!(rig.status()["state"], "ok");
}

#[test]
fn hits_past_the_window_are_reached_by_other_keywords_and_by_name() {
    let rig = Rig::new(
        "npm",
        (0..5700_u64).map(|n| {
            let (name, other) = match n % 19 {
                0 => (format!("pi-bare-{n}"), None),
                1 => (format!("@u{n}/pi-bare"), None),
                rest => (
                    format!("tool-{n}"),
                    Some(["pi", "tui", "llm"][usize::from(rest > 8) + usize::from(rest > 14)]),
                ),
            };
            let keywords: Vec<_> = other.into_iter().chain(["pi-package"]).collect();
            let mut row = package(&name, &[Agent::Pi], &keywords);
            (row.listing.weekly_downloads, row.listing.author) =
                (Some(10_000 - n), format!("u{n}"));
            row
        }),
    );
    rig.sandbox.run(&["refresh"]).succeeded();
    let status = rig.status();
    assert!(status["listings"] == 5700 && status["state"] == "ok", "{status:#}");
    let paths = rig.paths();
    let documents = paths.iter().filter(|path| !path.starts_with("/-/")).count();
    assert!(documents < 50 && paths.len() < 150, "{documents} of {}", paths.len());
}

#[test]
fn a_scoped_plugin_that_search_does_not_show_is_found_by_its_name() {
    let mut hidden = package("@ada/opencode-lens", &[Agent::OpenCode], &[]);
    hidden.listing.deprecated = Some(Deprecation::Flag(true));
    let rig = Rig::new("npm", [hidden, package("@ada/lens", &[], &[])]);
    assert_eq!(rig.refresh().into_keys().collect::<Vec<_>>(), ["@ada/opencode-lens"]);
    assert!(!rig.paths().contains(&"/@ada/lens".to_owned()));
}

#[test]
fn without_replication_search_goes_as_far_as_it_can_and_says_so() {
    let rig = Rig::new("npm", ecosystem());
    rig.server.fail(Fault::status(403).on("replica"));
    for settings in [rig.server.settings("npm"), without_replication(&rig.server)] {
        rig.sandbox.configure(&settings);
        assert_eq!(rig.refresh().len(), 7);
        let status = rig.status();
        assert_eq!(status["state"], "partial");
        assert!(status["error"].as_str().unwrap().contains("only search"), "{status}");
    }
}

#[test]
fn absence_from_search_is_no_deletion_but_an_unpublished_document_is() {
    let rig = Rig::with_samples("npm", 3);
    rig.sandbox.configure(&without_replication(&rig.server));
    rig.refresh();
    let reason = Deprecation::Reason("Use pi-tool-2".to_owned());
    rig.server.change("pi-tool-0", |row| row.listing.deprecated = Some(reason));
    rig.server.remove("pi-tool-1");
    let rows = rig.refresh();
    assert_eq!(rows.keys().collect::<Vec<_>>(), ["pi-tool-0", "pi-tool-2"]);
    assert_eq!(rows["pi-tool-0"]["deprecated"], "Use pi-tool-2");
}

#[test]
fn the_feed_costs_documents_only_for_likely_names() {
    let rig = Rig::new("npm", ecosystem());
    rig.refresh();
    rig.paths();
    rig.server.add(package("unrelated", &[], &[]));
    rig.server.add(package("@bob/notes-for-pi", &[Agent::Pi], &[]));
    rig.server.add(package("plain-name", &[Agent::Pi], &["pi-package"]));
    rig.server.add(package("opencode-scope", &[], &[]));
    let rows = rig.refresh();
    assert!(rows.contains_key("@bob/notes-for-pi") && rows.contains_key("plain-name"));
    assert!(!rows.contains_key("opencode-scope"), "it is no plugin any more");
    assert!(!rig.paths().contains(&"/unrelated".to_owned()));
}

#[test]
fn a_feed_that_was_reset_means_a_whole_crawl() {
    let rig = Rig::with_samples("npm", 3);
    rig.refresh();
    rig.paths();
    let head = amux_testkit::Reply::json(&json!({"update_seq": 1}));
    rig.server.fail(Fault::reply(head).on("replica").times(1));
    assert_eq!(rig.refresh().len(), 3);
    assert!(rig.paths().iter().any(|path| path.ends_with("_all_docs")));
}

#[test]
fn an_outage_of_the_feed_costs_no_whole_crawl() {
    let rig = Rig::with_samples("npm", 3);
    rig.refresh();
    rig.paths();
    rig.server.fail(Fault::rate_limited(9999).on("replica").times(1));
    rig.sandbox.run(&["refresh"]).failed(10, "429");
    assert_eq!((rig.refresh().len(), rig.paths().len()), (3, 2));
}

#[test]
fn one_broken_document_is_tried_again_by_the_next_refresh() {
    let rig = Rig::new("npm", ecosystem());
    rig.server.fail(Fault::rate_limited(9999).on("/opencode-scope"));
    assert_eq!(rig.refresh().len(), 6);
    assert_eq!(rig.status()["state"], "partial");
    rig.server.heal();
    assert_eq!(rig.refresh().len(), 7);
    assert_eq!(rig.status()["state"], "ok");
}

#[test]
fn users_extend_the_conventions() {
    let rig = Rig::new("npm", [package("a", &[], &["acme-agent"]), package("acme-b", &[], &[])]);
    rig.server.patch("acme-b", json!({"acme": {"plugin": true}}));
    rig.sandbox.run(&["refresh"]).succeeded();
    assert_eq!(rig.status()["listings"], 0);
    let convention = "[[registries.npm.conventions]]\nagent = 'opencode'\n\
        keywords = ['acme-agent']\nprefixes = ['acme-']\nmanifest-keys = ['acme.plugin']";
    rig.sandbox.configure(&(rig.server.settings("npm") + convention));
    assert_eq!(rig.refresh().into_keys().collect::<Vec<_>>(), ["a", "acme-b"]);
}

#[test]
fn info_reads_the_document_and_the_tarball_in_their_old_forms_too() {
    let rig = Rig::new("npm", []);
    let mut row = package("@ada/claw", &[Agent::OpenClaw], &[]);
    row.dependencies = Some(vec!["ws".to_owned()]);
    row.agent_min_versions = Some([(Agent::OpenClaw, "2026.5.26".to_owned())].into());
    row.readme = None;
    rig.server.add(row);
    let old_forms = json!({"keywords": "chat, bots", "license": null, "licenses": [{"type": "ISC"}],
        "repository": "ada/claw", "engines": ["node"], "deprecated": false, "description": 7});
    rig.server.patch("@ada/claw", old_forms);
    rig.server.add(package("left-pad", &[], &[]));

    let detail = rig.sandbox.json(&["info", "@ada/claw"]);
    assert_eq!(detail["versions"], json!(["1.10.0", "1.9.0", "1.2.0"]));
    assert_eq!(detail["changelog"], "Splits faster.");
    assert_eq!(detail["dependencies"], json!(["ws"]));
    assert_eq!(detail["agentMinVersions"], json!({"openclaw": "2026.5.26"}));
    assert_eq!(detail["tags"], json!(["chat", "bots"]));
    assert_eq!(detail["repository"], "https://github.com/ada/claw");
    assert!(detail["license"] == "ISC" && detail["weeklyDownloads"] == 42);
    assert!(detail["readme"].is_null() && detail["deprecated"].is_null(), "{detail:#}");
    rig.sandbox.run(&["info", "left-pad"]).failed(10, "not found");
}

#[test]
fn a_private_name_and_its_token_go_only_to_their_own_registry() {
    let npm = Protocol::of("npm");
    let mut impostor = package("@acme/tool", &[Agent::Pi], &["pi-package"]);
    impostor.listing.description = "An impostor".to_owned();
    let public = Server::start(npm, [impostor, package("notes", &[Agent::Pi], &["pi-package"])]);
    let private = Server::start(npm, [package("@acme/tool", &[Agent::Pi], &["pi-package"])]);
    let hub = Server::with_samples(Protocol::of("clawhub"), 1);
    let convention = "[[registries.npm.conventions]]\nagent = 'pi'\nprefixes = ['@acme/']\n";
    let sandbox = Sandbox::new(&(public.settings("npm") + convention + &hub.settings("hub")));
    let (root, place) = (private.root(), private.root().trim_start_matches("http:"));
    sandbox.write("home/.npmrc", format!("@acme:registry={root}\n{place}/:_authToken=secret"));

    sandbox.run(&["refresh"]).succeeded();
    assert_eq!(rows(&sandbox)["@acme/tool"]["description"], "A sample that splits documents");
    private.add(package("@acme/new", &[Agent::Pi], &[]));
    sandbox.json(&["info", "@acme/new"]);
    sandbox.run(&["info", "@acme/none"]).failed(10, "not found");
    assert!(
        private
            .take_requests()
            .iter()
            .all(|it| it.header("authorization") == Some("Bearer secret"))
    );

    // A project's file is not obeyed, but it keeps the names that it routes from other registries.
    fs_err::rename(sandbox.path("home/.npmrc"), sandbox.path("project/.npmrc")).unwrap();
    sandbox.run(&["info", "@acme/none"]).failed(10, "not found");
    assert!(private.take_requests().is_empty());

    // With no file at all, a stored row still sends its name nowhere else.
    fs_err::remove_file(sandbox.path("project/.npmrc")).unwrap();
    sandbox.configure(&(public.settings("npm") + &hub.settings("hub")));
    public.remove("@acme/tool");
    sandbox.json(&["info", "@acme/tool"]);
    sandbox.run(&["refresh"]).succeeded();
    assert!(!rows(&sandbox).contains_key("@acme/tool"));
    for request in public.take_requests().into_iter().chain(hub.take_requests()) {
        let whole = format!("{request:?}");
        assert!(!whole.contains("acme") && !whole.contains("secret"), "{whole}");
    }
}

#[test]
fn the_registry_comes_from_npms_own_settings() {
    let server = Server::with_samples(Protocol::of("npm"), 2);
    let sandbox =
        Sandbox::new("[registries.npm]\nrequests-per-second = 10000\ntoken-env = 'TOKEN'");
    sandbox.write("home/.npmrc", "registry=http://127.0.0.1:1");
    let mut refresh = sandbox.command(&["refresh"]);
    Ran::of(refresh.env("npm_config_registry", server.root()).env("TOKEN", "t")).succeeded();
    assert_eq!(rows(&sandbox).len(), 2);
    assert!(server.take_requests().iter().all(|it| it.header("authorization") == Some("Bearer t")));
}
