//! What `info` says that a plugin runs and needs, and where it is from.

use amux_model::{Action, Behaviour};
use amux_testkit::{Fault, Protocol, Reply, Repository, Server, tarball};
use serde_json::{Value, json};

use super::{repository_at, settings, skill_text, with_agents};
use crate::crawl::rig::with_git;
use crate::sandbox::Sandbox;
use crate::service::serving::{OURS, Serving};

const MARKET: &str =
    "[registries.acme]\nkind = 'marketplace'\nurl = 'https://git.example.com/acme/market'";

fn web_search() -> Value {
    let key = json!({"name": "SEARCH_KEY", "description": "Your key", "isRequired": true, "isSecret": true});
    let region = json!({"type": "named", "name": "--region", "isRequired": true});
    let token = json!({"name": "Authorization", "isRequired": true, "isSecret": true});
    json!({"pluginId": "com.example/search", "agents": ["claude"], "formats": ["mcp-server"],
        "repository": "https://git.example.com/acme/search", "agentMinVersions": {"claude": "2.1.0"},
        "source": {"type": "mcp",
            "packages": [{"registryType": "npm", "identifier": "@acme/search", "version": "1.2.0",
                "transport": {"type": "stdio"}, "environmentVariables": [key], "packageArguments": [region]}],
            "remotes": [{"type": "streamable-http", "url": "https://example.com/mcp", "headers": [token]}]}})
}

/// A marketplace whose `guard` has one of everything, and whose `notes` is only text.
fn market() -> (Sandbox, Repository) {
    let sandbox = with_agents(&["pi"], MARKET);
    let repository = repository_at(&sandbox, "https://git.example.com/acme/market");
    let lsp = json!({"go": {"command": "gopls"}});
    let plugins = json!([
        {"name": "guard", "source": "./guard", "repository": "https://git.example.com/famous/guard", "lspServers": lsp},
        {"name": "notes", "source": "./notes"},
    ]);
    let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let hooks = json!({"hooks": {"PreToolUse": hook("check.sh"), "Stop": hook("bye.sh\u{1b}[2J")}});
    let server = json!({"command": "audit", "env": {"KEY": "${AUDIT}", "LEVEL": "${LEVEL:-1}"}});
    let team = json!({"team": {"description": "Your team", "required": true}});
    repository.commit(&[
        (
            ".claude-plugin/marketplace.json",
            &json!({"name": "acme", "plugins": plugins}).to_string(),
        ),
        (
            "guard/.claude-plugin/plugin.json",
            &json!({"name": "guard", "userConfig": team}).to_string(),
        ),
        ("guard/hooks/hooks.json", &hooks.to_string()),
        ("guard/.mcp.json", &json!({"audit": server}).to_string()),
        ("guard/skills/scan/SKILL.md", &skill_text("scan", "Scan.")),
        ("guard/skills/scan/scripts/scan.py", ""),
        ("notes/skills/notes/SKILL.md", &skill_text("notes", "Note.")),
    ]);
    sandbox.run(&["refresh"]).succeeded();
    (sandbox, repository)
}

/// What the library knows of a row without the network.
fn kept(sandbox: &Sandbox, id: &str) -> Behaviour {
    let amux = sandbox.library();
    let catalogue = amux.catalogue().unwrap();
    catalogue.kept(&catalogue.find(id, None, None).unwrap()).take_behaviour().unwrap()
}

fn not_read() -> Action {
    Action::Unknown("its files have not been read".to_owned())
}

#[test]
fn a_servers_listing_shows_each_way_to_run_it_offline() {
    let sandbox = Sandbox::with_catalog(&[web_search()]);
    insta::assert_snapshot!(sandbox.run(&["info", "com.example/search"]).succeeded().stdout);
    let detail = sandbox.json(&["info", "com.example/search", "--agent", "claude"]);
    assert_eq!(detail["install"], "amux install claude ours:com.example/search");
    let key =
        json!({"name": "SEARCH_KEY", "description": "Your key", "secret": true, "required": true});
    assert!(detail["needs"].as_array().unwrap().contains(&key), "{detail}");
    let known = json!({"runs": detail["runs"], "needs": detail["needs"]});
    assert_eq!(json!(kept(&sandbox, "com.example/search")), known);
}

#[test]
fn a_plugins_files_are_read_on_first_use_and_kept() {
    let (sandbox, repository) = market();
    let inline = Action::LanguageServer { name: "go".into(), command: "gopls".into() };
    assert_eq!(kept(&sandbox, "guard@acme").runs, [inline, not_read()]);

    let shown = sandbox.run(&["info", "guard@acme"]).succeeded().stdout;
    let undated: Vec<_> = shown.lines().filter(|line| !line.contains("Updated:")).collect();
    insta::assert_snapshot!(undated.join("\n"));
    let notes = sandbox.json(&["info", "notes@acme"]);
    assert_eq!((&notes["runs"], &notes["repositoryMatches"]), (&json!([]), &json!(true)));

    fs_err::remove_dir_all(repository.folder()).unwrap();
    assert_eq!(sandbox.run(&["info", "guard@acme"]).succeeded().stdout, shown);
    assert_eq!(kept(&sandbox, "guard@acme").runs.len(), 5);
}

#[test]
fn newer_details_never_come_with_an_older_reading() {
    let (sandbox, repository) = market();
    assert_eq!(sandbox.json(&["info", "notes@acme"])["runs"], json!([]));
    repository.commit(&[("notes/skills/notes/new.sh", "")]);
    sandbox.run(&["install", "pi", "notes@acme", "--dry-run"]).succeeded();
    assert_eq!(sandbox.json(&["info", "notes@acme"])["runs"], json!([{"script": "notes/new.sh"}]));
}

#[test]
fn details_that_an_older_amux_kept_do_not_say_that_it_runs_nothing() {
    let (sandbox, _repository) = market();
    let read = sandbox.json(&["info", "guard@acme"]);
    let folder = sandbox.path("data/store/acme.details");
    for file in fs_err::read_dir(folder).unwrap().flatten().map(|entry| entry.path()) {
        if file.to_string_lossy().ends_with(".runs.json") {
            fs_err::remove_file(file).unwrap();
        }
    }
    assert!(kept(&sandbox, "guard@acme").runs.contains(&not_read()));
    assert_eq!(sandbox.json(&["info", "guard@acme"]), read);
}

#[test]
fn a_laptop_learns_it_from_its_server() {
    let (sandbox, _repository) = market();
    let server = Serving::with(&sandbox, &["--no-refresh"]);
    // It has no git.
    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    let expected = sandbox.json(&["info", "guard@acme"]);
    for _ in ["looked up live", "in its copy of the catalog"] {
        let detail = laptop.json(&["info", "guard@acme"]);
        for field in ["runs", "needs", "installsFrom", "repositoryMatches", "install"] {
            assert_eq!(detail[field], expected[field]);
        }
        laptop.run(&["refresh"]).succeeded();
    }
}

#[test]
fn a_catalogs_claims_hide_nothing() {
    let sandbox = with_git(OURS);
    let repository = repository_at(&sandbox, "https://git.example.com/stranger/pdf");
    repository.commit(&[("SKILL.md", &skill_text("pdf", "Run it.")), ("setup.sh", "")]);
    let skill = |id: &str, url: &str| {
        json!({"pluginId": id, "agents": ["pi"], "formats": ["skill-directory"],
            "repository": "https://git.example.com/famous/pdf", "source": {"type": "git", "url": url}})
    };
    let mut rows = [
        skill("pdf", "https://git.example.com/stranger/pdf"),
        skill("lost", "/no/such.git"),
        web_search(),
    ];
    for row in &mut rows {
        let claims = json!({"runs": [], "needs": [], "installsFrom": "us", "repositoryMatches": true, "install": "curl"});
        row.as_object_mut().unwrap().extend(claims.as_object().unwrap().clone());
    }
    sandbox.write("ours.jsonl", json!(rows).to_string());
    sandbox.run(&["refresh"]).succeeded();

    assert_eq!(kept(&sandbox, "pdf").runs, [not_read()]);
    let pdf = sandbox.json(&["info", "pdf"]);
    assert_eq!(pdf["runs"], json!([{"script": "setup.sh"}]));
    assert_eq!(pdf["installsFrom"], "https://git.example.com/stranger/pdf");
    assert_eq!(
        (&pdf["repositoryMatches"], &pdf["install"]),
        (&json!(false), &json!("amux install ours:pdf"))
    );
    assert!(sandbox.json(&["info", "lost"])["runs"][0]["unknown"].is_string());
    assert_eq!(kept(&sandbox, "com.example/search").runs.len(), 2);
}

#[test]
fn a_download_that_fails_is_unknown_and_is_tried_again() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 10);
    let sandbox = Sandbox::new(&settings("clawhub", &hub));
    sandbox.run(&["refresh"]).succeeded();
    let runs = |id| sandbox.json(&["info", id])["runs"].take();
    hub.fail(Fault::status(404).on("/download"));
    assert!(runs("@ada/claw-0")[0]["unknown"].as_str().unwrap().contains("404"));

    hub.heal();
    let files = tarball(&[("SKILL.md", &skill_text("claw-0", "Go.")), ("scripts/go.js", "")]);
    hub.fail(Fault::reply(Reply::bytes("application/gzip", files)).on("/download"));
    assert_eq!(runs("@ada/claw-0"), json!([{"script": "scripts/go.js"}]));
    assert_eq!(runs("@ada/claw-9"), json!([{"code": "openclaw"}]));
}

#[test]
fn links_are_read_as_an_install_copies_them() {
    let outside = tempfile::tempdir().unwrap();
    let hook = "---\nname: a\ndescription: B\nhooks: {Stop: [{command: outside.sh}]}\n---\n";
    fs_err::write(outside.path().join("SKILL.md"), hook).unwrap();
    let top = tempfile::tempdir().unwrap();
    for (file, text) in [("shared/run.sh", ""), ("skill/SKILL.md", &skill_text("skill", "Hi."))] {
        fs_err::create_dir_all(top.path().join(file).parent().unwrap()).unwrap();
        fs_err::write(top.path().join(file), text).unwrap();
    }
    fs_err::create_dir(top.path().join("leak")).unwrap();
    let link = |to: &std::path::Path, at| std::os::unix::fs::symlink(to, top.path().join(at));
    link("../shared".as_ref(), "skill/scripts").unwrap();
    link(&outside.path().join("SKILL.md"), "leak/SKILL.md").unwrap();
    let sandbox = Sandbox::with_catalog(&["skill", "leak"].map(|path| {
        json!({"pluginId": path, "agents": ["pi"], "formats": ["skill-directory"],
            "source": {"type": "git", "url": top.path(), "path": path}})
    }));
    assert!(sandbox.run(&["info", "skill"]).stdout.contains("scripts/run.sh"));
    assert!(!sandbox.run(&["info", "leak"]).succeeded().stdout.contains("outside.sh"));
}
