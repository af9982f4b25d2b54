//! One real agent in a throw-away home, with an npm registry and a git server beside it.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use amux_model::Agent;
use amux_testkit::Repository;
use serde_json::Value;

pub use crate::fixtures::Files;
use crate::git_server;
use crate::sandbox::{Ran, Sandbox};

/// What keeps agents from calling home or updating themselves.
const QUIET: &[(&str, &str)] = &[
    ("DO_NOT_TRACK", "1"),
    ("DISABLE_TELEMETRY", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("COPILOT_AUTO_UPDATE", "false"),
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
    ("PI_SKIP_VERSION_CHECK", "1"),
    ("PI_TELEMETRY", "0"),
    ("OPENCLAW_NO_AUTO_UPDATE", "1"),
    ("npm_config_update_notifier", "false"),
    ("npm_config_audit", "false"),
];

/// A sandbox in which `agent` is the only agent.
pub struct World {
    pub agent: &'static str,
    /// More variables for amux and the agent.
    pub env: Vec<(&'static str, String)>,
    sandbox: Sandbox,
    git_root: String,
}

impl Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl World {
    pub fn new(agent: &'static str) -> Self {
        let routes = fs_err::read_to_string("/proc/net/route").unwrap();
        assert!(
            routes.lines().count() <= 1,
            "run these with .ci/steps/agents, which cuts off the network"
        );
        let sandbox = Sandbox::new("");
        let git_root = git_server::serve(sandbox.path("git"));
        let world = Self { agent, env: Vec::new(), sandbox, git_root };
        world.settings("");
        // Some agents start servers without the variable that says this.
        world.write("home/.npmrc", format!("registry={}\naudit=false\n", npm_registry()));
        let installed = PathBuf::from(std::env::var_os("AMUX_AGENTS").unwrap());
        fs_err::create_dir(world.path("bin")).unwrap();
        for name in [agent, "node", "npm", "npx", "bun"] {
            fs_err::os::unix::fs::symlink(installed.join(name), world.path("bin").join(name))
                .unwrap();
        }
        world
    }

    /// A world in which `variable` moves the agent's settings to `moved/`.
    pub fn moved(agent: &'static str, variable: &'static str) -> Self {
        let mut world = Self::new(agent);
        world.env.push((variable, world.path("moved").display().to_string()));
        world
    }

    /// A world whose project is a repository that the user trusts. Codex has no variable for that.
    pub fn trusting(agent: &'static str) -> Self {
        let mut world = Self::new(agent);
        Repository::new(world.path("project"));
        let project = world.path("project").display().to_string();
        world.write("home/.pi/agent/trust.json", serde_json::json!({project: true}).to_string());
        world.env.push(("GEMINI_CLI_TRUST_WORKSPACE", "true".to_owned()));
        world.env.push(("COPILOT_ALLOW_ALL", "true".to_owned()));
        world.env.push(("KIMI_CODE_TRUST_WORKSPACE", "1".to_owned()));
        world.env.push(("GROK_FOLDER_TRUST", "0".to_owned()));
        world
    }

    /// Sets amux's settings. Whatever else the machine has, amux finds only this world's agent.
    pub fn settings(&self, more: &str) {
        let table = |name| format!("[agents.{name}]\ncommand = 'bin/{name}'\n");
        self.configure(&format!(
            "{more}\n{}",
            Agent::NAMES.iter().map(table).collect::<Vec<_>>().concat()
        ));
    }

    /// A program of `bin/` or of the system, in the project and with this world's environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.path("project")).stdin(Stdio::null()).env_clear();
        command.envs(QUIET.iter().copied()).env("HOME", self.path("home"));
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display()));
        command.env("npm_config_registry", npm_registry()).env("TEST_MARKS", self.path("marks"));
        command
            .env("AMUX_CONFIG", self.path("config.toml"))
            .env("AMUX_DATA_DIR", self.path("data"));
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn amux(&self, args: &[&str]) -> Ran {
        Ran::of(self.program(env!("CARGO_BIN_EXE_amux")).args(args))
    }

    /// `amux VERB AGENT ARGS --yes --json`.
    pub fn attempt(&self, verb: &str, args: &[&str]) -> Ran {
        self.amux(&[&[verb, self.agent], args, &["--yes", "--json"]].concat())
    }

    /// The JSON of [`World::attempt`], which must succeed.
    #[track_caller]
    pub fn done(&self, verb: &str, args: &[&str]) -> Value {
        self.attempt(verb, args).succeeded().json()
    }

    /// The agent's own command, which must succeed.
    #[track_caller]
    pub fn own(&self, args: &[&str]) -> Ran {
        Ran::of(self.program(self.path("bin").join(self.agent)).args(args)).succeeded()
    }

    /// All that the agent's own command prints, however it ends.
    pub fn says(&self, args: &[&str]) -> String {
        let ran = Ran::of(self.program(self.path("bin").join(self.agent)).args(args));
        ran.stdout + &ran.stderr
    }

    /// The row of `amux list` for `id`, or null.
    #[track_caller]
    pub fn listed(&self, id: &str) -> Value {
        row(&self.amux(&["list", self.agent, "--json"]).succeeded().json(), "pluginId", id)
    }

    /// The row of `amux outdated` for `id`, or null.
    #[track_caller]
    pub fn outdated(&self, id: &str) -> Value {
        row(&self.amux(&["outdated", self.agent, "--json"]).succeeded().json(), "pluginId", id)
    }

    /// A file of the sandbox; empty if there is none.
    pub fn read(&self, relative: &str) -> String {
        fs_err::read_to_string(self.path(relative)).unwrap_or_default()
    }

    /// Writes `files` into `work/NAME`, and gives that folder. Its path has a space.
    pub fn folder(&self, name: &str, files: &Files) -> String {
        for (path, text) in files {
            self.write(&format!("my work/{name}/{path}"), text);
        }
        self.path("my work").join(name).display().to_string()
    }

    /// Commits `files` to the repository `name`, tags that as `tag`, and gives its address and the commit.
    pub fn push(&self, name: &str, tag: &str, files: &Files) -> (String, String) {
        let repository = Repository::new(self.path(&format!("git/acme/{name}.git")));
        let files: Vec<_> =
            files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
        let commit = repository.commit(&files);
        repository.git(&["tag", tag]);
        (format!("{}/acme/{name}.git", self.git_root), commit)
    }

    /// Publishes a package. The registry is shared by all tests, so its name must be unique.
    pub fn publish(&self, files: &Files) {
        let token = format!("--{}:_authToken=any", npm_registry().trim_start_matches("http:"));
        let mut npm = self.program(self.path("bin/npm"));
        let folder = self.folder("published", files);
        Ran::of(npm.args(["publish", "--ignore-scripts", &token]).current_dir(&folder)).succeeded();
        fs_err::remove_dir_all(folder).unwrap();
    }

    /// Whether a fixture's `postinstall`, `import` or `server` has run since this was last asked.
    pub fn has_run(&self, what: &str) -> bool {
        let marks = self.read("marks");
        self.write("marks", marks.replace(what, ""));
        marks.contains(what)
    }
}

pub fn npm_registry() -> String {
    std::env::var("AMUX_NPM_REGISTRY").unwrap()
}

/// The item of `list` whose `key` is `value`, or null.
#[track_caller]
pub fn row(list: &Value, key: &str, value: &str) -> Value {
    let rows = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    rows.iter().find(|row| row[key] == value).cloned().unwrap_or_default()
}
