//! ClawHub: skills that are kept on GitHub, malware, and plugins that OpenClaw must fetch itself.

use amux_model::{GitSource, Source, Verdict};
use amux_testkit::{Fault, Protocol, Reply, Server, tarball};
use serde_json::json;

use super::{read, repository_at, settings, skill_text, with_agents};
use crate::sandbox::Ran;
use crate::shell::script;

const SKILL: &str = "@ada/claw-0";
const LISTED: &str = "openclaw-registry:@ada/claw-0";

#[test]
fn a_skill_that_is_kept_on_github_installs_and_updates_at_the_commit_that_clawhub_names() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 1);
    let sandbox = with_agents(&["pi"], &settings("clawhub", &hub));
    let repository = repository_at(&sandbox, "https://github.com/ada/skills");
    let publish = |body| {
        let commit = repository.commit(&[("all/claw/SKILL.md", &skill_text("claw-0", body))]);
        repository.commit(&[("all/claw/SKILL.md", &skill_text("claw-0", "Not scanned yet."))]);
        let (url, path) = ("ada/skills".to_owned(), Some("all/claw".to_owned()));
        let source = Source::Git(GitSource { url, path, reference: None, commit: Some(commit) });
        hub.change(SKILL, |row| row.listing.source = Some(source));
    };
    publish("First.");
    sandbox.run(&["refresh"]).succeeded();
    let installed = || read(&sandbox, "home/.pi/agent/skills/claw-0/SKILL.md");

    sandbox.run(&["install", "pi", LISTED, "--version", "1.0.0", "-y"]).failed(10, "1.0.0");
    sandbox.json(&["install", "pi", LISTED, "-y"]);
    assert!(installed().contains("First."));
    publish("Second.");
    sandbox.json(&["update", "pi", "claw-0", "-y"]);
    assert!(installed().contains("Second."));
}

#[test]
fn malware_is_called_malware_under_each_of_its_names() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 1);
    let sandbox = with_agents(&["pi"], &settings("clawhub", &hub));
    sandbox.run(&["refresh"]).succeeded();
    sandbox.json(&["install", "pi", LISTED, "-y"]);
    let verdict = Verdict { blocked: true, reason: String::new() };
    hub.change(SKILL, |row| row.verdict = Some(verdict));

    let assert_refused = || {
        let typed = "clawhub-skill:@ada/claw-0";
        for args in [
            &["install", "pi", LISTED][..],
            &["install", "pi", typed],
            &["install", "pi", typed, "--version", "1.2.0"],
            &["update", "pi", "claw-0"],
        ] {
            sandbox.run(&[args, &["-y"]].concat()).failed(10, "flagged as malicious");
        }
        assert_eq!(sandbox.json(&["info", SKILL])["verdict"]["blocked"], true);
    };
    assert_refused();
    assert_eq!(sandbox.json(&["info", SKILL])["latestVersion"], "1.10.0");
    // The next full pass drops it from the index.
    sandbox.run(&["refresh", "--full"]).succeeded();
    assert_refused();
}

#[test]
fn a_refusal_that_is_no_block_shows_nothing_of_its_text() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 1);
    let sandbox = with_agents(&["pi"], &settings("clawhub", &hub));
    hub.fail(Fault::status(403).on("/download"));
    let ran = sandbox.run(&["install", "pi", "clawhub-skill:@ada/claw-0", "-y"]);
    assert!(!ran.failed(10, "needs a valid token").stderr.contains("Something went wrong"));
}

#[test]
fn openclaw_fetches_a_plugin_itself_if_it_is_on_the_site_that_openclaw_uses() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 10);
    let sandbox = with_agents(&["openclaw"], &settings("clawhub", &hub));
    let plan = |site: &str, more: &[&str]| {
        let mut amux =
            sandbox.command(&["install", "openclaw", "clawhub:@ada/claw-9", "--dry-run"]);
        let ran = Ran::of(amux.args(more).env("OPENCLAW_CLAWHUB_URL", site)).succeeded();
        ran.stdout + &ran.stderr
    };
    assert!(plan(hub.root(), &[]).contains("plugins install clawhub:@ada/claw-9 --force"));
    assert!(plan(hub.root(), &["--version", "^1.2"]).contains("clawhub:@ada/claw-9@1.10.0 "));
    // OpenClaw would fetch a namesake from its own site.
    assert!(plan("http://127.0.0.1:9", &[]).contains("amux-copies"));
}

#[test]
fn a_skill_that_is_kept_on_github_is_refused_if_it_or_its_repository_is_blocked() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 1);
    let hermes = Server::with_samples(Protocol::of("hermes-plugins"), 0);
    let both = settings("clawhub", &hub) + &settings("hermes-plugins", &hermes);
    let (sandbox, url) = (with_agents(&["pi"], &both), "https://github.com/ada/skills");
    let commit = repository_at(&sandbox, url).commit(&[("s/SKILL.md", &skill_text("s", "Hello."))]);
    let (path, commit) = (Some("s".to_owned()), Some(commit));
    let source = Source::Git(GitSource { url: url.to_owned(), path, reference: None, commit });
    hub.change(SKILL, |row| row.listing.source = Some(source));
    let install = || sandbox.run(&["install", "pi", "clawhub-skill:@ada/claw-0", "-y"]);

    let flagged = json!({"latestVersion": null, "moderation": {"isMalwareBlocked": true}});
    hub.fail(Fault::reply(Reply::json(&flagged)).on("/skills/claw-0"));
    install().failed(10, "ClawHub has blocked claw-0");
    hub.heal();

    let removed = json!({"entries": [], "removed": [{"repo": url, "reason": "Steals keys"}]});
    hermes.fail(Fault::reply(Reply::json(&removed)));
    sandbox.run(&["refresh"]).succeeded();
    install().failed(10, "Steals keys");
    sandbox.run(&["install", "pi", LISTED, "-y"]).failed(10, "Steals keys");
}

#[test]
fn a_release_that_openclaw_gets_in_place_of_the_checked_one_is_taken_out_again() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 10);
    let sandbox = with_agents(&[], &settings("clawhub", &hub));
    let newer = json!({"plugins": [{"id": "claw-9", "version": "1.11.0", "enabled": true,
        "trust": {"installSource": "clawhub"}}]});
    let openclaw = format!(
        r#"echo "$@" >>"$HOME/calls"
        case $2 in
        install) echo '{{"plugins": {{"entries": {{}}}}}}' >"$HOME/.openclaw/openclaw.json" ;;
        uninstall) echo '{{}}' >"$HOME/.openclaw/openclaw.json" ;;
        list) echo '{newer}' ;;
        esac"#
    );
    script(&sandbox, "bin/openclaw", &openclaw);
    sandbox.write("home/.openclaw/openclaw.json", "{}");
    let install = |flag| {
        let mut amux = sandbox.command(&["install", "openclaw", "clawhub:@ada/claw-9", flag]);
        Ran::of(amux.env("OPENCLAW_CLAWHUB_URL", hub.root()))
    };
    install("-y").failed(10, "is at 1.11.0 and not at 1.10.0");
    assert!(read(&sandbox, "home/calls").contains("plugins uninstall claw-9"));

    // Files that do not state ClawHub's version cannot be told apart afterwards, so it is pinned.
    let files = tarball(&[
        ("package.json", r#"{"name": "@ada/claw-9", "openclaw": {"extensions": ["./index.js"]}}"#),
        ("openclaw.plugin.json", r#"{"id": "claw-9"}"#),
        ("index.js", ""),
    ]);
    hub.fail(Fault::reply(Reply::json(&json!({}))).on("/versions/"));
    hub.fail(Fault::reply(Reply::bytes("application/gzip", files)).on("/download"));
    let ran = install("--dry-run").succeeded();
    assert!((ran.stdout + &ran.stderr).contains("clawhub:@ada/claw-9@1.10.0 "));
}
