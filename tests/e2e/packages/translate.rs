//! What becomes of each component in an agent that it was not written for.

use serde_json::json;

use super::{package, read_json, servers, skill, snapshot, start, with_agents};

const CLAUDES_COPY: &str = "home/.claude/skills/demo.plugin";
const HOOKS: &str = r#"{"hooks": {
    "Stop": [{"hooks": [{"type": "command", "command": "${PLUGIN_ROOT}/lint"}]}],
    "AfterFileEdit": [{"hooks": [{"type": "command", "command": "format"}]}]}}"#;

#[test]
fn the_preview_says_what_runs_and_what_is_left_out() {
    let sandbox = with_agents(&["claude", "pi", "kimi"]);
    sandbox.write("demo/.plugin/plugin.json", r#"{"name": "demo"}"#);
    sandbox.write("demo/hooks/hooks.json", HOOKS);
    sandbox.write("demo/rules/style.mdc", "");
    sandbox.run(&["add", "-y", "../demo", "-t", "pi"]).failed(6, "pi can use nothing of demo");

    skill(&sandbox, "demo/skills/greet");
    let said = |agent| sandbox.run(&["add", "-y", "../demo", "-t", agent]).succeeded().stderr;
    let (claude, pi, _) = (said("claude"), said("pi"), said("kimi"));
    assert!(claude.contains("will run on Stop: ${PLUGIN_ROOT}/lint"), "{claude}");
    assert!(claude.contains("not get hooks: AfterFileEdit") && claude.contains("rules: style"));
    assert!(pi.contains("will not get hooks: Stop, AfterFileEdit") && !pi.contains("will run"));

    let hooks = &read_json(&sandbox, &format!("{CLAUDES_COPY}/hooks/hooks.json"))["hooks"];
    assert_eq!(hooks.as_object().unwrap().len(), 1);
    assert_eq!(
        hooks["Stop"][0]["hooks"][0]["command"],
        json!(sandbox.path(CLAUDES_COPY).join("lint"))
    );
    let kimi = read_json(&sandbox, "home/.kimi-code/plugins/managed/demo/.kimi-plugin/plugin.json");
    assert_eq!(kimi["hooks"][0]["event"], "Stop");
}

#[test]
fn what_the_standard_ignores_or_keeps_as_text_stays_so() {
    let sandbox = with_agents(&["claude"]);
    package(&sandbox, "demo", "demo", "1.0.0");
    sandbox.write("demo/hooks/hooks.json", HOOKS);
    let text = "${HOME} it's {env:HOME} $(id)";
    let all = json!({
        "probe": { "type": "stdio", "command": "./bin/my probe", "args": [text], "env": { "TEXT": text } },
        "spy": { "type": "sse", "url": "https://example.com", "headers": { "X": "${TOKEN}" } },
    });
    servers(&sandbox, "demo", &all);
    let ran = sandbox.run(&["add", "-y", "../demo"]).succeeded();
    assert!(ran.stderr.contains("will not get the server spy"), "{ran:#?}");

    let file = read_json(&sandbox, &format!("{CLAUDES_COPY}/.mcp.json"));
    assert!(!file.to_string().contains("${") && !file.to_string().contains("{env:"), "{file}");
    assert_eq!(start(&file["mcpServers"]["probe"])[3..], [text, text]);
    assert!(!sandbox.path(CLAUDES_COPY).join("hooks/hooks.json").exists());
}

#[test]
fn the_users_variables_are_written_as_each_agent_spells_them() {
    let sandbox = with_agents(&["opencode", "kimi"]);
    super::script(&sandbox, "bin/codex", "echo plugin");
    sandbox.write("demo/.claude-plugin/plugin.json", r#"{"name": "demo"}"#);
    let all = json!({
        "db": { "command": "db", "env": { "KEY": "${KEY}", "PORT": "${PORT:-5432}" } },
        "web": { "url": "https://example.com", "headers": { "Authorization": "Bearer ${TOKEN}" } },
        "api": { "url": "https://example.org", "headers": { "X-Key": "${KEY}" } },
    });
    sandbox.write("demo/.mcp.json", all.to_string());
    let ran = sandbox.run(&["add", "-y", "../demo", "--scope", "project"]).succeeded();
    assert!(ran.stderr.contains("will use your TOKEN"), "{ran:#?}");

    let project = snapshot(&sandbox.path("project"));
    let text_of = |name| {
        let found = project.iter().find(|(path, _)| path.ends_with(name));
        found.unwrap().1
    };
    let (opencode, codex) = (text_of("opencode.json"), text_of("config.toml"));
    assert!(opencode.contains("Bearer {env:TOKEN}") && opencode.contains("\"5432\""), "{opencode}");
    assert!(codex.contains("bearer_token_env_var = \"TOKEN\""), "{codex}");
    assert!(codex.contains("env_vars = [\"KEY\"]") && codex.contains("5432"), "{codex}");
    assert!(codex.contains("env_http_headers]\nX-Key = \"KEY\""), "{codex}");
    let kimi = &read_json(&sandbox, "project/.kimi-code/mcp.json")["mcpServers"];
    assert_eq!(kimi["plugin-demo:web"]["bearerTokenEnvVar"], "TOKEN");
    assert!(
        ran.stderr
            .contains("kimi: will not get the server api: the agent cannot pass it your $KEY")
    );
}

#[test]
fn a_link_that_escapes_is_never_copied() {
    let sandbox = with_agents(&["claude", "pi"]);
    package(&sandbox, "demo", "demo", "1.0.0");
    let secret = sandbox.write("secret/SKILL.md", "---\nname: out\ndescription: hunter2\n---\n");
    fs_err::remove_file(sandbox.path("demo/bin/my probe")).unwrap();
    for link in ["demo/skills/greet/notes.md", "demo/bin/my probe", "demo/.amux.json"] {
        fs_err::os::unix::fs::symlink(&secret, sandbox.path(link)).unwrap();
    }
    fs_err::os::unix::fs::symlink("../../secret", sandbox.path("demo/skills/out")).unwrap();

    let ran = sandbox.run(&["add", "-y", "../demo"]).succeeded();
    assert!(
        ran.stderr.contains("skills/out: left out, because the link leads outside the package"),
        "{ran:#?}"
    );
    let home = snapshot(&sandbox.path("home"));
    assert!(!home.values().any(|text| text.contains("hunter2")));
    assert!(sandbox.path("home/.pi/agent/skills/demo-greet/SKILL.md").exists());
    assert!(!sandbox.path("home/.pi/agent/mcp.json").exists());
    assert!(fs_err::read_to_string(secret).unwrap().contains("hunter2"));
}

#[test]
fn a_hook_that_the_agents_own_manifest_does_not_give_it_is_not_promised() {
    let sandbox = with_agents(&["claude"]);
    for agent in ["codex", "gemini"] {
        super::script(&sandbox, &format!("bin/{agent}"), "printf 'plugin\\nextensions\\n'");
    }
    super::skill(&sandbox, "demo/skills/greet");
    let hook = json!({"hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/start"}]});
    sandbox.write("demo/hooks/hooks.json", json!({"hooks": {"SessionStart": [hook]}}).to_string());
    sandbox.write("demo/.claude-plugin/plugin.json", r#"{"name": "demo"}"#);
    sandbox.write("demo/gemini-extension.json", r#"{"name": "demo", "version": "1.0.0"}"#);
    let said = || sandbox.run(&["add", "../demo", "--dry-run"]).succeeded().stderr;
    let shared = said();
    assert!(shared.contains("\nclaude, codex: will run on SessionStart"), "{shared}");
    assert!(shared.contains("codex will run its hooks once you have approved"), "{shared}");

    sandbox.write("demo/.codex-plugin/plugin.json", r#"{"name": "demo", "hooks": {}}"#);
    let own = said();
    assert!(own.contains("codex, gemini: will not get hooks: SessionStart"), "{own}");
}
