//! ClawHub's traps: names that are not unique, lists that lie, and verdicts.

use amux_model::{Agent, Format, PluginDetail, Verdict};
use amux_testkit::{Fault, Protocol, Reply, sample};
use serde_json::json;

use super::rig::{Rig, rows};

fn skill(id: &str) -> PluginDetail {
    sample(id, &[Agent::OpenClaw], Format::SkillDirectory)
}

fn plugin(id: &str, format: Format) -> PluginDetail {
    sample(id, &[Agent::OpenClaw], format)
}

#[test]
fn rows_say_what_they_are_and_whom_they_reach() {
    let mut pdf = skill("@ada/pdf");
    (pdf.listing.category, pdf.listing.total_downloads) = (Some("Research".to_owned()), Some(900));
    pdf.listing.verified = Some(true);
    let plugins = [plugin("chat", Format::ChannelPlugin), plugin("@ada/kit", Format::AgentPlugin)];
    let odd = [skill("@ada/a b"), plugin("future", Format::NpmPackage), skill("nameless")];
    let rig = Rig::new("clawhub", [pdf, skill("@bob/pdf")].into_iter().chain(plugins).chain(odd));
    rig.server.patch("future", json!({"family": "template"}));
    rig.server.patch("nameless", json!({"name": null}));

    let rows = rig.refresh();
    assert_eq!(rows.keys().collect::<Vec<_>>(), ["@ada/kit", "@ada/pdf", "@bob/pdf", "chat"]);
    let (pdf, root) = (&rows["@ada/pdf"], rig.server.root());
    assert_eq!(pdf["agents"], json!(Agent::taking(Format::SkillDirectory)));
    assert_eq!(
        pdf["source"],
        json!({"type": "clawhub", "site": root, "item": "skill", "id": "@ada/pdf"})
    );
    assert_eq!(pdf["url"], format!("{root}/ada/skills/pdf"));
    assert_eq!(pdf["tags"], json!(["documents", "Research"]));
    assert!(pdf["category"] == "data" && pdf["verified"] == true);
    assert!(pdf["totalDownloads"] == 900 && pdf["weeklyDownloads"].is_null());
    assert_eq!(rows["chat"]["formats"], json!(["channel-plugin"]));
    assert_eq!(rows["@ada/kit"]["agents"], json!(["openclaw"]));
    let status = rig.status();
    assert!(
        status["skipped"] == 3 && status["skippedRows"].to_string().contains("template"),
        "{status:#}"
    );
}

#[test]
fn a_skill_and_a_plugin_of_one_name_both_stay() {
    let rig = Rig::new("clawhub", [skill("@ada/chat"), plugin("other", Format::NpmPackage)]);
    rig.server.patch("other", json!({"name": "@ada/chat"}));
    for _ in 0..2 {
        let rows = rig.refresh();
        assert_eq!(rows["@ada/chat"]["source"]["item"], "plugin");
        assert_eq!(rows["@ada/skills/chat"]["source"]["id"], "@ada/chat");
    }
    let detail = rig.sandbox.json(&["info", "@ada/skills/chat"]);
    assert!(detail["pluginId"] == "@ada/skills/chat" && detail["readme"].is_string(), "{detail:#}");
}

#[test]
fn a_list_that_comes_back_empty_removes_nothing() {
    let plugins = (0..110).map(|n| plugin(&format!("plugin-{n}"), Format::NpmPackage));
    let rig = Rig::new("clawhub", (0..200).map(|n| skill(&format!("@ada/s{n}"))).chain(plugins));
    rig.refresh();
    let empty = Reply::json(&json!({"items": [], "nextCursor": null}));
    rig.server.fail(Fault::reply(empty).on("/plugins"));
    rig.sandbox.run(&["refresh", "--full"]).failed(10, "--accept-shrink");
    assert_eq!(rows(&rig.sandbox).len(), 310);
}

#[test]
fn a_row_that_changes_during_the_walk_is_not_taken_for_deleted() {
    let rig = Rig::with_samples("clawhub", 250);
    rig.refresh();
    rig.server.fail(Fault::rate_limited(9999).after(1));
    rig.sandbox.run(&["refresh", "--full"]).failed(10, "429");
    rig.server.heal();
    let oldest = (Protocol::of("clawhub").sample)(0).listing.plugin_id;
    rig.server.change(&oldest, |row| row.listing.description = "Jumped to the top".to_owned());
    assert_eq!(rig.refresh()[&oldest]["description"], "Jumped to the top");
}

#[test]
fn info_gives_a_skills_file_history_and_needs() {
    let mut row = skill("@ada/pdf");
    let front = "---\nname: pdf\nmetadata: {openclaw: {requires: {bins: [qpdf]}}}\n---\n";
    row.readme = Some(format!("{front}# PDF"));
    row.dependencies = Some(vec!["PDF_KEY".to_owned()]);
    row.versions = (0..130).map(|minor| format!("0.{minor}.0")).collect();
    row.listing.former_ids = vec!["@ada/old-pdf".to_owned()];
    let rig = Rig::new("clawhub", [row, skill("@bob/pdf")]);

    let detail = rig.sandbox.json(&["info", "@ada/pdf"]);
    assert_eq!(detail["readme"].as_str().unwrap().trim(), "# PDF");
    assert_eq!(detail["dependencies"], json!(["qpdf", "PDF_KEY"]));
    assert!(detail["changelog"].as_str().unwrap().starts_with("## 1.10.0\n\nSplits faster."));
    assert!(detail["versions"][1] == "0.129.0" && detail["versions"][130] == "0.0.0");
    assert_eq!(rig.sandbox.json(&["info", "@ada/old-pdf"])["pluginId"], "@ada/pdf");
    rig.sandbox.run(&["info", "pdf"]).failed(10, "@ada/pdf, @bob/pdf");
}

#[test]
fn another_owners_skill_never_stands_in() {
    let rig = Rig::new("clawhub", []);
    let preferred = json!({"skill": {"slug": "pdf"}, "owner": {"handle": "openclaw"}});
    rig.server.fail(Fault::reply(Reply::json(&preferred)).on("/skills/"));
    rig.sandbox.run(&["info", "@ada/pdf"]).failed(10, "not found");
}

#[test]
fn verdicts_arrive_even_when_versions_do_not() {
    let mut chat = plugin("@ada/chat", Format::NpmPackage);
    chat.agent_min_versions = Some([(Agent::OpenClaw, "2026.3.1".to_owned())].into());
    chat.listing.provides = vec!["summarise".to_owned()];
    let rig = Rig::new("clawhub", [skill("@ada/pdf"), chat]);
    rig.refresh();
    for (id, blocked) in [("@ada/pdf", false), ("@ada/chat", true)] {
        let verdict = Verdict { blocked, reason: "scan:finding".to_owned() };
        rig.server.change(id, |row| row.verdict = Some(verdict));
    }
    rig.server.fail(Fault::status(500).on("/pdf/versions"));

    let pdf = rig.sandbox.json(&["info", "@ada/pdf"]);
    assert_eq!(pdf["verdict"], json!({"blocked": false, "reason": "scan:finding"}));
    assert_eq!(pdf["versions"], json!(["1.10.0"]));
    let chat = rig.sandbox.json(&["info", "@ada/chat"]);
    assert_eq!(chat["verdict"], json!({"blocked": true, "reason": "scan:finding"}));
    assert_eq!(chat["agentMinVersions"], json!({"openclaw": "2026.3.1"}));
    assert!(chat["provides"] == json!(["summarise"]) && chat["readme"].is_string());
}
