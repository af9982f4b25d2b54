//! One local registry, and a sandbox that crawls it.

use std::collections::BTreeMap;

use amux_model::PluginDetail;
use amux_testkit::{Protocol, Server};
use serde_json::Value;

use crate::sandbox::Sandbox;

pub struct Rig {
    pub server: Server,
    pub sandbox: Sandbox,
}

impl Rig {
    /// Serves `rows`, which have not been crawled yet.
    pub fn new(kind: &str, rows: impl IntoIterator<Item = PluginDetail>) -> Self {
        let protocol = Protocol::of(kind);
        let server = Server::start(protocol, rows);
        Self { sandbox: Sandbox::new(&server.settings(protocol.registry)), server }
    }

    pub fn with_samples(kind: &str, count: usize) -> Self {
        Self::new(kind, (0..count).map(Protocol::of(kind).sample))
    }

    /// The rows after a refresh that must succeed.
    #[track_caller]
    pub fn refresh(&self) -> BTreeMap<String, Value> {
        self.sandbox.run(&["refresh"]).succeeded();
        rows(&self.sandbox)
    }

    pub fn status(&self) -> Value {
        self.sandbox.json(&["status"])["registries"][0].take()
    }

    /// The paths that were asked for since the last call.
    pub fn paths(&self) -> Vec<String> {
        self.server.take_requests().into_iter().map(|request| request.path).collect()
    }
}

/// A sandbox with the machine's git, and no other program.
pub fn with_git(settings: &str) -> Sandbox {
    let (sandbox, folders) = (Sandbox::new(settings), std::env::var_os("PATH").unwrap());
    let git = std::env::split_paths(&folders).map(|it| it.join("git")).find(|it| it.is_file());
    fs_err::create_dir(sandbox.path("bin")).unwrap();
    fs_err::os::unix::fs::symlink(git.unwrap(), sandbox.path("bin/git")).unwrap();
    sandbox
}

/// Every stored row, by its id.
pub fn rows(sandbox: &Sandbox) -> BTreeMap<String, Value> {
    let lines = sandbox.run(&["export"]).succeeded().stdout;
    let rows = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    rows.map(|row| (row["pluginId"].as_str().unwrap().to_owned(), row)).collect()
}
