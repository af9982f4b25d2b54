//! Blocked and withdrawn plugins are marked wherever they show, and offer no install.

use amux_model::Verdict;
use amux_testkit::{Protocol, Server};
use serde_json::{Value, json};

use super::settings;
use crate::sandbox::Sandbox;
use crate::service::serving::{Serving, eventually};

/// What each row of a page says under `unavailable`.
fn marks(rows: &Value) -> Value {
    rows.as_array().unwrap().iter().map(|row| row["unavailable"].clone()).collect()
}

#[test]
fn a_catalogs_blocks_and_withdrawals_are_marked_and_its_own_marks_are_not() {
    let row = |id: &str, mut more: Value| {
        let source =
            json!({"type": "git", "url": format!("https://git.example.com/ada/{id}"), "path": "a"});
        more.as_object_mut().unwrap().extend([
            ("pluginId".into(), json!(id)),
            ("agents".into(), json!(["pi"])),
            ("formats".into(), json!(["skill-file"])),
            ("source".into(), source),
        ]);
        more
    };
    let withdrawn = json!([{"registry": "hub", "id": "old", "reason": "Stolen", "alias": "git:git.example.com/ada/gone"}]);
    let sandbox = Sandbox::with_catalog(&[
        row(
            "bad",
            json!({"verdict": {"blocked": true, "reason": "Malware"}, "withdrawn": withdrawn}),
        ),
        row("gone", json!({})),
        row(
            "odd",
            json!({"verdict": {"blocked": false, "reason": "Obscure"}, "unavailable": "blocked"}),
        ),
    ]);
    let browse = ["browse", "--sort", "name"];
    assert_eq!(marks(&sandbox.json(&browse)), json!(["blocked", "withdrawn", null]));
    let shown = [&browse[..], &["info", "bad"], &["info", "gone"]];
    insta::assert_snapshot!(shown.map(|args| sandbox.run(args).succeeded().stdout).join("\n"));
    let cards = crate::terminal::on_screen(&sandbox, (80, 24), &browse);
    assert!(
        cards.contains("bad  blocked skill") && cards.contains("gone  withdrawn skill"),
        "{cards}"
    );
}

#[test]
fn what_a_registry_says_when_asked_marks_later_results() {
    let hub = Server::with_samples(Protocol::of("clawhub"), 3);
    let sandbox = Sandbox::new(&settings("clawhub", &hub));
    sandbox.run(&["refresh"]).succeeded();
    let server = Serving::with(&sandbox, &["--no-refresh"]);
    let tag = || server.get("/api/v1/browse").header("etag").unwrap().to_owned();
    let (listed, before) = (|| marks(&sandbox.json(&["browse", "--sort", "name"])), tag());

    let malware = Verdict { blocked: true, reason: "Malware".into() };
    hub.change("@ada/claw-0", |row| row.verdict = Some(malware));
    hub.remove("@ada/claw-1");
    for (id, why) in [("@ada/claw-0", "blocked"), ("@ada/claw-1", "withdrawn")] {
        let detail = sandbox.json(&["info", id]);
        assert_eq!((&detail["unavailable"], &detail["install"]), (&json!(why), &Value::Null));
    }
    let expected = json!(["blocked", "withdrawn", null]);
    assert_eq!(listed(), expected);
    eventually(|| marks(&server.json("browse?sort=name")["results"]) == expected);
    assert_ne!(tag(), before);

    hub.change("@ada/claw-0", |row| row.verdict = None);
    sandbox.run(&["refresh"]).succeeded();
    assert!(sandbox.json(&["info", "@ada/claw-0"])["install"].is_string());
    assert_eq!(listed()[0], Value::Null);
}
