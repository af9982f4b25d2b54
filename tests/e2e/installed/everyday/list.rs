//! `list` answers "what do I have?"

use serde_json::json;

use super::Shop;
use crate::installed::{read, skill};
use crate::terminal::on_screen;

#[test]
fn a_plugin_is_one_row_with_its_agents_its_origin_and_its_state() {
    let shop = Shop::open();
    let sandbox = &shop.sandbox;
    for id in ["acme/skills/pdf", "com.upstash/context7", "ours:context7"] {
        sandbox.json(&["install", id, "-y"]);
    }
    sandbox.json(&["install", "claude", "acme/skills/slides", "--project", "-y"]);
    sandbox.write("home/.claude/skills/pdf/notes.md", "Mine");
    sandbox.write("home/.claude/settings.json", r#"{"skillOverrides": {"slides": "off"}}"#);
    skill(sandbox, "home/.claude/skills/by-hand", "0.0.0");
    let blocked = read(sandbox, "ours.jsonl").replace(
        r#""author":"Stranger""#,
        &format!(r#""verdict":{}"#, json!({"blocked": true, "reason": "it sends tokens away"})),
    );
    sandbox.write("ours.jsonl", blocked);
    sandbox.run(&["refresh"]).succeeded();

    let piped = shop.says("ls") + &shop.says("list codex,gemini");
    insta::assert_snapshot!(piped + "-- 80 columns\n" + &on_screen(sandbox, (80, 24), &["list"]));
    let plugins = sandbox.json(&["list", "codex"]);
    let reasons = plugins.as_array().unwrap().iter().filter_map(|it| it["blocked"].as_str());
    assert_eq!(Vec::from_iter(reasons), ["ours has blocked context7: it sends tokens away"]);
}
