//! A name shows or offers its candidates, and never installs one by itself.

use amux::{Agent, ErrorKind, InstallOptions};
use amux_testkit::Fault;
use serde_json::json;

use super::{DOWN, ESC, SCREEN, Shop};
use crate::installed::skill;
use crate::terminal::start;

#[test]
fn without_a_terminal_a_name_lists_its_candidates_and_stops() {
    let shop = Shop::open();
    skill(&shop.sandbox, "project/slides", "1.0.0");
    let commands = [
        "install claude context7 -y",
        "install claude context7@1.0.0 -y",
        "install PDF -y",
        "add pdf -y",
        "install slides -y",
        "install pfd -y",
    ];
    insta::assert_snapshot!(commands.map(|command| shop.says(command)).concat());
    assert_eq!(shop.installed(), [""; 0]);
    assert_eq!(shop.site.take_requests().len(), 0);
}

#[test]
fn a_bare_id_stands_where_it_is_the_best_of_that_name() {
    let shop = Shop::open();
    // The official one is not for Codex, and is no skill.
    shop.sandbox.json(&["install", "codex", "context7", "-y"]);
    shop.sandbox.json(&["install", "claude", "context7", "--format", "skill-file", "-y"]);
    assert_eq!(shop.installed(), ["claude:context7", "codex:context7"]);
}

#[tokio::test]
async fn the_library_stops_too() {
    let shop = Shop::open();
    let amux = shop.sandbox.library();
    let error = amux.install(Agent::Claude, "context7", &InstallOptions::default()).await;
    assert_eq!(error.unwrap_err().kind, ErrorKind::Ambiguous);
    assert_eq!(amux.info("pdf", None).await.unwrap().listing.plugin_id, "acme/skills/pdf");
    // A server answers for ids alone, since a laptop installs whatever it answers with.
    let error = amux.catalogue().unwrap().find("pdf", None, None).unwrap_err();
    assert!(error.message.contains("ours:acme/skills/pdf"), "{error}");
}

#[test]
fn on_a_terminal_the_user_chooses_once_for_all_agents() {
    let shop = Shop::open();
    let mut terminal = start(&shop.sandbox, SCREEN, &["install", "context7", "--yes"]);
    insta::assert_snapshot!(terminal.wait_for("Which context7?"));
    assert_eq!(terminal.press(ESC).wait(), 2);
    assert_eq!(shop.installed(), [""; 0]);

    let mut terminal = start(&shop.sandbox, SCREEN, &["install", "context7", "--yes"]);
    terminal.wait_for("Which context7?");
    assert_eq!(terminal.press(DOWN).press("\r").wait(), 0);
    assert_eq!(shop.installed(), ["claude:context7", "codex:context7", "gemini:context7"]);
}

#[test]
fn a_name_that_one_plugin_has_goes_straight_to_the_question() {
    let shop = Shop::open();
    let mut terminal = start(&shop.sandbox, SCREEN, &["install", "claude", "pdf"]);
    insta::assert_snapshot!(shop.portable(&terminal.wait_for("[y/N]")));
    assert_eq!(terminal.press("y\r").wait(), 0);
    assert_eq!(shop.installed(), ["claude:pdf"]);
}

#[test]
fn info_shows_the_only_plugin_of_a_name_and_lists_several() {
    let shop = Shop::with(|rows| {
        let mut other = rows[1].clone();
        (other["pluginId"], other["author"]) = ("@ada/slides".into(), "Ada".into());
        (other["official"], other["description"]) = (false.into(), "Talks".into());
        other["source"]["url"] = "http://127.0.0.1:9/SKILL.md".into();
        rows.push(other);
    });
    assert_eq!(shop.sandbox.json(&["info", "pdf"])["pluginId"], "acme/skills/pdf");
    insta::assert_snapshot!(shop.says("info slides"));
    // A script still gets the plugin whose id it gave.
    let ran = shop.sandbox.run(&["info", "context7", "--json"]).succeeded();
    assert_eq!(ran.json()["author"], "Stranger");
    assert!(ran.stderr.contains("ours:com.upstash/context7"), "{ran:?}");

    let mut terminal = start(&shop.sandbox, (100, 40), &["info", "context7"]);
    terminal.wait_for("Which context7?");
    assert_eq!(terminal.press("\r").wait(), 0);
    assert!(terminal.text().starts_with("com.upstash/context7\n"), "{}", terminal.text());
}

#[test]
fn a_bare_id_is_not_installed_where_the_server_cannot_say_who_else_has_the_name() {
    let shop = Shop::open();
    shop.site.fail(Fault::status(500).on("search"));
    shop.sandbox.configure(&format!("server = '{}'", shop.site.root()));
    shop.sandbox
        .run(&["install", "claude", "tool", "-y"])
        .failed(10, "Could not ask the server what");
}

#[test]
fn a_blocked_candidate_is_marked() {
    let shop = Shop::with(|rows| rows[2]["verdict"] = json!({"blocked": true, "reason": "bad"}));
    shop.sandbox.run(&["install", "context7"]).failed(10, "(blocked skill by Stranger)");
}
