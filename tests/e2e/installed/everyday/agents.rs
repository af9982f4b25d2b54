//! No agent needs naming.

use amux_testkit::{Fault, Reply};
use rustix::termios::{LocalModes, tcgetattr};

use super::{DOWN, SCREEN, Shop};
use crate::installed::{PI, npm_with, program, read, skill, skill_text};
use crate::terminal::start;

#[test]
fn an_install_is_for_the_agents_that_can_take_it() {
    let shop = Shop::open();
    insta::assert_snapshot!(shop.says("i com.upstash/context7 --yes"));
    assert_eq!(shop.installed(), ["claude:upstash-context7", "gemini:upstash-context7"]);
    // Named, an agent that cannot take it is a failure.
    shop.sandbox.run(&["install", "codex", "com.upstash/context7", "-y"]).failed(10, "SSE");
}

#[test]
fn default_agents_are_the_users_and_all_is_every_agent_here() {
    let shop = Shop::open();
    let settings = read(&shop.sandbox, "config.toml");
    shop.sandbox.write("config.toml", format!("default-agents = ['claude', 'pi']\n{settings}"));
    // However many agents that leaves, a script gets an array.
    assert_eq!(shop.sandbox.ids(&["install", "acme/skills/pdf", "-y"]), ["pdf"]);
    assert_eq!(shop.installed(), ["claude:pdf"]);
    assert_eq!(shop.sandbox.ids(&["install", "ALL", "acme/skills/slides", "-y"]).len(), 3);
}

#[test]
fn an_uninstall_takes_several_from_the_agents_that_have_them() {
    let shop = Shop::open();
    shop.sandbox.json(&["install", "acme/skills/pdf", "-y"]);
    shop.sandbox.json(&["install", "claude", "acme/skills/slides", "-y"]);
    let mistakes = ["rm cluade pdf -y", "remove pdf slide -y", "rm claude -y"];
    let said = mistakes.map(|command| shop.says(command)).concat();
    assert_eq!(shop.installed().len(), 4);
    insta::assert_snapshot!(said + &shop.says("rm pdf slides acme/skills/pdf -y"));
    assert_eq!(shop.installed(), [""; 0]);
}

#[test]
fn of_two_plugins_with_one_name_only_the_one_that_is_meant_goes() {
    let shop = Shop::open();
    shop.sandbox.json(&["install", "claude", "acme/skills/pdf", "-y"]);
    shop.sandbox.json(&["install", "gemini", &skill(&shop.sandbox, "mine/pdf", "1.0.0"), "-y"]);
    insta::assert_snapshot!(shop.says("uninstall pdf -y"));
    let mut terminal = start(&shop.sandbox, SCREEN, &["uninstall", "pdf", "-y"]);
    terminal.wait_for("Which pdf?");
    assert_eq!(terminal.press(DOWN).press("\r").wait(), 0);
    assert_eq!(shop.installed(), ["claude:pdf"]);
}

/// Each agent has `pdf`, whose source is broken, and `slides`, whose source has a newer version.
fn with_updates() -> Shop {
    let shop = Shop::open();
    for id in ["ours:context7", "acme/skills/slides", "acme/skills/pdf"] {
        shop.sandbox.json(&["install", id, "-y"]);
    }
    shop.site.heal();
    shop.site.fail(Fault::status(403).on("pdf"));
    for (name, version) in [("slides", "2.0.0"), ("context7", "1.0.0")] {
        shop.site.fail(Fault::reply(Reply::text(&skill_text(name, version))).on(name));
    }
    shop
}

#[test]
fn update_alone_updates_everything_past_failures() {
    let shop = with_updates();
    insta::assert_snapshot!(shop.says("upgrade"));
    let plugins = shop.sandbox.json(&["list"]);
    let slides = plugins.as_array().unwrap().iter().filter(|it| it["pluginId"] == "slides");
    assert_eq!(slides.map(|it| &it["version"]).collect::<Vec<_>>(), ["2.0.0"; 3]);
}

#[test]
fn update_all_names_what_it_did_not_try() {
    let shop = with_updates();
    insta::assert_snapshot!(shop.says("update claude --all") + &shop.says("update slides"));
}

#[tokio::test]
async fn so_does_the_library() {
    let shop = with_updates();
    let error = shop.sandbox.library().update_all(amux::Agent::Claude).await.unwrap_err();
    assert!(error.message.ends_with("\nNot tried: slides, context7"), "{error}");
}

#[test]
fn a_skill_that_two_agents_read_from_one_folder_is_updated_without_a_failure() {
    let shop = Shop::open();
    let source = skill(&shop.sandbox, "mine/notes", "1.0.0");
    program(&shop.sandbox, "opencode", "");
    shop.sandbox.json(&["install", "claude", &source, "-y"]);
    assert_eq!(shop.installed(), ["claude:notes", "opencode:notes"]);
    skill(&shop.sandbox, "mine/notes", "2.0.0");
    let updated = shop.sandbox.json(&["update"]);
    assert_eq!([&updated[0]["version"], &updated[1]["version"]], ["2.0.0"; 2]);
    shop.sandbox.json(&["uninstall", "notes", "-y"]);
    assert_eq!(shop.installed(), [""; 0]);
}

#[test]
fn add_takes_an_id_from_search_and_the_scope_flags() {
    let shop = Shop::open();
    let added =
        shop.sandbox.json(&["add", "ours:acme/skills/pdf", "-t", "claude", "--project", "-y"]);
    assert_eq!([&added["scope"], &added["origin"]], ["project", "ours:acme/skills/pdf"]);
    assert_eq!(shop.sandbox.ids(&["add", "com.upstash/context7", "--global", "-y"]).len(), 2);
    // This id is also a folder of a repository on GitHub, which the listing must not stand in for.
    insta::assert_snapshot!(shop.says("add acme/skills/slides -y"));
}

#[test]
fn a_bare_word_goes_to_npm_only_for_an_agent_that_is_named() {
    let shop = Shop::open();
    program(&shop.sandbox, "pi", PI);
    let npm = npm_with(&shop.sandbox, &["my-skill", "slips"]);
    skill(&shop.sandbox, "project/my-skill", "1.0.0");
    let plugins = shop.sandbox.json(&["install", "my-skill", "-y"]);
    assert_eq!([&plugins[3]["agent"], &plugins[3]["format"]], ["pi", "skill-directory"]);
    for id in ["slips", "slips@1.2.0", "slips.js"] {
        shop.sandbox.run(&["install", id, "-y"]).failed(10, id);
    }
    assert_eq!(npm.take_requests().len(), 0);
    assert_eq!(shop.sandbox.ids(&["install", "npm:slips", "-y"]), ["slips"]);
}

#[test]
fn the_question_names_all_that_will_go() {
    let shop = Shop::open();
    for id in ["acme/skills/pdf", "acme/skills/slides"] {
        shop.sandbox.json(&["install", "claude", id, "-y"]);
    }
    start(&shop.sandbox, SCREEN, &["rm", "pdf", "slides"])
        .wait_for("Uninstall pdf, slides from claude?");
}

#[test]
fn an_entry_that_two_agents_read_is_one_plugin() {
    let shop = Shop::open();
    program(&shop.sandbox, "copilot", "echo plugin");
    shop.sandbox.json(&["install", "claude", "com.upstash/context7", "--project", "-y"]);
    let listed = shop.sandbox.run(&["list"]).succeeded();
    assert!(listed.stdout.contains("claude, copilot"), "{listed:?}");
    assert_eq!(shop.sandbox.ids(&["rm", "upstash-context7", "-y"]).len(), 2);
}

#[test]
fn a_missing_plugin_among_several_is_a_failure_and_not_skipped() {
    let shop = Shop::open();
    skill(&shop.sandbox, "market/good/skills/good", "1.0.0");
    let gone =
        serde_json::json!({"source": "archive", "url": format!("{}/gone.zip", shop.site.root())});
    shop.site.fail(Fault::status(404).on("gone"));
    let plugins =
        serde_json::json!([{"name": "good", "source": "./good"}, {"name": "gone", "source": gone}]);
    let manifest = serde_json::json!({"name": "market", "plugins": plugins});
    shop.sandbox.write("market/.claude-plugin/marketplace.json", manifest.to_string());
    shop.sandbox.run(&["add", "../market", "--all", "--dry-run"]).failed(10, "404");
}

#[test]
fn in_a_repository_an_install_is_the_users_for_every_agent_and_can_be_undone() {
    let shop = Shop::open();
    program(&shop.sandbox, "opencode", "");
    shop.sandbox.write("project/.git/HEAD", "ref: refs/heads/main");
    let source = skill(&shop.sandbox, "mine/notes", "1.0.0");
    let plugins = shop.sandbox.json(&["install", &source, "-y"]);
    assert_eq!([&plugins[3]["agent"], &plugins[3]["scope"]], ["opencode", "user"]);
    shop.sandbox.json(&["disable", "notes", "-y"]);
    shop.sandbox.json(&["rm", "notes", "-y"]);
    assert_eq!(shop.installed(), [""; 0]);
}

#[test]
fn a_command_from_a_readme_can_be_pasted() {
    let shop = Shop::open();
    let _npm = npm_with(&shop.sandbox, &["@acme/files"]);
    for runner in ["npx", "uvx"] {
        program(&shop.sandbox, runner, "");
    }
    let commands = [
        "i claude --dry-run -- npx -y @acme/files /docs",
        "i claude repo --dry-run -- uvx acme-git==1.2.0 --repository /src",
        "i claude --dry-run -- uvx --from x y",
        "i claude --dry-run -- docker run -i acme/files",
        "i claude --dry-run -- node server.js",
        "i claude http://127.0.0.1:9/mcp --dry-run -H X-Key:abc",
        "i claude codex pdf",
        "disable pdf slides",
    ];
    insta::assert_snapshot!(commands.map(|command| shop.says(command)).concat());
}

#[test]
fn a_token_typed_at_the_prompt_gets_a_hint_about_bearer() {
    let shop = Shop::with(|rows| {
        let header = serde_json::json!({"name": "Authorization", "isRequired": true});
        rows[3]["source"]["remotes"][0]["headers"] = [header].into();
    });
    let mut terminal = start(&shop.sandbox, (200, 24), &["i", "claude", "com.upstash/context7"]);
    terminal.wait_for("needs AUTHORIZATION");
    // Until echo is off, what is typed would be shown, and then dropped.
    while tcgetattr(terminal.device()).unwrap().local_modes.contains(LocalModes::ECHO) {
        std::thread::yield_now();
    }
    let shown = terminal.press("abc123\r").wait_for("[y/N]");
    assert!(shown.contains("Bearer") && !shown.contains("abc123"), "{shown}");
}
