//! Runs the binary where it can reach nothing of the machine's own.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use amux::{Amux, Host, Overrides, Settings};
use serde_json::Value;

/// A throw-away home with no registries but those that a test adds.
pub struct Sandbox {
    folder: tempfile::TempDir,
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// `settings` is the settings file, after a line that drops the built-in registries.
    pub fn new(settings: &str) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        sandbox.configure(settings);
        for folder in ["project", "home", "tmp"] {
            fs_err::create_dir(sandbox.path(folder)).unwrap();
        }
        sandbox
    }

    /// A sandbox whose one registry, `ours`, is a catalog of `rows`, already refreshed.
    pub fn with_catalog(rows: &[Value]) -> Self {
        let sandbox = Self::new("[registries.ours]\nkind = 'catalog'\nurl = 'ours.jsonl'");
        let lines: Vec<_> = rows.iter().map(Value::to_string).collect();
        sandbox.write("ours.jsonl", lines.join("\n"));
        sandbox.run(&["refresh"]).succeeded();
        sandbox
    }

    pub fn configure(&self, settings: &str) {
        self.write("config.toml", format!("default-registries = false\n{settings}"));
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, content).unwrap();
        path
    }

    /// `amux` in `project/`, with `home/`, `data/`, and only `bin/` on its `PATH`.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_amux"));
        command.args(args).current_dir(self.path("project")).stdin(Stdio::null()).env_clear();
        command.env("HOME", self.path("home")).env("PATH", self.path("bin"));
        command.env("AMUX_CONFIG", self.path("config.toml")).env("TMPDIR", self.path("tmp"));
        command.env("AMUX_DATA_DIR", self.path("data"));
        // A request for any address but loopback ends at a closed port.
        command.env("ALL_PROXY", "http://127.0.0.1:1").env("NO_PROXY", "127.0.0.1,localhost");
        command
    }

    /// The library, with the same folders and `PATH`.
    pub fn library(&self) -> Amux {
        let (config, data_dir) = (Some(self.path("config.toml")), Some(self.path("data")));
        let settings = Settings::load(&Overrides { config, data_dir, ..Overrides::default() });
        let (home, project) = (self.path("home"), self.path("project"));
        let variables = [("PATH", self.path("bin")), ("HOME", home.clone())];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        Amux::on(Host { home, project, variables, settings: settings.unwrap() })
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// The output of a command that must succeed, run with `--json`.
    pub fn json(&self, args: &[&str]) -> Value {
        Ran::of(self.command(args).arg("--json")).succeeded().json()
    }

    /// The ids that a `search`, `browse` or `list` prints.
    pub fn ids(&self, args: &[&str]) -> Vec<String> {
        let id = |row: &Value| row["pluginId"].as_str().unwrap().to_owned();
        self.json(args).as_array().unwrap().iter().map(id).collect()
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    /// Checks the exit code, and that the output names `cause`.
    #[track_caller]
    pub fn failed(self, code: i32, cause: &str) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        assert!(self.stderr.contains(cause) || self.stdout.contains(cause), "{cause}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
