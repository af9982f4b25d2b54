//! Each agent's own word on the skills and servers that it loads.
//!
//! Cursor and VS Code cannot be asked, so their documented files speak for them.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::sandbox::Ran;
use crate::world::World;

/// A text that names each skill.
pub fn skills(world: &World) -> String {
    match world.agent {
        "claude" => {
            world.says(&["--print", "hello", "--output-format", "stream-json", "--verbose"])
        }
        "codex" => world.says(&["debug", "prompt-input"]),
        "gemini" | "hermes" => world.says(&["skills", "list"]),
        "copilot" => world.says(&["skill", "list", "--json"]),
        "openclaw" => world.says(&["skills", "list", "--json"]),
        "grok" => world.says(&["inspect", "--json"]),
        "pi" => pi_commands(world),
        "omp" | "kimi" | "opencode" => session(world, ""),
        _ => {
            let own =
                ["project/.github", "project/.cursor", "home/.cursor"].map(|at| world.path(at));
            let homes = own.into_iter().chain(editor_plugins(world));
            let skills = homes.flat_map(|home| children(&home.join("skills")));
            // Of the folders with one name, VS Code keeps a project's before a plugin's.
            let mut seen = HashSet::new();
            let skills = skills.filter(|skill| {
                world.agent != "vscode" || seen.insert(skill.file_name().unwrap().to_owned())
            });
            skills.filter_map(|skill| fs_err::read_to_string(skill.join("SKILL.md")).ok()).collect()
        }
    }
}

/// A text that names each server. omp and Kimi Code have no list, and are judged by what they start.
pub fn servers(world: &World) -> Option<String> {
    Some(match world.agent {
        "claude" | "gemini" | "hermes" => world.says(&["mcp", "list"]),
        "codex" | "copilot" | "pi" => world.says(&["mcp", "list", "--json"]),
        "opencode" => world.says(&["mcp", "list", "--pure"]),
        "openclaw" => {
            world.says(&["mcp", "list", "--json"])
                + &world.says(&["plugins", "inspect", "--all", "--json"])
        }
        "grok" => world.says(&["mcp", "doctor"]),
        "omp" | "kimi" => return None,
        _ => json!(editor_servers(world)).to_string(),
    })
}

/// Has the agent start its servers, of which the one that it knows as `name` leaves `mark`.
pub fn start_servers(world: &World, name: &str, mark: &str) {
    match world.agent {
        "claude" | "codex" | "copilot" | "omp" | "openclaw" | "kimi" => drop(session(world, mark)),
        "hermes" => drop(world.own(&["mcp", "test", name])),
        "cursor" | "vscode" => {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            for (_, entry) in editor_servers(world) {
                let env = entry["env"].as_object().into_iter().flatten();
                let mut server = world.program(text(&entry["command"]));
                server.args(entry["args"].as_array().into_iter().flatten().map(text));
                Ran::of(server.envs(env.map(|(name, value)| (name, text(value))))).succeeded();
            }
        }
        _ => drop(servers(world)),
    }
}

/// Pi's slash commands, among which is each skill.
fn pi_commands(world: &World) -> String {
    let mut pi = world.program(world.path("bin/pi"));
    pi.args(["--mode", "rpc", "--no-session"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    pi.stderr(Stdio::null());
    let mut pi = pi.spawn().unwrap();
    writeln!(pi.stdin.as_ref().unwrap(), r#"{{"type":"get_commands"}}"#).unwrap();
    let mut lines = BufReader::new(pi.stdout.take().unwrap()).lines().map_while(Result::ok);
    let answer = lines.find(|line| line.contains("get_commands"));
    pi.kill().and_then(|()| pi.wait()).unwrap();
    answer.unwrap_or_default()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs_err::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
}

fn json_in(file: &Path) -> Value {
    serde_json::from_slice(&fs_err::read(file).unwrap_or_default()).unwrap_or_default()
}

fn editor_plugins(world: &World) -> Vec<PathBuf> {
    let settings = json_in(&world.path("home/.config/Code/User/settings.json"));
    let locations = settings["chat.pluginLocations"].as_object().into_iter().flatten();
    let named = locations.filter(|(_, is_on)| **is_on == true).map(|(folder, _)| folder.into());
    let all = named.chain(children(&world.path("home/.cursor/plugins/local")));
    all.filter(|folder| folder.join("plugin.json").exists()).collect()
}

fn editor_servers(world: &World) -> Vec<(String, Value)> {
    let own = ["home/.cursor", "project/.cursor", "project/.vscode"].map(|at| world.path(at));
    let files =
        editor_plugins(world).into_iter().chain(own).map(|at| json_in(&at.join("mcp.json")));
    let tables =
        files.flat_map(|file| ["mcpServers", "servers"].map(|key| file[key].as_object().cloned()));
    tables.flatten().flatten().collect()
}

/// Starts a session against a model that refuses every request, and gives what that was sent.
fn session(world: &World, mark: &str) -> String {
    let model = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", model.local_addr().unwrap());
    let (requests, heard) = mpsc::channel();
    let (marks, mark) = (world.path("marks"), mark.to_owned());
    let is_ready = move || fs_err::read_to_string(&marks).unwrap_or_default().contains(&mark);
    std::thread::spawn(move || {
        model.incoming().flatten().for_each(|to| drop(refuse(to, &requests, &is_ready)));
    });
    let mut agent = world.program(world.path("bin").join(world.agent));
    match world.agent {
        "codex" => agent
            .args([
                "exec",
                "--skip-git-repo-check",
                "-m",
                "none",
                "-c",
                "model_provider=local",
                "-c",
            ])
            .arg(format!("model_providers.local={{name='local',base_url='{address}'}}")),
        "copilot" => agent
            .envs([("COPILOT_OFFLINE", "true"), ("COPILOT_MODEL", "none")])
            .env("COPILOT_PROVIDER_BASE_URL", &address)
            .arg("-p"),
        "kimi" => agent
            .envs([("KIMI_MODEL_NAME", "none"), ("KIMI_MODEL_API_KEY", "none")])
            .env("KIMI_MODEL_BASE_URL", &address)
            .arg("-p"),
        "claude" | "omp" => agent
            .envs([("ANTHROPIC_API_KEY", "none"), ("ANTHROPIC_BASE_URL", &address)])
            .args((world.agent == "omp").then(|| own_servers(world)))
            .args(["--model", "claude-sonnet-4-5", "-p"]),
        "opencode" => agent
            .envs([("ANTHROPIC_API_KEY", "none"), ("ANTHROPIC_BASE_URL", &address)])
            .args(["run", "--pure", "--model", "anthropic/claude-sonnet-5-5"]),
        _ => {
            // OpenClaw knows a model only from its settings, so the session gets a copy of them.
            let mut settings = json_in(&world.path("home/.openclaw/openclaw.json"));
            settings["models"]["providers"]["local"] = json!({"baseUrl": address, "apiKey": "none",
                "api": "openai-completions", "models": [{"id": "none", "name": "none"}]});
            agent
                .env(
                    "OPENCLAW_CONFIG_PATH",
                    world.write("session/openclaw.json", settings.to_string()),
                )
                .args(["agent", "--local", "--session-id", "one", "--model", "local/none", "-m"])
        }
    };
    let ran = Ran::of(agent.arg("hello"));
    let heard: String = heard.try_iter().collect();
    assert!(heard.contains("hello"), "the session never reached the model: {ran:#?}");
    heard
}

/// The flag that has omp start servers for one session, and not keep them running for the next.
/// It starts none whose tools it has cached, so the cache goes.
fn own_servers(world: &World) -> String {
    let _ = fs_err::remove_dir_all(world.path("home/.omp/run/daemon/modules/mcp"));
    format!("--config={}", world.write("session/omp.yml", "mcp:\n  shared: false\n").display())
}

/// Agents start servers beside their first turn, so that is kept waiting until `is_ready`.
fn refuse(
    mut stream: TcpStream,
    heard: &mpsc::Sender<String>,
    is_ready: &dyn Fn() -> bool,
) -> std::io::Result<()> {
    let (_, body) = read_request(&stream)?;
    let deadline = Instant::now() + Duration::from_mins(2);
    while body.contains("\"tools\"") && !is_ready() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    let _ = heard.send(body);
    write!(stream, "HTTP/1.1 400 Bad Request\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{{}}")
}

/// The lines of an HTTP request's head, and its body.
pub fn read_request(stream: &TcpStream) -> std::io::Result<(Vec<String>, String)> {
    let mut request = BufReader::new(stream);
    let lines = request.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    Ok((head, std::io::read_to_string(request.take(length.unwrap_or(0)))?))
}
