//! Installing and then uninstalling gives the user's files back as they were.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use amux_config::{Overrides, Settings};
use amux_core::Amux;
use amux_manager::Host;
use amux_manager::resolve::InstallOptions;
use amux_model::{Agent, Format, Result};
use proptest::prelude::*;
use proptest::sample::select;

/// Settings as people write them. `~` is a level of indentation, and each has a server `mine`.
const SETTINGS: &[(Agent, &str, &str)] = &[
    (
        Agent::Claude,
        ".claude.json",
        "{\n~\"n\": 1.50,\n~\"mcpServers\": {\n~~\"mine\": {\n~~~\"url\": \"é\\u00e9\"\n~~}\n~},\n~\"z\": 12345678901234567890\n}",
    ),
    (Agent::Claude, ".claude.json", r#"{"mcpServers":{"mine":{"command":"a"}},"z":[]}"#),
    (
        Agent::Cursor,
        ".cursor/mcp.json",
        "{\n~\"mcpServers\": { \"mine\": { \"command\": \"a\" } }\n}",
    ),
    (
        Agent::OpenCode,
        ".config/opencode/opencode.jsonc",
        "// Top\n{\n~\"mcp\": {\n~~/* Mine */\n~~\"mine\": {}, // Still mine\n\n~~// \"off\": {},\n~},\n}",
    ),
    (
        Agent::OpenClaw,
        ".openclaw/openclaw.json",
        "{\n~mcp: {\n~~servers: {\n~~~mine: { command: 'a' } // Mine\n~~},\n~},\n~port: 0x10,\n}",
    ),
    (
        Agent::Codex,
        ".codex/config.toml",
        "# Top\nmodel = 'x'\n\n[mcp_servers.mine] # Mine\n~command = \"a\"\n\n# Other\n[other]\n~day = 2020-01-01",
    ),
    (Agent::Codex, ".codex/config.toml", "[mcp_servers]\nmine = { command = 'a' }\n\n# The end"),
    (Agent::Codex, ".codex/config.toml", "mcp_servers = { mine = { command = 'a' } } # Mine"),
    (Agent::Codex, ".codex/config.toml", "mcp_servers.mine.command = 'a'\nmodel = 'x'"),
    (
        Agent::Hermes,
        ".hermes/config.yaml",
        "# Top\nmodel: x\nmcp_servers:\n~mine: # Mine\n~~command: a\n~~args:\n~~- b\n\n# Other\nother: |\n~text\n\n~# No comment",
    ),
    (
        Agent::Hermes,
        ".hermes/config.yaml",
        "---\nbase: &base\n~command: a\nmcp_servers:\n~mine:\n~~<<: *base\n~# off:\n~#   command: b",
    ),
    (
        Agent::Hermes,
        ".hermes/config.yaml",
        "mcp_servers: {mine: {command: a}} # Mine\nlong: a line that\n~goes on",
    ),
    (
        Agent::Hermes,
        ".hermes/config.yaml",
        "\"mcp_servers\":\n~'mine':\n~~note: >-\n~~~é\n~~~# No comment\nz: 1",
    ),
];

/// One of [`SETTINGS`], as some editor saves it.
fn settings() -> impl Strategy<Value = (Agent, &'static str, String)> {
    let habits = (select(&["  ", "    ", "\t"][..]), select(&["", "\u{feff}"][..]));
    let line_ends = prop::collection::vec(select(&["\n", "\r\n"][..]), 1..3);
    let ends = (line_ends, select(&["", "\n", "\n\n"][..]));
    (select(SETTINGS), habits, ends).prop_map(
        |((agent, file, text), (level, bom), (ends, last))| {
            let level =
                if agent == Agent::Hermes { level.replace('\t', "   ") } else { level.into() };
            let text = format!("{bom}{text}{last}").replace('~', &level);
            let lines = text.split_inclusive('\n').zip(ends.iter().cycle());
            (agent, file, lines.map(|(line, end)| line.replace('\n', end)).collect())
        },
    )
}

/// A name, and whether it is a skill's or a server's.
type Plugin = (String, Format);

/// Plugins of distinct names, in one order to install and one to uninstall.
fn plugins() -> impl Strategy<Value = (Vec<Plugin>, Vec<Plugin>)> {
    let name = prop_oneof!["[a-l][a-z0-9.]{0,5}[a-z]", "on|no|null|12|1e3"];
    let format = select(&[Format::SkillDirectory, Format::McpServer, Format::McpServer][..]);
    prop::collection::btree_map(name, format, 1..4).prop_flat_map(|all| {
        let all = Vec::from_iter(all);
        (Just(all.clone()), Just(all).prop_shuffle())
    })
}

fn write(file: &Path, text: &str) {
    fs_err::create_dir_all(file.parent().unwrap()).unwrap();
    fs_err::write(file, text).unwrap();
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    // The lock's file stays, since another process may be waiting on it.
    let paths = paths.filter(|path| !path.ends_with(".amux/lock"));
    paths.filter_map(|path| Some((path.clone(), fs_err::read_to_string(path).ok()?))).collect()
}

/// Skills and servers need nothing of the agent but its files, and a word in its help.
fn host(root: &Path, agent: Agent) -> Result<Host> {
    let command = root.join("agent");
    write(&command, "#!/bin/sh\necho plugin");
    fs_err::set_permissions(&command, PermissionsExt::from_mode(0o755))?;
    let command = command.display();
    let text = format!("default-registries = false\n[agents.{agent}]\ncommand = '{command}'");
    let overrides = Overrides { data_dir: Some(root.join("data")), ..Overrides::default() };
    let settings = Settings::parse(&text, &root.join("config.toml"), &overrides)?;
    let (home, project) = (root.join("home"), root.join("home/project"));
    Ok(Host { home, project, variables: BTreeMap::new(), settings })
}

async fn install(amux: &Amux, agent: Agent, (name, format): &Plugin) -> Result<()> {
    let skill = amux.host().home.with_file_name("skill");
    write(&skill.join("SKILL.md"), "---\nname: any\ndescription: Does.\n---\n");
    let id = if *format == Format::SkillDirectory {
        &*skill.to_string_lossy()
    } else {
        "http://127.0.0.1:9/a?b=c:d"
    };
    let format = Some(*format);
    let options = InstallOptions { name: Some(name.clone()), format, ..InstallOptions::default() };
    amux.install(agent, id, &options).await.map(drop)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn install_then_uninstall_restores_every_byte(
        (agent, file, text) in settings(),
        (installs, uninstalls) in plugins(),
    ) {
        let root = tempfile::tempdir()?;
        let host = host(root.path(), agent)?;
        write(&host.home.join(file), &text);
        let (before, amux) = (files_in(&host.home), Amux::on(host.clone()));
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            for plugin in &installs {
                install(&amux, agent, plugin).await?;
            }
            for (name, _) in &uninstalls {
                amux.uninstall(agent, name).await?;
            }
            Result::<()>::Ok(())
        })?;
        prop_assert_eq!(files_in(&host.home), before);
    }
}
