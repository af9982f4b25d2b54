//! Scripts that stand in for agents, the files that they leave, and a terminal.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox};

pub fn script(sandbox: &Sandbox, path: &str, text: &str) {
    let file = sandbox.write(path, format!("#!/bin/sh\n{text}\n"));
    fs_err::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs `amux ARGS` on a terminal, where `typed` is typed. All that it shows is the `stdout`.
#[cfg(target_os = "linux")]
pub fn on_terminal(sandbox: &Sandbox, args: &str, typed: &str) -> Ran {
    let mut script =
        through(sandbox, "/usr/bin/script", &["-qec", &format!("\"$AMUX\" {args}"), "/dev/null"]);
    Ran::of(script.stdin(std::fs::File::open(sandbox.write("typed", typed)).unwrap()))
}

/// `program`, with the environment that amux would have, and amux's path in `AMUX`.
#[cfg(target_os = "linux")]
pub fn through(sandbox: &Sandbox, program: &str, args: &[&str]) -> std::process::Command {
    let (amux, mut command) = (sandbox.command(&[]), std::process::Command::new(program));
    command.args(args).current_dir(sandbox.path("project")).env_clear();
    command.envs(amux.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("AMUX", amux.get_program());
    command
}

pub fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&fs_err::read_to_string(sandbox.path(path)).unwrap()).unwrap()
}

/// Every file and link under `folder`, with its content or target.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for path in fs_err::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match fs_err::read_link(&path) {
            Ok(to) => drop(files.insert(path, to.display().to_string())),
            Err(_) if path.is_dir() => files.extend(snapshot(&path)),
            Err(_) => drop(files.insert(path.clone(), fs_err::read_to_string(path).unwrap())),
        }
    }
    files
}
