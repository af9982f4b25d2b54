//! `validate` and `discover`.

use serde_json::json;

use super::{package, servers, skill, snapshot, with_agents};

#[test]
fn validate_prints_what_loads_and_warns_of_the_rest() {
    let sandbox = with_agents(&[]);
    package(&sandbox, "project", "my-plugin", "1.0.0");
    sandbox.write("project/skills/odd/SKILL.md", "---\nname: odd\ndescription: A: b\n---\n");
    let all = json!({
        "everything": { "type": "stdio", "command": "npx" },
        "remote": { "type": "streamable-http", "url": "https://example.com/mcp" },
        "bad\u{1b}[2J": { "type": "ws" },
    });
    servers(&sandbox, "project", &all);

    let ran = sandbox.run(&["validate", "."]).succeeded();
    let expected = "my-plugin conforms to Agent Plugins 1.0.0\n  skills:  greet\n  \
        servers: everything (stdio), remote (streamable-http)\n";
    assert_eq!(ran.stdout, expected);
    assert!(
        ran.stderr.contains("warning: skills/odd/SKILL.md: its front matter is not valid YAML")
    );
    assert!(ran.stderr.contains("warning: mcp.json: the `type` 'ws'"));
    assert!(!ran.stderr.contains('\u{1b}'));
    assert_eq!(sandbox.run(&["validate", "plugin.json"]).stdout, expected);
    sandbox.run(&["validate", "--strict"]).failed(2, "2 warnings");
}

#[test]
fn validate_fails_only_for_a_package_that_is_rejected() {
    let sandbox = with_agents(&[]);
    package(&sandbox, "project", "My_Plugin", "1.0.0");
    sandbox.run(&["validate", "."]).failed(2, "plugin.json: the `name` \"My_Plugin\" must be");
    sandbox.run(&["validate", "missing"]).failed(2, "missing does not exist");
    sandbox.run(&["validate", "../home"]).failed(2, "no plugin manifest");
    package(&sandbox, "lame", "lame", "1.0.0");
    fs_err::remove_dir_all(sandbox.path("lame/bin")).unwrap();
    let ran = sandbox.run(&["validate", "../lame"]).succeeded();
    assert!(ran.stderr.contains("'probe' cannot start: bin/my probe is not in"), "{ran:#?}");
    let ran = sandbox.run(&["validate", "skills/greet/SKILL.md"]).succeeded();
    assert!(ran.stdout.starts_with("greet conforms to Agent Skills\n"));
}

#[test]
fn discover_shows_a_marketplace_and_installs_nothing() {
    let sandbox = with_agents(&["claude"]);
    package(&sandbox, "shop/plugins/one", "one", "1.0.0");
    skill(&sandbox, "shop/plugins/two/skills/other");
    let far = json!({ "name": "far", "source": { "source": "github", "repo": "o/r" } });
    let plugins = json!([{ "name": "one", "source": "./plugins/one" }, far]);
    sandbox
        .write("shop/marketplace.json", json!({ "name": "shop", "plugins": plugins }).to_string());

    let shown = sandbox.run(&["discover", "../shop"]).succeeded().stdout;
    let expected = "one 1.0.0 in plugins/one\n  skills:  greet\n  servers: probe (stdio)\n\
        far\n  from:    https://github.com/o/r.git\n\
        two in plugins/two\n  skills:  other\n  servers: none\n";
    assert_eq!(shown, expected);
    assert_eq!(sandbox.json(&["discover", "../shop"])[0]["skills"][0]["name"], "greet");
    assert!(sandbox.run(&["validate", "../shop"]).succeeded().stdout.contains("plugins: one, far"));
    assert!(snapshot(&sandbox.path("home")).is_empty());
}
