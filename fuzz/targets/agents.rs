//! What agents print and keep about their plugins: whatever it is, listing gives rows or an error.
//! Each agent is a script that prints the file `output`.
#![no_main]

use std::os::unix::fs::PermissionsExt;
use std::sync::LazyLock;

use amux_config::{Overrides, Settings};
use amux_fuzz::{choose, write};
use amux_manager::{Host, Target};
use amux_model::Agent;
use tokio::runtime::Runtime;

const FILES: [(Agent, &str); 13] = [
    (Agent::OpenClaw, "output"),
    (Agent::Cursor, "output"),
    (Agent::Claude, ".claude/plugins/installed_plugins.json"),
    (Agent::Claude, ".claude.json"),
    (Agent::Codex, ".codex/config.toml"),
    (Agent::Copilot, ".copilot/config.json"),
    (Agent::Cursor, ".cursor/extensions/extensions.json"),
    (Agent::Gemini, ".gemini/extensions/a/gemini-extension.json"),
    (Agent::Hermes, ".hermes/plugins/a/plugin.yaml"),
    (Agent::Omp, ".omp/plugins/installed_plugins.json"),
    (Agent::OpenClaw, ".openclaw/openclaw.json"),
    (Agent::OpenCode, ".config/opencode/opencode.json"),
    (Agent::Pi, ".pi/agent/settings.json"),
];

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((&(agent, file), text)) = choose(&FILES, input) else { return };
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let script = format!("#!/bin/sh\nexec /bin/cat '{}'", write(home, "output", "{}").display());
    let program = write(home, &format!("bin/{agent}"), &script);
    fs_err::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    // OpenClaw is asked only if it has a plugin.
    write(home, ".openclaw/extensions/a/index.js", "");
    write(home, file, text);
    fs_err::create_dir_all(home.join("project/.git")).unwrap();

    let overrides = Overrides { data_dir: Some(home.join("data")), ..Overrides::default() };
    let settings = "default-registries = false";
    let host = Host {
        home: home.to_owned(),
        project: home.join("project"),
        variables: [("PATH".into(), home.join("bin").into())].into(),
        settings: Settings::parse(settings, &home.join("config.toml"), &overrides).unwrap(),
    };
    let target = Target::locate(&host, agent).unwrap();
    RUNTIME.block_on(async {
        if file == "output" {
            target.version().await;
        }
        for found in amux_manager::state::list(&target).await.unwrap_or_default() {
            serde_json::to_string(&found.plugin).unwrap();
        }
    });
});
